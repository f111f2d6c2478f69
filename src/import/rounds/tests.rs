use crate::import::read_with_seats;
use crate::protocol::Kind;

/// Who wrote each block, or the lines that are in doubt. `|` stands for a line break.
fn reading(log: &str, seats: &[&str]) -> String {
    let seats: Vec<String> = seats.iter().map(|seat| seat.to_string()).collect();
    let told: Vec<String> = match read_with_seats(&log.replace('|', "\n"), &seats) {
        Ok(foreign) => {
            let blocks = foreign.blocks.iter();
            blocks
                .filter(|block| block.kind != Kind::Brief)
                .map(|block| match (block.kind, block.author().unwrap_or("-")) {
                    (Kind::Post, author) => author.to_owned(),
                    (kind, author) => format!("{}:{author}", kind.noun()),
                })
                .collect()
        }
        Err(error) => {
            let lines = error.message.lines().skip(1);
            lines
                .map(|line| line.trim().split(':').next().unwrap().to_owned())
                .collect()
        }
    };
    told.join(", ")
}

#[track_caller]
fn check(start: &str, seats: &[&str], cases: &[(&str, &str)]) {
    let wrong: Vec<String> = cases
        .iter()
        .map(|(log, right)| (log, right, reading(&format!("{start}{log}"), seats)))
        .filter(|(_, right, got)| got != *right)
        .map(|(log, right, got)| format!("{log}\n  is {got}\n  not {right}"))
        .collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

/// Three lines.
const REVIEW: &str = "## Round 1 — Codex|It leaks.|VERDICT: REVISE|";

#[test]
fn a_round_may_be_headed_in_many_ways() {
    for heading in [
        "## Round 2: Codex",
        "## **Round 2 – `codex`**",
        "## 🔴 ROUND 2b - Codex CLI",
        "## Round 2 of 5 (final) — OpenAI Codex — 3 findings",
        "## Round 2 (Codex)",
        "## Round 2 Codex review",
        "## Round 2 — Codex Adversarial Review",
        "## Round 2 — Codex 3 findings",
        "## Round 2 — Codex's second look",
        "## Round 2 — Codex复查",
        "## Round 2 — Review by Codex",
        "## Round 2 — 2026-01-02 — Codex",
        "## Round 2 — gpt-5 @ high",
        "## Codex — Round 2",
        "### Round 2 — Codex",
        "\x1b[32m## Round 2 — Codex\x1b[0m",
        "\u{feff}## Round\u{a0}2 — Codex",
        "|Round 2 — Codex|---",
    ] {
        let log = format!("## Round 1 — Codex (gpt-5)|x|## Round 1 — Claude|x|{heading}|x");
        assert_eq!(reading(&log, &[]), "codex, claude, codex", "{heading}");
    }
}

#[test]
fn different_speakers_stay_apart() {
    for (one, other, right) in [
        ("Agent A", "Agent B", "agent-a, agent-b"),
        ("Reviewer 1", "Reviewer 2", "reviewer-1, reviewer-2"),
        ("Claude Opus", "claude sonnet", "claude-opus, claude-sonnet"),
        ("Claude Code", "Codex CLI", "claude-code, codex-cli"),
        ("Mary Ann", "Devil's Advocate", "mary-ann, devil-s-advocate"),
        ("red team", "blue team", "red-team, blue-team"),
        ("Ann", "User", "ann, answer:user"),
        ("Claude", "Claude Opus", "line 3"),
        ("Codex", "codex-review", "line 3"),
        ("codex one", "codex two", "line 3"),
        ("Reviewer: Ann", "Reviewer: Bob", "line 3"),
    ] {
        let log = format!("## Round 1 — {one}|x|## Round 1 — {other}|x");
        assert_eq!(reading(&log, &[]), right, "{one} and {other}");
    }
}

#[test]
fn a_round_that_names_no_one_speaker_is_refused() {
    check(
        REVIEW,
        &[],
        &[
            ("## Round 2|x", "line 4"),
            ("## Round 2 — VERDICT:REVISE|x", "line 4"),
            ("## Round 2 — Codex|x|## Round 3 — Polish|x", "line 6"),
            ("## Round 2 — Security review|x", "line 4"),
            ("## Round 2 — Claude + Codex|x", "line 4"),
            ("## Round 2 — Codex findings addressed|x", "line 4"),
            ("**Round 1 — Claude**|x", "line 4"),
            (
                "## Round 2|### Claude|x|### Codex|x",
                "codex, claude, codex",
            ),
            (
                "## Round 2|**Claude:** x|**Codex:** x",
                "codex, claude, codex",
            ),
        ],
    );
    let titles = "## Round 1 — Caching|x|## Round 2 — Eviction|x|## Round 3 — Locks|x";
    assert_eq!(reading(titles, &[]), "line 1, line 3, line 5");
    assert_eq!(reading("---|date: 1|---|## Round 1|x", &[]), "line 4");
}

#[test]
fn a_reply_goes_to_whoever_it_names() {
    check(
        REVIEW,
        &[],
        &[
            (
                "### Claude’s response — round 1|x|#### Taken|x",
                "codex, claude",
            ),
            ("## Claude response|x|### Taken|x", "codex, claude"),
            ("### Response (Claude)|x", "codex, claude"),
            ("### Reply from Claude|x", "codex, claude"),
            ("### Claude 的回应|x", "codex, claude"),
            ("### Ann's reply|x", "codex, ann"),
            ("### User decision|x", "codex, answer:user"),
            ("**Claude's response:** x", "codex, claude"),
            (
                "### Claude's reply|x|### Codex's reply|x",
                "codex, claude, codex",
            ),
            ("```|### Claude's response|```", "codex"),
            ("> ### Claude's response", "codex"),
        ],
    );
}

#[test]
fn a_part_that_may_be_anyones_is_refused() {
    check(
        REVIEW,
        &[],
        &[
            ("### Response|x", "line 4"),
            ("### Author's response|x", "line 4"),
            ("### Changes made|x", "line 4"),
            ("### Codex/Claude response|x", "line 4"),
            ("### Claude's plan|x", "line 4"),
            ("**Claude:** x", "line 4"),
            ("## Rollout|x", "line 4"),
            ("### Claude's response|x|### Addendum|x", "line 6"),
            (
                "### Response|x|## Round 2 — Codex|x|### Findings and responses|x",
                "line 4, line 8",
            ),
        ],
    );
    check(
        "## Round 1 — Codex|1. It leaks.|",
        &[],
        &[
            ("   - **Claude's response:** x|2. It drifts.", "line 3"),
            ("**Response:** x|2. It drifts.", "line 3"),
            (
                "### Claude's response|x|2. It drifts.|### Claude's response|x",
                "line 6",
            ),
        ],
    );
}

#[test]
fn a_speakers_own_sections_stay_theirs() {
    check(
        "## Round 1 — Claude|x|## Round 1 — Codex|",
        &[],
        &[
            (
                "x|### Response to Claude|x|### Conclusion|x",
                "claude, codex",
            ),
            (
                "x|### Error response|x|### Claude Code hooks|x",
                "claude, codex",
            ),
            ("x|### Points raised by Claude|x", "claude, codex"),
            (
                "x|### Round 1 findings|x|### Codex's critique|x",
                "claude, codex",
            ),
            (
                "## Summary|x|## Findings|x|## Conclusion|VERDICT: REVISE",
                "claude, codex",
            ),
            ("x|## Findings|x|VERDICT: REVISE", "claude, codex"),
            ("VERDICT: REVISE|### Required changes|x", "claude, codex"),
            (
                "x|- Codex-style names: x|- Claude-style: x",
                "claude, codex",
            ),
            ("x|## Position|x|## Challenges|x", "claude, codex"),
        ],
    );
}

#[test]
fn a_conclusion_is_found_and_given_only_to_a_named_author() {
    check(
        REVIEW,
        &[],
        &[
            (
                "## Outcome: approved|x|## Next steps|x",
                "codex, decision:-",
            ),
            ("## Final summary (by Claude)|x", "codex, decision:claude"),
            (
                "### Claude's response|x|### Act 2 resolution|x",
                "codex, claude, decision:-",
            ),
            (
                "## Decision|x|## Build (by Claude)|x",
                "codex, decision:-, note:claude",
            ),
            (
                "## Resolution|x|## Act 3|x|### Round 1 — Codex build|x",
                "codex, decision:-, note:-, codex",
            ),
            ("### Resolution|x|## Rollout|x", "line 6"),
            ("## Summary|x|## Round 2 — Codex|x", "line 4"),
            (
                "### Resolution|x|## Round 2 — Codex|x|VERDICT: REVISE|### Resolution|x",
                "line 4, line 9",
            ),
        ],
    );
}

#[test]
fn named_seats_settle_the_names_and_admit_nobody_else() {
    check(
        REVIEW,
        &["codex", "claude"],
        &[
            ("### Response|x", "codex, claude"),
            (
                "## Round 1 — Claude Opus|x|## Round 2 — Claude|x",
                "codex, claude, claude",
            ),
            ("## Round 2 — Gemini|x", "line 4"),
            ("### Gemini's response|x", "line 4"),
        ],
    );
    check(
        REVIEW,
        &["codex", "claude", "ann"],
        &[("### Response|x", "line 4")],
    );
    let log = "## Round 1 — Reviewer: Ann|x|## Round 1 — Reviewer: Bob|x";
    assert_eq!(
        reading(log, &["reviewer-ann", "reviewer-bob"]),
        "reviewer-ann, reviewer-bob"
    );
    let log = "## Round 1 — Ann first look|x|## Round 2 — Ann recheck|x";
    assert_eq!(reading(log, &[]), "line 1, line 3");
    assert_eq!(reading(log, &["ann"]), "ann, ann");
}
