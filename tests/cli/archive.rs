//! Many debates: archiving and packing.

use crate::support::by_hand::Clone;
use crate::support::{World, text};

#[test]
fn archived_debates_leave_the_branch_list_and_stay_readable() {
    let world = World::new();
    let (a, b, remote) = world.pair();
    a.ok(&["hooks", "install", text(&remote)]);
    a.ok(&["init", "live", "a", "b"]);
    a.run(&["archive", "t"]).exits(2).says("debate close");
    a.ok(&["decide", "t", "a", "Done."]);
    let (clone, document) = (Clone::of(&world, &remote, "t"), b.ok(&["doc", "t"]));
    let refs = || a.at(&remote).git(&["for-each-ref", "--format=%(refname)"]);
    assert_eq!(
        [
            a.ok(&["archive", "--idle", "1"]),
            a.ok(&["archive", "--dry-run"]),
            a.ok(&["archive"])
        ],
        ["", "t: would be archived\n", "t: archived\n"]
    );
    assert_eq!(refs(), "refs/archive/debate/t\nrefs/heads/debate/live");
    for reader in [&a, &b, &world.sharing("new", &remote)] {
        assert_eq!(reader.run(&["list"]).exits(0).stdout.lines().count(), 1);
        let read = reader.run(&["doc", "t"]);
        assert_eq!((&read.stdout, read.stderr.as_str()), (&document, ""));
        reader.run(&["list", "--archived"]).prints("/t.md");
        reader.run(&["verify"]).exits(0).prints("t: valid");
        reader.run(&["search", "done"]).prints("t #3");
    }
    a.run(&["verify", "t", "--repo", text(&remote)]).exits(0);
    for refspec in [
        ":refs/archive/debate/t",
        "HEAD~1:refs/archive/debate/t",
        "HEAD~1:refs/heads/debate/t",
    ] {
        clone
            .machine
            .try_git(&["push", "--force", "origin", refspec])
            .exits(1);
    }
    b.ok(&["post", "t", "b", "Reopened."]);
    a.run(&["turn", "t", "a"]).exits(0);
    a.ok(&["close", "t", "a"]);
    assert_eq!(a.ok(&["archive"]), "t: archived\n");
    assert_eq!(b.blocks("t").len(), 5);
}

#[test]
fn a_packed_store_works_as_before() {
    let world = World::new();
    let (a, b, _) = world.pair();
    let before = a.ok(&["show", "t", "--json"]);
    a.ok(&["pack"]);
    assert_eq!(
        a.in_repository().git(&["count-objects"]),
        "0 objects, 0 kilobytes"
    );
    assert_eq!(a.ok(&["show", "t", "--json"]), before);
    a.ok(&["post", "t", "a", "Third."]);
    let waiter = a.start(&["wait", "t", "a"]);
    a.ok(&["pack"]);
    b.ok(&["post", "t", "b", "Fourth."]);
    waiter.finish().exits(0).prints("Fourth.");
}

#[test]
fn with_no_hook_a_stale_writer_does_not_hide_what_is_archived() {
    let world = World::new();
    let (a, b, remote) = world.pair();
    a.ok(&["decide", "t", "a", "Done."]);
    a.ok(&["archive"]);
    b.ok(&["status", "t"]);
    a.ok(&["post", "t", "a", "Again."]);
    a.ok(&["close", "t", "a"]);
    a.ok(&["archive"]);
    b.run(&["post", "t", "b", "Late."]).exits(2);
    let c = world.sharing("c", &remote);
    c.run(&["init", "t", "c", "d", "Mine.", "--offline"])
        .exits(3);
    c.run(&["sync"])
        .says("another debate took this topic first");
    assert_eq!(world.sharing("new", &remote).blocks("t").len(), 5);
}
