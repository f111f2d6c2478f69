//! Gives each part of a log to its author. What a heading leaves open becomes a doubt, and never a guess.

use super::claim::{self, Claim, is_bare_reply, is_only_a_reply, remark};
use super::outline::{self, Closure, Heading, Landmark, LogLine, Round};
use super::speakers::Speakers;
use super::vocabulary::{
    DONE_TO, FINDINGS, FOLLOW_UPS, REPLIES, REQUESTS, UNNAMED_REPLIES, could_be_name, first_phrase,
    is_about_doing,
};
use crate::protocol::format::v1::template::deliberate::TURN;

const NO_SPEAKER: &str = "names no known speaker";
const NO_AUTHOR: &str = "does not say who wrote it";
const SEVERAL: &str = "names more than one speaker";
const BY_OR_ABOUT: &str = "may be by the speaker that it names, or about them";
const INTERLEAVED: &str = "puts one speaker's words among another's";

/// What starts at a line.
pub enum Passage {
    /// The heading is no part of the turn.
    Turn {
        seat: String,
        label: String,
    },
    /// A turn whose first line is some of its words.
    Section(String),
    Conclusion(Option<String>),
    /// Text that is no turn, such as what introduces a phase.
    Aside(Option<String>),
    Recovery,
    Doubt(&'static str),
}

/// Whose words the lines so far were.
#[derive(Clone, PartialEq)]
enum Place {
    Preamble,
    /// Under a round's heading that names nobody, at this index.
    Unclaimed(usize),
    Round(String),
    /// In a part that its own heading, of this level, gave to a speaker.
    Reply(String, usize),
    Aside,
    /// Under a heading of this level.
    Conclusion(usize),
    /// Already reported. Nothing more is said until an author is named.
    Doubtful,
}

struct Reader<'a> {
    lines: &'a [LogLine<'a>],
    speakers: &'a Speakers,
    /// The index of each heading that opens a round, and its speaker.
    rounds: Vec<(usize, Claim)>,
    /// How many of `rounds` have begun.
    begun: usize,
    place: Place,
    level: usize,
    turn: Turn,
    /// For each line, the index of the next heading or verdict.
    next_marks: Vec<usize>,
    /// An earlier round had a section like a conclusion, so such sections are each round's own.
    rounds_have_endings: bool,
}

/// What has been seen since the round's heading.
#[derive(Default)]
struct Turn {
    lines: usize,
    has_verdict: bool,
    /// The last line was a verdict, and not the first.
    has_just_ended: bool,
    /// The index of its first verdict.
    verdict_at: Option<usize>,
    /// It started with a heading as high as the round's, as pasted output does.
    is_pasted: bool,
    has_ending: bool,
}

/// The headings that open a round, by index. One that lies inside a turn must name a speaker to count.
pub fn rounds<'a>(lines: &'a [LogLine], speakers: &Speakers) -> Vec<(usize, &'a Round)> {
    let (mut found, mut inside) = (Vec::new(), None);
    for (at, line) in lines.iter().enumerate() {
        let Some(heading) = line.heading() else {
            continue;
        };
        if inside.is_some_and(|level| heading.level <= level) && heading.round.is_none() {
            inside = None;
        }
        let Some(round) = &heading.round else {
            continue;
        };
        let is_nested = inside.is_some_and(|level| heading.level > level);
        let leads = starts_with_round(&heading.text);
        let named = speakers.leading(&round.words);
        let opens = match &named {
            _ if leads && !is_nested => true,
            _ if leads => {
                round.is_standard && (named.is_some() || could_be_name(first_phrase(&round.words)))
            }
            Some(named) => !is_nested && !REPLIES.is_in(named.rest),
            None => false,
        };
        if opens {
            found.push((at, round));
            if !is_nested {
                inside = Some(heading.level);
            }
        }
    }
    found
}

fn starts_with_round(heading: &str) -> bool {
    heading
        .get(..5)
        .is_some_and(|word| word.eq_ignore_ascii_case("round"))
}

/// Each part of `lines`, with the index at which it starts.
pub fn parts(lines: &[LogLine], speakers: &Speakers) -> Vec<(usize, Passage)> {
    let mut next_marks = vec![lines.len(); lines.len()];
    for at in (1..lines.len()).rev() {
        let is_mark = matches!(lines[at].mark, Landmark::Heading(_) | Landmark::Verdict);
        next_marks[at - 1] = if is_mark { at } else { next_marks[at] };
    }
    let rounds = rounds(lines, speakers).into_iter();
    let mut reader = Reader {
        lines,
        speakers,
        rounds: rounds
            .map(|(at, round)| (at, claim::of_round(round, speakers)))
            .collect(),
        begun: 0,
        place: Place::Preamble,
        level: 2,
        turn: Turn::default(),
        next_marks,
        rounds_have_endings: false,
    };
    (0..lines.len()).filter_map(|at| reader.step(at)).collect()
}

