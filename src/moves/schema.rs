//! The JSON Schema of a move, generated from its type.

use schemars::generate::SchemaSettings;
use serde_json::{Map, Value, json};

use super::shape::{TypedMove, Verb};
use crate::protocol::format::v2::mark::Mark;
use crate::protocol::format::v3::draft;
use crate::protocol::modes::Part;
use crate::protocol::point::{PointId, PointStatus, Verdict};
use crate::protocol::{Header, Mode};

/// More would not fit in its reply. The other points wait for its next turn.
const MOST_REPLIES_OF_A_SMALL_MODEL: usize = 6;
/// Each lists its own targets, and strict APIs limit how many words a schema may list.
const MOST_MERGES_SPELT_OUT: usize = 4;

/// It is matched against a string's JSON, so it rules out what JSON escapes. A part of a line is quote enough.
/// With no `…` and no `[`, it can copy neither the prompt's example nor a fence's mark.
const LINE_OF_CODE: &str = r#"^[^ .…\["\\\x00-\x1f][^…\["\\\x00-\x1f]{0,99}$"#;

/// One flat object with every property required and no other allowed, as strict model APIs want.
/// With a mode, it has only the fields of that mode.
pub fn strict(mode: Option<Mode>) -> Value {
    let generator = SchemaSettings::draft07()
        .with(|settings| settings.inline_subschemas = true)
        .into_generator();
    let mut schema = generator.into_root_schema_for::<TypedMove>().to_value();
    if let Some(mode) = mode {
        let parts = mode.spec().summary_parts();
        let others = Part::ALL.into_iter().filter(|part| !parts.contains(part));
        remove(
            &mut schema["properties"]["summary"],
            others.map(Part::field),
        );
        if mode != Mode::Discuss {
            remove(&mut schema["properties"]["summary"], ["draft"]);
        }
        let verdicts = schema.pointer_mut("/properties/replies/items/properties/verdict/enum");
        if let Some(Value::Array(verdicts)) = verdicts.filter(|_| mode != Mode::CodeReview) {
            verdicts.retain(|verdict| *verdict != json!(Verdict::Fixed));
        }
        if !mode.is_structured() {
            remove(
                &mut schema,
                ["position", "points", "replies", "summary", "seen"],
            );
        }
    }
    visit(&mut schema, &mut |node| {
        node.retain(|keyword, _| {
            ["type", "description", "enum", "properties", "items"].contains(&keyword.as_str())
        });
        close(node);
    });
    schema
}

/// For a model that the tool calls, since the tool knows what it showed.
pub fn for_a_model(mode: Mode) -> Value {
    let mut schema = strict(Some(mode));
    remove(&mut schema, ["seen"]);
    visit(&mut schema, &mut |node| {
        if let Some(Value::Object(fields)) = node.get_mut("properties") {
            fields.shift_remove("proof");
        }
        close(node);
    });
    schema
}

/// Lets each point and reply of a model's schema carry a proof. It is asked for none that would not be run.
pub fn allow_proofs(schema: &mut Value) {
    let proof = strict(None)["properties"]["points"]["items"]["properties"]["proof"].take();
    visit(schema, &mut |node| {
        if let Some(Value::Object(fields)) = node.get_mut("properties")
            && (fields.contains_key("severity") || fields.contains_key("verdict"))
        {
            fields.insert("proof".to_owned(), proof.clone());
            close(node);
        }
    });
}

/// The same on every call in one debate, with only the moves that it can ever take.
pub fn for_a_debate(header: &Header, may_ask: bool) -> Value {
    let mut schema = for_a_model(header.mode);
    if !draft::is_required(header) {
        without_draft(&mut schema);
    }
    let mut barred = Vec::from_iter((!may_ask).then_some(Verb::Ask));
    if header.is_revisable() {
        remove(&mut schema, ["summary"]);
        barred.extend([Verb::Summarize, Verb::Accept, Verb::Object, Verb::Decide]);
        schema["properties"]["move"]["description"] = "ask goes to the user".into();
    }
    if let Some(verbs) = schema["properties"]["move"]["enum"].as_array_mut() {
        verbs.retain(|verb| !barred.iter().any(|barred| *verb == json!(barred)));
    }
    schema
}

fn without_draft(schema: &mut Value) {
    if let Some(summary) = schema.pointer_mut("/properties/summary") {
        remove(summary, ["draft"]);
    }
}

