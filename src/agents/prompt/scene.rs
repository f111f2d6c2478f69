//! All that a prompt tells of a debate, gathered for one seat.

use std::collections::{BTreeMap, BTreeSet};

use super::legal_moves::LegalMoves;
use crate::app::{App, Snapshot, shown};
use crate::error::Result;
use crate::moves::Verb;
use crate::protocol::acts::Citation;
use crate::protocol::format::v2::ledger as typed_ledger;
use crate::protocol::format::v2::mark::Mark;
use crate::protocol::format::v2::typed::Typed;
use crate::protocol::frozen::wording;
use crate::protocol::ledger::{Ledger, Point};
use crate::protocol::point::PointStatus;
use crate::protocol::role::Opening;
use crate::protocol::source::Base;
use crate::protocol::{Attr, CommitId, Entry, Header, History, Kind, Standing, State, source};
use crate::render::markdown::block;
use crate::render::markdown::citations;
use crate::report;
use crate::report::draft::Draft;
use crate::review::diff;
use crate::review::omissions::{self, Omission};
use crate::store::Head;
use crate::store::repo::excerpt;

/// One turn can raise so many points that no model could read the list.
const LISTED_OPEN: usize = 200;
/// Of the points that are settled, the latest.
const LISTED_SETTLED: usize = 50;

/// What the reader of the prompt knows already.
#[derive(Debug, Clone, Copy)]
pub enum Recall {
    /// The debate as far as its own last move had seen it.
    OwnMoves,
    /// The blocks up to this one, and its own moves since.
    UpTo(u32),
    Nothing,
}

pub struct Scene {
    pub header: Header,
    pub state: State,
    pub seat: String,
    /// The commit that is shown.
    pub commit: Option<CommitId>,
    /// The reader keeps what earlier prompts told it.
    pub remembers: bool,
    /// As far as the reader can tell, this is its first prompt.
    pub is_first: bool,
    /// `None` if the reader has it already.
    pub brief: Option<String>,
    /// Likewise, and if there is none.
    pub diff: Option<String>,
    /// In a review, the seat has not posted since the latest revision.
    pub is_revised: bool,
    /// Of a review that has ended, which is then all that the seat is told.
    pub verdict: Option<String>,
    /// How the code then differs from what it saw.
    pub changes: Option<String>,
    /// How the draft that the seat must review differs from the brief.
    pub draft_changes: Option<String>,
    /// The code that citations are looked up in, in words.
    pub code: Option<String>,
    /// What the diff leaves out. It is told with the diff, and again to a seat that may conclude.
    pub omitted: Vec<Omission>,
    pub earlier: Vec<Shown>,
    pub new: Vec<Shown>,
    /// The user's steers, which are never shortened.
    pub guidance: Vec<Shown>,
    pub question: Option<Entry>,
    pub lists: Vec<ListKind>,
    pub options: LegalMoves,
    pub has_posted: bool,
    /// Its only post came after another seat's, raised nothing grave, and held nothing against it.
    pub gave_an_easy_yes: bool,
}

pub struct Shown {
    pub entry: Entry,
    pub text: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum PointGroup {
    /// Open or minor, with no verdict from the seat on the present wording.
    Waiting,
    Own,
    Open,
    Agreed,
    Ruled,
    Retreats,
    Standing,
    Settled,
}

pub struct ListKind {
    pub group: PointGroup,
    /// Each with what was said of it, if the whole record was read.
    pub points: Vec<(Point, Vec<String>)>,
    pub left_out: usize,
}

fn is_news(entry: &Entry) -> bool {
    entry.n > 0
        && !entry.kind().is_aside()
        && !matches!(entry.kind(), Kind::Seal | Kind::Steer | Kind::Revision)
}

impl Scene {
    /// Reads only the blocks that the prompt needs, where the format allows that.
    pub fn of(app: &App, debate: &Snapshot, seat: &str, recall: Recall) -> Result<Self> {
        shown::note(app, debate, shown::TO_A_SEAT);
        // A summary is judged by the conditions on the agreed points, which may be in any block.
        let reviews_a_summary = debate.state().standing(seat) == Standing::ReviewSummary;
        let scene = match (debate, &debate.state().typed, recall) {
            (Snapshot::Signed(local), Some(typed), Recall::OwnMoves)
                if typed.calls.is_none() && !reviews_a_summary =>
            {
                Self::of_head(app, &local.head, typed, seat)?
            }
            _ => Self::of_history(&debate.history(&app.store)?, seat, recall),
        };
        Ok(Self {
            commit: debate.commit().cloned(),
            ..scene
        })
    }

