//! A record's front matter, read strictly: whatever two viewers could show differently is refused.

use std::collections::BTreeMap;

use pulldown_cmark::{CodeBlockKind, Event as Markdown, Tag};
use yaml_rust2::Yaml;
use yaml_rust2::parser::{Event, Parser};
use yaml_rust2::scanner::TScalarStyle;

use crate::protocol::frozen::markdown::{Source, one_line};
use crate::protocol::rule_error::quoted;

/// A project may mark a record as superseded or deprecated.
const EDITABLE: &str = "status";

pub struct Fields<'a> {
    yaml: &'a str,
    values: BTreeMap<String, Value>,
}

#[derive(Default, PartialEq)]
struct Value {
    scalars: Vec<String>,
    /// It is more than a scalar or one list of them.
    is_nested: bool,
}

impl<'a> Fields<'a> {
    /// The front matter and the rest, or why there is none that every viewer would take for it.
    pub fn split(text: &'a str) -> Result<(Self, &'a str), String> {
        let is_fence = |line: &str| line.trim_end_matches([' ', '\t', '\n']) == "---";
        let mut lines = text.split_inclusive('\n');
        let first = lines.next().unwrap_or_default();
        if !is_fence(first) {
            return Err("its first line must be `---`, or its fields show as text".to_owned());
        }
        let mut end = first.len();
        for line in lines {
            if is_fence(line) {
                let yaml = &text[first.len()..end];
                let values = parse(yaml).map_err(|why| format!("its front matter {why}"))?;
                return Ok((Self { yaml, values }, &text[end + line.len()..]));
            }
            // Some viewers end the front matter here.
            if line.starts_with("---") || line.starts_with("...") {
                break;
            }
            end += line.len();
        }
        Err("its front matter must end with a line that is just `---`".to_owned())
    }

    pub fn difference(&self, signed: &Fields) -> Option<String> {
        for (name, value) in &signed.values {
            let absent = Value::default();
            if name != EDITABLE && self.values.get(name).unwrap_or(&absent) != value {
                let wanted = quoted(&value.scalars.join(", "));
                return Some(format!("`{name}` should be {wanted}"));
            }
        }
        for name in self.values.keys() {
            if !signed.values.contains_key(name) && signed.could_be_taken_for_one(name) {
                return Some(format!(
                    "the added field {} could be taken for a signed one",
                    quoted(name)
                ));
            }
        }
        let allowed = markup(signed.yaml);
        let added = markup(self.yaml)
            .into_iter()
            .find(|piece| !allowed.contains(piece))?;
        Some(format!(
            "its front matter has {}, which some viewers show as part of the page",
            quoted(&added)
        ))
    }

    fn could_be_taken_for_one(&self, name: &str) -> bool {
        let letters = |name: &str| {
            name.to_lowercase()
                .replace(|c: char| !c.is_ascii_alphanumeric(), "")
        };
        // Greek and Cyrillic have letters that look like Latin ones.
        let mixes_scripts =
            !letters(name).is_empty() && name.contains(|c| ('\u{370}'..='\u{52f}').contains(&c));
        // YAML merges the fields under `<<` into their parent.
        name == "<<"
            || mixes_scripts
            || name.to_lowercase().starts_with("debate-")
            || self
                .values
                .keys()
                .any(|ours| letters(ours) == letters(name))
    }
}

/// Reads events rather than a tree, so that an alias is seen and never expanded.
fn parse(yaml: &str) -> Result<BTreeMap<String, Value>, String> {
    let mut parser = Parser::new_from_str(yaml);
    let (mut values, mut depth) = (BTreeMap::new(), 0);
    let mut field: Option<(String, Value)> = None;
    loop {
        let (event, place) = parser
            .next_token()
            .map_err(|error| format!("is not YAML: {}", error.info()))?;
        let line = place.line() + 1;
        match (event, &mut field) {
            (Event::StreamEnd, _) => return Ok(values),
            (Event::StreamStart | Event::DocumentStart | Event::DocumentEnd, _) => {}
            (Event::MappingStart(0, None), None) if depth == 0 => depth = 1,
            (Event::Scalar(name, _, 0, None), None) if depth == 1 => {
                if values.contains_key(&name) {
                    return Err(format!("has {} twice", quoted(&name)));
                }
                field = Some((name, Value::default()));
                continue;
            }
            (Event::Scalar(text, style, 0, None), Some((_, value))) => {
                if style != TScalarStyle::Plain || !Yaml::from_str(&text).is_null() {
                    value.scalars.push(text);
                }
            }
            (Event::SequenceStart(0, None), Some((_, value))) => {
                value.is_nested |= depth > 1;
                depth += 1;
            }
            (Event::MappingStart(0, None), Some((_, value))) => {
                value.is_nested = true;
                depth += 1;
            }
            (Event::MappingEnd | Event::SequenceEnd, _) => depth -= 1,
            _ => {
                return Err(format!(
                    "has an alias, an anchor, a tag or a key that is not text, at line {line}"
                ));
            }
        }
        if depth == 1 {
            values.extend(field.take());
        }
    }
}

/// What would be more than text to a viewer that knows no front matter, and reads it as Markdown.
fn markup(yaml: &str) -> Vec<String> {
    let source = Source::new(yaml);
    let events = source.events().into_offset_iter();
    let definitions = events.reference_definitions().iter();
    let mut ranges: Vec<_> = definitions.map(|(_, link)| link.span.clone()).collect();
    for (event, range) in events {
        if matches!(
            event,
            Markdown::InlineHtml(_)
                | Markdown::Start(
                    Tag::Heading { .. }
                        | Tag::HtmlBlock
                        | Tag::Image { .. }
                        | Tag::CodeBlock(CodeBlockKind::Fenced(_))
                )
        ) {
            ranges.push(range);
        }
    }
    // A formatter may change a title's quotes, and with them its escapes.
    let unquoted = |range| one_line(&source.text()[range]).replace(['\\', '"', '\''], "");
    ranges.into_iter().map(unquoted).collect()
}
