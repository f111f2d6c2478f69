//! Git set-ups that have broken similar tools.

use std::fs;

use crate::support::sandbox::Sandbox;
use crate::support::{DEBATE, World, http, project_file, text};

#[test]
fn called_from_a_git_hook_it_leaves_that_repository_alone() {
    let world = World::new();
    let (a, b, _) = world.pair();
    a.git(&["init", "--quiet", "project"]);
    let git_dir = a.home.join("project/.git");
    let inside = a
        .with("GIT_DIR", text(&git_dir))
        .with("GIT_INDEX_FILE", text(&git_dir.join("index")))
        .with("GIT_OBJECT_DIRECTORY", text(&git_dir.join("objects")));
    b.ok(&["ask", "t", "b", "Well?"]);
    inside.ok(&["answer", "t", "Fine."]);
    assert_eq!(b.blocks("t").len(), 4);
    assert_eq!(
        (
            inside.git(&["count-objects"]),
            inside.git(&["for-each-ref"])
        ),
        ("0 objects, 0 kilobytes".to_owned(), String::new())
    );
}

#[test]
fn the_users_git_settings_change_no_byte() {
    let world = World::new();
    let (a, b, remote) = world.pair();
    world.script("global-hooks/pre-push", "exit 1");
    let settings = "[log]\nshowSignature = true\n[color]\nui = always\n[commit]\ngpgsign = true\n[push]\ngpgSign = true\n[fetch]\nprune = true\n[safe]\nbareRepository = explicit\n";
    world.write(
        "a/.gitconfig",
        format!(
            "{settings}[core]\nautocrlf = true\nhooksPath = {}\n",
            text(&world.path("global-hooks"))
        ),
    );
    a.ok(&["post", "t", "a", "One\ntwo"]);
    b.ok(&["post", "t", "b", "Three\nfour"]);
    for args in [
        &["show", "t"][..],
        &["log", "t"],
        &["verify", "--repo", text(&remote)],
    ] {
        assert_eq!(a.ok(args), b.ok(args));
    }
}

#[test]
fn url_rewrites_and_the_ssh_command_are_honoured() {
    let world = World::new();
    let (a, _, remote) = world.pair();
    let ssh = world.script(
        "tunnel",
        "while [ $# -gt 1 ]; do shift; done; exec sh -c \"$1\"",
    );
    let far = world
        .machine("far")
        .with("GIT_SSH_COMMAND", text(&ssh))
        .with("GIT_SSH_VARIANT", "simple");
    far.git(&[
        "config",
        "--global",
        &format!("url.alias:{}.insteadOf", text(&remote)),
        "team:debates",
    ]);
    far.ok(&["remote", "team:debates"]);
    let waiter = far.start(&["wait", "t", "b"]);
    a.ok(&["post", "t", "a", "Third."]);
    waiter.finish().exits(0).prints("Third.");
}

#[test]
fn a_remote_that_wants_a_password_fails_at_once_and_none_is_printed() {
    let world = World::new();
    let port = http::serve(|_| {
        (
            401,
            "WWW-Authenticate: Basic realm=\"x\"\r\n".into(),
            String::new(),
        )
    });
    let here = world.machine("here");
    here.ok(&["init", "t", "a", "b"]);
    here.ok(&["remote", &format!("http://127.0.0.1:{port}/r.git")]);
    here.run(&["post", "t", "a", "x"])
        .exits(3)
        .says("could not read Username")
        .says("credential helper");
    here.run(&["wait", "t", "a"]).exits(3);
    here.ok(&[
        "remote",
        &format!("http://ann:hunter2@127.0.0.1:{port}/r.git"),
    ]);
    for line in [
        "remote",
        "remote --json",
        "doctor",
        "sync",
        "list",
        "post t b y",
        "verify",
        "verify --repo http://ann:hunter2@127.0.0.1/r",
        "hooks install http://ann:hunter2@127.0.0.1/r --json",
    ] {
        let ran = here.run(&line.split(' ').collect::<Vec<_>>());
        let said = ran.stdout + &ran.stderr;
        assert!(
            said.contains("***@127.0.0.1") && !said.contains("hunter2"),
            "{line}: {said}"
        );
    }
}

