use super::adr::Adr;
use super::links::{link, resolve, written_as_superseded};
use super::naming::{Naming, may_be_a_record};
use super::status::Meaning;

const REST: &str =
    "## Context\n\nJobs overlap.\nStatus: rejected is one reply.\n\n## Decision\n\nUse **cron**.\n";
const LINK: &str = "[0002-new](0002-new.md)";

/// The start of a record in each shape, and the same once it is superseded.
const HEADS: [(&str, &str); 10] = [
    (
        "# Cron\n\nDate: 2020-01-02\n\n## Status\n\nAccepted\n\nAmends [0](0.md)\n",
        "# Cron\n\nDate: 2020-01-02\n\n## Status\n\nSuperseded by LINK\n\nAmends [0](0.md)\n",
    ),
    (
        "\n\nCron\n====\n\nDATE: 2 January 2020\n\nSTATUS:\n---\n\n~~Rejected~~ Accepted by Ops\n",
        "\n\nCron\n====\n\nDATE: 2 January 2020\n\nSTATUS:\n---\n\n~~Rejected~~ Accepted by Ops\n\nSuperseded by LINK\n",
    ),
    (
        "---\nStatus: Accepted\ndate: 2020-01-02\n---\n# Cron\n",
        "---\nstatus: \"superseded by LINK\"\ndate: 2020-01-02\n---\n# Cron\n",
    ),
    (
        "# Cron\n\n* Status: accepted <!-- optional -->\n* Date: 2020/01/02\n",
        "# Cron\n\n* Status: superseded by LINK<!-- optional -->\n* Date: 2020/01/02\n",
    ),
    (
        "# Cron\n\n**Status:** ✅ Accepted\n**Date:** January 2, 2020\n",
        "# Cron\n\n**Status:** superseded by LINK\n**Date:** January 2, 2020\n",
    ),
    (
        "# Cron\n\n| Status | Date |\n|-|-|\n| Accepted | 2020-01-02 |\n",
        "# Cron\n\n| Status | Date |\n|-|-|\n| superseded by LINK | 2020-01-02 |\n",
    ),
    (
        "# Cron\n\n| Status | Accepted |\n|-|-|\n| Date | 2020-01-02 |\n",
        "# Cron\n\n| Status | superseded by LINK |\n|-|-|\n| Date | 2020-01-02 |\n",
    ),
    (
        "# Cron\n\n## Date\n\n2020-01-02\n\n**Status**\n\nProposed in May\n\nApproved\n",
        "# Cron\n\n## Date\n\n2020-01-02\n\n**Status**\n\nProposed in May\n\nSuperseded by LINK\n",
    ),
    (
        "# Cron\n\n![Status: accepted](badge.svg)\n\nDate: 2020-01-02\n",
        "---\nstatus: \"superseded by LINK\"\n---\n\n# Cron\n\n![Status: accepted](badge.svg)\n\nDate: 2020-01-02\n",
    ),
    (
        "---\ntitle: Cron\ndate: 2020-01-02\n---\n## 1. Status: accepted\n",
        "---\ntitle: Cron\ndate: 2020-01-02\n---\n## 1. Status: superseded by LINK\n",
    ),
];

fn read(text: &str) -> Adr {
    Adr::read(text).unwrap().unwrap()
}

#[test]
fn every_shape_reads_the_same() {
    for (head, _) in HEADS {
        let adr = read(&format!("{head}\n{REST}"));
        let told = [adr.title, adr.date, adr.decision].map(Option::unwrap_or_default);
        assert_eq!(told, ["Cron", "2020-01-02", "Use cron."], "{head}");
        assert_eq!(adr.meaning, Meaning::Accepted, "{head}");
    }
}

#[test]
fn the_decision_is_the_first_prose_under_its_heading() {
    let text = "# T\n\n## Decision\n\n![Plan](plan.png)\n\n### Zones\n\nOne each:\n\n| a | b |\n|-|-|\n| 1 | 2 |\n\n### More\n\nLater.\n";
    assert_eq!(read(text).decision.unwrap(), "One each:");
}

