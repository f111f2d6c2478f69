//! The words by which a heading is told to name a speaker, a reply or a conclusion.

/// Words in lower case, with spaces between.
#[derive(Clone, Copy)]
pub struct Lexicon(&'static str);

/// Agents and families of models. These are names wherever they stand.
pub const AGENTS: Lexicon = Lexicon(
    "claude codex gemini gpt chatgpt copilot opus sonnet haiku gemma qwen llama deepseek grok mistral kimi glm",
);
/// `Codex CLI` and `OpenAI Codex` are Codex.
pub const BRANDS: Lexicon = Lexicon("cli code openai anthropic google");
/// `Gemini Pro` may not be `Gemini Flash`.
pub const TIERS: Lexicon = Lexicon("pro flash mini");
/// The part that a log's author plays.
pub const AUTHORS: Lexicon = Lexicon("author planner proposer");
pub const REPLIES: Lexicon = Lexicon(
    "response responses responds reply replies rebuttal answer answers verdict arbitration triage disposition \
     dispositions resolution decision 回应 回應 回复 回覆 答复 裁决",
);
/// The replies that a heading can announce with no name. A bare `Verdict` is the reviewer's own.
pub const UNNAMED_REPLIES: Lexicon =
    Lexicon("response responses reply replies rebuttal 回应 回應 回复 回覆 答复");
/// What is done about a review, and so not by the reviewer.
pub const FOLLOW_UPS: Lexicon = Lexicon(
    "addressed applied incorporated changes revision revisions edits fixes fixed correction corrections \
     clarification triage arbitration arbiter disposition dispositions resolution resolutions 修订 修改 处理",
);
/// A follow-up with one of these is what the reviewer asks for, or checks.
pub const REQUESTS: Lexicon = Lexicon(
    "required suggested recommended proposed needed requested necessary prior previous remaining not minimal",
);
/// After a name, these say that someone else acted on that speaker's words.
pub const DONE_TO: Lexicon = Lexicon("addressed applied incorporated");
pub const FINDINGS: Lexicon =
    Lexicon("finding findings issue issues critique concerns blockers problems risks");
/// What happens in a round. No name has one.
const DOINGS: Lexicon = Lexicon(
    "review reviews re-review rereview recheck re-check check audit build implementation verification \
     validation feedback analysis assessment pass look plan proposal draft summary results result notes report \
     opening closing argument arguments position critique follow-up followup update cleanup fix final initial \
     first second third last again approved approve revise revised rejected accepted converged lgtm round \
     status exec blocked done complete",
);
/// Nor one of these.
const LINKS: Lexicon = Lexicon("the of to for on in after before with and vs by from");
/// `Reviewed by Codex`.
pub const CREDITS: Lexicon = Lexicon("by from");
/// `Claude and Codex`.
pub const JOINTS: Lexicon = Lexicon("and with vs vs. + & / 与 和");

/// Headings that can only close a whole log.
pub const CONCLUSIONS: [&str; 13] = [
    "consensus summary",
    "consensus report",
    "consensus",
    "final plan",
    "final summary",
    "final decision",
    "final outcome",
    "final status",
    "final result",
    "final resolution",
    "closing summary",
    "最终结论",
    "收敛结论",
];
/// Headings that close a log, or just one turn.
pub const ENDINGS: [&str; 10] = [
    "conclusion",
    "decision",
    "resolution",
    "outcome",
    "result",
    "summary",
    "convergence",
    "converged",
    "结论",
    "总结",
];

impl Lexicon {
    pub fn has(self, word: &str) -> bool {
        let word = match word.trim_matches(|c: char| !c.is_alphanumeric()) {
            "" => word,
            letters => letters,
        };
        self.0
            .split(' ')
            .any(|known| known.eq_ignore_ascii_case(word))
    }

    pub fn is_in(self, text: &str) -> bool {
        words(text).any(|(word, _)| word.split([':', '=']).any(|part| self.has(part)))
    }
}

/// `gpt-5` and `claude-code` are agents too, but `Codex-style` is not.
pub fn is_agent(word: &str) -> bool {
    let mut parts = without_possessive(word).split(|c: char| !c.is_ascii_alphabetic());
    let is_known = |part| [AGENTS, BRANDS, TIERS].iter().any(|list| list.has(part));
    parts.next().is_some_and(|family| AGENTS.has(family))
        && (word.contains(|c: char| c.is_ascii_digit())
            || parts.all(|part| part.is_empty() || is_known(part)))
}

/// Whether `text` tells what happened, rather than who spoke.
pub fn is_about_doing(text: &str) -> bool {
    [DOINGS, REPLIES, FOLLOW_UPS, FINDINGS]
        .iter()
        .any(|list| list.is_in(text))
}

pub fn could_be_name(text: &str) -> bool {
    (1..=4).contains(&words(text).count())
        && text.contains(char::is_alphabetic)
        && !is_about_doing(text)
        && !LINKS.is_in(text)
}

/// Scripts that put no space before a Latin word.
pub fn is_unspaced(c: char) -> bool {
    c >= '\u{2e80}'
}

/// Each word, with the offset of its end. `/`, `+` and `&` are words of their own.
pub fn words(text: &str) -> impl Iterator<Item = (&str, usize)> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let rest = text[end..].trim_start();
        let first = rest.chars().next()?;
        let is_sign = |c: char| "/+&".contains(c);
        let ends_word = |&(_, c): &(usize, char)| {
            c.is_whitespace()
                || is_sign(c)
                || is_sign(first)
                || is_unspaced(c) != is_unspaced(first)
        };
        let next = rest.char_indices().skip(1).find(ends_word);
        let length = next.map_or(rest.len(), |(at, _)| at);
        end = text.len() - rest.len() + length;
        Some((&rest[..length], end))
    })
}

/// The parts of a heading between its dashes, colons, commas and brackets. The first may be empty.
pub fn phrases(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = Some(text);
    std::iter::from_fn(move || {
        let text = rest?;
        let parts_here = |&(at, c): &(usize, char)| {
            let is_spaced = || {
                text[at + c.len_utf8()..]
                    .chars()
                    .next()
                    .is_none_or(|c| c == ' ')
            };
            match c {
                '-' | '‐' | '‑' | '−' | '@' => {
                    is_spaced() && (at == 0 || text[..at].ends_with(' '))
                }
                ':' => is_spaced(),
                _ => "()（）[]【】,，;：|·‒–—―－→".contains(c),
            }
        };
        let Some((at, sign)) = text.char_indices().find(parts_here) else {
            return rest.take().map(str::trim);
        };
        rest = Some(&text[at + sign.len_utf8()..]);
        Some(text[..at].trim())
    })
}

pub fn first_phrase(text: &str) -> &str {
    phrases(text).next().unwrap_or_default()
}

pub fn without_possessive(text: &str) -> &str {
    ["'s", "’s", "'S"]
        .iter()
        .find_map(|ending| text.strip_suffix(ending))
        .unwrap_or(text)
}
