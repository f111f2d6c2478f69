//! `setup --team`, and what a project's `debate.toml` and trust list may and may not do.

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::manual::{code_blocks, examples};
use crate::support::deciding::{decide, land};
use crate::support::scripted::{prompts, says, seat};
use crate::support::terminal::Terminal;
use crate::support::{
    DEBATE, Machine, Ran, Running, World, eventually, project, project_file, text,
};

const GUIDE: &str = "docs/guides/team.md";
const LIST: &str = ".github/allowed_signers";
const REFUSED: &str = "teammates would refuse";
const UNSHOWN: &str = "that you have not been shown";

/// A project with one commit on `main`, and no trace of `debate` yet.
struct Project {
    world: World,
    origin: PathBuf,
}

impl Project {
    fn new() -> Self {
        let world = World::new();
        let origin = world.remote("origin.git");
        let this = Self { world, origin };
        let founder = this.clone_for("founder");
        project::write(&founder, "README.md", "A web shop.\n");
        merge(&founder);
        this
    }

    fn clone_for(&self, name: &str) -> Machine {
        let machine = self.world.machine(name);
        machine.git(&["clone", "--quiet", text(&self.origin), "project"]);
        machine.at(&machine.home.join("project"))
    }

    /// Someone whose keys are merged.
    fn member(&self, name: &str) -> Machine {
        let machine = self.clone_for(name);
        machine.ok(&["setup", "--team", name]);
        merge(&machine);
        machine
    }

    /// The topics of the debates in one of the world's repositories.
    fn topics(&self, repository: &str) -> String {
        let there = self.world.machine("admin").at(&self.world.path(repository));
        there.git(&[
            "for-each-ref",
            "--format=%(refname:lstrip=3)",
            "refs/heads/debate",
        ])
    }
}

/// Commits the work tree, and gets that onto the default branch.
fn merge(machine: &Machine) {
    project::commit(machine, "Change the team's files");
    if !machine.git(&["ls-remote", "origin", "main"]).is_empty() {
        machine.git(&["pull", "--quiet", "--rebase", "origin", "main"]);
    }
    machine.git(&["push", "--quiet", "origin", "HEAD:main"]);
}

/// Starts the guide's example that has `part` in it, as the member whose home this is would type it.
fn start_example(machine: &Machine, part: &str) -> Running {
    let mut examples = examples(GUIDE).into_iter();
    let example = examples.find(|example| example.contains(part)).unwrap();
    let member = machine.home.file_name().unwrap().to_str().unwrap();
    let example = example.replace("--team alice", &format!("--team {member}"));
    let script = format!("debate() {{ '{DEBATE}' \"$@\"; }}\n{example}");
    Running::start(&mut machine.command("sh", &["-ec", &script]), b"")
}

#[track_caller]
fn follow(machine: &Machine, part: &str) -> Ran {
    start_example(machine, part).finish().exits(0)
}

/// What `doctor` says of the team, a finding to a line.
fn diagnosis(machine: &Machine) -> String {
    let ran = machine.run(&["doctor"]);
    let lines = ran
        .stdout
        .lines()
        .map(|line| line.split_whitespace().collect::<Vec<_>>());
    let of_team = lines.filter(|words| words.get(1) == Some(&"team"));
    of_team.map(|words| words.join(" ") + "\n").collect()
}

fn list(machine: &Machine) -> String {
    fs::read_to_string(machine.dir.join(LIST)).unwrap()
}

/// The line that lists this machine's key for `name`, without the key's comment.
fn line_for(name: &str, machine: &Machine) -> String {
    let shown = machine.ok(&["key", "show", name]);
    format!("{name} {}\n", shown.rsplit_once(' ').unwrap().0)
}

/// The tutorial's scripted agent, in its part as `red` or `blue`.
fn practice_agent(part: &str) -> String {
    let script = project_file("examples/practice-agent");
    format!(
        "cmd:sh -c 'DEBATE_SEAT={part} exec \"$0\"' '{}'",
        text(&script)
    )
}

