//! The JSON Schema of a move, generated from its type.

use schemars::generate::SchemaSettings;
use serde_json::{Map, Value, json};

use super::shape::{TypedMove, Verb};
use crate::protocol::Mode;
use crate::protocol::modes::Part;
use crate::protocol::point::{PointId, Verdict};

/// One flat object with every property required and no other allowed, as strict model APIs want.
/// With a mode, it has only the fields of that mode.
pub fn strict(mode: Option<Mode>) -> Value {
    let generator = SchemaSettings::draft07().with(|settings| settings.inline_subschemas = true).into_generator();
    let mut schema = generator.into_root_schema_for::<TypedMove>().to_value();
    if let Some(mode) = mode {
        let parts = mode.manner().summary_parts();
        let others = Part::ALL.into_iter().filter(|part| !parts.contains(part));
        remove(&mut schema["properties"]["summary"], others.map(Part::field));
        if !mode.is_structured() {
            remove(&mut schema, ["position", "points", "replies", "summary", "seen"]);
        }
    }
    visit(&mut schema, &mut |node| {
        node.retain(|keyword, _| ["type", "description", "enum", "properties", "items"].contains(&keyword.as_str()));
        close(node);
    });
    schema
}

/// For a model that the tool calls, since the tool knows what it showed.
pub fn for_a_model(mode: Mode) -> Value {
    let mut schema = strict(Some(mode));
    remove(&mut schema, ["seen"]);
    schema
}

/// The properties as a tool's definition wants them: optional, with one type each.
pub fn optional_properties() -> Map<String, Value> {
    let mut schema = strict(None);
    visit(&mut schema, &mut |node| {
        node.retain(|keyword, _| keyword != "required" && keyword != "additionalProperties");
        if let Some(first) = node.get("type").and_then(|types| types.get(0)).cloned() {
            node.insert("type".to_owned(), first);
        }
    });
    schema["properties"].as_object().cloned().unwrap_or_default()
}

/// What a seat can do at one moment.
pub struct Moment<'a> {
    pub verbs: &'a [Verb],
    /// The live points that it may name.
    pub own: &'a [PointId],
    pub others: &'a [PointId],
}

/// Allows only what is legal now. A small model needs that, and one with no memory has no cache to lose by it.
pub fn narrowed(mode: Mode, moment: &Moment) -> Value {
    let mut schema = for_a_model(mode);
    let is_carried = |field: &&str| moment.verbs.iter().any(|verb| verb.fields(mode).contains(field));
    remove(&mut schema, ["position", "points", "replies", "summary"].into_iter().filter(|field| !is_carried(field)));
    if moment.own.is_empty() && moment.others.is_empty() {
        remove(&mut schema, ["replies"]);
        remove(&mut schema["properties"]["summary"], ["agreements"]);
    }
    let properties = &mut schema["properties"];
    properties["move"]["enum"] = json!(moment.verbs);
    match moment.verbs {
        [Verb::Summarize] if mode.is_structured() => properties["summary"]["type"] = json!("object"),
        [Verb::Post] if mode.is_structured() => properties["position"]["type"] = json!("string"),
        [Verb::Accept] => {}
        [_] => properties["text"]["type"] = json!("string"),
        _ => {}
    }
    if let Some(entry) = properties.pointer_mut("/points/items") {
        if moment.own.is_empty() {
            remove(entry, ["amends"]);
        } else {
            let ids = moment.own.iter().map(|id| json!(id)).chain([Value::Null]);
            entry["properties"]["amends"]["enum"] = ids.collect();
        }
    }
    if let Some(entry) = properties.pointer_mut("/replies/items") {
        *entry = json!({"anyOf": reply_shapes(entry, moment)});
    }
    properties.as_object_mut().into_iter().for_each(|fields| fields.retain(|_, field| field.get("type").is_some()));
    schema
}

/// A reply to another seat's point, a reply to one's own, and a merge.
fn reply_shapes(entry: &Value, moment: &Moment) -> Vec<Value> {
    let shape = |points: &[PointId], verdicts: &[Verdict]| {
        let mut shape = entry.clone();
        let properties = &mut shape["properties"];
        properties["point"]["enum"] = json!(points);
        properties["verdict"]["enum"] = json!(verdicts);
        properties["note"]["type"] = json!("string");
        if verdicts == [Verdict::Duplicate] {
            properties["of"] = json!({"type": "string", "enum": ([moment.others, moment.own].concat())});
        } else {
            remove(&mut shape, ["of"]);
        }
        shape
    };
    let can_merge = moment.own.len() + moment.others.len() > 1;
    let shapes = [
        (moment.others, &[Verdict::Agree, Verdict::Dispute, Verdict::Ask, Verdict::Comment][..]),
        (moment.own, &[Verdict::Comment, Verdict::Withdraw]),
        (if can_merge { moment.own } else { &[] }, &[Verdict::Duplicate]),
    ];
    shapes
        .into_iter()
        .filter(|(points, _)| !points.is_empty())
        .map(|(points, verdicts)| shape(points, verdicts))
        .collect()
}

fn remove<'a>(object: &mut Value, fields: impl IntoIterator<Item = &'a str>) {
    let Some(node) = object.as_object_mut() else { return };
    for field in fields {
        node.get_mut("properties").and_then(Value::as_object_mut).map(|properties| properties.shift_remove(field));
    }
    close(node);
}

fn close(node: &mut Map<String, Value>) {
    if let Some(names) =
        node.get("properties").and_then(Value::as_object).map(|fields| fields.keys().cloned().collect())
    {
        node.insert("required".to_owned(), names);
        node.insert("additionalProperties".to_owned(), false.into());
    }
}

fn visit(schema: &mut Value, change: &mut impl FnMut(&mut Map<String, Value>)) {
    let Some(node) = schema.as_object_mut() else { return };
    change(node);
    if let Some(items) = node.get_mut("items") {
        visit(items, change);
    }
    let properties = node.get_mut("properties").and_then(Value::as_object_mut);
    properties.into_iter().flat_map(Map::values_mut).for_each(|property| visit(property, change));
}
