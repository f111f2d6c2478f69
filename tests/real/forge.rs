//! A real Gitea, over HTTP with a token.

use std::fs;

use serde_json::json;

use crate::remotes::whole_debate;
use crate::support::gitea::Gitea;
use crate::support::project;
use crate::support::reviewing::{app, nothing, run, seats};
use crate::support::{World, eventually, text};

#[test]
fn a_debate_with_a_token_a_wrong_token_a_protected_branch_and_the_hook() {
    let world = World::new();
    let gitea = Gitea::start(&world);
    let url = gitea.repository("debates");
    let [a, b, locked_out] = [
        ("a", gitea.token.as_str()),
        ("b", &gitea.token),
        ("c", "wrong"),
    ]
    .map(|(name, token)| gitea.client(&world, name, token));
    [&a, &b, &locked_out]
        .iter()
        .for_each(|machine| drop(machine.ok(&["remote", &url])));
    gitea.api(
        "POST",
        "/repos/team/debates/branch_protections",
        &json!({"rule_name": "debate/t", "enable_push": true}),
    );
    whole_debate(&a, &b);
    locked_out
        .run(&["show", "t"])
        .exits(3)
        .says("did not let us in");
    locked_out
        .run(&["init", "mine", "c", "d"])
        .exits(3)
        .says("safe here");

    // The rule allows pushes and forbids force, so junk stays and the debate goes on in a fork.
    a.git(&["clone", "--quiet", "--branch=debate/t", &url, "clone"]);
    let clone = a.at(&a.home.join("clone"));
    clone.git(&["commit", "--allow-empty", "-m", "junk"]);
    clone.git(&["push"]);
    b.run(&["verify", "t"]).exits(4).says("breaks the rule");
    b.run(&["repair", "t"]).exits(3).says("debate fork");
    b.ok(&["fork", "t", "t2", "b"]);

    gitea.api(
        "POST",
        "/repos/team/debates/branch_protections",
        &json!({"rule_name": "debate/frozen*", "enable_push": false}),
    );
    a.run(&["init", "frozen", "a", "b"])
        .exits(3)
        .says("protected")
        .says("--prefix");

    a.run(&["hooks", "install", text(&gitea.path_of("debates"))])
        .exits(0)
        .prints("pre-receive.d/debate");
    clone.git(&["pull", "--quiet"]);
    clone.git(&["checkout", "--quiet", "debate/t2"]);
    clone.git(&["commit", "--allow-empty", "-m", "junk"]);
    clone.try_git(&["push"]).exits(1).says("breaks the rule");
    b.run(&["archive", "t2"]).exits(0).prints("t2: archived");
    a.run(&["doc", "t2"]).exits(0).prints("with an alert");
}

#[test]
fn from_an_accepted_summary_to_a_merged_and_verified_record() {
    let world = World::new();
    let gitea = Gitea::start(&world);
    let url = gitea.repository("project");
    let [a, b, ann, checker] = ["a", "b", "ann", "checker"].map(|name| {
        let machine = gitea.client(&world, name, &gitea.token);
        machine.git(&["clone", "--quiet", &url, "project"]);
        machine.at(&machine.home.join("project"))
    });
    [&a, &b, &ann]
        .iter()
        .for_each(|machine| drop(machine.ok(&["setup"])));
    whole_debate(&a, &b);
    a.trust("ann", &ann);
    a.ok(&["review", "t", "--as", "a", "--request", "ann"]);
    ann.ok(&[
        "review",
        "t",
        "--as",
        "ann",
        "--request-changes",
        "-m",
        "Who gets the alert?",
    ]);
    a.run(&["wait", "t", "a"]).exits(0);
    a.ok(&[
        "summarize",
        "t",
        "a",
        "Cron, with an alert to the \"on-call\" engineer.",
    ]);
    b.run(&["wait", "t", "b"]).exits(40).prints("on-call");
    b.ok(&["accept", "t", "b"]);
    ann.run(&["review", "t"]).prints("{+");
    ann.ok(&["review", "t", "--as", "ann", "--approve"]);

    a.with("GITEA_TOKEN", &gitea.token)
        .run(&["propose", "t", "--pr"])
        .exits(3)
        .says("GITEA_URL");
    a.with("GITEA_TOKEN", "wrong")
        .run(&["propose", "t", "--pr", "--forge", "gitea"])
        .exits(3)
        .says("Gitea said")
        .says("/compare/main...decision/t");
    let propose = || {
        a.with("GITEA_TOKEN", &gitea.token)
            .with("GITEA_URL", &gitea.site())
            .json(&["propose", "t", "--pr"])
    };
    let proposal = propose();
    assert!(
        proposal["pull_request"]
            .as_str()
            .unwrap()
            .ends_with("/team/project/pulls/1"),
        "{proposal}"
    );
    assert_eq!(propose()["pull_request"], proposal["pull_request"]);
    assert!(
        gitea.api("GET", "/repos/team/project/pulls/1", &json!({}))["body"]
            .as_str()
            .unwrap()
            .contains("Approved by ann")
    );
    eventually("Gitea merged it", || {
        gitea
            .try_api(
                "POST",
                "/repos/team/project/pulls/1/merge",
                &json!({"Do": "merge"}),
            )
            .0
            == 200
    });

    checker.git(&["clone", "--quiet", &url, "../fresh"]);
    let (fresh, file) = (
        checker.at(&checker.home.join("fresh")),
        proposal["file"].as_str().unwrap(),
    );
    fresh.trust("ann", &ann);
    fresh
        .run(&["verify", "--record", file, "--approvals", "1"])
        .exits(0)
        .prints("approved by ann");
    fresh
        .run(&["verify", "--record", file, "--approvals", "2"])
        .exits(4);
    let record = fresh.dir.join(file);
    fs::write(
        &record,
        fs::read_to_string(&record)
            .unwrap()
            .replace("Cron, with", "A queue, with"),
    )
    .unwrap();
    fresh
        .run(&["verify", "--record", file])
        .exits(4)
        .says("differs from the signed debate");
}