fn trusted_names(machine: &Machine) -> String {
    let entries = machine.json(&["trust", "list"]);
    let names = entries
        .as_array()
        .unwrap()
        .iter()
        .map(|entry| entry["name"].as_str().unwrap());
    names.collect::<Vec<_>>().join(" ")
}

#[test]
fn two_fresh_clones_follow_the_guide_from_joining_to_a_merged_record() {
    let project = Project::new();
    let [alice, bob] = ["alice", "bob"].map(|name| project.clone_for(name));
    alice.ok(&["config", "agents.claude.agent", &practice_agent("red")]);
    for member in [&alice, &bob] {
        member.ok(&["config", "agents.codex.agent", &practice_agent("blue")]);
    }
    let old = "# 20. Cron\n\n## Status\n\nAccepted\n\n## Decision\n\nExports run from cron.\n";
    project::write(&alice, "doc/adr/0020-cron.md", old);
    let joined = follow(&alice, "setup --team");
    assert_eq!(joined.stdout, code_blocks(&project_file(GUIDE), "text")[0]);
    merge(&alice);
    // Bob's clone is from before that, and Alice never pulls his keys.
    follow(&bob, "setup --team").says("claude, seat of alice");
    merge(&bob);
    follow(&bob, "debate doctor")
        .prints("your teammates accept this machine's keys for bob, claude, codex, gemini");

    let running = start_example(&alice, "debate run");
    eventually("the debate was shared", || {
        project.topics("origin.git") == "scheduler" || !running.is_running()
    });
    follow(&bob, "debate attend");
    running.finish().exits(0).says("codex, seat of bob");
    follow(&alice, "--request bob");
    follow(&bob, "debate inbox");

    alice.run(&["doc", "scheduler"]).prints("Approved by bob");

    let standing = |machine: &Machine| {
        let decisions = machine.json(&["decisions"]);
        let told = |row: &Value| format!("{} {}", row["slug"], row["standing"]).replace('"', "");
        let mut told: Vec<String> = decisions.as_array().unwrap().iter().map(told).collect();
        told.sort();
        told.join(", ")
    };
    follow(&alice, "--supersedes").prints("doc/adr/0021-two-hosts.md");
    bob.git(&["pull", "--quiet", "origin", "main"]);
    assert_eq!(
        standing(&bob),
        "doc/adr/0020-cron.md merged, scheduler approved, two-hosts concluded"
    );
    bob.git(&[
        "pull",
        "--quiet",
        "--no-rebase",
        "--no-edit",
        "origin",
        "decision/two-hosts",
    ]);
    bob.git(&["push", "--quiet", "origin", "HEAD:main"]);
    let marked = fs::read_to_string(bob.dir.join("doc/adr/0020-cron.md")).unwrap();
    assert_eq!(
        marked,
        old.replace(
            "Accepted",
            "Superseded by [0021-two-hosts](0021-two-hosts.md)"
        )
    );

    // Alice has not fetched the merge.
    for machine in [&alice, &bob, &project.clone_for("reader")] {
        machine.ok(&["sync"]);
        machine.ok(&["verify", "--trusted"]);
        assert_eq!(standing(machine), "scheduler approved, two-hosts merged");
        assert_eq!(machine.git(&["status", "--porcelain"]), "");
    }
}

