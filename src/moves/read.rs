//! From JSON to a block's body and acts, with every fault and its path.

use std::collections::HashSet;

use serde_json::Value;

use super::clean::{Secrets, clean};
use super::json;
use super::shape::{CiteEntry, TypedMove, Verb};
use crate::error::{Error, FieldError, Result};
use crate::protocol::acts::{Act, Acts, Citation, Reply, Wording};
use crate::protocol::format::v2::turn::ActError;
use crate::protocol::frozen::wording;
use crate::protocol::point::{PointId, Verdict};
use crate::protocol::proof::Proof;
use crate::protocol::rule_error::quoted;
use crate::protocol::{Mode, Rule, limits};

/// A move as far as it could be read. Its faults are told together with those that only the debate can show.
#[derive(Debug, Clone)]
pub struct ReadMove {
    pub spoken: TypedMove,
    pub acts: Acts,
    /// The path of each act.
    pub(super) paths: Vec<String>,
    faults: Vec<FieldError>,
    /// The citations that were looked up and not found. They alone need not stop a move.
    pub unfound: Vec<FieldError>,
    /// The same for the proofs that were run, and did not bear their author out.
    pub unproved: Vec<FieldError>,
}

impl ReadMove {
    /// `text` must hold one JSON object and nothing else.
    pub fn parse(text: &str, secrets: Secrets) -> Result<Self> {
        match Self::parse_start(unfenced(text))? {
            (value, rest) if rest.trim().is_empty() => Self::of_value(value, secrets),
            (_, rest) => Err(whole(format!(
                "a move is one JSON object, and {} follows it",
                quoted(rest.trim())
            ))),
        }
    }

    /// The JSON value that `text` starts with, and what follows it.
    pub fn parse_start(text: &str) -> Result<(Value, &str)> {
        json::parse_start(text).map_err(|error| match error.classify() {
            serde_json::error::Category::Eof => whole(format!("the JSON is cut off: {error}")),
            _ => whole(format!("it cannot be read as JSON: {error}")),
        })
    }

    pub fn of_value(mut value: Value, secrets: Secrets) -> Result<Self> {
        if !value.is_object() {
            return Err(whole("a move is one JSON object".to_owned()));
        }
        if value["points"]
            .as_array()
            .is_some_and(|points| points.len() > limits::POINTS_IN_A_MOVE)
        {
            let fault = FieldError::at("$.points", "a move holds at most 1,000 points");
            return Err(Error {
                code: Rule::Limit.into(),
                ..FieldError::refusal(vec![fault])
            });
        }
        let faults = clean(&mut value, secrets)?;
        let spoken = serde_json::from_value(value).map_err(|error| whole(error.to_string()))?;
        let mut read = Self {
            spoken,
            acts: Acts::default(),
            paths: Vec::new(),
            faults,
            unfound: Vec::new(),
            unproved: Vec::new(),
        };
        read.make_acts();
        if read.acts.citations().count() > limits::CITATIONS_IN_A_MOVE {
            return Err(Error {
                code: Rule::Limit.into(),
                ..whole("a move holds at most 1,000 citations".to_owned())
            });
        }
        read.acts.check_size()?;
        Ok(read)
    }

    /// A move with no readable verb is judged as a post, so that its other faults show.
    pub fn verb(&self) -> Verb {
        self.spoken.verb.unwrap_or(Verb::Post)
    }

    pub fn body(&self) -> String {
        self.spoken
            .text
            .clone()
            .unwrap_or_else(|| wording::filler(self.verb().kind(), &self.acts))
    }