    pub fn of_history(history: &History, seat: &str, recall: Recall) -> Self {
        let (state, options) = (&history.state, LegalMoves::of(history, seat));
        let (mut scene, ledger) = (
            Self::bare(&history.header, state, seat, options),
            history.ledger(),
        );
        if state.typed.is_none() {
            let is_its_post = |entry: &Entry| entry.kind() == Kind::Post && entry.author() == seat;
            scene.has_posted = history.entries.iter().any(is_its_post);
            scene.gave_an_easy_yes = gave_an_easy_yes(history, seat);
        }
        scene.remembers = !matches!(recall, Recall::Nothing);
        scene.is_first = match recall {
            Recall::Nothing => true,
            Recall::OwnMoves => !scene.has_posted,
            // Block 0 is the brief itself.
            Recall::UpTo(n) => n > 0 && n <= history.brief_position as u32,
        };
        let first_new = match (recall, &state.typed) {
            (Recall::UpTo(n), _) => n + 1,
            (_, Some(typed)) => scene.last_seen(typed) + 1,
            (_, None) => history
                .new_to(seat)
                .into_iter()
                .find(|entry| is_news(entry))
                .map_or(u32::MAX, |entry| entry.n),
        };
        // The text that the seat must revise is given whole, unless its session holds it.
        let is_revising = state.reviser.is_some() && state.reviser == state.seat(seat);
        let latest_version = history
            .entries
            .iter()
            .rfind(|entry| matches!(entry.kind(), Kind::Summary | Kind::Decision));
        let revised = match (latest_version, recall) {
            (Some(entry), Recall::Nothing) if is_revising => Some(entry.n),
            _ => None,
        };
        for entry in history.entries.iter().filter(|entry| is_news(entry)) {
            if scene.is_new(entry, first_new) || Some(entry.n) == revised {
                scene.new.push(shown(entry, |n| history.entry(n)));
            } else if !scene.remembers && !scene.is_the_question(entry) {
                scene.earlier.push(shown(entry, |n| history.entry(n)));
            }
        }
        // Guidance is told whenever the brief is, and a session is told it once.
        let known = match recall {
            Recall::UpTo(n) => n,
            Recall::OwnMoves | Recall::Nothing => 0,
        };
        scene.take_guidance(history.entries.iter().filter(|entry| entry.n > known));
        scene.take_brief(history.brief_text());
        scene.question = history.open_question().cloned();
        let to_review = history
            .summary_under_review()
            .filter(|_| scene.options.may(Verb::Accept));
        scene.draft_changes = to_review.and_then(|summary| Draft::of(history, summary)?.changes());
        if history.header.is_revisable() {
            scene.take_revision(history, recall);
            scene.lists = scene.findings(history);
            return scene;
        }
        let cited =
            |seat: &str, cite: &Citation| format!("{seat} cites: {}", citations::in_a_line(cite));
        let sides = |point: &Point| {
            let mut lines: Vec<String> = point
                .cites
                .iter()
                .map(|cite| cited(&point.by, cite))
                .collect();
            for comment in report::comments_on(history, point) {
                if !comment.words.is_empty() {
                    lines.push(comment.sentence());
                }
                lines.extend(comment.cites.iter().map(|cite| cited(&comment.seat, cite)));
            }
            lines
        };
        let conditions = |point: &Point| {
            let comments = report::comments_on(history, point).into_iter();
            let with_words = comments.filter(|comment| !comment.words.is_empty());
            with_words.map(|comment| comment.sentence()).collect()
        };
        let described = |group: PointGroup, point: &Point| match group {
            PointGroup::Agreed => (point.clone(), conditions(point)),
            _ => (point.clone(), sides(point)),
        };
        let groups = match &state.typed {
            Some(typed) => scene.typed_groups(typed),
            None => untyped_groups(ledger),
        };
        for (group, places, left_out) in groups {
            scene.lists.push(ListKind {
                group,
                points: places
                    .iter()
                    .map(|place| described(group, &ledger.points[*place]))
                    .collect(),
                left_out,
            });
        }
        scene
    }

