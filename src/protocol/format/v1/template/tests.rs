use super::deliberate::{self, Argument};
use super::discuss::{self, Critique};
use crate::protocol::point::{PointId, Severity, Verdict};
use crate::protocol::{Kind, Mode};

#[test]
fn labelled_replies_get_their_open_counts() {
    for line in include_str!("../../../../../tests/inputs/deliberate-replies.jsonl").lines() {
        let case: serde_json::Value = serde_json::from_str(line).unwrap();
        let body = crate::protocol::body::tidy(case["body"].as_str().unwrap().as_bytes()).unwrap();
        assert_eq!(
            Argument::read(&body)
                .ok()
                .map(|turn| u64::from(turn.open())),
            case["open"].as_u64(),
            "{}",
            case["case"]
        );
    }
}

#[test]
fn in_doubt_a_challenge_stays_open() {
    for (challenges, open) in [
        ("I do not agree with this plan.", 1),
        ("- None of this scales.", 1),
        ("> None", 1),
        ("- minor: naming\n- Minority shards starve.", 1),
        ("- One.\n- Position: yours ignores cost.", 2),
        ("None\n\n### Challenges\n- A second thought.", 1),
        ("- **minor:** naming", 0),
        (
            "- None.\n### Delta\nx\n### Challenges (continued)\n- It loses data.",
            1,
        ),
        ("- minor: naming\nIt loses data, and I reject it.", 1),
        ("**Sources:** none of your numbers has one.", 1),
        ("- [data-loss]: unacceptable", 1),
    ] {
        let body = format!(
            "**Thesis:** T\n### Position\nP\n### Agrees With\nN/A\n### Challenges\n{challenges}"
        );
        assert_eq!(Argument::read(&body).unwrap().open(), open, "{challenges}");
    }
}

#[test]
fn too_much_text_is_a_warning() {
    let body = format!(
        "Thesis: T\nPosition: {}\nAgrees With: N/A\nChallenges:\n- a\n- b\n- c\n- d",
        "word ".repeat(121)
    );
    assert_eq!(Argument::read(&body).unwrap().warnings.len(), 2);
}

#[test]
fn each_template_fits_itself() {
    assert!(Argument::read(super::text(Mode::Deliberate, Kind::Post).unwrap()).is_ok());
    assert!(
        deliberate::read_summary(super::text(Mode::Deliberate, Kind::Summary).unwrap()).is_ok()
    );
    let (summary, id) = (
        super::text(Mode::Discuss, Kind::Summary).unwrap(),
        PointId { block: 3, index: 2 },
    );
    assert!(discuss::check_summary(summary, &[id]).is_ok());
    assert!(discuss::check_summary(summary, &[id, id]).is_err());
    assert!(discuss::check_summary(&summary.replace("the start or deadline", ""), &[id]).is_err());
    assert!(discuss::check_summary(&summary.replace("When: ", "When:\n  "), &[id]).is_ok());
}

#[test]
fn findings_and_replies_are_read_as_they_are_typed() {
    let critique = Critique::read(
        "```md\n1. **[Critical]** a: b\n* [minor] c\n- **3.2 Dispute:** no\n- 3.1 agree\n> - 3.3 agree: quoted\n```",
    )
    .unwrap();
    assert_eq!(
        critique.findings,
        [
            (Severity::Critical, "a: b".to_owned()),
            (Severity::Minor, "c".to_owned())
        ]
    );
    assert_eq!(
        critique
            .replies
            .iter()
            .map(|reply| reply.verdict)
            .collect::<Vec<_>>(),
        [Verdict::Dispute, Verdict::Agree]
    );
}

#[test]
fn a_finding_in_any_form_reaches_the_ledger() {
    for form in [
        "### Critical\n\n**Keys leak**: they are logged",
        "## Critical\n\n### Keys leak\n- They are logged.\n- Twice.",
        "| Severity | Judgement |\n|---|---|\n| critical | Keys leak |",
        "- **Critical** — Keys leak",
        "- 🔴 [critical] Keys leak",
        "- Keys leak [critical]: they are logged",
    ] {
        let findings = Critique::read(&format!("- 3.1 agree: yes\n\n{form}"))
            .unwrap()
            .findings;
        assert!(
            matches!(&findings[..], [(Severity::Critical, text)] if text.contains("Keys leak")),
            "{form}: {findings:?}"
        );
    }
    assert_eq!(
        Critique::read("- 3.1 dispute: you want\n  3.2 agree: fine\n  but no.")
            .unwrap()
            .replies
            .len(),
        1
    );
}

#[test]
fn only_an_explicit_verdict_agrees() {
    assert!(
        Critique::read("**No further observations.**")
            .unwrap()
            .nothing_further
    );
    assert!(
        !Critique::read("- [major] x\n\nNo further observations.")
            .unwrap()
            .nothing_further
    );
    for refused in [
        "I do not agree with this plan.",
        "> No further observations.",
        "It is wrong.\n\nNo further observations.",
        "- 3.2 agree only if it is free",
        "- 3.2 disagree: no",
        "- [blocker] x",
        "No further observations.\n  But I reject 3.1.",
        "  - 3.1 disagree: no\n\nNo further observations.",
        "## I disagree\n\nNo further observations.",
        "- 3.1 agree-to-disagree: x",
        "- 3.1 dispute: x\n- 3.1 agree: y",
        "- 3.1 agree\n  - [high] x",
    ] {
        assert!(Critique::read(refused).is_err(), "{refused}");
    }
}