/// For an API that limits how many fields may be null. An empty string means the same in a move.
pub fn with_empty_for_null(mut schema: Value) -> Value {
    visit(&mut schema, &mut |node| {
        if node.get("type") == Some(&json!(["string", "null"])) {
            node.insert("type".to_owned(), "string".into());
        }
    });
    schema
}

/// A schema's properties as a tool's definition wants them: optional, with one type each.
pub fn as_optional(mut schema: Value) -> Map<String, Value> {
    visit(&mut schema, &mut |node| {
        node.retain(|keyword, _| {
            ["type", "description", "enum", "properties", "items"].contains(&keyword.as_str())
        });
        if let Some(first) = node.get("type").and_then(|types| types.get(0)).cloned() {
            node.insert("type".to_owned(), first);
        }
        if let Some(Value::Array(words)) = node.get_mut("enum") {
            words.retain(|word| !word.is_null());
        }
    });
    schema["properties"]
        .as_object()
        .cloned()
        .unwrap_or_default()
}

/// What a seat can do at one moment.
#[derive(Clone, Copy)]
pub struct Moment<'a> {
    pub verbs: &'a [Verb],
    pub seat: usize,
    /// The points that stand, and those that the user has left to the seat or set aside.
    pub points: &'a [&'a Mark],
    /// Those that it should give a verdict on.
    pub waiting: &'a [PointId],
    /// The block of a review's latest revision, or 0.
    pub revised_at: u32,
    pub merges_at_any_rating: bool,
    /// The files that the debate's diff shows. `None` if it pins no code, so that nothing could be checked.
    pub files: Option<&'a [String]>,
}

impl Moment<'_> {
    fn ids(&self, belongs: impl Fn(&Mark) -> bool) -> Vec<PointId> {
        self.points
            .iter()
            .filter(|mark| belongs(mark))
            .map(|mark| mark.id)
            .collect()
    }

    /// An acceptance cannot touch a point that is agreed.
    fn may_reply_to(&self, mark: &Mark) -> bool {
        !mark.status.is_set_aside()
            && (mark.status != PointStatus::Agreed || self.verbs != [Verb::Accept])
    }
}

/// Allows only what is legal now, as far as one flat object can.
fn narrowed(mode: Mode, moment: &Moment) -> Value {
    let mut schema = for_a_model(mode);
    without_draft(&mut schema);
    let is_carried = |field: &&str| {
        moment
            .verbs
            .iter()
            .any(|verb| verb.fields(mode).contains(field))
    };
    remove(
        &mut schema,
        ["position", "points", "replies", "summary"]
            .into_iter()
            .filter(|field| !is_carried(field)),
    );
    schema["properties"]["move"]["enum"] = json!(moment.verbs);
    let needed = match moment.verbs {
        [Verb::Summarize] if mode.is_structured() => Some(("summary", "object")),
        [Verb::Post] if mode.is_structured() => Some(("position", "string")),
        [verb] if *verb != Verb::Accept => Some(("text", "string")),
        _ => None,
    };
    if let Some((field, kind)) = needed {
        schema["properties"][field]["type"] = kind.into();
    }
    if let Some(entry) = schema.pointer_mut("/properties/points/items") {
        if moment.files.is_none() {
            remove(entry, ["cites"]);
        }
        match moment.ids(|mark| mark.is_by(moment.seat) && mark.status.is_live()) {
            own if own.is_empty() => remove(entry, ["amends"]),
            own => {
                entry["properties"]["amends"]["enum"] = own
                    .iter()
                    .map(|id| json!(id))
                    .chain([Value::Null])
                    .collect()
            }
        }
    }
    if let Some(entry) = schema.pointer_mut("/properties/replies/items") {
        match reply_shapes(moment, |mark| moment.may_reply_to(mark)) {
            shapes if shapes.is_empty() => remove(&mut schema, ["replies"]),
            shapes => *entry = json!({"anyOf": shapes}),
        }
    }
    if let Some(point) =
        schema.pointer_mut("/properties/summary/properties/agreements/items/properties/point")
    {
        // The same move may agree to another seat's point.
        match moment.ids(|mark| mark.status == PointStatus::Agreed || !mark.is_by(moment.seat)) {
            ids if ids.is_empty() => remove(&mut schema["properties"]["summary"], ["agreements"]),
            ids => *point = json!({"type": "string", "enum": ids}),
        }
    }
    schema
}