    fn make_acts(&mut self) {
        let (spoken, mut acts) = (self.spoken.clone(), Vec::new());
        if let Some(text) = spoken.position {
            acts.push((Act::Position { text }, "$.position".to_owned()));
        }
        for (index, entry) in spoken.replies.into_iter().enumerate() {
            let path = format!("$.replies[{index}]");
            if entry.verdict.is_none() {
                let words =
                    "a reply needs one of agree, dispute, ask, comment, withdraw and duplicate";
                self.faults
                    .push(FieldError::at(format!("{path}.verdict"), words));
            }
            let of = entry.of.and_then(|of| self.id(&of, format!("{path}.of")));
            let Some(point) = self.id(&entry.point.unwrap_or_default(), format!("{path}.point"))
            else {
                continue;
            };
            // With no verdict, the id can still be checked.
            let reply = match entry.verdict {
                Some(verdict) => Reply {
                    note: entry.note,
                    of,
                    cites: self.citations(entry.cites, &path),
                    proof: entry.proof.map(Proof::unrun),
                    ..Reply::bare(point, verdict)
                },
                None => Reply {
                    note: Some("?".to_owned()),
                    ..Reply::bare(point, Verdict::Comment)
                },
            };
            let act = Act::Reply(reply);
            // A model that stutters means it once.
            if acts.last().is_none_or(|(last, _)| *last != act) {
                acts.push((act, path));
            }
        }
        for (index, entry) in spoken.points.into_iter().enumerate() {
            let path = format!("$.points[{index}]");
            let amends = entry
                .amends
                .and_then(|id| self.id(&id, format!("{path}.amends")));
            let (severity, title, why, fix) = (entry.severity, entry.title, entry.why, entry.fix);
            acts.push((
                Act::Point(Wording {
                    severity,
                    title,
                    why,
                    fix,
                    amends,
                    cites: self.citations(entry.cites, &path),
                    proof: entry.proof.map(Proof::unrun),
                }),
                path,
            ));
        }
        acts.extend(
            spoken
                .summary
                .map(|summary| (Act::Summary(Box::new(summary)), "$.summary".to_owned())),
        );
        let (list, paths) = acts.into_iter().unzip();
        (self.acts, self.paths) = (Acts::of(list), paths);
    }

    fn citations(&mut self, entries: Vec<CiteEntry>, owner: &str) -> Vec<Citation> {
        let mut cites = Vec::new();
        for (index, CiteEntry { path, line, quote }) in entries.into_iter().enumerate() {
            let length = quote.as_ref().map_or(0, String::len);
            let faults = [
                (path.is_none(), "path", "a citation needs its file's path"),
                (
                    length == 0,
                    "quote",
                    "a citation needs the code that it rests on",
                ),
                (
                    length > limits::QUOTE_BYTES,
                    "quote",
                    "a quote is at most 4 KiB; give only the lines that matter",
                ),
            ];
            for (_, field, message) in faults.into_iter().filter(|(applies, ..)| *applies) {
                let place = format!("{owner}.cites[{index}].{field}");
                self.faults.push(FieldError::at(place, message));
            }
            cites.push(Citation {
                path: path.unwrap_or_default(),
                line,
                quote,
                check: None,
            });
        }
        cites
    }

    /// Takes, in order, each citation as it is to be signed, and why it was not found.
    pub fn take_checks(&mut self, mut checks: impl Iterator<Item = (Citation, Option<String>)>) {
        let mut acts = self.acts.to_vec();
        for (act, owner) in acts.iter_mut().zip(&self.paths) {
            let cites = act.cites_mut().iter_mut().enumerate();
            for ((index, cite), (checked, why_not)) in cites.zip(&mut checks) {
                *cite = checked;
                let Some(why) = why_not else { continue };
                let path = format!("{owner}.cites[{index}]");
                if !self
                    .faults
                    .iter()
                    .any(|fault| fault.path.starts_with(&path))
                {
                    let line = cite.line.map(|line| format!(" line {line}"));
                    let message = format!(
                        "{}{} is not found: {why}",
                        quoted(&cite.path),
                        line.unwrap_or_default()
                    );
                    self.unfound.push(FieldError {
                        point: self.point_at(&path),
                        ..FieldError::at(path, message)
                    });
                }
            }
        }
        self.acts = Acts::of(acts);
    }

    fn id(&mut self, text: &str, path: String) -> Option<PointId> {
        let id = PointId::parse(text.trim());
        if id.is_none() {
            self.faults.push(FieldError::at(
                path,
                format!("{} is not a point's id, such as \"3.1\"", quoted(text)),
            ));
        }
        id
    }

