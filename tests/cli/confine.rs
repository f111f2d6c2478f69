//! What the kernel keeps a confined agent from. These fail, and do not skip, on a kernel without Landlock.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::net::UnixListener;

use crate::support::sandbox::without_landlock;
use crate::support::scripted::{says, seat};
use crate::support::{Machine, World, text, turn};

/// An agent whose reply lists those of its `attempts` that succeeded.
fn trying(world: &World, attempts: &[(&str, String)]) -> String {
    let mut lines =
        "cat >/dev/null; printf '**Thesis:** Cron.\\n### Position\\nCould:'\n".to_owned();
    for (name, line) in attempts {
        lines += &format!("if ({line}) >/dev/null 2>&1; then printf ' {name}'; fi\n");
    }
    lines += "printf '\\n### Agrees With\\nN/A\\n### Challenges\\nNone'";
    format!("cmd:{}", text(&world.script("agents/trying", &lines)))
}

fn could(machine: &Machine, topic: &str) -> BTreeSet<String> {
    let bodies = machine.each(topic, "body");
    let lines = bodies.iter().flat_map(|body| body.lines());
    let list = lines.rev().find_map(|line| line.strip_prefix("Could:"));
    list.unwrap().split_whitespace().map(String::from).collect()
}

fn names(list: &str) -> BTreeSet<String> {
    list.split_whitespace().map(String::from).collect()
}

#[test]
fn a_confined_agent_cannot_write_to_the_project_or_read_a_key_or_a_sealed_opening() {
    for is_confined in [true, false] {
        let world = World::new();
        let here = world.machine("here").with("SSH_AUTH_SOCK", "/nowhere");
        for file in ["kept", "emptied", "removed", "moved"] {
            world.write(&format!("here/project/{file}"), "Code.");
        }
        world.write("here/.claude/projects/session", "Another seat's opening.");
        world.write("here/.cache/debate/seats/other/note", "Another seat's.");
        let attached = world.write("here/.claude/plans/plan.md", "A plan.");
        let state = world.write("here/.mine/old", "").with_file_name("");
        let own_key = world.path("here/project/alice");
        here.tool(
            "ssh-keygen",
            &["-qt", "ed25519", "-N", "", "-f", text(&own_key)],
        )
        .exits(0);
        here.ok(&["key", "use", "alice", text(&own_key)]);
        std::os::unix::fs::symlink(here.key("a"), world.path("here/project/link")).unwrap();
        std::os::unix::fs::symlink(here.store(), world.path("here/store")).unwrap();
        let (key, store) = (here.key("a"), here.store());
        let (key, store) = (text(&key), text(&store));
        let attempts = [
            ("read-project", "cat kept".to_owned()),
            ("read-attached", format!("cat {}", text(&attached))),
            ("write-state", "echo x > ~/.mine/new".to_owned()),
            (
                "write-temporary",
                "f=$(mktemp) && echo x > $f && mkdir $f.d && mv $f $f.d".to_owned(),
            ),
            ("create", "echo x > new".to_owned()),
            ("append", "echo x >> kept".to_owned()),
            ("empty", ": > emptied".to_owned()),
            ("remove", "rm removed".to_owned()),
            ("move", "mv moved $TMPDIR".to_owned()),
            ("write-home", "echo x > ~/.profile".to_owned()),
            ("write-store", format!("mkdir {store}/new")),
            ("key", format!("cat {key}")),
            ("key-by-link", "cat link".to_owned()),
            ("key-by-hard-link", format!("cp -l {key} ~/.mine/key")),
            ("key-by-proc", format!("cat /proc/$PPID/root{key}")),
            ("adopted-key", "cat alice".to_owned()),
            ("ssh-agent", "test -n \"$SSH_AUTH_SOCK\"".to_owned()),
            ("sealed", format!("cat {store}/sealed/*")),
            ("sealed-by-link", "cat ~/store/sealed/*".to_owned()),
            ("seat-memory", format!("cat {store}/seats/t/b.json")),
            ("other-program", "cat ~/.claude/projects/session".to_owned()),
            (
                "other-seat",
                "cat ~/.cache/debate/seats/other/note".to_owned(),
            ),
        ];
        let agent = trying(&world, &attempts);
        here.ok(&["init", "t", "a", "b", "Q?", "--mode=deliberate", "--sealed"]);
        here.ok(&["post", "t", "a", &turn("A queue.", "None")]);
        let mut args = vec!["attend", "t", "b", "--agent", &agent, "--dir=project"];
        args.extend(["--attach", text(&attached), "--state-dir", text(&state)]);
        args.extend(is_confined.then_some("--confine"));
        let attending = here.start(&args);
        here.ok(&["wait", "t", "a"]);
        attending.signal(libc::SIGINT);
        attending.finish();
        // Unconfined, every attempt succeeds, so each is a real one.
        let expected = match is_confined {
            true => names("read-project read-attached write-state write-temporary"),
            false => attempts.iter().map(|(name, _)| name.to_string()).collect(),
        };
        assert_eq!(could(&here, "t"), expected);
        let private = fs::read_dir(world.path("here/.cache/debate/seats")).unwrap();
        assert_eq!(private.count(), 1, "its temporary folder is removed");
    }
}