#[test]
fn a_key_that_is_listed_as_a_seats_approves_nothing() {
    let project = Project::new();
    let alice = project.member("alice");
    decide(&alice, "t", "Use cron.", &[]);
    alice
        .run(&["review", "t", "--as=gemini", "--approve"])
        .exits(2)
        .says("only a person approves");

    // One that was signed before the list said so stops counting.
    alice.ok(&["review", "t", "--as=bot", "--approve"]);
    let record = land(&alice, "t");
    let copy = project.world.write("record.md", fs::read(&record).unwrap());
    alice.git(&["reset", "--quiet", "--hard", "origin/main"]);
    for (comment, standing, code) in [("", "approved", 0), (" seat of alice", "concluded", 4)] {
        let others: String = list(&alice)
            .split_inclusive('\n')
            .filter(|line| !line.starts_with("bot "))
            .collect();
        project::write(
            &alice,
            LIST,
            others + &line_for("bot", &alice).replace('\n', &format!("{comment}\n")),
        );
        merge(&alice);
        assert_eq!(alice.json(&["decisions"])[0]["standing"], standing);
        alice
            .run(&["verify", "--record", text(&copy), "--approvals=1"])
            .exits(code);
    }
}

#[test]
fn a_clone_that_has_not_fetched_the_teams_new_remote_sends_nothing_to_origin() {
    let project = Project::new();
    let members = ["alice", "bob", "carol"].map(|name| project.member(name));
    let [alice, bob, carol] = &members;
    carol
        .run(&["init", "offline", "claude", "codex", "--offline"])
        .exits(3);
    let private = project.world.remote("private.git");
    alice.ok(&["config", "--project", "remote", text(&private)]);
    merge(alice);
    bob.run(&["init", "t", "claude", "codex"])
        .exits(2)
        .says(UNSHOWN);
    carol
        .run(&["post", "offline", "claude", "Cron."])
        .exits(3)
        .says(UNSHOWN);
    assert_eq!(project.topics("origin.git"), "");
    bob.ok(&["setup"]);
    bob.ok(&["init", "t", "claude", "codex"]);
    assert_eq!(project.topics("private.git"), "t");
}

#[test]
fn doctor_notices_the_team_from_a_branch_that_is_older_than_it() {
    let project = Project::new();
    project.member("alice");
    let bob = project.clone_for("bob");
    bob.git(&["checkout", "--quiet", "--detach", "main~1"]);
    bob.run(&["doctor"]).prints("fix: debate setup --team");
}

#[test]
fn the_name_is_taken_or_asked_for_and_a_second_run_adds_only_what_is_missing() {
    let project = Project::new();
    let alice = project.clone_for("alice");
    alice
        .run(&["setup", "--team"])
        .exits(2)
        .says("needs your name");
    alice
        .run(&["setup", "--team", "codex"])
        .exits(2)
        .says("one of the team's seats");
    alice
        .at(&alice.home)
        .run(&["setup", "--team", "alice"])
        .exits(2)
        .says("in no project");
    project::write(&alice, LIST, "Ask the admin.\n");
    alice
        .run(&["setup", "--team", "alice"])
        .exits(2)
        .says("allowed_signers, line 1");
    fs::remove_file(alice.dir.join(LIST)).unwrap();
    assert_eq!(alice.git(&["status", "--porcelain"]), "");
    Terminal::start(&alice, &["setup", "--team"])
        .sees("Your name")
        .types("Alice")
        .sees("keys for alice, claude, codex, gemini")
        .exits(0);
    merge(&alice);
    assert_eq!(
        alice.ok(&["setup", "--team"]),
        format!(
            "{LIST} has this machine's keys for alice, claude, codex, gemini.\nYour teammates accept this machine.\n"
        )
    );

    let bob = project.member("bob");
    let seats = r#"[{name = "skeptic", agent = "local"}, {name = "ops"}, {name = "alice"}]"#;
    bob.ok(&["config", "--project", "panels.design.seats", seats]);
    assert_eq!(
        bob.at(&bob.dir.join(".github")).json(&["setup", "--team"])["team"],
        json!({
            "user": "bob", "trust": LIST, "added": ["skeptic", "ops"],
            "commit": ["debate.toml", LIST], "accepted": false,
        })
    );
    // Her branch is from before that panel.
    merge(&bob);
    alice
        .run(&["setup", "--team"])
        .prints("keys for skeptic, ops to");
}

