//! YAML front matter.

use std::collections::BTreeMap;

use yaml_rust2::parser::{Event, Parser};

use crate::error::{Error, Result};
use crate::protocol::Rule;

const MOST_BYTES: usize = 64 << 10;

/// The top-level fields, each with the scalars under it in order.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct FrontMatter(pub BTreeMap<String, Vec<String>>);

impl FrontMatter {
    /// The front matter at the start of `text`, if any, and the rest.
    pub fn split(text: &str) -> Result<(Self, &str)> {
        let start = text.trim_start();
        let mut lines = start.split_inclusive('\n');
        let Some(first) = lines.next().filter(|line| line.trim_end() == "---") else {
            return Ok((Self::default(), text));
        };
        let mut end = first.len();
        for line in lines {
            if end > MOST_BYTES {
                break;
            }
            if matches!(line.trim_end(), "---" | "...") {
                let yaml = &start[first.len()..end];
                // A rule at the top of a document is no front matter.
                if !yaml.lines().any(|line| {
                    line.split_once(':')
                        .is_some_and(|(key, _)| !key.trim().contains([' ', '*', '#']))
                }) {
                    break;
                }
                return Ok((Self::parse(yaml)?, &start[end + line.len()..]));
            }
            end += line.len();
        }
        Ok((Self::default(), text))
    }

    /// Reads events rather than a tree, so that aliases are never expanded.
    fn parse(yaml: &str) -> Result<Self> {
        let mut parser = Parser::new_from_str(yaml);
        let (mut fields, mut depth, mut key) =
            (BTreeMap::<String, Vec<String>>::new(), 0, None::<String>);
        loop {
            let (event, _) = parser.next_token().map_err(|error| {
                let line = error.marker().line() + 1;
                Error::refused(
                    Rule::Format,
                    format!(
                        "line {line}: the front matter is not YAML: {}",
                        error.info()
                    ),
                )
                .hint("put the value on that line in double quotes")
            })?;
            match event {
                Event::StreamEnd => return Ok(Self(fields)),
                Event::MappingStart(..) | Event::SequenceStart(..) => depth += 1,
                Event::Scalar(name, ..) if depth == 1 && key.is_none() => {
                    key = Some(name.to_lowercase());
                    continue;
                }
                Event::Scalar(value, ..) => fields
                    .entry(key.clone().unwrap_or_default())
                    .or_default()
                    .push(value),
                Event::MappingEnd | Event::SequenceEnd => depth -= 1,
                _ => {}
            }
            if depth == 1 {
                key = None;
            }
        }
    }

    pub fn all(&self, key: &str) -> &[String] {
        self.0.get(key).map_or(&[], Vec::as_slice)
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.all(key)
            .first()
            .map(|value| value.trim())
            .filter(|value| !["", "~", "null"].contains(value))
    }
}