/// For a model too small to keep rules that it is only told: a shape for each move, and a place in it for each point.
///
/// Every move and every verdict stays open to it. Strict APIs take neither a choice at the root nor a tuple.
pub fn for_a_small_model(mode: Mode, moment: &Moment) -> Value {
    let shape = |verb: &Verb, amends: bool| {
        let moment = Moment {
            verbs: &[*verb],
            ..*moment
        };
        let mut schema = narrowed(mode, &moment);
        if let Some(points) = schema.pointer_mut("/properties/points") {
            if !amends {
                remove(&mut points["items"], ["amends"]);
            }
            if let Some(cites) = points.pointer_mut("/items/properties/cites") {
                *cites = with_one_line_of_code(cites["items"].take(), &moment);
            }
            *points = with_one_amendment_at_most(&points["items"]);
        }
        if let Some(replies) = schema.pointer_mut("/properties/replies") {
            // Its replies are long enough with no citations.
            let moment = Moment {
                files: None,
                ..moment
            };
            *replies = with_one_reply_to_a_point(&moment, !amends);
        }
        if let Some(agreements) = schema.pointer_mut("/properties/summary/properties/agreements") {
            *agreements = with_every_agreed_point(&agreements["items"], &moment);
        }
        schema
    };
    // A point that is withdrawn or merged cannot be amended as well, so a move does the one or the other.
    let has_own = moment.points.iter().any(|mark| mark.is_by(moment.seat));
    let amending = moment
        .verbs
        .iter()
        .filter(|verb| has_own && verb.fields(mode).contains(&"points"));
    let shapes = moment
        .verbs
        .iter()
        .map(|verb| shape(verb, false))
        .chain(amending.map(|verb| shape(verb, true)));
    json!({"anyOf": shapes.collect::<Vec<_>>()})
}

/// One citation, of a file that the model was shown. Code is not bounded in sentences.
fn with_one_line_of_code(mut entry: Value, moment: &Moment) -> Value {
    let fields = &mut entry["properties"];
    if let Some(files @ [_, ..]) = moment.files {
        fields["path"]["enum"] = json!(files);
    }
    fields["line"] = json!({"type": "integer", "minimum": 1, "maximum": 99_999});
    fields["quote"]["pattern"] = LINE_OF_CODE.into();
    tuples(&[entry], &[])
}

fn with_one_amendment_at_most(entry: &Value) -> Value {
    let mut new = entry.clone();
    remove(&mut new, ["amends"]);
    tuples(&[], &[entry.clone(), new])
}

/// A reply to each point that waits, which may be a mere question or comment. Then at most one to another point.
fn with_one_reply_to_a_point(moment: &Moment, may_give_up: bool) -> Value {
    let waiting = &moment.waiting[..moment.waiting.len().min(MOST_REPLIES_OF_A_SMALL_MODEL)];
    let place = |id: &PointId| json!({"anyOf": reply_shapes(moment, |mark| mark.id == *id)});
    let mut rest = reply_shapes(moment, |mark| {
        moment.may_reply_to(mark) && !waiting.contains(&mark.id)
    });
    let giving_up = [json!([Verdict::Withdraw]), json!([Verdict::Duplicate])];
    rest.retain(|shape| {
        may_give_up || !giving_up.contains(&shape["properties"]["verdict"]["enum"])
    });
    let rest = Vec::from_iter((!rest.is_empty()).then(|| json!({"anyOf": rest})));
    tuples(&waiting.iter().map(place).collect::<Vec<_>>(), &rest)
}

/// An agreement for each point that must have one. Then room for those that the same move may agree to.
fn with_every_agreed_point(entry: &Value, moment: &Moment) -> Value {
    let naming = |ids: &[PointId]| {
        let mut entry = entry.clone();
        entry["properties"]["point"]["enum"] = json!(ids);
        entry
    };
    let agreed =
        moment.ids(|mark| mark.status == PointStatus::Agreed && mark.gravity().is_argued());
    let open = moment.ids(|mark| mark.status == PointStatus::Open && !mark.is_by(moment.seat));
    let room = vec![naming(&open); open.len().min(MOST_REPLIES_OF_A_SMALL_MODEL + 1)];
    tuples(&agreed.chunks(1).map(naming).collect::<Vec<_>>(), &room)
}