#[test]
fn members_who_join_at_once_get_a_list_that_git_merges() {
    let project = Project::new();
    // The first two both start the list. The next two both add to it, and the last one merges in place of a rebase.
    for names in [["alice", "bob"], ["carol", "dave"]] {
        let [first, second] = names.map(|name| {
            let machine = project.clone_for(name);
            machine.ok(&["setup", "--team", name]);
            machine
        });
        merge(&first);
        if names[1] == "bob" {
            merge(&second);
            continue;
        }
        project::commit(&second, "Join");
        second.git(&["pull", "--quiet", "--no-rebase", "--no-edit"]);
        second.git(&["push", "--quiet"]);
    }
    let everyone =
        ["alice", "bob", "carol", "dave"].map(|name| format!("{name} claude codex gemini"));
    let sorted = |names: String| {
        let mut names: Vec<String> = names.split(' ').map(str::to_owned).collect();
        names.sort();
        names
    };
    let listed = trusted_names(&project.clone_for("reader"));
    assert_eq!(sorted(listed), sorted(everyone.join(" ")));
}

#[test]
fn nothing_is_pushed_or_paid_for_that_the_team_would_refuse() {
    let project = Project::new();
    // His clone knows of no list when he starts his own.
    let bob = project.clone_for("bob");
    bob.ok(&["setup", "--team", "bob"]);
    let alice = project.member("alice");
    alice.ok(&["init", "t", "claude", "codex"]);
    alice.ok(&["post", "t", "claude", "Cron."]);

    let seats = ["claude", "codex"].map(|name| seat(&project.world, name, &[&says("Cron.")]));
    bob.run(&["run", "Cron?", "--topic=u", &seats[0], &seats[1]])
        .exits(2)
        .says(REFUSED)
        .says("--local");
    let agent = seats[1].replace("--seat=codex", "--agent");
    bob.run(&["attend", "t", "codex", &agent])
        .exits(2)
        .says(REFUSED);
    assert!(prompts(&project.world, "claude").is_empty());
    assert!(prompts(&project.world, "codex").is_empty());
    bob.run(&["post", "t", "codex", "A queue."])
        .exits(3)
        .says(REFUSED);
    bob.run(&["sync"]).exits(3).says(REFUSED);
    assert_eq!(
        diagnosis(&bob),
        "FAIL team the default branch lacks this machine's keys for bob, claude, codex, gemini, \
         so your teammates would refuse its turns\n"
    );
    assert_eq!(project.topics("origin.git"), "t");
    alice.ok(&["sync"]);
    assert_eq!(alice.each("t", "body"), ["Cron."]);

    merge(&bob);
    bob.ok(&["sync"]);
    assert_eq!(alice.each("t", "body"), ["Cron.", "A queue."]);
    assert_eq!(alice.each("t", "trust"), ["trusted"; 2]);
}

#[test]
fn a_seat_that_is_attended_here_is_never_pinned_to_a_teammates_key() {
    let project = Project::new();
    // A list that was written by hand, with one key for each seat.
    let alice = project.clone_for("alice");
    project::write(&alice, "debate.toml", format!("trust = {LIST:?}\n"));
    project::write(
        &alice,
        LIST,
        line_for("claude", &alice) + &line_for("codex", &alice),
    );
    merge(&alice);
    let bob = project.clone_for("bob");
    let seats = [("claude", "red"), ("codex", "blue")]
        .map(|(name, part)| format!("--seat={name}={}", practice_agent(part)));
    let run = |topic: &str, more: &[&str]| {
        bob.run(
            &[
                &["run", "Cron?", "--topic", topic, &seats[0], &seats[1]],
                more,
            ]
            .concat(),
        )
    };
    run("t", &[]).exits(2).says(REFUSED);
    run("local", &["--local"]).exits(0);
    assert_eq!(project.topics("origin.git"), "");

    bob.ok(&["setup", "--team", "bob"]);
    merge(&bob);
    run("t", &[]).exits(0);
    let key = bob.ok(&["key", "show", "codex"]);
    assert!(
        alice
            .ok(&["show", "t"])
            .contains(key.split_whitespace().nth(1).unwrap())
    );
    alice.ok(&["verify", "t", "--trusted"]);
}