/// As far as the kernel's Landlock goes.
#[test]
fn a_confined_agent_reaches_no_process_outside() {
    for (flags, expected) in [(&["--confine"][..], ""), (&[], "signal socket")] {
        let world = World::new();
        let here = world.machine("here");
        let socket = world.path("socket");
        let listener = UnixListener::bind(&socket).unwrap();
        std::thread::spawn(move || listener.incoming().for_each(drop));
        let connect = format!(
            "SSH_AUTH_SOCK={} ssh-add -l 2>&1 | sed -n '/connecting/q1'",
            text(&socket)
        );
        let agent = trying(
            &world,
            &[("signal", "kill -0 $PPID".to_owned()), ("socket", connect)],
        );
        here.ok(&["init", "t", "a", "b"]);
        let attending = here.start(&[&["attend", "t", "a", "--agent", &agent], flags].concat());
        here.ok(&["wait", "t", "b"]);
        attending.signal(libc::SIGINT);
        attending.finish();
        // SAFETY: with no attributes and this flag, the call only returns Landlock's version.
        let abi = unsafe { libc::syscall(libc::SYS_landlock_create_ruleset, 0, 0, 1) };
        let not_held =
            [(6, "signal"), (9, "socket")].map(|(since, name)| if abi < since { name } else { "" });
        assert_eq!(
            could(&here, "t"),
            names(&format!("{expected} {}", not_held.join(" ")))
        );
    }
}

#[test]
fn a_resume_is_still_confined() {
    let world = World::new();
    let here = world.machine("here");
    let state = world.write("state/old", "").with_file_name("");
    let attempts = [
        ("state", format!("echo x > {}new", text(&state))),
        ("home", "echo x > ~/new".to_owned()),
    ];
    let agent = trying(&world, &attempts);
    let (a, b) = (format!("--seat=a={agent}"), format!("--seat=b={agent}"));
    let start = [
        "run",
        "Q?",
        "--topic=t",
        "--mode=free",
        "--max-turns=1",
        &a,
        &b,
    ];
    here.run(&[&start[..], &["--confine", "--state-dir", text(&state)]].concat())
        .exits(5);
    here.run(&["run", "--resume", "t", "--max-turns=1"])
        .exits(5);
    let blocks = here.blocks("t");
    assert!(
        blocks
            .iter()
            .any(|block| block["from"] == "b" && block["type"] == "msg")
    );
    assert_eq!(could(&here, "t"), names("state"));
}

#[test]
fn a_state_folder_cannot_open_the_project_the_keys_or_the_store() {
    let world = World::new();
    let here = world.machine("here");
    here.ok(&["init", "t", "a", "b"]);
    world.write("work/project/file", "");
    let dir = format!("--dir={}", text(&world.path("work/project")));
    for folder in [
        "work",
        "work/project",
        "here",
        "here/.config/debate/keys",
        "here/.agent-debates",
    ] {
        let state = format!("--state-dir={}", text(&world.path(folder)));
        here.run(&[
            "attend",
            "t",
            "a",
            "--agent=cmd:cat",
            "--confine",
            &dir,
            &state,
        ])
        .exits(2)
        .says("which would let it write to");
    }
    here.run(&[
        "attend",
        "t",
        "a",
        "--agent=cmd:mkdir ../state",
        "--confine",
        &dir,
    ])
    .exits(5)
    .says("--state-dir DIR");
}

#[test]
fn without_landlock_confine_is_refused_and_an_acp_seat_is_warned_of() {
    let world = World::new();
    let here = world.machine("here");
    let (a, b) = (seat(&world, "a", &[&says("Hello.")]), "--against=b");
    without_landlock(&here, &["run", "Q?", "--topic=t", &a, b, "--confine"])
        .finish()
        .exits(2)
        .says("cannot be confined here: it takes Linux 6.2");
    assert!(!world.path("agents/a.0").exists());
    without_landlock(
        &here,
        &[
            "run",
            "Q?",
            "--topic=t",
            &format!("--seat=a=acp:mkdir {}", text(&world.path("here/started"))),
            "--dir=.",
            b,
        ],
    )
    .finish()
    .exits(5)
    .says("a is not confined");
    assert!(world.path("here/started").exists());
}
