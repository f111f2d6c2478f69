//! What a debate cost, in its report and in the list.

use serde_json::json;

use crate::support::providers::{Answer, Api, Mock};
use crate::support::reviewing::{self, finding, raises, verdicts};
use crate::support::{Machine, World};

/// A review in which both seats find one defect, and `a` another. Only `a`'s server reports a cost.
fn reviewed(world: &World, as_model: &str) -> Machine {
    let priced = |spoken: serde_json::Value| {
        let mut events = Api::Chat.events(&spoken.to_string(), true);
        events[3]["usage"]["cost"] = json!(0.0125);
        events[3]["model"] = as_model.into();
        Answer::Stream(Api::Chat.frames(&events))
    };
    let findings = [
        finding("major", "Data is lost"),
        finding("minor", "No test"),
    ];
    let a = Mock::start(
        Api::Chat,
        [raises(&findings), verdicts("3.1=duplicate:4.1")].map(priced),
    );
    let api = Api::Anthropic;
    let [opening, agreeing] =
        [raises(&findings[..1]), verdicts("3.2=agree")].map(|spoken| api.says(&spoken.to_string()));
    let b = Mock::start(api, [opening, api.says(r#"{"move": "shrug"}"#), agreeing]);
    let machine = b.machine(world, &Api::Chat.agent("a", a.port));
    machine.ok(&["config", "user", "alice"]);
    let here = reviewing::branched(&machine, &[]);
    let report = here.ok(&["run", "--seat=a", "--seat=b", "--topic=t", "--diff"]);
    assert_eq!(report, here.ok(&["doc", "t"]));
    here
}

#[test]
fn a_report_ends_with_every_call_and_what_each_seat_alone_found() {
    let world = World::new();
    let here = reviewed(&world, "maker/M");
    let report = here.ok(&["doc", "t"]);
    assert_eq!(
        report
            .split_once("## The Bill\n\n")
            .unwrap()
            .1
            .split("\n_")
            .next()
            .unwrap(),
        "5 calls, 5,000 tokens in (3,000 of them cached) and 250 out, $0.0250 for the 2 calls that reported it.\n\n\
         - **a (maker/M)**: 2 calls, 2,000 tokens in (1,200 of them cached) and 100 out, $0.0250. It alone raised 1 finding: 3.2.\n\
         - **b (m)**: 3 calls, 3,000 tokens in (1,800 of them cached) and 150 out, no cost reported. No finding that counts came from it alone.\n\n\
         a and b are the same model, maker/M, so where they agree that is one opinion.\n"
    );
    let bill = &here.json(&["doc", "t"])["bill"];
    assert_eq!(
        [
            "calls",
            "tokens_in",
            "tokens_cached",
            "tokens_out",
            "cost",
            "same_model"
        ]
        .map(|field| bill[field].clone()),
        [
            json!(5),
            json!(5000),
            json!(3000),
            json!(250),
            json!(0.025),
            json!([["a", "b"]])
        ]
    );
    assert_eq!(bill["seats"][0]["raised_alone"], json!(["3.2"]));
    let page = here.ok(&["export", "t", "--format=html"]);
    assert!(page.contains("5 calls, 5,000 tokens in") && page.contains("are the same model"));

    let other = World::new();
    assert!(
        !reviewed(&other, "another")
            .ok(&["doc", "t"])
            .contains("same model")
    );
}

#[test]
fn the_long_list_has_dates_people_tokens_and_a_total() {
    let world = World::new();
    let here = reviewed(&world, "m");
    let old = "# Debate: old\n\n<!--DEBATE\nparticipants: a,b\ninitiator: a\ncreated: 2020-02-03T04:05:06Z\n-->\n";
    std::fs::write(here.store().join("old.md"), old).unwrap();
    let table = here.ok(&["list", "--long"]);
    let cells = |start: &str| {
        table
            .lines()
            .find(|line| line.starts_with(start))
            .unwrap()
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" ")
    };
    assert!(
        cells("TOPIC").ends_with("DATE BY TOKENS COST TITLE"),
        "{table}"
    );
    assert!(
        cells("t ").contains(" alice 5,250 $0.0250 ")
            && cells("old").contains(" 2020-02-03 a - - "),
        "{table}"
    );
    assert!(
        cells("Total").starts_with("Total for 2 debates: 5 calls, 5,000 tokens in"),
        "{table}"
    );
    for (since, listed) in [
        ("2020-02-03", 2),
        ("2020-02-04", 1),
        ("2020-02-03T04:05:07Z", 1),
        ("1D", 1),
        ("9000w", 2),
    ] {
        let rows = here.json(&["list", "--since", since]);
        assert_eq!(rows.as_array().unwrap().len(), listed, "{since}");
    }
    let row = &here.json(&["list", "--since=12h"])[0];
    assert_eq!(
        ["started_by", "calls", "tokens_in", "cost"].map(|field| row[field].clone()),
        [json!("alice"), json!(5), json!(5000), json!(0.025)]
    );
    here.ok(&["fork", "t", "copy", "a"]);
    assert!(
        here.ok(&["list", "--long"])
            .contains("Total for 3 debates: 5 calls")
    );
    here.run(&["list", "--since=3/2/2020"])
        .exits(2)
        .says("a date such as");
}
