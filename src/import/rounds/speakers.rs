//! Who speaks in a log, and which of them a heading names.

use std::collections::{BTreeMap, BTreeSet};

use super::outline::Round;
use super::vocabulary::{
    AUTHORS, BRANDS, CREDITS, FINDINGS, TIERS, could_be_name, first_phrase, is_about_doing,
    is_agent, is_unspaced, phrases, without_possessive, words,
};
use crate::import::seat_name;
use crate::protocol::names;

const NAME_WORDS: usize = 5;

/// What is said of the speakers outside the rounds.
pub struct Stated<'a> {
    /// By whoever imports. If there are any, nobody else speaks.
    pub seats: &'a [String],
    /// By the front matter.
    pub participants: Vec<String>,
    /// By the front matter, or a line such as `Author: Claude`.
    pub author: Option<String>,
}

#[derive(Default)]
pub struct Speakers {
    /// The seat for each `key`.
    seats: BTreeMap<String, String>,
    /// Seats that may or may not be another, as `Claude Opus` beside `Claude`.
    unclear: BTreeSet<String>,
    is_closed: bool,
    /// The one whose work is reviewed.
    pub author: Option<String>,
}

/// A speaker at the start of a text.
pub struct Named<'a> {
    pub seat: String,
    pub is_possessive: bool,
    pub rest: &'a str,
}

impl Speakers {
    /// `rounds` are the headings that should each name a speaker.
    pub fn learn(stated: &Stated, rounds: &[&Round]) -> Self {
        let mut speakers = Self {
            is_closed: !stated.seats.is_empty(),
            ..Self::default()
        };
        if speakers.is_closed {
            stated.seats.iter().for_each(|seat| speakers.add(seat));
        } else {
            speakers.learn_from(stated, rounds);
        }
        if let Some(author) = stated.author.as_deref().map(first_phrase) {
            if speakers.leading(author).is_none() && !speakers.is_closed && could_be_name(author) {
                speakers.add(author);
            }
            speakers.author = speakers.leading(author).map(|named| named.seat);
        }
        speakers
    }

    fn learn_from(&mut self, stated: &Stated, rounds: &[&Round]) {
        let mut in_round = BTreeMap::<u32, usize>::new();
        let mut uses = BTreeMap::<String, usize>::new();
        for round in rounds {
            *in_round.entry(round.number).or_default() += 1;
            *uses.entry(key(first_phrase(&round.words))).or_default() += 1;
        }
        // A word that heads just one round may be its title, among agents or where no heading repeats.
        let has_agents = uses.keys().any(|name| is_agent(name));
        let has_titles = rounds.len() > 2 && (has_agents || uses.len() == rounds.len());
        let (mut wordings, mut models) = (Vec::new(), BTreeMap::new());
        for round in rounds {
            let phrase = first_phrase(&round.words);
            if let Some(name) = agent_at_start(phrase) {
                if !models.contains_key(&key(name)) {
                    wordings.push(name);
                }
                // `Codex (gpt-5)` says who a later `gpt-5` is.
                if let Some(model) = phrases(&round.words).nth(1)
                    && is_agent(model)
                    && model.contains(|c: char| c.is_ascii_digit())
                    && uses.contains_key(&key(model))
                {
                    models.entry(key(model)).or_insert(name);
                }
                continue;
            }
            let name = owner_at_start(phrase).unwrap_or(phrase);
            let is_repeated = uses[&key(phrase)] > 1 || in_round[&round.number] > 1;
            let looks_like_name = words(name).skip(1).all(|(word, _)| is_capitalised(word));
            if round.is_standard
                && could_be_name(name)
                && (is_repeated || looks_like_name && !has_titles)
            {
                wordings.push(name);
            }
        }
        wordings.sort_by_key(|name| words(name).count());
        for name in wordings {
            match self.known_at_start(name) {
                None => self.add(name),
                Some(known) if known.rest.is_empty() => {}
                Some(known) => {
                    let is_remark = !words(known.rest).all(|(word, _)| is_capitalised(word));
                    if !is_remark || agent_at_start(name).is_some() {
                        self.add(name);
                        self.unclear.insert(seat(name));
                    }
                }
            }
        }
        // `codex-review`, beside `codex`.
        for (key, seat) in &self.seats {
            let family = key.split_once('-').map_or("", |(family, _)| family);
            if is_agent(family) && self.seats.contains_key(family) {
                self.unclear.insert(seat.clone());
            }
        }
        for (model, name) in models {
            if let Some(seat) = self.seats.get(&key(name)).cloned() {
                self.seats.entry(model).or_insert(seat);
            }
        }
        for name in &stated.participants {
            self.unclear.remove(&seat(name));
            if self
                .leading(name)
                .is_none_or(|named| !self.has(&named.seat))
            {
                self.add(name);
            }
        }
    }

    fn add(&mut self, name: &str) {
        self.seats.entry(key(name)).or_insert_with(|| seat(name));
    }

    fn has(&self, seat: &str) -> bool {
        self.seats.values().any(|known| known == seat)
    }