#[test]
fn an_older_branch_reads_the_same_debates_and_gets_back_no_removed_key() {
    let project = Project::new();
    let alice = project.member("alice");
    let carol = project.member("carol");
    let bob = project.member("bob");
    bob.ok(&["init", "t", "claude", "codex"]);
    bob.ok(&["post", "t", "claude", "Cron."]);
    let without_carol = list(&bob).replace(&line_for("carol", &carol), "");
    project::write(&bob, LIST, without_carol);
    merge(&bob);
    alice.git(&["pull", "--quiet"]);
    for older in ["main~1", "main~3", "main~4"] {
        alice.git(&["checkout", "--quiet", "--detach", older]);
        alice.ok(&["verify", "t", "--trusted"]);
        alice
            .run(&["setup", "--team"])
            .exits(0)
            .prints("accept this machine");
        assert!(!trusted_names(&alice).contains("carol"), "{older}");
        assert_eq!(alice.git(&["status", "--porcelain"]), "", "{older}");
    }
}

#[test]
fn debates_from_before_the_list_stay_valid_and_their_keys_untrusted() {
    let project = Project::new();
    let [alice, bob] = ["alice", "bob"].map(|name| project.clone_for(name));
    bob.ok(&["setup"]);
    bob.ok(&["init", "t", "claude", "codex"]);
    bob.ok(&["post", "t", "claude", "Cron."]);
    bob.ok(&["key", "rotate", "t", "claude"]);
    bob.ok(&["post", "t", "codex", "A queue."]);
    alice
        .run(&["setup", "--team", "alice"])
        .exits(0)
        .says("claude, admitted but not trusted");
    merge(&alice);
    for reader in [&alice, &project.clone_for("reader")] {
        reader.ok(&["verify", "t"]);
        reader.run(&["verify", "t", "--trusted"]).exits(4);
    }
    bob.ok(&["post", "t", "claude", "Still cron."]);
    assert_eq!(alice.each("t", "body").pop().unwrap(), "Still cron.");
}

#[test]
fn a_member_who_left_keeps_their_history_and_a_revoked_key_stays_revoked() {
    let project = Project::new();
    let alice = project.member("alice");
    let bob = project.member("bob");
    bob.ok(&["init", "t", "claude", "codex"]);
    alice.git(&["pull", "--quiet"]);
    let retire = |line: &str| match line.starts_with("bob ") || line.ends_with("seat of bob") {
        true => format!("# admitted {line}\n"),
        false => format!("{line}\n"),
    };
    project::write(
        &alice,
        LIST,
        list(&alice).lines().map(retire).collect::<String>(),
    );
    merge(&alice);
    alice.ok(&["verify", "t"]);
    assert_eq!(trusted_names(&alice), "alice claude codex gemini");

    let key = project
        .world
        .write("key.pub", bob.ok(&["key", "show", "claude"]));
    let described = bob.tool("ssh-keygen", &["-lf", text(&key)]).stdout;
    let fingerprint = described.split(' ').nth(1).unwrap();
    alice.ok(&["trust", "remove", "claude", fingerprint, "--project"]);
    project::write(&alice, LIST, list(&alice) + &line_for("claude", &bob));
    merge(&alice);
    alice.run(&["verify", "t"]).exits(4);
    bob.run(&["setup", "--team"])
        .exits(2)
        .says("revoked this machine's key for claude");
    assert_eq!(
        bob.ok(&["key", "show", "claude"]),
        fs::read_to_string(key).unwrap()
    );
}

