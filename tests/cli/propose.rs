//! Decision records in the project's repository.

use std::fs;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use crate::support::{Machine, World, http, text};

fn project(machine: &Machine, name: &str, options: &[&str]) -> Machine {
    machine.git(&[&["init", "--quiet", "--initial-branch=main", name], options].concat());
    let project = machine.at(&machine.home.join(name));
    fs::create_dir(project.dir.join("docs")).unwrap();
    for content in ["old", "new"] {
        fs::write(project.dir.join("docs/guide.md"), content).unwrap();
        project.git(&["add", "--all"]);
        project.git(&["commit", "--quiet", "-m", content]);
    }
    project
}

/// Proposes, and returns a copy of the record.
fn proposed(project: &Machine, topic: &str) -> PathBuf {
    let proposal = project.json(&["propose", topic]);
    let (branch, file, copy) = (
        proposal["branch"].as_str().unwrap(),
        proposal["file"].as_str().unwrap(),
        project.home.join("record.md"),
    );
    fs::write(
        &copy,
        project.git(&["show", &format!("{branch}:{file}")]) + "\n",
    )
    .unwrap();
    copy
}

#[test]
fn a_proposal_touches_no_index_head_or_work_tree_in_any_kind_of_repository() {
    let world = World::new();
    let here = world.machine("here");
    here.ok(&["init", "t", "a", "b"]);
    here.ok(&["summarize", "t", "a", "Cron."]);
    let plain = project(&here, "plain", &[]);
    plain.run(&["propose", "t"]).exits(2).says("no conclusion");
    here.ok(&["accept", "t", "b"]);
    plain.git(&["worktree", "add", "--quiet", "../tree"]);
    here.git(&[
        "clone",
        "--quiet",
        "--depth=1",
        &format!("file://{}", text(&plain.dir)),
        "shallow",
    ]);
    let elsewhere = ["tree/docs", "shallow"].map(|name| here.at(&here.home.join(name)));
    for project in
        elsewhere
            .into_iter()
            .chain([project(&here, "sha256", &["--object-format=sha256"])])
    {
        fs::write(project.dir.join("staged"), "x").unwrap();
        project.git(&["add", "staged"]);
        let state = || {
            [
                project.git(&["status", "--porcelain=v2", "--branch"]),
                project.git(&["ls-files", "--stage"]),
            ]
        };
        let before = state();
        let record = proposed(&project, "t");
        assert_eq!(state(), before);
        let changes = project.git(&["diff", "--name-status", "main", "decision/t"]);
        assert!(
            changes.starts_with("A\tdocs/decisions/20")
                && changes.ends_with("-t.md")
                && changes.lines().count() == 1,
            "{changes}"
        );
        here.ok(&["verify", "--record", text(&record)]);
    }
}

