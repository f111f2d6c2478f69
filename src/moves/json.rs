//! JSON that can mean only one thing: no key twice, and no deep nesting.

use std::fmt;

use serde::de::{DeserializeSeed, Deserializer, Error, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};

use crate::protocol::rule_error::quoted;

/// A move needs six levels.
const DEEPEST: usize = 16;

/// The value that `text` starts with, and the text after it.
pub fn parse_start(text: &str) -> serde_json::Result<(Value, &str)> {
    let mut values = serde_json::Deserializer::from_str(text).into_iter::<Unambiguous>();
    let Unambiguous(value) = values
        .next()
        .unwrap_or_else(|| Err(Error::custom("it is empty")))?;
    Ok((value, &text[values.byte_offset()..]))
}

struct Unambiguous(Value);

impl<'de> serde::Deserialize<'de> for Unambiguous {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Depth(0).deserialize(deserializer).map(Self)
    }
}

#[derive(Clone, Copy)]
struct Depth(usize);

impl<'de> DeserializeSeed<'de> for Depth {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Value, D::Error> {
        if self.0 > DEEPEST {
            return Err(Error::custom(format_args!(
                "it is nested past the limit of {DEEPEST} levels"
            )));
        }
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Depth {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("JSON")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_u64<E>(self, value: u64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_i64<E>(self, value: i64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_f64<E>(self, value: f64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_str<E>(self, value: &str) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut access: A) -> Result<Value, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = access.next_element_seed(Depth(self.0 + 1))? {
            if items.len() == crate::protocol::limits::POINTS {
                return Err(Error::custom("a list is past the limit of 20,000 entries"));
            }
            items.push(item);
        }
        Ok(items.into())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<Value, A::Error> {
        let mut fields = Map::new();
        while let Some(key) = access.next_key::<String>()? {
            if fields.contains_key(&key) {
                return Err(Error::custom(format_args!(
                    "the field {} is given twice",
                    quoted(&key)
                )));
            }
            fields.insert(key, access.next_value_seed(Depth(self.0 + 1))?);
        }
        Ok(fields.into())
    }
}
