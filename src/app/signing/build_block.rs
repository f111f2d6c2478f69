//! From what was sent to the block that is signed: its acts, and its count of open points.

use std::cell::RefCell;
use std::collections::BTreeSet;

use super::request::Move;
use crate::app::App;
use crate::error::{Code, Error, FieldError, Hint, Result, SeatStep};
use crate::prose;
use crate::protocol::acts::Acts;
use crate::protocol::format::v1::ledger::Derivation;
use crate::protocol::format::v1::template::deliberate::{self, Argument};
use crate::protocol::format::v1::template::{self, TemplateError, discuss};
use crate::protocol::format::v2::mark::Mark;
use crate::protocol::format::v2::tally::Tally;
use crate::protocol::format::v2::{self, ledger};
use crate::protocol::point::{PointId, PointStatus, Verdict};
use crate::protocol::{Attr, Block, Format, Header, Kind, Mode, State};
use crate::store::Head;
use crate::store::repo::excerpt;

pub struct BuiltBlock {
    pub block: Block,
    pub warnings: Vec<String>,
    /// The points that wait for the seat, and that the move says nothing of.
    pub unanswered: Vec<PointId>,
    /// The citations that it would record as not found.
    pub unfound: Vec<FieldError>,
    /// The proofs whose results would go against it.
    pub unproved: Vec<FieldError>,
}

/// The post is an opening that must be sealed first.
pub fn is_sealed(state: &State, spoken: &Move) -> bool {
    spoken.kind == Kind::Post
        && state.is_sealing()
        && state
            .seat(&spoken.name)
            .is_some_and(|seat| state.must_seal(seat))
}

/// Refuses a typed move that has any fault, and tells them all.
pub fn check_typed(header: &Header, state: &State, spoken: &Move, block: &Block) -> Result<()> {
    let Some((read, _)) = &spoken.typed else {
        return Ok(());
    };
    let (slug, name) = (&header.slug, &spoken.name);
    if header.format == Format::V1 && header.mode.is_structured() {
        return Err(Error::refused(
            Code::Format1,
            format!("{slug} is a format 1 debate, so it goes on in Markdown"),
        )
        .hint(SeatStep::SendMarkdown.for_seat(slug, name, true)));
    }
    if header.is_revisable()
        && (state.has_ended() || !matches!(spoken.kind, Kind::Post | Kind::Question))
    {
        // The rules refuse it whatever it says, so its other faults would only mislead.
        return Ok(());
    }
    let mut block = block.clone();
    if is_sealed(state, spoken) {
        block.set(Attr::Seen, 0);
    }
    let of_acts = v2::rehearse(header, state, &block)
        .map(|(_, faults)| faults)
        .unwrap_or_default();
    let unfounded = [read.unfound.clone(), read.unproved.clone()].concat();
    match read.faults(
        header.mode,
        state.review().map(|review| review.summary),
        of_acts,
    ) {
        faults if !faults.is_empty() => {
            let refusal = FieldError::refusal([faults, unfounded].concat());
            Err(refusal.hint(SeatStep::SeeFields.for_seat(slug, name, true)))
        }
        _ if unfounded.is_empty() || spoken.keeps_unfound => Ok(()),
        _ => {
            let mut refusal = FieldError::refusal(unfounded);
            if !read.unproved.is_empty() {
                refusal = Error {
                    code: Code::Proof,
                    ..refusal.hint(Hint::MendProofs)
                };
            }
            if !read.unfound.is_empty() {
                refusal = Error {
                    code: Code::Citation,
                    ..refusal.hint(Hint::MendCitations)
                };
            }
            Err(refusal)
        }
    }
}

/// Signs nothing, and leaves the rules of order to the caller.
pub fn build(app: &App, head: &Head, spoken: &Move) -> Result<BuiltBlock> {
    let (header, state) = (&head.header, &head.state);
    let block = spoken.block(header, state);
    check_typed(header, state, spoken, &block)?;
    let mut built = BuiltBlock {
        block,
        warnings: Vec::new(),
        unanswered: Vec::new(),
        unfound: spoken
            .typed
            .iter()
            .flat_map(|(read, _)| read.unfound.clone())
            .collect(),
        unproved: spoken
            .typed
            .iter()
            .flat_map(|(read, _)| read.unproved.clone())
            .collect(),
    };
    let Some(typed) = &state.typed else {
        built.warnings = fit_format_1(
            app,
            head,
            &mut built.block,
            spoken.concede,
            is_sealed(state, spoken),
        )?;
        return Ok(built);
    };
    if spoken.typed.is_none() && spoken.acts.is_empty() {
        built.warnings = read_markdown(app, head, &typed.tally, spoken, &mut built.block)?;
    }
    if !spoken.runs.is_empty() {
        built.block.acts = Acts::of([&built.block.acts[..], &spoken.runs].concat());
    }
    let waiting = count_open(header, state, &mut built.block);
    if spoken.kind.is_reply() && spoken.kind != Kind::Decision && !is_sealed(state, spoken) {
        built.unanswered = waiting;
    }
    Ok(built)
}

/// Counts what a sealed opening holds, now that it is revealed.
pub fn count_opening(app: &App, head: &Head, post: &mut Block) -> Result<()> {
    if head.state.typed.is_none() {
        return fit_format_1(app, head, post, false, true).map(drop);
    }
    post.set(Attr::Seen, 0);
    count_open(&head.header, &head.state, post);
    Ok(())
}