#[test]
fn a_branch_that_is_checked_out_makes_no_key_trusted_until_setup_shows_it() {
    let project = Project::new();
    let alice = project.member("alice");
    let stranger = project.clone_for("stranger");
    let key = stranger.ok(&["key", "show", "bob"]);
    let before = list(&alice);
    alice.git(&["checkout", "--quiet", "-b", "pull-request"]);
    project::write(&alice, "other", format!("{before}\"bob,\u{1b}[2J\" {key}"));
    project::write(&alice, "debate.toml", "trust = \"other\"\n");
    assert_eq!(trusted_names(&alice), "alice claude codex gemini");
    assert!(diagnosis(&alice).contains("warn team the work tree adds 1 key"));
    let shown = alice
        .run(&["setup"])
        .exits(0)
        .says("not on the default branch")
        .says("  bob,");
    assert!(!shown.stderr.contains('\u{1b}'));
    assert!(trusted_names(&alice).contains("bob"));
}

#[test]
fn each_merged_key_is_shown_once() {
    let project = Project::new();
    project.member("alice");
    let reader = project.clone_for("reader");
    let first = reader
        .run(&["list"])
        .exits(0)
        .says("new on the team's trust list");
    assert_eq!(first.stderr.matches("SHA256:").count(), 4);
    assert!(!reader.run(&["list"]).stderr.contains("SHA256:"));
    assert_eq!(
        diagnosis(&reader),
        "warn team the team's trust list lacks this machine's keys for claude, codex, gemini, \
         so your teammates would refuse its turns\n"
    );
    project.member("bob");
    let later = reader.run(&["sync"]).exits(0).says("gemini, seat of bob");
    assert_eq!(later.stderr.matches("SHA256:").count(), 4);
}

#[test]
fn the_teams_remote_is_used_once_it_was_shown_and_origin_never_stands_in() {
    let project = Project::new();
    let [first, second] = ["first.git", "second.git"].map(|name| project.world.remote(name));
    let alice = project.member("alice");
    alice.ok(&["config", "--project", "remote", text(&first)]);
    merge(&alice);
    // Alice's store had origin. Bob's is new, and his branch is from before the setting.
    let bob = project.clone_for("bob");
    bob.git(&["checkout", "--quiet", "--detach", "main~1"]);
    for (machine, topic) in [(&alice, "a"), (&bob, "b")] {
        machine
            .run(&["init", topic, "x", "y"])
            .exits(0)
            .says(UNSHOWN);
        machine
            .run(&["sync", topic, "--publish"])
            .exits(2)
            .says("`debate setup`");
        machine.run(&["doctor"]).prints(UNSHOWN);
        assert_eq!(machine.json(&["remote"])["remote"], json!(null));
    }
    assert_eq!(project.topics("first.git"), "");
    bob.run(&["setup"]).exits(0).says(text(&first));
    bob.ok(&["post", "b", "x", "Cron."]);
    assert_eq!(project.topics("first.git"), "b");

    alice.ok(&["config", "--project", "remote", text(&second)]);
    merge(&alice);
    bob.run(&["post", "b", "y", "A queue.", "--offline"])
        .exits(3);
    bob.run(&["sync"]).says(UNSHOWN);
    assert_eq!(project.topics("second.git"), "");
    // An address of his own overrules the team's, and gets what was undelivered.
    let own = project.world.remote("own.git");
    bob.run(&["remote", text(&own)])
        .exits(0)
        .says(text(&second));
    bob.run(&["setup"]).exits(0).says("in place of the team's");
    bob.ok(&["sync"]);
    assert_eq!(project.topics("own.git"), "b");
    assert_eq!(project.topics("origin.git"), "");
}