#[test]
fn a_branch_policy_is_reported_as_such_and_not_retried() {
    let world = World::new();
    let remote = world.remote("remote.git");
    let (here, tries) = (world.sharing("here", &remote), world.path("tries"));
    world.script(
        "remote.git/hooks/update",
        &format!(
            "echo >> {}; case $1 in refs/heads/bot/*) ;; *) echo only bot/ >&2; exit 1;; esac",
            text(&tries)
        ),
    );
    here.run(&["init", "t", "a", "b"])
        .exits(3)
        .says("only bot/")
        .says("--prefix");
    assert_eq!(fs::read_to_string(tries).unwrap(), "\n");
    here.ok(&["remote", "--prefix", "bot/"]);
    here.run(&["sync"]).exits(0).prints("t: delivered");
}

#[test]
fn an_incomplete_clone_is_never_called_valid() {
    let world = World::new();
    let (a, _, remote) = world.pair();
    a.ok(&["init", "other", "a", "b"]);
    let url = format!("file://{}", text(&remote));
    a.git(&[
        "clone",
        "--quiet",
        "--depth=1",
        "--branch=debate/t",
        &url,
        "shallow",
    ]);
    a.git(&[
        "clone",
        "--quiet",
        "--single-branch",
        "--branch=debate/other",
        &url,
        "single",
    ]);
    for args in [
        &["t", "--repo", "shallow"][..],
        &["--repo", "shallow"],
        &["t", "--repo", "single"],
        &["--repo", "single"],
    ] {
        assert!(
            !a.run(&[&["verify"], args].concat())
                .exits(4)
                .says("history incomplete")
                .stdout
                .contains("valid")
        );
    }
    a.git(&["clone", "--quiet", "--branch=debate/t", &url, "whole"]);
    assert_eq!(
        a.json(&["verify", "--repo", "whole"])["debates"]
            .as_array()
            .unwrap()
            .len(),
        2
    );
}

#[test]
fn a_read_only_store_can_be_read_and_names_the_ways_to_write() {
    let world = World::new();
    let (a, _, _) = world.pair();
    a.run(&["init", "unsent", "a", "b", "--offline"]).exits(3);
    let lines = [
        "show t", "log t", "wait t a", "status t", "list", "verify t",
    ];
    let unhindered = lines.map(|line| a.ok(&line.split(' ').collect::<Vec<_>>()));
    let sandbox = Sandbox::around(&world, &a);
    let run = |args: &[&str]| sandbox.start(args).finish();
    run(&["post", "t", "a", "Blocked."])
        .exits(2)
        .says("debate mcp")
        .says("debate attend")
        .says("your text is kept");
    run(&["init", "unsent", "a", "b"])
        .exits(3)
        .prints("unsent.md");
    for (line, expected) in lines.into_iter().zip(unhindered) {
        assert_eq!(
            run(&line.split(' ').collect::<Vec<_>>()).exits(0).stdout,
            expected,
            "{line}"
        );
    }
}

#[test]
fn a_sha256_remote_is_refused_wherever_it_is_set_with_the_way_out() {
    let world = World::new();
    let here = world.machine("here").with("GIT_DEFAULT_HASH", "sha256");
    here.run(&["remote", "new.git"])
        .exits(0)
        .says("--object-format=sha1");
    here.git(&["init", "--quiet", "--bare", "new.git"]);
    here.run(&["doctor"])
        .exits(2)
        .prints("SHA-256")
        .prints("--object-format=sha1");
    here.run(&["init", "t", "a", "b"]).exits(3).says("SHA-256");
    here.ok(&["remote", "--unset"]);

    here.git(&["clone", "--quiet", "new.git", "project"]);
    let project = here.at(&here.home.join("project"));
    for version in ["0", "2"] {
        here.git(&["config", "--global", "protocol.version", version]);
        project.git(&["commit", "--allow-empty", "-m", "start"]);
        project.git(&["push", "--quiet", "origin", "HEAD"]);
        here.run(&["remote", "new.git"])
            .exits(3)
            .says("SHA-256")
            .says("--object-format=sha1");
        assert_eq!(here.ok(&["remote"]), "");
    }
    project
        .run(&["setup"])
        .exits(3)
        .says("has no remote")
        .says("debate remote URL");
    assert_eq!(project.ok(&["remote"]), "");
}