impl Reader<'_> {
    fn step(&mut self, at: usize) -> Option<(usize, Passage)> {
        let line = &self.lines[at];
        let opens_round = self
            .rounds
            .get(self.begun)
            .is_some_and(|(start, _)| *start == at);
        let part = match &line.mark {
            Landmark::Heading(heading) if opens_round => {
                return self.open_round(at, heading).map(|part| (at, part));
            }
            Landmark::Underline => return None,
            _ if !line.text.contains(char::is_alphanumeric) => return None,
            Landmark::Recovery if !matches!(self.place, Place::Conclusion(_)) => {
                return Some((at, Passage::Recovery));
            }
            _ if self.place == Place::Preamble => None,
            Landmark::Heading(heading) => self.section(at, heading),
            Landmark::Label { text, is_inline } => self.label(text, *is_inline),
            _ => None,
        };
        let is_verdict = matches!(line.mark, Landmark::Verdict);
        self.turn.has_just_ended = is_verdict && self.turn.lines > 0;
        self.turn.has_verdict |= is_verdict;
        self.turn.lines += 1;
        match (part, &self.place) {
            (None, &Place::Unclaimed(round)) => self.doubt(NO_SPEAKER).map(|part| (round, part)),
            (part, _) => part.map(|part| (at, part)),
        }
    }

    fn open_round(&mut self, at: usize, heading: &Heading) -> Option<Passage> {
        self.rounds_have_endings |= self.turn.has_ending;
        self.begun += 1;
        let end = self
            .rounds
            .get(self.begun)
            .map_or(self.lines.len(), |(next, _)| *next);
        self.level = heading.level;
        self.turn = Turn {
            verdict_at: (at..end).find(|&at| matches!(self.lines[at].mark, Landmark::Verdict)),
            ..Turn::default()
        };
        self.place = Place::Unclaimed(at);
        match &self.rounds[self.begun - 1].1 {
            Claim::By(_) if self.may_be_namesake() => {
                self.doubt("may name the speaker before it, or another of that name")
            }
            Claim::By(seat) => {
                let (seat, label) = (seat.clone(), remark(heading.round.as_ref()?, self.speakers));
                let place = Place::Round(seat.clone());
                self.credit(place, Passage::Turn { seat, label })
            }
            Claim::Mentions(_) => self.doubt(BY_OR_ABOUT),
            Claim::Several => self.doubt(SEVERAL),
            Claim::Nothing => None,
        }
    }

    /// `Reviewer: Ann` and `Reviewer: Bob`, in one round.
    fn may_be_namesake(&self) -> bool {
        let [.., (before, Claim::By(one)), (at, Claim::By(other))] = &self.rounds[..self.begun]
        else {
            return false;
        };
        let wording = |at: usize| {
            let round = self.lines[at].heading()?.round.as_ref()?;
            let rest = self.speakers.leading(&round.words)?.rest;
            let unbracketed = rest.split(['(', '（', '[', '【']).next()?;
            (!is_about_doing(unbracketed)).then_some((round.number, unbracketed.trim()))
        };
        match (wording(*before), wording(*at)) {
            (Some(first), Some(second)) => one == other && first.0 == second.0 && first != second,
            _ => false,
        }
    }

    fn section(&mut self, at: usize, heading: &Heading) -> Option<Passage> {
        let (text, level) = (heading.text.as_str(), heading.level);
        let is_outer = level <= self.level;
        let claim = claim::of_section(text, self.speakers, self.turn.has_just_ended);
        if let Some(ending) = outline::ending(text)
            && !matches!(self.place, Place::Conclusion(_))
        {
            if self.concludes(at, level, ending) {
                self.place = Place::Conclusion(level);
                let author = self.speakers.credited(text);
                return Some(Passage::Conclusion(
                    author.or_else(|| self.speakers.appended(text)),
                ));
            }
            self.turn.has_ending = true;
        }
        let is_unclaimed = self.is_round_unclaimed();
        match claim {
            Claim::By(seat) => {
                return self.reply(seat, level, is_only_a_reply(text, self.speakers));
            }
            Claim::Mentions(seat) if is_unclaimed && !DONE_TO.is_in(text) => {
                return self.reply(seat, level, true);
            }
            _ => {}
        }
        if is_outer && self.introduces_rounds(at, level) {
            self.place = Place::Aside;
            return Some(Passage::Aside(None));
        }
        match (&self.place, claim) {
            (Place::Conclusion(own), _) if level < *own && outline::ending(text).is_none() => {
                self.doubt(NO_AUTHOR)
            }
            (Place::Reply(_, own), _) if level > *own => None,
            (Place::Reply(seat, _) | Place::Round(seat), Claim::Mentions(named))
                if *seat == named && !is_outer =>
            {
                None
            }
            (Place::Reply(..) | Place::Round(_), Claim::Mentions(_)) => self.doubt(BY_OR_ABOUT),
            (Place::Reply(..) | Place::Round(_), Claim::Several) => self.doubt(SEVERAL),
            (Place::Reply(..), _) => self.doubt(NO_AUTHOR),
            (Place::Round(_), _) => self.unnamed_section(at, heading),
            _ => None,
        }
    }

    /// A heading in a speaker's round that names nobody.
    fn unnamed_section(&mut self, at: usize, heading: &Heading) -> Option<Passage> {
        let (text, is_outer) = (heading.text.as_str(), heading.level <= self.level);
        let is_of_template = TURN
            .iter()
            .any(|name| name.eq_ignore_ascii_case(first_phrase(text)));
        if self.turn.lines == 0 || is_of_template {
            self.turn.is_pasted |= is_outer && !is_of_template;
            return None;
        }
        if self.may_hold_reply() {
            if is_bare_reply(text) {
                return self.unnamed_reply(heading.level, true);
            }
            let is_follow_up = FOLLOW_UPS.is_in(text) && !REQUESTS.is_in(text);
            let is_before_verdict = self.is_before_verdict(at);
            if (UNNAMED_REPLIES.is_in(text) || is_follow_up) && !is_before_verdict {
                return self.doubt(NO_AUTHOR);
            }
        }
        let is_after_the_end = self.turn.has_just_ended && !FINDINGS.is_in(text);
        let is_apart = is_outer && !self.turn.is_pasted && !self.is_before_verdict(at);
        if is_after_the_end || is_apart {
            return self.doubt(NO_AUTHOR);
        }
        None
    }

    fn label(&mut self, text: &str, is_inline: bool) -> Option<Passage> {
        /// Lower than any heading's.
        const LEVEL: usize = 7;
        let (current, is_reply) = match &self.place {
            Place::Round(seat) => (Some(seat), false),
            Place::Reply(seat, _) => (Some(seat), true),
            Place::Unclaimed(_) => (None, false),
            _ => return None,
        };
        let is_set_off = !is_inline || self.turn.has_just_ended || self.turn.lines == 0;
        if let Some(round) = outline::round(text)
            && round.is_standard
            && !is_inline
        {
            let named = self.speakers.leading(&round.words)?;
            return if Some(&named.seat) == current {
                None
            } else {
                self.doubt("looks like a round, but is no heading")
            };
        }
        let is_bare_name = self.speakers.exactly(text).is_some();
        match claim::of_section(text, self.speakers, self.turn.has_just_ended) {
            Claim::By(seat) | Claim::Mentions(seat) if Some(&seat) == current => None,
            Claim::By(seat) if self.is_round_unclaimed() => self.reply(seat, LEVEL, !is_inline),
            Claim::Mentions(seat) if is_bare_name && self.is_round_unclaimed() => {
                self.reply(seat, LEVEL, !is_inline)
            }
            // A reply often quotes what it replies to.
            _ if is_reply => None,
            Claim::By(_) if !is_only_a_reply(text, self.speakers) => None,
            Claim::By(seat) if is_set_off && self.turn.lines > 0 => {
                self.reply(seat, LEVEL, !is_inline)
            }
            Claim::By(_) => self.doubt(INTERLEAVED),
            Claim::Mentions(_) if self.turn.has_just_ended => self.doubt(BY_OR_ABOUT),
            Claim::Mentions(_) if is_bare_name && self.may_hold_reply() => self.doubt(BY_OR_ABOUT),
            _ if !is_bare_reply(text) || !self.may_hold_reply() || self.turn.lines == 0 => None,
            _ if is_set_off => self.unnamed_reply(LEVEL, !is_inline),
            _ => self.doubt(INTERLEAVED),
        }
    }

    fn unnamed_reply(&mut self, level: usize, drops_heading: bool) -> Option<Passage> {
        let Place::Round(reviewer) = &self.place else {
            return self.doubt(NO_AUTHOR);
        };
        let author = self.speakers.author.as_deref();
        match author.or_else(|| self.speakers.opposite(reviewer)) {
            Some(author) if author != reviewer => {
                self.reply(author.to_owned(), level, drops_heading)
            }
            _ => self.doubt(NO_AUTHOR),
        }
    }

    fn reply(&mut self, seat: String, level: usize, drops_heading: bool) -> Option<Passage> {
        match &self.place {
            // A turn would reopen the debate.
            Place::Conclusion(own) if level > *own => return None,
            Place::Conclusion(_) => return Some(Passage::Aside(Some(seat))),
            Place::Round(current) if *current == seat => {
                self.turn.is_pasted |= level <= self.level;
                return None;
            }
            // A reply to each finding in turn, with the next finding between them.
            Place::Reply(current, _) if *current == seat && self.is_before_any_verdict() => {
                return self.doubt(INTERLEAVED);
            }
            _ => {}
        }
        let part = if drops_heading {
            Passage::Turn {
                seat: seat.clone(),
                label: String::new(),
            }
        } else {
            Passage::Section(seat.clone())
        };
        self.credit(Place::Reply(seat, level), part)
    }

    fn credit(&mut self, place: Place, part: Passage) -> Option<Passage> {
        if let Place::Round(seat) | Place::Reply(seat, _) = &place
            && let Some(objection) = self.speakers.objection(seat)
        {
            return self.doubt(objection);
        }
        self.place = place;
        Some(part)
    }

    fn doubt(&mut self, why: &'static str) -> Option<Passage> {
        self.place = Place::Doubtful;
        Some(Passage::Doubt(why))
    }

    /// Whether a heading like a conclusion's ends the rounds, rather than a turn.
    fn concludes(&self, at: usize, level: usize, ending: Closure) -> bool {
        let is_speaking = matches!(self.place, Place::Round(_));
        let is_own = self.turn.lines == 0 && level > self.level
            || (self.turn.lines == 0 || self.turn.is_pasted) && self.is_before_verdict(at);
        if !self.is_last_round_over() || is_speaking && is_own {
            return false;
        }
        if ending == Closure::Perhaps && self.rounds_have_endings {
            return level <= self.level && !self.turn.is_pasted;
        }
        match self.place {
            _ if level <= self.level => true,
            Place::Reply(_, own) => level <= own,
            _ => self.turn.has_just_ended || self.place == Place::Doubtful && self.turn.has_verdict,
        }
    }

    /// No round follows, or the next one starts counting again.
    fn is_last_round_over(&self) -> bool {
        let heading = |index: usize| self.lines[self.rounds.get(index)?.0].heading();
        let number = |index| Some(heading(index)?.round.as_ref()?.number);
        match (number(self.begun - 1), number(self.begun)) {
            (Some(current), Some(next)) => {
                next < current
                    || next == current
                        && heading(self.begun).is_some_and(|next| next.level != self.level)
            }
            _ => true,
        }
    }

    /// Whether rounds stand under a heading.
    fn introduces_rounds(&self, mut at: usize, level: usize) -> bool {
        let next_round = self.rounds.get(self.begun).map(|(start, _)| *start);
        let start = at;
        loop {
            at = self.next_marks[at];
            let Some(heading) = self.lines.get(at).and_then(LogLine::heading) else {
                return false;
            };
            if Some(at) == next_round {
                let is_empty = self.lines[start + 1..at]
                    .iter()
                    .all(|line| line.text.trim().is_empty());
                return heading.level > level || is_empty;
            }
            if heading.level <= level {
                return false;
            }
        }
    }

    fn is_round_unclaimed(&self) -> bool {
        matches!(self.rounds[self.begun - 1].1, Claim::Nothing)
    }

    /// The speaker has given a verdict, or nobody else has a round next to theirs in which to reply.
    fn may_hold_reply(&self) -> bool {
        let speaker = |index: usize| match self.rounds.get(index) {
            Some((_, Claim::By(seat))) => Some(seat),
            _ => None,
        };
        let neighbour = speaker(self.begun).or_else(|| speaker(self.begun.checked_sub(2)?));
        self.turn.has_just_ended || neighbour.is_none() || neighbour == speaker(self.begun - 1)
    }

    fn is_before_verdict(&self, at: usize) -> bool {
        self.turn.verdict_at.is_some_and(|verdict| at < verdict)
    }

    fn is_before_any_verdict(&self) -> bool {
        !self.turn.has_verdict && !self.is_round_unclaimed()
    }
}
