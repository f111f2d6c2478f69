//! The words that people use for a severity, and for having nothing to say.

use crate::protocol::point::Severity;
use crate::protocol::rule_error::quoted;

/// Markup and punctuation that can stand around a tag.
pub const AROUND_A_TAG: [char; 4] = ['*', '_', '`', ' '];

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Rating {
    pub severity: Severity,
    /// The word lies between major and minor.
    pub doubt: Option<String>,
}

/// `is_marked` says that the word stands in brackets or as a heading, where an everyday word can only be a rating.
pub fn rating(tag: &str, is_marked: bool) -> Option<Rating> {
    if tag.len() > 40 {
        return None;
    }
    let lower = tag
        .trim_matches(|c: char| !c.is_alphanumeric())
        .to_lowercase()
        .replace('-', " ");
    let word = lower
        .trim_end_matches(" severity")
        .trim_end_matches(" priority");
    let mut doubt = None;
    let severity = match word {
        "blocker" | "blocking" | "showstopper" | "p0" | "sev0" | "sev1" => Severity::Critical,
        "high" | "p1" | "sev2" | "must fix" => Severity::Major,
        "medium" | "moderate" | "p2" | "sev3" => {
            let tag = quoted(tag.trim());
            doubt = Some(format!("{tag} may be major or minor, and is read as minor"));
            Severity::Minor
        }
        "low" | "nit" | "nitpick" | "non blocking" | "p3" | "p4" | "sev4" => Severity::Minor,
        "fatal" | "severe" if is_marked => Severity::Critical,
        "important" | "serious" if is_marked => Severity::Major,
        "trivial" | "cosmetic" if is_marked => Severity::Minor,
        "optional" | "info" if is_marked => Severity::Suggestion,
        _ => Severity::parse(word)?,
    };
    Some(Rating { severity, doubt })
}

/// A rating at the start of `text`, as `[High] x`, `High: x` or `High - x`, and the words after it.
pub fn leading_rating(text: &str) -> Option<(Rating, &str)> {
    let text = text.trim_start_matches(|c: char| !c.is_alphanumeric() && !"[(".contains(c));
    let bracketed = text
        .strip_prefix(['[', '('])
        .and_then(|rest| rest.split_once([']', ')']));
    let forms = [
        (bracketed, true),
        (text.split_once([':', '—', '–']), false),
        (text.split_once(" - "), false),
    ];
    let (rating, rest) = forms
        .into_iter()
        .find_map(|(form, is_marked)| Some((rating(form?.0, is_marked)?, form?.1)))?;
    Some((rating, without_leading_punctuation(rest)))
}

/// Markup that closes a tag is dropped. Markup that opens the words is theirs.
pub fn without_leading_punctuation(mut text: &str) -> &str {
    loop {
        let bare = text.trim_start_matches([':', '—', '–', '|', ' ']);
        let bare = bare.strip_prefix("- ").unwrap_or(bare);
        let unmarked = bare.trim_start_matches(['*', '_', '`']);
        let closes_the_tag = unmarked.is_empty() || unmarked.starts_with([' ', ':']);
        let rest = if closes_the_tag { unmarked } else { bare };
        if rest.len() == text.len() {
            return text;
        }
        text = rest;
    }
}

/// `list` has its words apart by spaces.
pub fn is_in(list: &str, word: &str) -> bool {
    list.split(' ').any(|known| known == word)
}

fn words_of(text: &str) -> Vec<String> {
    let words = text
        .split(|c: char| !c.is_alphanumeric() && c != '/')
        .filter(|word| !word.is_empty());
    words.take(16).map(str::to_lowercase).collect()
}

/// `None.`, `No remaining challenges.` or `No critical issues found.`, but not `No retries after a crash.`
pub fn says_none(text: &str) -> bool {
    const DENIALS: &str = "no none not nothing n/a";
    const FILLERS: &str = "add additional any are at blockers blocking challenge challenges concerns critical else far \
        finding findings for found from further have here i identified issue issues left major me minor moment more new \
        noted now objections open other outstanding points problems raise remain remaining remains report round see so \
        substantive suggestions the there this time to of gravity severity level kind category rating that could did do find spot";
    let words = words_of(text);
    words.len() < 16
        && words.iter().filter(|word| is_in(DENIALS, word)).count() == 1
        && words != ["no"]
        && (!words.iter().any(|word| word == "not") || words.iter().any(|word| word == "any"))
        && words
            .iter()
            .all(|word| is_in(DENIALS, word) || is_in(FILLERS, word))
}

/// `Nothing further - the retry settles it.` It may give a reason for having no point, or lead up to one.
fn starts_by_saying_none(text: &str) -> bool {
    let starts = [" - ", " – ", "—", ";", ":", ",", ". "].map(|stop| text.split_once(stop));
    starts
        .into_iter()
        .flatten()
        .any(|(start, _)| says_none(start))
}

pub fn doubt_about_none(text: &str) -> Option<String> {
    starts_by_saying_none(text).then(|| {
        format!("{} starts by saying that there is nothing, and is read as a point; write `None.` alone, or only the point", quoted(text))
    })
}

/// `Nothing new` says nothing of what was raised before.
pub fn says_nothing_new(text: &str) -> bool {
    let adds = |word: &String| is_in("new further more other additional else add", word);
    says_none(text) && words_of(text).iter().any(adds)
}

/// `Severity scale:` or `Legend`, which stands above what only explains the ratings.
pub fn introduces_a_legend(text: &str) -> bool {
    let words = words_of(text);
    let has = |wanted: &[&str]| words.iter().any(|word| wanted.contains(&word.as_str()));
    let explains_ratings =
        has(&["severity", "rating", "priority"]) && has(&["scale", "key", "levels", "definitions"]);
    words.len() <= 4 && (explains_ratings || has(&["legend"]))
}