#[test]
fn where_git_defaults_to_sha256_the_examples_and_a_whole_job_work() {
    let world = World::new();
    let here = world.machine("here").with("GIT_DEFAULT_HASH", "sha256");
    for example in ["examples/two-machines.sh", "examples/modes.sh"] {
        here.with("DEBATE", DEBATE)
            .tool(text(&project_file(example)), &[])
            .exits(0);
    }
    here.git(&["init", "--quiet", "--bare", "origin.git"]);
    here.git(&[
        "init",
        "--quiet",
        "--bare",
        "--object-format=sha1",
        "debates.git",
    ]);
    here.git(&["clone", "--quiet", "origin.git", "project"]);
    let project = here.at(&here.home.join("project"));
    project.git(&["commit", "--allow-empty", "-m", "start"]);
    assert_eq!(project.git(&["rev-parse", "HEAD"]).len(), 64);
    project.run(&["setup"]).exits(3);
    for line in [
        "remote ../debates.git",
        "setup",
        "hooks install ../debates.git",
        "init t a b Why?",
        "summarize t a Cron.",
        "accept t b",
        "doc t --brief",
        "log t",
        "verify t",
        "review t",
        "propose t --push",
        "doctor",
    ] {
        project.ok(&line.split(' ').collect::<Vec<_>>());
    }
    project.git(&["switch", "--quiet", "decision/t"]);
    project.ok(&["verify", "--record", &project.git(&["ls-files"])]);
}

#[test]
fn settings_that_go_by_the_remotes_url_apply() {
    let world = World::new();
    let (_, _, remote) = world.pair();
    let ssh = world.script(
        "tunnel",
        "while [ $# -gt 1 ]; do shift; done; exec sh -c \"$1\"",
    );
    let settings = format!(
        "[core]\nsshCommand = {}\n[user]\nemail = ann@work.invalid\n",
        text(&ssh)
    );
    let work = world.write("work.gitconfig", settings);
    // Where the rule is missed, this runs in place of ssh.
    let rule = format!(
        "[core]\nsshCommand = false\n[ssh]\nvariant = simple\n\
         [includeIf \"hasconfig:remote.*.url:work:/**\"]\npath = {}\n",
        text(&work)
    );
    let ann = world.machine("ann");
    world.write("ann/.gitconfig", rule);
    ann.ok(&["remote", &format!("work:{}", text(&remote))]);
    ann.ok(&["key", "use", "ann", text(&ann.key("ann"))]);
    let started = ann.run(&["init", "mine", "ann", "b"]);
    let email = ann
        .in_repository()
        .git(&["log", "--format=%ce", "debate/mine"]);
    // Git has such rules from 2.36 on, and ignores them before.
    let by_git = ann.git(&["-c", "remote.x.url=work:/r", "config", "core.sshCommand"]);
    let expected = match by_git.as_str() {
        "false" => (3, "ann@debate.invalid"),
        _ => (0, "ann@work.invalid"),
    };
    assert_eq!((started.code, email.as_str()), expected);
}

#[test]
fn a_topic_that_windows_cannot_hold_gets_a_warning() {
    let world = World::new();
    let here = world.machine("here");
    here.run(&["init", "Aux", "a", "b"])
        .exits(0)
        .says("Windows");
    assert!(
        !here
            .run(&["init", "Aux cables", "a", "b"])
            .stderr
            .contains("Windows")
    );
}