#[test]
fn superseding_changes_only_the_status() {
    for (before, after) in HEADS {
        let [before, after] =
            [before, after].map(|head| format!("{head}\n{REST}").replace("LINK", LINK));
        let from_windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
        assert_eq!(written_as_superseded(&before, LINK).unwrap(), after);
        assert_eq!(
            written_as_superseded(&from_windows(&before), LINK).unwrap(),
            from_windows(&after)
        );
        assert_eq!(written_as_superseded(&after, LINK).unwrap(), after);
        let twice = written_as_superseded(&after, "[3](3.md)").unwrap();
        assert_eq!(read(&twice).replaced_by, ["0002-new.md", "3.md"], "{twice}");
    }
}

#[test]
fn a_status_means_what_its_writer_meant() {
    for (status, meaning) in [
        ("Superceded by 9. Drop it in part", Meaning::Retired),
        ("Accepted, later superseded by ADR-9", Meaning::Retired),
        ("2021-03-01: DEPRECATED", Meaning::Retired),
        ("Supersedes 3. Deprecated APIs", Meaning::Unknown),
        ("Partly superseded by ADR-9", Meaning::Unknown),
        ("Superseded in part by ADR-9", Meaning::Unknown),
        (
            "Accepted. ADR-3 is superseded by this one",
            Meaning::Accepted,
        ),
        ("Not accepted", Meaning::Rejected),
        ("Not yet approved", Meaning::Pending),
        ("on hold", Meaning::Pending),
        ("Pending", Meaning::Pending),
    ] {
        assert_eq!(Meaning::of(status), meaning, "{status}");
    }
    let in_code = "# T\n\n```yaml\nstatus: rejected\n```\n\n## Decision\n\nX.\n";
    assert_eq!(read(in_code).status, None);
    let after_a_comment = "<!-- Ours -->\n\n---\nstatus: rejected\n---\n# T\n\n## Decision\n\nX.\n";
    assert_eq!(read(after_a_comment).meaning, Meaning::Rejected);
    assert_eq!(Adr::read("# How we work\n\nKindly.\n"), Ok(None));
}

#[test]
fn a_new_name_follows_the_folder() {
    for (names, start) in [
        ("", "2026-06-07-"),
        (
            "0001-a.md 0020-b.md 0033-picture.png README.md 2020-01-01-c.md",
            "0021-",
        ),
        ("adr000-template.md adr009-a.md", "adr010-"),
        ("ADR-99_a.md", "ADR-100_"),
        ("20200924-a.md", "20260607-"),
        ("0001-10-12-factors.md", "0002-"),
        ("0001-a.md 2020-01-01-b.md 2020-01-02-c.md", "2026-06-07-"),
        ("oauth2-flow.md roadmap-2026.md", "2026-06-07-"),
    ] {
        let naming = Naming::usual_in(names.split(' '));
        assert_eq!(
            naming.start("2026-06-07", names.split(' ')),
            start,
            "{names}"
        );
    }
}

#[test]
fn an_index_or_a_template_is_no_record() {
    for path in [
        "README.md",
        "index.md",
        "adr-template-bare.md",
        "adr000-template.md",
        "templates/a.md",
        "1.png",
    ] {
        assert!(!may_be_a_record(path), "{path}");
    }
    for path in [
        "0012-template-engine.md",
        "0013-index.md",
        "ui/0001-A.MD",
        "cron.md",
    ] {
        assert!(may_be_a_record(path), "{path}");
    }
}

#[test]
fn a_link_leads_from_one_record_to_the_other() {
    assert_eq!(
        link("adr/ui/1.md", "adr/2 (a]).md"),
        "[2 (a\\])](../2%20%28a%5D%29.md)"
    );
    assert_eq!(resolve("adr/ui/1.md", "../2.md"), "adr/2.md");
}