/// Gives the block its acts, and returns the warnings.
fn read_markdown(
    app: &App,
    head: &Head,
    tally: &Tally,
    spoken: &Move,
    block: &mut Block,
) -> Result<Vec<String>> {
    let (header, state) = (&head.header, &head.state);
    let failure = RefCell::new(None);
    let titles = |marks: &[&Mark]| {
        titles(app, head, marks).unwrap_or_else(|error| {
            failure.replace(Some(error));
            vec![String::new(); marks.len()]
        })
    };
    let context = prose::Situation {
        header,
        state,
        tally,
        titles: &titles,
        is_sealed: is_sealed(state, spoken),
    };
    let reading = prose::read(&context, block, spoken.concede);
    failure.into_inner().map_or(Ok(()), Err)?;
    let reading =
        reading.map_err(
            |template_error| match block.body.trim_start().starts_with('{') {
                true => Error::refused(
                    Code::Template,
                    "that is JSON, and this command takes Markdown",
                )
                .hint(SeatStep::SendTyped.for_seat(
                    &header.slug,
                    &spoken.name,
                    false,
                )),
                false => misfit_error(header.mode, block.kind, template_error),
            },
        )?;
    if spoken.by_agent && !reading.doubts.is_empty() {
        return Err(Error::refused(
            Code::Unclear,
            format!(
                "it is not clear what it means: {}",
                reading.doubts.join("; ")
            ),
        ));
    }
    block.read_as(Acts::of(reading.acts));
    Ok([reading.doubts, reading.warnings].concat())
}

/// The titles of these points, in order. Only the blocks that hold them are read.
fn titles(app: &App, head: &Head, marks: &[&Mark]) -> Result<Vec<String>> {
    let blocks: BTreeSet<u32> = marks.iter().map(|mark| mark.titled.block).collect();
    let entries = excerpt::blocks(&app.store.repo, head, &blocks)?;
    let title = |mark: &&Mark| {
        entries
            .get(&mark.titled.block)
            .map(|entry| ledger::title_in(&entry.block, mark.titled))
    };
    Ok(marks
        .iter()
        .map(|mark| title(mark).unwrap_or_default())
        .collect())
}

/// Checks a structured block against its template, works out its `open` count, and returns the warnings.
fn fit_format_1(
    app: &App,
    head: &Head,
    block: &mut Block,
    concede: bool,
    sealed: bool,
) -> Result<Vec<String>> {
    if block.attr(Attr::Open).is_none() {
        return Ok(Vec::new());
    }
    let (mode, kind, name) = (head.header.mode, block.kind, block.signer()?.to_owned());
    let ledger = || {
        app.store
            .repo
            .history(head)
            .map(|history| Derivation::of(&history))
    };
    let judged = match (mode, kind) {
        (Mode::Deliberate, Kind::Post) => {
            Argument::read(&block.body).map(|turn| (turn.open(), turn.warnings))
        }
        (_, Kind::Post) => ledger()?.judge_post(&name, head.state.blocks + 1, &block.body, sealed),
        _ => {
            let mut ledger = ledger()?;
            if concede {
                ledger.concede(&name);
            }
            let fits = match (mode, kind) {
                (Mode::Deliberate, Kind::Summary) => {
                    deliberate::read_summary(&block.body).map(drop)
                }
                (_, Kind::Summary) => {
                    discuss::check_summary(&block.body, &ledger.agreed_findings())
                }
                _ => Ok(()),
            };
            fits.map(|()| (ledger.held_by(&name), Vec::new()))
        }
    };
    let (open, warnings) =
        judged.map_err(|template_error| misfit_error(mode, kind, template_error))?;
    block.set(Attr::Open, open);
    Ok(warnings)
}

/// Sets the block's `open`, if it has one. Returns the points that wait for its seat, and that it says nothing of.
fn count_open(header: &Header, state: &State, block: &mut Block) -> Vec<PointId> {
    let Some(seat) = block.author().and_then(|name| header.seat(name)) else {
        return Vec::new();
    };
    let Some((after, _)) = v2::rehearse(header, state, block) else {
        return Vec::new();
    };
    if block.attr(Attr::Open).is_some() {
        block.set(
            Attr::Open,
            after
                .tally
                .held_by(header.mode, seat, state.blocks + 1)
                .count(),
        );
    }
    let named: BTreeSet<PointId> = block
        .acts
        .replies()
        .filter_map(|reply| Some((after.tally.place(reply.point)?, reply.verdict)))
        .flat_map(|(place, verdict)| {
            [
                place,
                if verdict == Verdict::Fixed {
                    after.tally.survivor(place)
                } else {
                    place
                },
            ]
        })
        .map(|place| after.tally.marks()[place].id)
        .collect();
    let seen = block.number(Attr::Seen).unwrap_or(state.blocks);
    let waits = |(place, mark): &(usize, &Mark)| match &after.calls {
        Some(calls) => {
            calls.wants_verdict(&after.tally, *place, seat)
                && after.tally.retreated_at(*place) <= seen
        }
        None => mark.status == PointStatus::Open && mark.waits_for(seat),
    };
    let waiting = after.tally.marks().iter().enumerate().filter(waits);
    waiting
        .filter(|(_, mark)| mark.worded_at <= seen)
        .map(|(_, mark)| mark.id)
        .filter(|id| !named.contains(id))
        .collect()
}

fn misfit_error(mode: Mode, kind: Kind, TemplateError(why): TemplateError) -> Error {
    let template = template::text(mode, kind).unwrap_or_default();
    Error::refused(
        Code::Template,
        format!(
            "the {} does not fit the {} template: {why}",
            kind.noun(),
            mode.word()
        ),
    )
    .hint(format!("write it like this:\n\n{template}"))
}