#[test]
fn a_record_verifies_only_while_it_is_true() {
    let world = World::new();
    let (here, title) = (world.machine("here"), "t\" ---: #\\");
    let project = project(&here, "project", &[]);
    here.ok(&["init", title, "a", "b", "---\ndebate-commit: 0"]);
    here.ok(&[
        "summarize",
        "t",
        "a",
        "Use **cron**, with a lock.\n\n- Nightly.",
    ]);
    here.ok(&["accept", "t", "b"]);
    here.ok(&["review", "t", "--as", "a", "--request", "ann"]);
    let record = proposed(&project, "t");
    let (genuine, check) = (fs::read_to_string(&record).unwrap(), |extra: &[&str]| {
        here.run(&[&["verify", "--record", text(&record)], extra].concat())
    });
    assert!(
        genuine.starts_with("---\nstatus: proposed\n") && genuine.contains("\n# t\" ---: #\\\\\n"),
        "{genuine}"
    );
    for (old, new, code) in [
        ("\n", "\r\n", 0),
        ("cron, with", "cron,\nwith", 0),
        ("- Nightly", "* Nightly", 0),
        ("cron", "a queue", 4),
        ("accepted by b", "accepted by ann", 4),
        ("debate-id: \"", "debate-id: \"0", 4),
    ] {
        fs::write(&record, genuine.replace(old, new)).unwrap();
        check(&[]).exits(code);
    }
    fs::write(&record, &genuine).unwrap();
    here.ok(&["review", "t", "--as", "ann", "--approve"]);
    check(&["--approvals", "1"])
        .exits(4)
        .says("0 guest(s) on the trust list");
    here.trust("ann", &here);
    check(&["--approvals", "1"])
        .exits(0)
        .prints("approved by ann");

    here.ok(&[
        "review",
        "t",
        "--as",
        "ann",
        "--request-changes",
        "-m",
        "Hourly.",
    ]);
    check(&[]).exits(4).says("reopened");
    project.run(&["propose", "t"]).exits(2);
    here.ok(&["summarize", "t", "a", "Use cron, hourly."]);
    here.ok(&["accept", "t", "b"]);
    check(&[]).exits(4).says("reopened");
    proposed(&project, "t");
    project.run(&["propose", "t"]).prints("already holds");
    assert_eq!(
        project.git(&["rev-list", "--count", "main..decision/t"]),
        "2"
    );
    check(&[]).exits(0);
    check(&["--approvals", "1"]).exits(4);
}

#[test]
fn the_pull_request_goes_through_the_forges_own_program() {
    let world = World::new();
    let here = world.machine("here");
    here.ok(&["init", "--help; $(x)", "a", "b"]);
    here.ok(&["summarize", "help-x", "a", "Cron."]);
    here.ok(&["accept", "help-x", "b"]);
    for (host, program, compare, link) in [
        ("github", "gh", "/compare/", "/pull/1"),
        ("gitlab", "glab", "/-/compare/", "/-/merge_requests/1"),
    ] {
        let (project, remote, site) = (
            project(&here, host, &[]),
            world.remote(&format!("{host}.git")),
            format!("https://{host}.invalid/o/r"),
        );
        project.git(&[
            "remote",
            "add",
            "origin",
            &format!("git@{host}.invalid:o/r.git"),
        ]);
        project.git(&[
            "config",
            &format!("url.{}.insteadOf", text(&remote)),
            &format!("git@{host}.invalid:o/r.git"),
        ]);
        project
            .run(&["propose", "help-x", "--push"])
            .exits(0)
            .prints(&format!("{site}{compare}main...decision/help-x\n"));
        here.at(&remote).git(&["rev-parse", "decision/help-x"]);
        project
            .run(&["propose", "help-x", "--pr"])
            .exits(3)
            .says(&format!("{program} did not start"))
            .says(compare);
        world.script(
            &format!("bin/{program}"),
            &format!("printf '%s\\n' \"$@\" > \"$HOME/args\"; echo {site}{link}"),
        );
        project
            .run(&["propose", "help-x", "--pr"])
            .exits(0)
            .prints(link);
        assert!(
            fs::read_to_string(here.home.join("args"))
                .unwrap()
                .contains("\n--title=Decision: --help; $(x)\n")
        );
    }
}

/// A project with a concluded debate `t`. Its `origin` has this URL, and pushes go to a local repository.
fn concluded(world: &World, origin: &str) -> Machine {
    let here = world.machine("here");
    here.ok(&["init", "t", "a", "b"]);
    here.ok(&["summarize", "t", "a", "Cron."]);
    here.ok(&["accept", "t", "b"]);
    let project = project(&here, "project", &[]);
    project.git(&["remote", "add", "origin", origin]);
    project.git(&[
        "config",
        "remote.origin.pushurl",
        text(&world.remote("origin.git")),
    ]);
    project
}

