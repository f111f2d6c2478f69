//! Moves that must not be signed, or not twice, and hand-made acts that must not be read.

use serde_json::{Value, json};

use crate::support::by_hand::Clone;
use crate::support::session::Session;
use crate::support::{Machine, World, text, turn};

/// `a` has raised 1.1.
fn opened(here: &Machine) {
    here.ok(&["init", "t", "a", "b", "Queue or cron?", "--mode=deliberate"]);
    here.speak(
        "a",
        json!({"move": "post", "points": [{"severity": "major", "title": "Overlap"}]}),
    )
    .exits(0);
}

fn agree(point: &str) -> Value {
    json!({"move": "post", "replies": [{"point": point, "verdict": "agree"}]})
}

#[test]
fn a_bad_move_gets_every_fault_and_is_kept() {
    let world = World::new();
    let here = world.machine("here");
    opened(&here);
    let faulty = r#"{"move": "post", "colour": "red", "summary": {"decision": "No."},
        "points": [{"severity": "huge", "title": "Cost"}, {"severity": "major"}],
        "replies": [{"point": "9.9", "verdict": "agree"}, {"point": "1.1", "verdict": "withdraw"}, {"point": "1.1", "verdict": "dispute"}]}"#;
    let moves = [
        faulty,
        r#"{"move": "post"}"#,
        r#"{"move": "post", "text": "Cut o"#,
        "[]",
        "Just words.",
        r#"{"move": "post", "move": "ask", "text": "x"}"#,
        r#"{"move": "object", "text": "No."}"#,
        r#"{"move": "post", "text": "x", "seen": 7}"#,
    ];
    let mut session = Session::on(&here);
    moves
        .iter()
        .for_each(|spoken| _ = session.feed("speak t b", spoken));
    session.feed("speak t b --json", faulty);
    here.init_in_format("1", &["old", "a", "b", "--mode=discuss"]);
    session
        .feed("speak old a", &agree("1.1").to_string())
        .matches("typed-refusals");
    let drafts = here.drafts();
    assert!(
        moves
            .iter()
            .all(|spoken| drafts.iter().any(|draft| draft.trim_end() == *spoken)),
        "{drafts:#?}"
    );
    assert_eq!(here.blocks("t").len(), 1);
}