    /// Why `seat` cannot be given a turn, if it cannot.
    pub fn objection(&self, seat: &str) -> Option<&'static str> {
        if self.is_closed && seat != names::USER && !self.has(seat) {
            Some("names someone who is not among the seats")
        } else if self.unclear.contains(seat) {
            Some("may name a speaker of its own, or one with a shorter name")
        } else {
            None
        }
    }

    /// The seat that is not `seat`, if whoever imports has named just two.
    pub fn opposite(&self, seat: &str) -> Option<&str> {
        let mut others = self.seats.values().filter(|other| *other != seat);
        let is_pair = self.is_closed && self.seats.len() == 2 && self.has(seat);
        if is_pair {
            others.next().map(String::as_str)
        } else {
            None
        }
    }

    /// The speaker whose name `text` starts with.
    pub fn leading<'a>(&self, text: &'a str) -> Option<Named<'a>> {
        if let Some(known) = self.known_at_start(text) {
            return Some(known);
        }
        let phrase = first_phrase(text);
        let (first, end) = words(phrase).next()?;
        let bare = without_possessive(first);
        let (seat, name) = if bare.eq_ignore_ascii_case(names::USER) {
            (names::USER.to_owned(), bare)
        } else if AUTHORS.has(bare) {
            (self.author.clone()?, bare)
        } else {
            let name = agent_at_start(phrase)?;
            (self.seat_of_agent(name)?, name)
        };
        let rest = &text[text.find(phrase)? + name.len().max(end)..];
        let after = rest.strip_prefix("'s").or_else(|| rest.strip_prefix("’s"));
        Some(Named {
            seat,
            is_possessive: bare != first || after.is_some(),
            rest: after.unwrap_or(rest).trim_start(),
        })
    }

    fn known_at_start<'a>(&self, text: &'a str) -> Option<Named<'a>> {
        let mut ends: Vec<usize> = words(text).take(NAME_WORDS).map(|(_, end)| end).collect();
        let phrase = first_phrase(text);
        ends.extend(text.find(phrase).map(|at| at + phrase.len()));
        ends.sort_unstable();
        ends.into_iter().rev().find_map(|end| {
            let start = text[..end].trim_end_matches(|c: char| !c.is_alphanumeric());
            let name = without_possessive(start);
            Some(Named {
                seat: self.seats.get(&key(name))?.clone(),
                is_possessive: name != start,
                rest: text[start.len()..].trim_start(),
            })
        })
    }

    /// `Claude` is the `Claude Opus` of the rounds, unless they have a `Claude Sonnet` too.
    fn seat_of_agent(&self, name: &str) -> Option<String> {
        let start = format!("{}-", key(name));
        let longer = self.seats.range(start.clone()..);
        let mut longer = longer.take_while(|(key, _)| key.starts_with(&start));
        match (longer.next(), longer.next()) {
            (None, _) => Some(key(name)),
            (Some((_, seat)), None) => Some(seat.clone()),
            _ => None,
        }
    }

    /// The speaker after `by` or `from`, at the end of a phrase.
    pub fn credited(&self, text: &str) -> Option<String> {
        phrases(text).find_map(|phrase| {
            let (_, end) = words(phrase).find(|(word, _)| CREDITS.has(word))?;
            self.exactly(phrase[end..].trim_start())
        })
    }

    /// The speaker who has a later phrase to themselves, as in `Response (Claude)`.
    pub fn appended(&self, text: &str) -> Option<String> {
        phrases(text)
            .skip(1)
            .find_map(|phrase| self.exactly(phrase))
    }

    pub fn exactly(&self, text: &str) -> Option<String> {
        let named = self.leading(text)?;
        (named.rest.is_empty() && !named.is_possessive).then_some(named.seat)
    }
}

/// Equal for the wordings of one name.
fn key(name: &str) -> String {
    let parts: Vec<&str> = name.split([' ', '-']).collect();
    if parts.len() > 1 && parts.iter().any(|part| is_agent(part)) {
        let unbranded = parts.into_iter().filter(|part| !BRANDS.has(part));
        return seat(&unbranded.collect::<Vec<_>>().join(" "));
    }
    seat(name)
}

pub fn seat(name: &str) -> String {
    if name.eq_ignore_ascii_case(names::USER) {
        names::USER.to_owned()
    } else {
        seat_name(name)
    }
}

fn is_capitalised(word: &str) -> bool {
    word.starts_with(|c: char| c.is_uppercase() || c.is_ascii_digit() || c == '#')
}

/// `Claude Opus 4` in `Claude Opus 4 first look`.
fn agent_at_start(phrase: &str) -> Option<&str> {
    let mut later = words(phrase).skip_while(|(word, _)| BRANDS.has(word));
    let (first, mut end) = later.next()?;
    if !is_agent(first) {
        return None;
    }
    for (word, word_end) in later {
        let (is_owner, bare) = (
            without_possessive(&phrase[..end]).len() < end,
            without_possessive(word),
        );
        let remark = &phrase[end..];
        let is_number = bare.chars().all(|c| c.is_ascii_digit() || ".#".contains(c));
        let is_part = BRANDS.has(bare)
            || TIERS.has(bare)
            || is_agent(bare)
            || is_number && !FINDINGS.is_in(remark)
            || bare.len() == 1 && is_capitalised(bare) && !is_number
            || bare.starts_with(char::is_uppercase) && !is_about_doing(remark);
        if is_owner || !is_part || bare.starts_with(is_unspaced) {
            break;
        }
        end = word_end;
    }
    Some(without_possessive(&phrase[..end]))
}

/// `Ann` in `Ann's response`, and nobody in `Devil's Advocate`.
pub fn owner_at_start(phrase: &str) -> Option<&str> {
    let (_, end) = words(phrase).find(|(word, _)| without_possessive(word) != *word)?;
    is_about_doing(&phrase[end..]).then(|| without_possessive(&phrase[..end]))
}
