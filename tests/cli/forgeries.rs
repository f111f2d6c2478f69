//! Each kind of forged commit, against the hook and against a reader of a remote with none.

use std::fs;
use std::path::PathBuf;

use crate::support::by_hand::{Clone, block};
use crate::support::{World, text};

struct Keys {
    a: PathBuf,
    b: PathBuf,
    stranger: PathBuf,
}

/// Replaces the clone's last commit with an edit of its bytes.
fn tamper(clone: &Clone, change: impl FnOnce(String) -> String) {
    let raw = clone.machine.home.join("raw");
    fs::write(
        &raw,
        change(clone.machine.git(&["cat-file", "commit", "HEAD"]) + "\n"),
    )
    .unwrap();
    let id = clone.machine.git(&[
        "hash-object",
        "-t",
        "commit",
        "-w",
        "--literally",
        text(&raw),
    ]);
    clone.machine.git(&["reset", "--quiet", "--hard", &id]);
}

/// It is a's turn.
fn forge(kind: &str, clone: &Clone, keys: &Keys) {
    let (git, post) = (
        |args: &[&str]| clone.machine.git(args),
        || clone.append("MSG from=a", "FORGED"),
    );
    let write =
        |name: &str, content: &str| fs::write(clone.machine.dir.join(name), content).unwrap();
    let _ = match kind {
        "out of turn" => clone.append("MSG from=b", "FORGED").commit(&keys.b),
        "outsider" => clone
            .append("MSG from=eve", "FORGED")
            .commit(&keys.stranger),
        "a stranger's key" => post().commit(&keys.stranger),
        "the peer's key" => post().commit(&keys.b),
        "another's key change" => clone
            .append("KEY from=a", clone.machine.ok(&["key", "show", "x"]).trim())
            .commit(&keys.b),
        "no summary" => clone
            .append("ACCEPT from=a summary=1", "FORGED")
            .commit(&keys.a),
        "no question" => clone
            .append("ANSWER to=q1 from=user via=a", "FORGED")
            .commit(&keys.a),
        "two blocks" => clone
            .append("SUMMARY from=a", "FORGED")
            .append("ACCEPT from=b summary=3", "Yes.")
            .commit(&keys.a),
        "edited past" => post()
            .edit(|page| page.replace("Second.", "FORGED."))
            .commit(&keys.a),
        "nothing appended" => clone.commit(&keys.a),
        "unknown type" => clone.append("VETO from=a", "FORGED").commit(&keys.a),
        "repeated attribute" => clone.append("MSG from=a from=b", "FORGED").commit(&keys.a),
        "long body" => clone
            .append("MSG from=a", &"FORGED ".repeat(150_000))
            .commit(&keys.a),
        "extra file" => {
            write("extra", "FORGED");
            post().commit(&keys.a)
        }
        "early page" => {
            write("debate.2.md", &block("MSG from=a", "FORGED"));
            clone.commit(&keys.a)
        }
        "executable page" => {
            git(&["config", "core.fileMode", "false"]);
            git(&["update-index", "--chmod=+x", "debate.md"]);
            post().commit(&keys.a)
        }
        "unsigned" => {
            post();
            git(&["commit", "--all", "-m", "unsigned"]);
            clone
        }
        "changed after signing" => {
            tamper(post().commit(&keys.a), |raw| {
                raw.replace("by hand", "by foot")
            });
            clone
        }
        "another namespace" => {
            post();
            git(&["commit", "--all", "-m", "x"]);
            let payload = clone.machine.home.join("payload");
            tamper(clone, |raw| {
                fs::write(&payload, &raw).unwrap();
                clone
                    .machine
                    .tool(
                        "ssh-keygen",
                        &[
                            "-Y",
                            "sign",
                            "-n",
                            "file",
                            "-f",
                            text(&keys.a),
                            text(&payload),
                        ],
                    )
                    .exits(0);
                let signature = fs::read_to_string(payload.with_extension("sig")).unwrap();
                raw.replacen(
                    "\n\n",
                    &format!("\ngpgsig {}\n\n", signature.trim().replace('\n', "\n ")),
                    1,
                )
            });
            clone
        }
        "merge" | "long commit" => {
            post();
            git(&["add", "--all"]);
            let (tree, message) = (
                git(&["write-tree"]),
                if kind == "merge" {
                    "m".to_owned()
                } else {
                    "m".repeat(70_000)
                },
            );
            let second: &[&str] = if kind == "merge" {
                &["-p", "HEAD~1"]
            } else {
                &[]
            };
            git(&[
                "reset",
                "--hard",
                &clone.signing(
                    &keys.a,
                    &[
                        &["commit-tree", "-S", "-m", &message, &tree, "-p", "HEAD"],
                        second,
                    ]
                    .concat(),
                ),
            ]);
            clone
        }
        _ => unreachable!("{kind}"),
    };
}

