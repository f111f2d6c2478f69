//! A review's page and its export. `tests/real` drives them in a browser.

use serde_json::json;

use crate::support::http::{self, submit};
use crate::support::reviewing::{app, blocked, branched, finding, nothing, raises, verdicts};
use crate::support::{Machine, World, project};

fn page(here: &Machine, options: &[&str], path: &str, query: &str) -> String {
    let (_server, port, token) = here.serve(options);
    let (status, _, page) = http::send(port, &format!("GET /d/t{path}{token}{query}"), &[], "");
    assert_eq!(status, 200, "{page}");
    page
}

fn export(here: &Machine) -> String {
    here.ok(&["export", "t", "--format=html"])
}

/// The new number of the line that finding 3.1 stands under. `None` if it is outside the diff.
fn line_of_finding(page: &str) -> Option<u32> {
    let (before, _) = page.split_once("id=\"finding-3.1\"").unwrap();
    if before.contains("id=\"outside\"") {
        return None;
    }
    let (_, number) = before.rsplit_once("data-new=\"").unwrap();
    number.split('"').next().unwrap().parse().ok()
}

fn shown_commit(page: &str) -> &str {
    &page.split_once("name=\"shown\" value=\"").unwrap().1[..40]
}

#[test]
fn the_verdict_and_findings_come_before_a_diff_that_has_them_in_place() {
    let world = World::new();
    let here = branched(&world.machine("here"), &[]);
    blocked(&here, &[]);
    let (served, exported) = (page(&here, &["--as=ann"], "/review", ""), export(&here));
    for view in [&served, &exported] {
        let order = [
            "Blocked by 1 finding",
            "href=\"#finding-3.1\"",
            "Revision 1: 1 file",
            "It is gone.",
        ];
        assert!(order.map(|part| view.find(part).expect(part)).is_sorted());
        assert_eq!(line_of_finding(view), Some(21));
        assert!(view.contains("7 unchanged lines"));
    }
    assert!(served.contains(">Dismiss<") && served.contains(">Defer<"));
    assert!(!exported.contains("<form"));
    for view in [page(&here, &[], "", ""), exported] {
        assert!(
            view.contains("The diff of revision 1: 1 file, +1 −0") && !view.contains("diff --git")
        );
    }
    for (options, why) in [(&[][..], "only reads"), (&["--as=a"], "a is a seat")] {
        let view = page(&here, options, "/review", "");
        assert!(view.contains(why) && !view.contains(">Dismiss<"), "{view}");
    }
}

#[test]
fn a_finding_is_at_its_line_in_each_revision() {
    let world = World::new();
    let here = branched(&world.machine("here"), &[]);
    blocked(&here, &[]);
    let revise = |top, middle, verdict| {
        project::write(&here, "app.py", app(top, middle));
        here.ok(&["init", "t", "a", "b", "--diff"]);
        for seat in ["a", "b"] {
            here.speak(seat, verdicts(verdict)).exits(0);
        }
    };
    let line = |query| line_of_finding(&page(&here, &[], "/review", query));
    revise("import os\n", "drop()\n", "3.1=agree");
    assert_eq!(
        ["", "&revision=1", "&since=last"].map(line),
        [Some(22), Some(21), None]
    );
    // What names no diff gives the latest, and the first revision has nothing before it.
    assert_eq!(
        ["&revision=9", "&revision=x", "&revision=1&since=last"].map(line),
        [Some(22), Some(22), Some(21)]
    );
    revise("import os\n", "keep()\n", "3.1=fixed");
    assert_eq!(["", "&revision=2"].map(line), [None, Some(22)]);
    let changes = page(&here, &["--as=ann"], "/review", "&since=last");
    for part in [
        "From revision 2 to 3: 1 file",
        "class=\"del\" data-old=\"22\"",
        "class=\"add\" data-new=\"22\"",
        "mark fixed",
    ] {
        assert!(changes.contains(part), "{part}: {changes}");
    }
    assert!(!changes.contains(">Dismiss<") && !changes.contains(">Restore<"));
    let exported = export(&here);
    for id in ["diff-1", "diff-2", "diff-3", "changes-3"] {
        assert!(exported.contains(&format!("id=\"{id}-files\"")), "{id}");
    }
}