/// A list that holds all of `needed`, and then as many of `optional` as the model likes, in order.
fn tuples(needed: &[Value], optional: &[Value]) -> Value {
    let tuple = |length: usize| json!({"type": "array", "prefixItems": ([needed, &optional[..length]].concat())});
    json!({"anyOf": (0..=optional.len()).map(tuple).collect::<Vec<_>>()})
}

/// Every legal shape of a reply to the points that are `meant`.
fn reply_shapes(moment: &Moment, meant: impl Fn(&Mark) -> bool) -> Vec<Value> {
    let mut entry = strict(None)["properties"]["replies"]["items"].take();
    remove(&mut entry, ["proof"]);
    if moment.files.is_none() {
        remove(&mut entry, ["cites"]);
    }
    let mut shapes = Vec::new();
    let mut add = |points: Vec<PointId>, verdicts: &[Verdict], of: &[PointId]| {
        let mut shape = entry.clone();
        let properties = &mut shape["properties"];
        properties["point"]["enum"] = json!(points);
        properties["verdict"]["enum"] = json!(verdicts);
        // A note on `agree` is a condition, so it must never be forced.
        if !verdicts[0].closes() {
            properties["note"]["type"] = json!("string");
        }
        match of {
            [] => remove(&mut shape, ["of"]),
            _ => properties["of"] = json!({"type": "string", "enum": of}),
        }
        if !points.is_empty() {
            shapes.push(shape);
        }
    };
    let by = |is_own: bool| moment.ids(|mark| meant(mark) && mark.is_by(moment.seat) == is_own);
    add(by(false), &[Verdict::Agree], &[]);
    add(
        by(false),
        &[Verdict::Dispute, Verdict::Ask, Verdict::Comment],
        &[],
    );
    add(by(true), &[Verdict::Comment], &[]);
    let is_older = |mark: &Mark| meant(mark) && mark.id.block < moment.revised_at;
    add(moment.ids(is_older), &[Verdict::Fixed], &[]);
    add(
        moment.ids(|mark| is_older(mark) && mark.is_by(moment.seat)),
        &[Verdict::Agree],
        &[],
    );
    add(by(true), &[Verdict::Withdraw], &[]);
    let own: Vec<&Mark> = moment
        .points
        .iter()
        .copied()
        .filter(|mark| meant(mark) && mark.is_by(moment.seat))
        .collect();
    if own.len() > MOST_MERGES_SPELT_OUT {
        add(by(true), &[Verdict::Duplicate], &moment.ids(|_| true));
        return shapes;
    }
    for mark in own {
        let targets = moment.ids(|target| {
            let is_as_grave = target.gravity() <= mark.gravity();
            let is_open_to_it = target.status.is_live()
                && (is_as_grave || moment.merges_at_any_rating)
                || target.status.is_set_aside() && is_as_grave;
            target.id != mark.id && is_open_to_it
        });
        if !targets.is_empty() {
            add(vec![mark.id], &[Verdict::Duplicate], &targets);
        }
    }
    shapes
}

fn remove<'a>(object: &mut Value, fields: impl IntoIterator<Item = &'a str>) {
    let Some(node) = object.as_object_mut() else {
        return;
    };
    for field in fields {
        node.get_mut("properties")
            .and_then(Value::as_object_mut)
            .map(|properties| properties.shift_remove(field));
    }
    close(node);
}

fn close(node: &mut Map<String, Value>) {
    if let Some(names) = node
        .get("properties")
        .and_then(Value::as_object)
        .map(|fields| fields.keys().cloned().collect())
    {
        node.insert("required".to_owned(), names);
        node.insert("additionalProperties".to_owned(), false.into());
    }
}

fn visit(schema: &mut Value, change: &mut impl FnMut(&mut Map<String, Value>)) {
    let Some(node) = schema.as_object_mut() else {
        return;
    };
    change(node);
    if let Some(items) = node.get_mut("items") {
        visit(items, change);
    }
    if let Some(Value::Array(choices)) = node.get_mut("anyOf") {
        choices.iter_mut().for_each(|choice| visit(choice, change));
    }
    let properties = node.get_mut("properties").and_then(Value::as_object_mut);
    properties
        .into_iter()
        .flat_map(Map::values_mut)
        .for_each(|property| visit(property, change));
}