#[test]
fn a_projects_remote_can_run_nothing_and_hide_nothing() {
    let project = Project::new();
    let here = project.clone_for("here");
    let inside = here.dir.join("vendored.git");
    for (remote, cause) in [
        ("ext::sh -c true", "must be an HTTPS or SSH address"),
        ("-oProxyCommand=true:x", "must be an HTTPS or SSH address"),
        ("vendored.git", "must be an HTTPS or SSH address"),
        (
            "https://127.0.0.1:1/\u{202e}tig.a",
            "must be an HTTPS or SSH address",
        ),
        ("https://me:secret@127.0.0.1:1/a.git", "no password"),
        (text(&inside), "inside the project"),
    ] {
        project::write(&here, "debate.toml", format!("remote = \"{remote}\"\n"));
        here.run(&["setup", "--offline"]).exits(2).says(cause);
    }
}

#[test]
fn files_that_windows_saved_are_read_on_the_default_branch_and_keep_their_line_ends() {
    let project = Project::new();
    let alice = project.member("alice");
    for file in [LIST, "debate.toml"] {
        let saved = fs::read_to_string(alice.dir.join(file)).unwrap();
        project::write(
            &alice,
            file,
            format!("\u{feff}{}", saved.replace('\n', "\r\n")),
        );
    }
    merge(&alice);
    let bob = project.member("bob");
    assert!(!list(&bob).replace("\r\n", "").contains('\n'));
    bob.git(&["checkout", "--quiet", "--detach", "main~3"]);
    assert!(
        diagnosis(&bob).starts_with("ok team"),
        "{}",
        diagnosis(&bob)
    );

    alice.git(&["pull", "--quiet"]);
    project::write(&alice, LIST, list(&alice) + "carol\r\n");
    merge(&alice);
    bob.run(&["sync"])
        .exits(2)
        .says("allowed_signers on the default branch, line 13");
}

#[test]
fn a_debate_that_waits_for_the_teams_remote_goes_nowhere_from_another_branch() {
    let project = Project::new();
    let alice = project.member("alice");
    let elsewhere = project.world.remote("elsewhere.git");
    alice.ok(&["config", "--project", "remote", text(&elsewhere)]);
    alice
        .run(&["init", "t", "claude", "codex"])
        .exits(0)
        .says(UNSHOWN);
    alice.git(&["stash", "--quiet"]);
    alice
        .run(&["post", "t", "claude", "Cron."])
        .exits(0)
        .says(UNSHOWN);
    assert_eq!(project.topics("origin.git"), "");
    alice.run(&["setup"]).exits(0).says(text(&project.origin));
    alice.ok(&["sync", "t"]);
    assert_eq!(project.topics("origin.git"), "t");
}

#[test]
fn no_tag_and_no_other_branch_passes_for_the_default_branch() {
    let project = Project::new();
    let alice = project.member("alice");
    let stranger = project.clone_for("stranger");
    project::write(
        &stranger,
        LIST,
        list(&stranger) + &line_for("bob", &stranger),
    );
    project::commit(&stranger, "Unreviewed");
    let there = project.world.machine("admin").at(&project.origin);
    there.git(&["branch", "--move", "main", "trunk"]);
    let tag = "HEAD:refs/tags/refs/debate/default-branch";
    stranger.git(&["push", "--quiet", "origin", tag, "HEAD:refs/heads/main"]);
    let reader = project.clone_for("reader");
    assert_eq!(trusted_names(&reader), "alice claude codex gemini");
    // As in a project that was pushed, and not cloned.
    alice.git(&["remote", "set-head", "origin", "--delete"]);
    alice.git(&["fetch", "--quiet"]);
    alice.ok(&["sync"]);
    assert_eq!(trusted_names(&alice), "alice claude codex gemini");
}

#[test]
fn a_list_that_the_default_branch_names_and_lacks_is_not_taken_for_none() {
    let project = Project::new();
    let alice = project.member("alice");
    project::write(
        &alice,
        "debate.toml",
        format!("trust = {:?}", LIST.to_uppercase()),
    );
    merge(&alice);
    alice.git(&["checkout", "--quiet", "--detach", "main~2"]);
    alice
        .run(&["list"])
        .exits(2)
        .says("the default branch lacks the trust list that it names");
}