#[test]
fn a_form_signs_only_with_a_reason_and_on_the_words_that_were_shown() {
    let world = World::new();
    let here = branched(&world.machine("here"), &[]);
    here.ok(&["init", "t", "a", "b", "--diff"]);
    here.speak("a", raises(&[finding("major", "Data is lost")]))
        .exits(0);
    here.speak("b", nothing()).exits(0);
    here.speak("b", verdicts("3.1=dispute")).exits(0);
    let before = page(&here, &["--as=ann"], "/review", "");
    let amended = json!({"amends": "3.1", "severity": "critical", "title": "It hangs"});
    here.speak("a", json!({"move": "post", "points": [amended]}))
        .exits(0);
    // Another tab has shown the new words, which must not vouch for the first.
    let after = page(&here, &["--as=ann"], "/review", "");
    let (_server, port, token) = here.serve(&["--as=ann"]);
    let send = |page: &str, fields: &str| {
        let fields = format!("shown={}&{fields}", shown_commit(page));
        submit(port, &format!("/d/t/triage{token}"), &fields)
    };
    let blocks = here.blocks("t").len();
    let (status, _, refused) = send(&before, "finding=3.1&choice=dismiss&text=My+words");
    assert!(
        status == 422
            && refused.contains("was reworded")
            && refused.contains("My words</textarea>"),
        "{refused}"
    );
    for (fields, why) in [
        ("finding=3.1&choice=defer&text=+", "a reason is needed"),
        (
            "finding=3.1&choice=restore&text=No",
            "neither dismissed nor deferred",
        ),
        ("finding=9.9&choice=defer&text=No", "there is no point 9.9"),
        ("finding=..%2Fx&choice=defer&text=No", "cannot be read"),
        ("finding=3.1&choice=drop&text=No", "cannot be read"),
    ] {
        let (status, _, refused) = send(&after, fields);
        assert!(
            status == 422 && refused.contains(why),
            "{fields}: {refused}"
        );
    }
    let unpinned = submit(
        port,
        &format!("/d/t/triage{token}"),
        "finding=3.1&choice=defer&text=No",
    );
    assert_eq!((unpinned.0, here.blocks("t").len()), (422, blocks));
    for (choice, status) in [
        ("dismiss", "dismissed"),
        ("restore", "open"),
        ("defer", "deferred"),
    ] {
        assert_eq!(
            send(&after, &format!("finding=3.1&choice={choice}&text=Why")).0,
            303
        );
        assert_eq!(here.statuses("t"), format!("3.1 {status}"));
    }
}

#[test]
fn code_file_names_and_findings_stay_text() {
    let world = World::new();
    let here = branched(&world.machine("here"), &[]);
    let markup = "\"><img src=x>\u{202e}";
    for ending in ["html", "unknown"] {
        let code = format!("x {markup}\n{}{markup}", "a".repeat(2000));
        project::write(&here, &format!("{markup}.{ending}"), code);
    }
    project::commit(&here, "Add");
    here.ok(&["init", "t", "a", "b", "--diff"]);
    let cites = [project::cite(&format!("{markup}.html"), 1, "x")];
    let point = json!({"severity": "major", "title": markup, "why": markup, "cites": cites});
    here.speak("a", raises(&[point])).exits(0);
    here.speak("b", nothing()).exits(0);
    here.ok(&["resolve", "t", "--as=ann", "--defer=3.1", "-m", markup]);
    for view in [page(&here, &["--as=ann"], "/review", ""), export(&here)] {
        assert!(
            !view.contains("<img") && !view.contains('\u{202e}'),
            "{view}"
        );
        assert_eq!(line_of_finding(&view), Some(1));
        assert!(view.contains("No newline at end of file"));
    }
}

#[test]
fn a_review_in_format_2_has_the_diff_and_no_forms_on_its_findings() {
    let world = World::new();
    let here = branched(&world.machine("here"), &[]);
    here.init_in_format("2", &["t", "a", "b", "--diff", "--sealed"]);
    here.speak("a", raises(&[finding("major", "Data is lost")]))
        .exits(0);
    here.speak("b", nothing()).exits(0);
    here.ok(&["wait", "t", "a"]);
    let view = page(&here, &["--as=ann"], "/review", "");
    assert!(view.contains("no verdict yet"));
    assert!(line_of_finding(&view) == Some(21) && !view.contains(">Dismiss<"));
}
