//! Keys and the trust list.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::support::{Running, World, eventually, text};

#[test]
fn a_listed_key_is_pinned_so_nobody_else_can_take_the_seat() {
    let world = World::new();
    let remote = world.remote("remote.git");
    let [a, b, eve] = ["a", "b", "eve"].map(|name| world.sharing(name, &remote));
    a.trust("b", &b);
    a.run(&["trust", "list"]).prints("b  SHA256:");
    a.ok(&["init", "t", "a", "b,c"]);
    a.ok(&["post", "t", "a", "1"]);
    eve.run(&["post", "t", "b", "2"])
        .exits(2)
        .says("not on this machine")
        .says("debate fork");
    b.ok(&["post", "t", "b", "2"]);
    eve.ok(&["post", "t", "c", "3"]);
    assert_eq!(a.each("t", "trust"), ["pinned", "trusted", "first-use"]);
    a.run(&["verify", "t"])
        .exits(0)
        .prints("b  trusted")
        .prints("c  first-use");
    a.trust("a", &a);
    a.run(&["verify", "t", "--trusted"])
        .exits(4)
        .says("c signs with");
    a.trust("c", &eve);
    a.ok(&["verify", "t", "--trusted"]);
    a.ok(&["trust", "remove", "b"]);
    assert_eq!(a.each("t", "trust"), ["trusted", "pinned", "trusted"]);
    assert_eq!(
        fs::metadata(a.key("a")).unwrap().permissions().mode() & 0o777,
        0o600
    );
    a.run(&["trust", "add", "b", text(&b.key("b"))])
        .exits(2)
        .says("private key");
}

#[test]
fn a_reader_stops_before_an_unlisted_key_and_only_a_fork_gets_past() {
    let world = World::new();
    let (a, _, remote) = world.pair();
    let genuine = world.sharing("genuine", &remote);
    a.trust("b", &genuine);
    assert_eq!(a.each("t", "body"), ["First."]);
    a.run(&["post", "t", "a", "x"]).exits(4).says("`untrusted`");
    a.run(&["repair", "t"]).exits(4).says("does not remove");
    a.ok(&["fork", "t", "t2", "a"]);
    genuine.ok(&["post", "t2", "b", "The real b."]);
    assert_eq!(a.each("t2", "trust"), ["imported", "trusted"]);
    a.ok(&["trust", "remove", "b"]);
    assert_eq!(a.each("t", "body"), ["First.", "Second."]);
}

#[test]
fn after_a_rotation_each_debate_is_signed_with_the_key_that_it_expects() {
    let world = World::new();
    let (a, b, _) = world.pair();
    a.ok(&["init", "old", "a", "b"]);
    a.ok(&["key", "use", "alias", text(&a.key("a"))]);
    a.ok(&["init", "aliased", "alias", "b"]);
    let (old, new) = (
        a.ok(&["key", "show", "a"]),
        a.ok(&["key", "rotate", "t", "a"]),
    );
    assert!(old != new && a.ok(&["key", "show", "a"]) == new);
    a.ok(&["post", "aliased", "alias", "Still mine."]);
    for (topic, key) in [("t", new), ("old", old)] {
        a.ok(&["post", topic, "a", "Next."]);
        assert!(key.starts_with(b.each(topic, "key").last().unwrap()));
    }
}

#[test]
fn a_persons_own_key_signs_also_from_an_agent_and_never_hangs() {
    let world = World::new();
    let here = world.machine("here");
    let make = |name: &str, options: &[&str]| {
        here.tool("ssh-keygen", &[&["-q", "-f", name], options].concat())
            .exits(0)
    };
    for (name, options) in [
        ("ecdsa", ["-t", "ecdsa", "-b", "384"]),
        ("rsa", ["-t", "rsa", "-b", "2048"]),
    ] {
        make(name, &[&options[..], &["-N", ""]].concat());
        here.ok(&["key", "use", name, name, "--email", "ann@debate.invalid"]);
        here.ok(&["init", name, name, "b"]);
        here.ok(&["verify", name]);
    }
    assert_eq!(
        here.in_repository()
            .git(&["log", "--format=%ce", "debate/rsa"]),
        "ann@debate.invalid"
    );
    make("weak", &["-t", "rsa", "-b", "1024", "-N", ""]);
    here.run(&["key", "use", "weak", "weak"])
        .exits(2)
        .says("2048");

    make("locked", &["-t", "ed25519", "-N", "passphrase"]);
    here.run(&["key", "use", "ann", "locked"])
        .exits(2)
        .says("needs a passphrase")
        .says("ssh-add");
    let socket = world.path("agent");
    let agent = Running::start(
        &mut here.command("ssh-agent", &["-D", "-a", text(&socket)]),
        b"",
    );
    eventually("the agent listened", || {
        std::os::unix::net::UnixStream::connect(&socket).is_ok()
    });
    let with_agent = here.with("SSH_AUTH_SOCK", text(&socket));
    let askpass = world.script("askpass", "echo passphrase");
    with_agent
        .with("SSH_ASKPASS", text(&askpass))
        .with("SSH_ASKPASS_REQUIRE", "force")
        .tool("ssh-add", &["locked"])
        .exits(0);
    for file in ["locked.pub", "locked"] {
        with_agent.ok(&["key", "use", "ann", file]);
        with_agent.ok(&["init", &format!("with {file}"), "ann", "b"]);
    }
    drop(agent);
    here.run(&["post", "with locked", "ann", "Unsigned?"])
        .exits(2)
        .says("cannot sign");
    assert_eq!(
        (here.blocks("with locked").len(), here.drafts()),
        (0, vec!["Unsigned?".to_owned()])
    );
}

#[test]
fn names_that_are_listed_at_once_are_all_listed() {
    let world = World::new();
    let here = world.machine("here");
    let key = world.write("key.pub", here.ok(&["key", "show", "a"]));
    let adding: Vec<Running> = (0..8)
        .map(|index| here.start(&["trust", "add", &format!("n{index}"), text(&key)]))
        .collect();
    adding
        .into_iter()
        .for_each(|adding| drop(adding.finish().exits(0)));
    assert_eq!(here.ok(&["trust", "list"]).lines().count(), 8);
}

#[test]
fn the_signing_program_that_git_uses_signs_for_a_key_that_only_it_holds() {
    let world = World::new();
    let here = world.machine("here");
    for (name, kind) in [("vault", "ed25519"), ("plain", "ecdsa")] {
        here.tool("ssh-keygen", &["-q", "-t", kind, "-N", "", "-f", name])
            .exits(0);
    }
    fs::rename(here.home.join("vault.pub"), here.home.join("ann.pub")).unwrap();
    here.run(&["key", "use", "ann", "ann.pub"]).exits(2);
    // It takes exactly the arguments that git gives.
    world.script(
        "here/signer",
        "[ \"$1 $2 $3 $4 $5\" = '-Y sign -n git -f' ] || exit 2\n\
         exec ssh-keygen -Y sign -n git -f \"$HOME/vault\" \"$7\"",
    );
    here.git(&["config", "--global", "gpg.ssh.program", "~/signer"]);
    for (name, file) in [("ann", "ann.pub"), ("bob", "plain")] {
        here.ok(&["key", "use", name, file]);
        here.ok(&["init", name, name, "b"]);
        here.ok(&["verify", name]);
    }
    here.ok(&["key", "use", "ann", "plain"]);
    here.ok(&["post", "ann", "ann", "With the replaced key."]);
    fs::remove_file(here.home.join("vault")).unwrap();
    here.run(&["close", "ann", "ann"])
        .exits(2)
        .says("signer made no signature");
}