const FORGERIES: [(&str, &str); 21] = [
    ("out of turn", "out-of-turn"),
    ("outsider", "outsider"),
    ("a stranger's key", "wrong-key"),
    ("the peer's key", "wrong-key"),
    ("another's key change", "wrong-key"),
    ("no summary", "acceptance"),
    ("no question", "answer"),
    ("two blocks", "append-only"),
    ("edited past", "append-only"),
    ("nothing appended", "append-only"),
    ("unknown type", "format"),
    ("repeated attribute", "format"),
    ("long body", "limit"),
    ("extra file", "tree"),
    ("early page", "tree"),
    ("executable page", "tree"),
    ("unsigned", "signature"),
    ("changed after signing", "signature"),
    ("another namespace", "signature"),
    ("merge", "parents"),
    ("long commit", "limit"),
];

#[test]
fn every_forgery_is_refused_by_the_hook_and_by_readers() {
    let world = World::new();
    let (a, b, remote) = world.pair();
    let (hooked, genuine) = (world.path("hooked.git"), a.ok(&["show", "t"]));
    a.git(&["clone", "--quiet", "--bare", text(&remote), text(&hooked)]);
    a.ok(&["hooks", "install", text(&hooked)]);
    let keys = Keys {
        a: a.key("a"),
        b: b.key("b"),
        stranger: world.machine("eve").key("eve"),
    };
    for (kind, rule) in FORGERIES {
        let clone = Clone::of(&world, &remote, "t");
        forge(kind, &clone, &keys);
        let verdict = format!("commit {} breaks the rule `{rule}`", &clone.head()[..7]);
        clone
            .machine
            .try_git(&["push", text(&hooked), "HEAD"])
            .exits(1)
            .says(&verdict);

        clone.push().exits(0);
        for reader in [&b, &world.sharing(kind, &remote)] {
            assert_eq!(
                reader.run(&["show", "t"]).says(&verdict).stdout,
                genuine,
                "{kind}"
            );
        }
        b.run(&["verify", "t"]).exits(4).says(&verdict);
        b.run(&["verify", "--repo", text(&remote)])
            .exits(4)
            .says(&verdict);
        b.run(&["wait", "t", "b"]).exits(4).says("debate repair t");
        b.run(&["repair", "t"]).exits(0).prints("refs/kept/t/");
    }
    a.ok(&["post", "t", "a", "Still going."]);
}

#[test]
fn a_copy_under_another_name_and_a_replaced_history_are_refused() {
    let world = World::new();
    let (a, _, remote) = world.pair();
    let clone = Clone::of(&world, &remote, "t");
    clone
        .machine
        .git(&["push", "origin", "HEAD:refs/heads/debate/copy"]);
    a.run(&["show", "copy"])
        .exits(4)
        .says("the branch is named \"copy\"");
    assert_eq!(
        a.run(&["list"])
            .exits(0)
            .says("copy")
            .stdout
            .lines()
            .count(),
        1
    );
    a.run(&["sync"]).exits(4);

    let genuine = clone.head();
    clone.append("MSG from=b", "FORGED").commit(&a.key("a"));
    clone.machine.git(&["replace", &clone.head(), &genuine]);
    a.run(&["verify", "t", "--repo", text(&clone.machine.dir)])
        .exits(4)
        .says("wrong-key");
}