    fn of_head(app: &App, head: &Head, typed: &Typed, seat: &str) -> Result<Self> {
        let (header, state, marks) = (&head.header, &head.state, typed.tally.marks());
        let mut scene = Self::bare(
            header,
            state,
            seat,
            LegalMoves::of_tally(header, state, &typed.tally, seat),
        );
        let (first_new, groups) = (scene.last_seen(typed) + 1, scene.typed_groups(typed));
        let mut wanted: BTreeSet<u32> = (first_new..=state.blocks).chain([0]).collect();
        wanted.extend(state.question.as_ref().map(|question| question.n));
        wanted.extend(&typed.sight.steers);
        wanted.extend(state.review().map(|review| review.summary));
        wanted.extend(state.conclusion.as_ref().map(|conclusion| conclusion.n));
        wanted.extend(
            groups
                .iter()
                .flat_map(|(_, places, _)| places)
                .map(|place| marks[*place].titled.block),
        );
        let entries: BTreeMap<u32, Entry> = excerpt::blocks(&app.store.repo, head, &wanted)?;
        let new = entries
            .values()
            .filter(|entry| is_news(entry) && scene.is_new(entry, first_new));
        scene.new = new.map(|entry| shown(entry, |n| entries.get(&n))).collect();
        scene.take_guidance(entries.values());
        let brief = entries.get(&0).map(|brief| brief.block.body.as_str());
        scene.take_brief(brief);
        scene.question = state
            .question
            .as_ref()
            .and_then(|question| entries.get(&question.n))
            .cloned();
        let outlined = |place: &usize| {
            let mark = &marks[*place];
            let title = entries
                .get(&mark.titled.block)
                .map(|entry| typed_ledger::title_in(&entry.block, mark.titled));
            (
                typed_ledger::outline(header, &typed.tally, mark, title.unwrap_or_default()),
                Vec::new(),
            )
        };
        for (group, places, left_out) in groups {
            scene.lists.push(ListKind {
                group,
                points: places.iter().map(outlined).collect(),
                left_out,
            });
        }
        Ok(scene)
    }

    fn bare(header: &Header, state: &State, seat: &str, options: LegalMoves) -> Self {
        let place = state.seat(seat);
        let sight = state
            .typed
            .as_ref()
            .zip(place)
            .map(|(typed, place)| &typed.sight.seats[place]);
        let has_made_no_case = place
            .zip(state.typed.as_ref())
            .is_some_and(|(place, typed)| {
                let is_its_case = |mark: &Mark| mark.is_by(place) && mark.gravity().is_argued();
                let held = &state.seats[place];
                held.open == 0 && held.posts == 1 && !typed.tally.marks().iter().any(is_its_case)
            });
        let has_posted = sight.is_some_and(|sight| sight.has_posted);
        Self {
            header: header.clone(),
            state: state.clone(),
            seat: seat.to_owned(),
            commit: None,
            remembers: true,
            is_first: !has_posted,
            brief: None,
            diff: None,
            omitted: Vec::new(),
            is_revised: false,
            verdict: None,
            changes: None,
            draft_changes: None,
            code: Base::of(header).map(|base| match header.has_diff() {
                true => "the code as the change leaves it".to_owned(),
                false => base.describe(),
            }),
            earlier: Vec::new(),
            new: Vec::new(),
            guidance: Vec::new(),
            question: None,
            lists: Vec::new(),
            options,
            has_posted,
            gave_an_easy_yes: has_made_no_case && sight.is_some_and(|sight| sight.answers == 1),
        }
    }

    fn take_guidance<'a>(&mut self, unread: impl Iterator<Item = &'a Entry>) {
        let steers = unread.filter(|entry| self.header.is_steer(&entry.block));
        self.guidance = steers.map(|entry| shown(entry, |_| None)).collect();
    }

    /// The rules are told once, and not to a seat that has nothing left to do.
    pub fn needs_rules(&self) -> bool {
        self.is_first && !self.state.has_ended()
    }

    pub fn lists_any(&self, group: PointGroup) -> bool {
        let mut lists = self.lists.iter();
        lists.any(|list| list.group == group && !list.points.is_empty())
    }

    fn take_brief(&mut self, brief: Option<&str>) {
        let (words, diff) = brief
            .map(|brief| source::split_brief(&self.header, brief))
            .unzip();
        if self.is_first {
            self.brief = Some(question_text(&self.header, words));
            self.diff = diff.flatten().map(diff::numbered);
        }
        if self.diff.is_some()
            || self.options.may(Verb::Summarize)
            || self.options.may(Verb::Accept)
        {
            self.omitted = omissions::in_diff(diff.flatten().unwrap_or_default());
        }
    }

    fn last_seen(&self, typed: &Typed) -> u32 {
        self.state
            .seat(&self.seat)
            .map_or(0, |seat| typed.sight.seats[seat].seen)
    }

    /// The open question is told with the task.
    fn is_the_question(&self, entry: &Entry) -> bool {
        self.state
            .question
            .as_ref()
            .is_some_and(|question| question.n == entry.n)
    }

