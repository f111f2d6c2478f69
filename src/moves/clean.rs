//! Holds JSON against the schema of a move, and finds every field that does not fit.

use serde_json::Value;

use super::schema;
use crate::error::{Code, Error, FieldError, Hint, Result};
use crate::protocol::rule_error::quoted;
use crate::protocol::secrets;

/// What to do with a string that seems to hold a key or a token.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Secrets {
    Refuse,
    Allow,
    Redact,
}

/// Leaves only what fits the schema and says something, so that the rest decodes. Returns what did not fit.
pub fn clean(spoken: &mut Value, secrets: Secrets) -> Result<Vec<FieldError>> {
    take_either_form(spoken);
    let mut cleaner = Cleaner {
        secrets,
        faults: Vec::new(),
        secret: None,
    };
    cleaner.clean(spoken, &schema::strict(None), "$");
    cleaner.secret.map_or(Ok(cleaner.faults), Err)
}

/// Several ids may come as a list, and a single caveat as a string.
fn take_either_form(spoken: &mut Value) {
    if let Some(caveats) = spoken
        .pointer_mut("/summary/caveats")
        .filter(|caveats| caveats.is_string())
    {
        *caveats = Value::Array(vec![caveats.take()]);
    }
    let agreements = spoken
        .pointer_mut("/summary/agreements")
        .and_then(Value::as_array_mut);
    for point in agreements
        .into_iter()
        .flatten()
        .filter_map(|agreement| agreement.get_mut("point"))
    {
        let ids = point
            .as_array()
            .and_then(|ids| ids.iter().map(Value::as_str).collect::<Option<Vec<_>>>());
        if let Some(ids) = ids {
            *point = ids.join(", ").into();
        }
    }
}

struct Cleaner {
    secrets: Secrets,
    faults: Vec<FieldError>,
    secret: Option<Error>,
}

impl Cleaner {
    /// Returns whether anything is left of `value`.
    fn clean(&mut self, value: &mut Value, schema: &Value, path: &str) -> bool {
        let wanted = schema["type"]
            .as_str()
            .or(schema["type"][0].as_str())
            .unwrap_or_default();
        match (value, wanted) {
            (Value::Null, _) => false,
            (Value::String(text), "string") => self.clean_text(text, schema, path),
            (Value::Number(number), "integer")
                if number.as_u64().is_some_and(|n| u32::try_from(n).is_ok()) =>
            {
                true
            }
            (Value::Array(items), "array") => self.clean_list(items, &schema["items"], path),
            (Value::Object(fields), "object") => {
                fields.retain(|name, field| match schema["properties"].get(name) {
                    Some(inner) => self.clean(field, inner, &format!("{path}.{name}")),
                    None => self.unknown_field(name, schema, path),
                });
                !fields.is_empty()
            }
            (Value::String(text), _) if text.trim().is_empty() => false,
            (Value::Array(items), _) if items.is_empty() => false,
            (Value::Object(fields), _) if fields.is_empty() => false,
            (found, _) => {
                let wanted = match wanted {
                    "string" if found.is_number() => "a string, in quotes",
                    "string" => "a string",
                    "array" => "a list",
                    "object" => "an object",
                    _ if path.ends_with(".line") => "a line's number",
                    _ => "a block's number",
                };
                self.refuse(path, format!("it must be {wanted}"))
            }
        }
    }

    fn clean_list(&mut self, items: &mut Vec<Value>, schema: &Value, path: &str) -> bool {
        let (mut index, mut kept) = (0, 0);
        let are_objects = schema["type"] == "object";
        items.retain_mut(|item| {
            let faults_before = self.faults.len();
            let is_left = self.clean(item, schema, &format!("{path}[{index}]"));
            index += 1;
            if is_left || self.faults.len() > faults_before {
                kept = index;
            }
            if !is_left && are_objects {
                // It keeps its place, so that the paths of later entries stay true.
                *item = Value::Object(Default::default());
            }
            is_left || are_objects
        });
        items.truncate(kept);
        !items.is_empty()
    }

    fn clean_text(&mut self, text: &mut String, schema: &Value, path: &str) -> bool {
        if text.trim().is_empty() {
            return false;
        }
        if let Some(words) = schema["enum"].as_array() {
            let words: Vec<&str> = words.iter().filter_map(Value::as_str).collect();
            let Some(word) = words
                .iter()
                .find(|word| word.eq_ignore_ascii_case(text.trim()))
            else {
                return self.refuse(
                    path,
                    format!("{} is not one of {}", quoted(text), words.join(", ")),
                );
            };
            *text = (*word).to_owned();
            return true;
        }
        if text.contains('\0') {
            return self.refuse(path, "it has a NUL character".to_owned());
        }
        *text = text
            .replace("\r\n", "\n")
            .replace('\r', "\n")
            .trim_end_matches('\n')
            .to_owned();
        match self.secrets {
            Secrets::Allow => {}
            Secrets::Redact => *text = secrets::redact(text).into_owned(),
            Secrets::Refuse => {
                if let Some(secret) = secrets::find(text).first() {
                    let message = format!(
                        "{path} seems to hold {}, and this history is permanent and shared",
                        secret.what
                    );
                    let error = Error::refused(Code::Secret, message).hint(Hint::RemoveSecret);
                    self.secret.get_or_insert(error);
                }
            }
        }
        true
    }

    fn unknown_field(&mut self, name: &str, schema: &Value, path: &str) -> bool {
        let known: Vec<&str> = schema["required"]
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(Value::as_str)
            .collect();
        let is_plain =
            name.len() <= 40 && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        let path = if is_plain {
            format!("{path}.{name}")
        } else {
            format!("{path}[{}]", quoted(name))
        };
        self.refuse(
            &path,
            format!("unknown field; the fields here are {}", known.join(", ")),
        )
    }

    fn refuse(&mut self, path: &str, message: String) -> bool {
        self.faults.push(FieldError::at(path, message));
        false
    }
}