#[test]
fn an_empty_repository_makes_a_debate_its_default_and_a_sha256_one_is_refused() {
    let world = World::new();
    let gitea = Gitea::start(&world);
    let a = gitea.client(&world, "a", &gitea.token);
    let empty = |name: &str, hash: &str| {
        gitea.api(
            "POST",
            "/user/repos",
            &json!({"name": name, "object_format_name": hash}),
        );
        format!("{}/team/{name}.git", gitea.site())
    };
    a.run(&["remote", &empty("new", "sha256")])
        .exits(3)
        .says("SHA-256");
    let url = empty("debates", "sha1");
    a.ok(&["remote", &url]);
    a.ok(&["init", "t", "a", "b"]);
    a.ok(&["close", "t", "a"]);
    eventually("Gitea chose its default branch", || {
        a.ok(&["doctor"]).contains("default branch is the debate t")
    });
    a.run(&["archive"]).exits(0).says("make that the default");
    a.run(&["archive", "t"])
        .exits(3)
        .says("make that the default");

    a.git(&["init", "--quiet", "readme"]);
    let readme = a.at(&a.home.join("readme"));
    readme.git(&["commit", "--allow-empty", "-m", "start"]);
    readme.git(&["push", "--quiet", &url, "HEAD:refs/heads/main"]);
    gitea.api(
        "PATCH",
        "/repos/team/debates",
        &json!({"default_branch": "main"}),
    );
    assert_eq!(a.ok(&["archive"]), "t: archived\n");
}

#[test]
fn a_review_is_not_continued_once_gitea_has_squashed_its_change() {
    let world = World::new();
    let gitea = Gitea::start(&world);
    let machine = gitea.client(&world, "author", &gitea.token);
    machine.git(&["clone", "--quiet", &gitea.repository("project"), "project"]);
    let here = machine
        .at(&machine.home.join("project"))
        .with("GITEA_TOKEN", &gitea.token)
        .with("GITEA_URL", &gitea.site());
    here.git(&["switch", "--quiet", "--create", "work"]);
    let seats = seats(&world, [&[nothing()], &[nothing()]]);
    let review = |middle: &str| {
        project::write(&here, "app.py", app("", middle));
        project::commit(&here, middle);
        here.git(&["push", "--quiet", "origin", "work"]);
        run(&here, &seats, &[]).exits(0)
    };
    review("one()\n");
    gitea.api(
        "POST",
        "/repos/team/project/pulls",
        &json!({"title": "Work", "head": "work", "base": "main"}),
    );
    review("two()\n").says("revision 2");
    eventually("Gitea merged it", || {
        let head = json!({"Do": "squash", "head_commit_id": here.git(&["rev-parse", "HEAD"])});
        gitea
            .try_api("POST", "/repos/team/project/pulls/1/merge", &head)
            .0
            == 200
    });
    review("three()\n").says("its change was merged");
}