    /// Everything that is wrong with the move in `mode`, given what the rules say of its acts.
    pub fn faults(
        &self,
        mode: Mode,
        under_review: Option<u32>,
        of_acts: Vec<ActError>,
    ) -> Vec<FieldError> {
        let mut faults = self.faults.clone();
        faults.extend(self.misfits(mode, under_review));
        // An act in a field that the move cannot carry has been told of, with that field.
        let is_carried = |fault: &ActError| {
            self.verb()
                .fields(mode)
                .iter()
                .any(|field| self.paths[fault.act][2..].starts_with(field))
        };
        for fault in of_acts.into_iter().filter(is_carried) {
            let dot = if fault.field.is_empty() { "" } else { "." };
            let path = format!("{}{dot}{}", self.paths[fault.act], fault.field);
            faults.push(FieldError {
                point: fault.point.map(|id| id.to_string()),
                ..FieldError::at(path, fault.message)
            });
        }
        // What could not be read was left out, and that it is missing is no second fault.
        let mut unread = HashSet::new();
        let mut places = 0..;
        faults.retain(|fault| {
            let entry = fault.path.rsplit_once('.').map_or("", |(entry, _)| entry);
            let is_new = !unread.contains(&fault.path) && !unread.contains(entry);
            if places.next() < Some(self.faults.len()) {
                unread.insert(fault.path.clone());
            }
            is_new
        });
        for fault in faults.iter_mut().filter(|fault| fault.point.is_none()) {
            fault.point = self.point_at(&fault.path);
        }
        faults
    }

    /// The id that the entry at `path` is about.
    pub(super) fn point_at(&self, path: &str) -> Option<String> {
        let (list, rest) = path.split_once('[')?;
        let index: usize = rest.split_once(']')?.0.parse().ok()?;
        let named = match list {
            "$.replies" => self.spoken.replies.get(index)?.point.as_deref(),
            "$.points" => self.spoken.points.get(index)?.amends.as_deref(),
            _ => None,
        };
        PointId::parse(named?).map(|id| id.to_string())
    }

    /// The faults of the move as a whole.
    fn misfits(&self, mode: Mode, under_review: Option<u32>) -> Vec<FieldError> {
        let is_unread = |path: &str| self.faults.iter().any(|fault| fault.path.starts_with(path));
        let Some(verb) = self.spoken.verb else {
            let words = "a move needs one of post, summarize, accept, object, ask and decide";
            return Vec::from_iter((!is_unread("$.move")).then(|| FieldError::at("$.move", words)));
        };
        let (fields, word) = (verb.fields(mode), verb.word());
        let mut faults = Vec::new();
        match (verb, under_review) {
            (Verb::Post, Some(n)) => {
                faults.push(FieldError::at(
                    "$.move",
                    format!("summary {n} is under review, so use `accept` or `object`"),
                ));
            }
            (Verb::Object, None) => faults.push(FieldError::at(
                "$.move",
                "no summary is under review, so use `post`",
            )),
            _ => {}
        }
        for field in self.spoken.given().filter(|field| !fields.contains(field)) {
            let why = match (mode.is_structured(), verb, field) {
                (false, ..) => format!("in the {} mode a move has only `text`", mode.word()),
                (_, Verb::Accept, "points") => "`accept` cannot carry it; `object` can".to_owned(),
                _ => format!("`{word}` cannot carry it"),
            };
            faults.push(FieldError::at(format!("$.{field}"), why));
        }
        let is_empty = self.spoken.text.is_none() && self.spoken.given().next().is_none();
        if verb == Verb::Summarize && mode.is_structured() {
            if self.spoken.summary.is_none() && !is_unread("$.summary") {
                faults.push(FieldError::at(
                    "$.summary.decision",
                    "`summarize` needs a summary, with its decision",
                ));
            }
        } else if verb != Verb::Accept && is_empty && self.faults.is_empty() {
            let names: Vec<String> = ["text"]
                .iter()
                .chain(fields)
                .map(|field| format!("`{field}`"))
                .collect();
            faults.push(FieldError::at(
                "$.text",
                format!("`{word}` needs {}", names.join(" or ")),
            ));
        }
        faults
    }
}

fn whole(message: String) -> Error {
    FieldError::refusal(vec![FieldError::at("$", message)])
}

/// What is inside a code fence, if the text is nothing else.
fn unfenced(text: &str) -> &str {
    let inside = || {
        let (opening, rest) = text.trim().split_once('\n')?;
        let fence = opening.trim_end().trim_end_matches(char::is_alphabetic);
        rest.strip_suffix(fence)
            .filter(|_| fence.starts_with("```") || fence.starts_with("~~~"))
    };
    inside().unwrap_or(text)
}