#[test]
fn the_gitea_token_goes_only_to_a_site_that_was_named() {
    let site = || {
        let heard = Arc::new(Mutex::new(String::new()));
        let log = Arc::clone(&heard);
        let port = http::serve(move |request| {
            log.lock().unwrap().push_str(&request.head);
            (
                201,
                String::new(),
                r#"{"html_url": "http://forge.invalid/pulls/1"}"#.into(),
            )
        });
        (format!("http://127.0.0.1:{port}"), move || {
            heard.lock().unwrap().contains("token s3cret")
        })
    };
    let (world, (origin, origin_has_it), (named, named_has_it)) = (World::new(), site(), site());
    let project =
        concluded(&world, &format!("{origin}/gitea/o/r.git")).with("GITEA_TOKEN", "s3cret");
    project
        .run(&["propose", "t", "--pr"])
        .exits(3)
        .says(&format!("GITEA_URL={origin}/gitea"))
        .says("--forge gitea")
        .says("/compare/main...decision/t");
    project
        .with("GITEA_URL", &named)
        .ok(&["propose", "t", "--pr"]);
    assert!(named_has_it() && !origin_has_it());
    project.ok(&["propose", "t", "--pr", "--forge", "gitea"]);
    assert!(origin_has_it());
}

#[test]
fn in_a_fork_the_pull_request_is_for_origin_and_an_open_one_is_found() {
    let world = World::new();
    let project = concluded(&world, "git@work:me/r.git");
    project.git(&["remote", "add", "upstream", "git@work:parent/r.git"]);
    let aliases = world.write("aliases", "Host work\nHostName forge.invalid\n");
    let ssh = which::which("ssh").unwrap();
    fs::remove_file(world.path("bin/ssh")).unwrap();
    world.script(
        "bin/ssh",
        &format!("exec {} -F {} \"$@\"", text(&ssh), text(&aliases)),
    );
    for (forge, program, said, link) in [
        (
            "github",
            "gh",
            "a pull request for branch x already exists:\nhttps://forge.invalid/me/r/pull/7",
            "/me/r/pull/7\n",
        ),
        (
            "gitlab",
            "glab",
            "  Post https://forge.invalid/api/v4/projects/me%2Fr/merge_requests: 409 {message: \
             [Another open merge request already\n  exists for this source branch: !7]}.",
            "/me/r/-/merge_requests/7\n",
        ),
    ] {
        let script = format!("echo \"$@\" > \"$HOME/args\"; echo '{said}' >&2; exit 1");
        world.script(&format!("bin/{program}"), &script);
        project
            .run(&["propose", "t", "--pr", "--forge", forge])
            .exits(0)
            .prints(link);
        let args = fs::read_to_string(project.home.join("args")).unwrap();
        assert!(
            args.contains("--repo=https://forge.invalid/me/r "),
            "{args}"
        );
    }
}

#[test]
fn the_commit_is_signed_where_git_would_sign_it() {
    let world = World::new();
    let project = concluded(&world, "../origin.git");
    project.git(&["config", "commit.gpgsign", "true"]);
    project.git(&["config", "gpg.format", "ssh"]);
    let is_signed = || {
        let commit = project.git(&["cat-file", "commit", "decision/t"]);
        project.git(&["branch", "-D", "decision/t"]);
        commit.contains("gpgsig")
    };
    project.run(&["propose", "t"]).exits(0).says("not signed");
    assert!(!is_signed());

    // With OpenPGP, git finds the key by the committer's address.
    let gpg = "cat >/dev/null; printf '\\n[GNUPG:] SIG_CREATED \\n' >&2; echo '-----BEGIN PGP SIGNATURE-----'";
    project.git(&["config", "gpg.program", text(&world.script("gpg", gpg))]);
    project.git(&["config", "gpg.format", "openpgp"]);
    project.ok(&["propose", "t"]);
    assert!(is_signed());

    project.git(&["config", "gpg.format", "ssh"]);
    project.git(&["config", "user.signingkey", text(&project.key("ann"))]);
    project.ok(&["propose", "t"]);
    assert!(is_signed());
    project.git(&["config", "user.signingkey", "absent"]);
    project.run(&["propose", "t"]).exits(2).says("git commit");
}