    fn is_new(&self, entry: &Entry, first_new: u32) -> bool {
        let is_to_review = self.options.may(Verb::Accept)
            && self
                .state
                .review()
                .is_some_and(|review| review.summary == entry.n);
        // The tool wrote a question about the open points, so its seat has not read it.
        let is_own = entry.author() == self.seat && entry.block.attr(Attr::Points).is_none();
        is_to_review
            || entry.n >= first_new && !(is_own && self.remembers) && !self.is_the_question(entry)
    }

    /// Each group with the places of its points, and how many more it has.
    fn typed_groups(&self, typed: &Typed) -> Vec<(PointGroup, Vec<usize>, usize)> {
        if self.options.moves.is_empty() {
            return Vec::new();
        }
        let Some(seat) = self.state.seat(&self.seat) else {
            return Vec::new();
        };
        let concludes = [Verb::Summarize, Verb::Decide, Verb::Accept]
            .into_iter()
            .any(|verb| self.options.may(verb));
        let mut groups = [
            PointGroup::Waiting,
            PointGroup::Own,
            PointGroup::Open,
            PointGroup::Agreed,
            PointGroup::Ruled,
        ]
        .map(|group| (group, Vec::new()));
        for (place, mark) in typed.tally.marks().iter().enumerate() {
            let group = match mark.status {
                _ if mark.waits_for(seat) => PointGroup::Waiting,
                PointStatus::Open | PointStatus::Noted if mark.is_by(seat) => PointGroup::Own,
                PointStatus::Open => PointGroup::Open,
                PointStatus::Noted if !mark.has_verdict_of(seat) => PointGroup::Waiting,
                // Its author may still correct it.
                PointStatus::Agreed if concludes || mark.is_by(seat) => PointGroup::Agreed,
                PointStatus::Ruled => PointGroup::Ruled,
                _ => continue,
            };
            groups[group as usize].1.push(place);
        }
        let is_open = |place: &usize| typed.tally.marks()[*place].status == PointStatus::Open;
        let listed = |(group, places): (PointGroup, Vec<usize>)| {
            let (open, settled): (Vec<usize>, Vec<usize>) =
                places.iter().copied().partition(is_open);
            let latest = &settled[settled.len().saturating_sub(LISTED_SETTLED)..];
            let kept = [&open[..open.len().min(LISTED_OPEN)], latest].concat();
            (group, kept.clone(), places.len() - kept.len())
        };
        groups.into_iter().map(listed).collect()
    }
}

fn untyped_groups(ledger: &Ledger) -> Vec<(PointGroup, Vec<usize>, usize)> {
    let groups = [
        (PointGroup::Open, PointStatus::Open),
        (PointGroup::Agreed, PointStatus::Agreed),
        (PointGroup::Ruled, PointStatus::Ruled),
    ];
    let listed = |(group, status): (PointGroup, PointStatus)| {
        let mut places =
            (0..ledger.points.len()).filter(|place| ledger.points[*place].status == status);
        let kept = places
            .by_ref()
            .take(if group == PointGroup::Open {
                LISTED_OPEN
            } else {
                usize::MAX
            })
            .collect();
        (group, kept, places.count())
    };
    groups.into_iter().map(listed).collect()
}

fn question_text(header: &Header, brief: Option<&str>) -> String {
    match brief {
        Some(brief) if brief.starts_with(&header.title) => brief.to_owned(),
        Some(brief) => format!("{}\n\n{brief}", header.title),
        None => header.title.clone(),
    }
}

/// A review of one line comes with that line.
fn shown<'a>(entry: &Entry, find: impl Fn(u32) -> Option<&'a Entry>) -> Shown {
    let line = || {
        let reviewed = wording::conclusion_text(&find(entry.block.number(Attr::On)?)?.block);
        Some(format!(
            "> {}\n\n",
            reviewed
                .lines()
                .nth((entry.block.number(Attr::Line)? as usize).checked_sub(1)?)?
        ))
    };
    Shown {
        text: line().unwrap_or_default() + &block::block(entry),
        entry: entry.clone(),
    }
}

fn gave_an_easy_yes(history: &History, seat: &str) -> bool {
    let posts = history
        .entries
        .iter()
        .filter(|entry| entry.role.round.is_some());
    let is_its_own = |(_, entry): &(usize, &Entry)| entry.author() == seat;
    let own: Vec<(usize, &Entry)> = posts.enumerate().filter(is_its_own).collect();
    matches!(own[..], [(1.., only)] if only.role.opening != Some(Opening::AsSealed) && only.block.number(Attr::Open) == Some(0))
}