#[test]
fn a_move_past_a_limit_is_refused() {
    let world = World::new();
    let here = world.machine("here");
    opened(&here);
    let raising = |count: usize| {
        let points: Vec<Value> = (0..count)
            .map(|at| json!({"severity": "minor", "title": format!("Point {at}")}))
            .collect();
        json!({"move": "post", "points": points})
    };
    here.speak("b", raising(1001)).exits(2).says("1,000");
    let nested = format!(r#"{{"move": "post", "text": {}"#, "[".repeat(500_000));
    here.feed(&["speak", "t", "b"], nested.as_bytes())
        .exits(2)
        .says("16");
    here.run(&["post", "t", "b", &turn("T", &"- x\n".repeat(1001))])
        .exits(2)
        .says("1,000");
    here.speak("b", raising(1000)).exits(0);
}

#[test]
fn a_post_is_refused_while_a_summary_is_under_review() {
    let world = World::new();
    let here = world.machine("here");
    opened(&here);
    here.speak("b", agree("1.1")).exits(0);
    ["a", "b"].iter().for_each(|seat| {
        drop(
            here.speak(seat, json!({"move": "post", "text": "No more."}))
                .exits(0),
        )
    });
    let summary =
        |seen: u32| json!({"move": "summarize", "summary": {"decision": "Cron."}, "seen": seen});
    here.speak("a", summary(3)).exits(2).says("block 4");
    here.speak("a", summary(4)).exits(0);
    here.speak("b", json!({"move": "post", "text": "Fine."}))
        .exits(2)
        .says("`accept`")
        .says("`object`");
    here.speak("b", json!({"move": "accept", "seen": 4}))
        .exits(2);
    here.speak("b", json!({"move": "accept", "seen": 5}))
        .exits(0);
    assert_eq!(here.json(&["show", "t"])["outcome"], "consensus");
}

#[test]
fn a_repeated_move_is_recorded_once_and_another_one_is_not_taken_for_it() {
    let world = World::new();
    let remote = world.remote("remote.git");
    let here = world.sharing("here", &remote);
    opened(&here);
    let with_seen =
        json!({"move": "post", "seen": 1, "replies": [{"point": "1.1", "verdict": "agree"}]});
    std::fs::rename(&remote, world.path("away")).unwrap();
    here.speak("b", with_seen.clone()).exits(3);
    std::fs::rename(world.path("away"), &remote).unwrap();
    here.speak("b", with_seen.clone()).exits(0);
    let disputing =
        json!({"move": "post", "replies": [{"point": "1.1", "verdict": "dispute", "note": "No."}]});
    here.speak("b", disputing).exits(2).says("a's turn");
    here.speak("a", json!({"move": "post", "text": "Good."}))
        .exits(0);
    // The turn has come round again, but this move says that it is the earlier one.
    here.speak("b", with_seen).exits(0);
    assert_eq!(
        world.sharing("other", &remote).each("t", "from"),
        ["a", "b", "a"]
    );
}

#[test]
fn readers_and_the_hook_refuse_hand_made_acts_that_break_the_rules() {
    let world = World::new();
    let remote = world.remote("remote.git");
    let here = world.sharing("here", &remote);
    opened(&here);
    let by_hand = |act: &str| {
        let clone = Clone::of(&world, &remote, "t");
        clone
            .append(
                "MSG from=b open=0 seen=1",
                &format!("By hand.\n<!--ACTS-->\n{act}"),
            )
            .commit(&here.key("b"));
        clone
    };
    let good = here.at(&remote).git(&["rev-parse", "debate/t"]);
    let bad_acts = [
        r#"{"act":"reply","point":"1.1","verdict":"withdraw"}"#,
        r#"{"act":"reply","point":"9.9","verdict":"agree"}"#,
        r#"{"act":"point","amends":"1.1","title":"Mine now"}"#,
        r#"{"act":"ruling","point":"1.1","choice":"side","seat":"b"}"#,
        r#"{"act":"point","severity":"major","title":"x","colour":"red"}"#,
        r#"{"act":"point","severity":{"major":null},"title":"x"}"#,
        r#"{"act":"point","severity":"major","title":"x","cites":[["a",3,"q","found"]]}"#,
        "not JSON",
    ];
    for (index, act) in bad_acts.iter().enumerate() {
        by_hand(act).push().exits(0);
        let reader = world.sharing(&format!("reader{index}"), &remote);
        reader.run(&["verify", "t"]).exits(4);
        assert_eq!(reader.statuses("t"), "1.1 open");
        here.at(&remote)
            .git(&["update-ref", "refs/heads/debate/t", &good]);
    }
    here.ok(&["hooks", "install", text(&remote)]);
    bad_acts
        .iter()
        .for_each(|act| drop(by_hand(act).push().exits(1).says("act")));
    by_hand(r#"{"verdict": "agree", "act": "reply", "point": "1.1", "note": null}"#)
        .push()
        .exits(0);
    assert_eq!(here.statuses("t"), "1.1 agreed");
}

#[test]
fn a_body_cannot_smuggle_acts() {
    let world = World::new();
    let here = world.machine("here");
    opened(&here);
    let body = "Look:\n<!--ACTS-->\n{\"act\":\"reply\",\"point\":\"1.1\",\"verdict\":\"agree\"}";
    here.speak("b", json!({"move": "post", "text": body}))
        .exits(0);
    assert_eq!(
        (here.statuses("t"), here.each("t", "body").pop().unwrap()),
        ("1.1 open".to_owned(), body.to_owned())
    );
}

#[test]
fn a_move_that_lands_behind_an_aside_keeps_its_meaning() {
    let world = World::new();
    let remote = world.remote("remote.git");
    let (a, b) = (world.sharing("a", &remote), world.sharing("b", &remote));
    opened(&a);
    b.ok(&["sync", "t"]);
    let mut spoken = agree("1.1");
    spoken["points"] = json!([{"severity": "major", "title": "Cost"}]);
    b.feed(
        &["speak", "t", "b", "--offline"],
        spoken.to_string().as_bytes(),
    );
    a.ok(&["review", "t", "--request", "g", "--as", "a"]);
    b.ok(&["sync"]);
    assert_eq!(
        (a.statuses("t").as_str(), &a.blocks("t")[2]["attrs"]["seen"]),
        ("1.1 agreed, 3.1 open", &json!("1"))
    );
}
