//! The store's own files, emptied, cut short or gone.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use serde_json::json;

use crate::support::by_hand::Clone;
use crate::support::{Machine, World, text};

#[derive(Debug, Clone, Copy)]
enum Harm {
    Empty,
    Halve,
    Remove,
}

impl Harm {
    const ALL: [Harm; 3] = [Harm::Empty, Harm::Halve, Harm::Remove];

    fn to(self, path: &Path) {
        let content = fs::read(path).unwrap();
        fs::set_permissions(path, fs::Permissions::from_mode(0o644)).unwrap();
        match self {
            Harm::Empty => fs::write(path, ""),
            Harm::Halve => fs::write(path, &content[..content.len() / 2]),
            Harm::Remove => fs::remove_file(path),
        }
        .unwrap();
    }
}

fn object_file(machine: &Machine, revision: &str) -> PathBuf {
    let id = machine.in_repository().git(&["rev-parse", revision]);
    let (directory, name) = id.split_at(2);
    machine
        .store()
        .join("repo.git/objects")
        .join(directory)
        .join(name)
}

/// The commit, the tree and the page of each of these commits of `t`, counted back from its tip.
fn objects_of(commits: std::ops::Range<usize>) -> Vec<String> {
    let parts = |back| ["", "^{tree}", ":debate.md"].map(|part| format!("debate/t~{back}{part}"));
    commits.flat_map(parts).collect()
}

/// Returns what puts these directories back as they are now.
fn snapshot(machine: &Machine, directories: &[&Path]) -> impl Fn() + use<> {
    let machine = machine.clone();
    let copy = move |from: &Path, to: &Path| {
        drop(machine.tool("cp", &["-a", text(from), text(to)]).exits(0))
    };
    let directories: Vec<PathBuf> = directories.iter().map(|path| path.to_path_buf()).collect();
    for directory in &directories {
        copy(directory, &directory.with_extension("saved"));
    }
    move || {
        for directory in &directories {
            fs::remove_dir_all(directory).unwrap();
            copy(&directory.with_extension("saved"), directory);
        }
    }
}

/// `a` holds `t` with an undelivered post, and `other`, in which a post waits for it on the remote.
fn two_debates(world: &World) -> (Machine, Machine, PathBuf) {
    let (a, b, remote) = world.pair();
    a.ok(&["init", "other", "b", "a"]);
    a.ok(&["ask", "other", "a", "Well?"]);
    a.ok(&["sync"]);
    a.run(&["post", "t", "a", "Third.", "--offline"]).exits(3);
    a.ok(&["init", "news", "a", "b"]);
    b.ok(&["ask", "news", "b", "Well?"]);
    (a, b, remote)
}

/// `news` is fetched, written to and pushed as if nothing were wrong.
#[track_caller]
fn assert_others_work(a: &Machine, case: &str) {
    for line in ["sync news", "answer news Fine.", "verify news"] {
        let ran = a.run(&line.split(' ').collect::<Vec<_>>());
        assert_eq!((ran.code, ran.stderr.as_str()), (0, ""), "{case}: {line}");
    }
}

#[track_caller]
fn assert_mended(a: &Machine, transcript: &str, case: &str) {
    let repair = a.run(&["repair", "t"]);
    assert_eq!(repair.code, 0, "{case}: {repair:?}");
    assert_eq!(a.ok(&["show", "t", "--json"]), transcript, "{case}");
    let doctor = a.run(&["doctor"]);
    assert!(
        doctor.code == 0 && !doctor.stdout.contains("corrupt"),
        "{case}: {doctor:?}"
    );
    a.in_repository().git(&["fsck", "--no-dangling"]);
}

fn each_object_is_mended(harm: Harm) {
    let world = World::new();
    let (a, _, remote) = two_debates(&world);
    let transcript = a.ok(&["show", "t", "--json"]);
    let restore = snapshot(&a, &[&a.store(), &remote]);
    // Undelivered, by the other seat, and the first.
    for object in [objects_of(0..2), objects_of(3..4)].concat() {
        let case = format!("{harm:?} {object}");
        harm.to(&object_file(&a, &object));
        a.run(&["doctor"])
            .exits(2)
            .prints("copy of t is damaged")
            .prints("fix: `debate repair t`");
        assert_others_work(&a, &case);
        let sync = a.run(&["sync", "t"]);
        let blames_the_store = sync.code == 4 && sync.stderr.contains("debate repair t");
        assert!(sync.code == 0 || blames_the_store, "{case}: {sync:?}");
        assert_mended(&a, &transcript, &case);
        a.ok(&["sync", "t"]);
        a.ok(&["verify", "t", "--repo", text(&remote)]);
        restore();
    }
}

#[test]
fn an_emptied_object_stops_no_other_debate_and_is_mended() {
    each_object_is_mended(Harm::Empty);
}

#[test]
fn a_truncated_object_stops_no_other_debate_and_is_mended() {
    each_object_is_mended(Harm::Halve);
}

#[test]
fn a_missing_object_stops_no_other_debate_and_is_mended() {
    each_object_is_mended(Harm::Remove);
}

#[test]
fn a_broken_ref_stops_no_other_debate_and_is_mended() {
    let world = World::new();
    let (a, _, remote) = two_debates(&world);
    a.ok(&["sync", "t", "--withdraw"]);
    a.run(&["post", "t", "a", "Anew.", "--offline"]).exits(3);
    let kept = a
        .in_repository()
        .git(&["for-each-ref", "--format=%(refname)", "refs/kept"]);
    let refs = || {
        a.in_repository()
            .git(&["for-each-ref", "refs/kept", "refs/heads/debate/t"])
    };
    let (transcript, before) = (a.ok(&["show", "t", "--json"]), refs());
    let restore = snapshot(&a, &[&a.store(), &remote]);
    for name in ["refs/heads/debate/t", "refs/incoming/t", &kept] {
        for harm in [Harm::Empty, Harm::Halve] {
            harm.to(&a.store().join("repo.git").join(name));
            a.run(&["doctor"])
                .exits(2)
                .prints(name)
                .prints("debate repair t");
            assert_others_work(&a, name);
            a.ok(&["pack"]);
            assert_mended(&a, &transcript, name);
            assert_eq!(refs(), before);
            restore();
        }
    }
}

#[test]
fn work_on_all_debates_names_the_damaged_one_and_goes_on() {
    let world = World::new();
    let (a, b, remote) = two_debates(&world);
    a.ok(&["sync", "t"]);
    b.ok(&["post", "t", "b", "Well, fourth."]);
    a.run(&["answer", "other", "Well enough.", "--offline"])
        .exits(3);
    let restore = snapshot(&a, &[&a.store(), &remote]);
    let branch = a.store().join("repo.git/refs/heads/debate/t");
    let objects = objects_of(0..1)
        .into_iter()
        .map(|object| object_file(&a, &object));
    for file in objects.chain([branch]).collect::<Vec<_>>() {
        Harm::Empty.to(&file);
        for line in ["sync", "verify", "list", "inbox", "search well", "archive"] {
            let ran = a.run(&line.split(' ').collect::<Vec<_>>());
            let names_it = ran.stderr.contains("debate repair t");
            assert!(
                ran.code == 0 || ran.code == 4 && names_it,
                "{file:?}: {ran:?}"
            );
            assert!(!ran.stderr.contains("the remote"), "{file:?}: {ran:?}");
        }
        a.run(&["search", "enough", "--offline"]).prints("other #");
        a.run(&["inbox", "--offline"]).prints("news");
        a.at(&remote).git(&["cat-file", "-e", "debate/other~2"]);
        a.ok(&["repair", "t"]);
        assert_eq!(a.blocks("t").len(), 4);
        restore();
    }
}

#[test]
fn with_no_remote_the_very_same_history_is_made_again() {
    let world = World::new();
    let here = world.machine("here");
    here.ok(&["init", "t", "a", "b", "The brief."]);
    here.ok(&["post", "t", "a", &"A long page. ".repeat(9_000)]);
    here.ok(&["post", "t", "b", &"And a full one. ".repeat(2_000)]);
    here.ok(&["ask", "t", "a", "Well?"]);
    here.ok(&["answer", "t", "Fine."]);
    let transcript = here.ok(&["show", "t", "--json"]);
    let restore = snapshot(&here, &[&here.store()]);
    let branch = here.store().join("repo.git/refs/heads/debate/t");
    let everything =
        here.in_repository()
            .git(&["rev-list", "--objects", "--no-object-names", "debate/t"]);
    let files: Vec<PathBuf> = everything
        .lines()
        .map(|id| object_file(&here, id))
        .collect();
    for file in files.iter().chain([&branch]) {
        Harm::Empty.to(file);
        assert_mended(&here, &transcript, text(file));
        restore();
    }

    Harm::Remove.to(&branch);
    here.run(&["doctor"]).exits(2).prints("its branch is gone");
    assert_mended(&here, &transcript, "no branch");

    // A power cut can take all that the last turn wrote.
    for file in [
        object_file(&here, "debate/t"),
        object_file(&here, "debate/t^{tree}"),
        branch.clone(),
    ] {
        Harm::Empty.to(&file);
    }
    assert_mended(&here, &transcript, "the whole last turn");

    for file in [
        branch,
        here.store().join("t.md"),
        here.store().join("cache/t"),
    ] {
        Harm::Empty.to(&file);
    }
    assert_mended(&here, &transcript, "only the objects are left");
}

#[test]
fn a_commit_that_cannot_be_made_again_leaves_its_text_as_a_draft() {
    let world = World::new();
    let here = world.machine("here");
    here.ok(&["init", "t", "a", "b"]);
    here.ok(&["post", "t", "a", "First."]);
    here.ok(&["post", "t", "b", "Second."]);
    fs::remove_file(here.key("b")).unwrap();
    Harm::Halve.to(&object_file(&here, "debate/t"));
    here.run(&["repair", "t"])
        .exits(0)
        .says("could not be saved")
        .prints("Mended");
    assert_eq!(here.each("t", "body"), ["First."]);
    assert!(here.drafts()[0].contains("Second."));
    assert_eq!(
        fs::read_dir(here.store().join("damaged")).unwrap().count(),
        1
    );

    fs::remove_file(here.key("a")).unwrap();
    Harm::Empty.to(&object_file(&here, "debate/t~1"));
    here.run(&["repair", "t"]).exits(4).says("debate import");
    here.ok(&["import", text(&here.store().join("t.md")), "--as", "a"]);
    assert_eq!(here.each("t", "body"), ["First."]);
    here.ok(&["doctor"]);
}

#[test]
fn a_repair_gives_nothing_up_in_an_outage_and_never_rewinds_the_remote() {
    let world = World::new();
    let (a, b, remote) = world.pair();
    b.ok(&["ask", "t", "b", "Well?"]);
    let tip = a.at(&remote).git(&["rev-parse", "debate/t"]);
    // Fetched and not yet followed, as after a crash.
    a.in_repository().git(&[
        "fetch",
        "--quiet",
        text(&remote),
        "+refs/heads/debate/t:refs/incoming/t",
    ]);
    Harm::Halve.to(&object_file(&a, "refs/incoming/t:debate.md"));
    Harm::Empty.to(&object_file(&a, "debate/t"));
    fs::rename(&remote, world.path("away")).unwrap();
    a.run(&["repair", "t"]).exits(3);
    assert_eq!(a.drafts(), [""; 0]);
    fs::rename(world.path("away"), &remote).unwrap();
    a.ok(&["repair", "t"]);
    assert_eq!(a.each("t", "commit").last(), Some(&tip));
    assert_eq!(a.at(&remote).git(&["rev-parse", "debate/t"]), tip);
}

#[test]
fn a_first_commit_that_names_an_absent_page_is_the_remotes_fault() {
    let world = World::new();
    let (a, _, remote) = world.pair();
    let clone = Clone::of(&world, &remote, "t").machine;
    let entry = format!("160000,{},debate.md", "1".repeat(40));
    clone.git(&["update-index", "--cacheinfo", &entry]);
    let junk = clone.git(&["commit-tree", "-m", "junk", &clone.git(&["write-tree"])]);
    clone.git(&[
        "push",
        "--force",
        "origin",
        &format!("{junk}:refs/heads/debate/t"),
    ]);
    a.run(&["sync", "t"]).exits(4).says("`tree`");
    a.run(&["repair", "t"]).exits(0).prints("Restored");
}

#[test]
fn a_packed_or_archived_debate_is_mended_too() {
    let world = World::new();
    let (a, _, _) = world.pair();
    a.ok(&["pack"]);
    a.ok(&["decide", "t", "a", "Done."]);
    let transcript = a.ok(&["show", "t", "--json"]);
    // An older value lies beneath it, among the packed refs.
    Harm::Empty.to(&a.store().join("repo.git/refs/heads/debate/t"));
    a.run(&["list"]).exits(0).says("debate repair t");
    assert_mended(&a, &transcript, "over a packed ref");

    a.ok(&["archive"]);
    Harm::Empty.to(&a.store().join("repo.git/refs/archive/debate/t"));
    assert_mended(&a, &transcript, "archived");
    assert_eq!(a.ok(&["list"]), "");

    for file in fs::read_dir(a.store().join("repo.git/objects/pack")).unwrap() {
        let path = file.unwrap().path();
        if path.extension().is_some_and(|ending| ending == "pack") {
            Harm::Halve.to(&path);
        }
    }
    a.run(&["doctor"]).exits(2).prints("debate repair t");
    a.ok(&["repair", "t"]);
    assert_eq!(a.ok(&["show", "t", "--json"]), transcript);
    a.ok(&["post", "t", "a", "Reopened."]);
}

#[test]
fn torn_cache_and_sharing_files_are_named_and_mended() {
    let world = World::new();
    let (a, _, _) = two_debates(&world);
    let transcript = a.ok(&["show", "t", "--json"]);
    for harm in [Harm::Empty, Harm::Halve] {
        for (file, code) in [("cache/t", 0), ("sharing/t", 2)] {
            let path = a.store().join(file);
            harm.to(&path);
            a.run(&["doctor"]).exits(code).prints(text(&path));
            harm.to(&path);
            assert_mended(&a, &transcript, file);
        }
    }
    a.run(&["sync"]).exits(0).prints("t: delivered");
}

#[test]
fn a_damaged_opening_is_named_and_its_seat_goes_on() {
    for (format, harm) in ["1", "2"]
        .into_iter()
        .flat_map(|format| Harm::ALL.map(|harm| (format, harm)))
    {
        let world = World::new();
        let here = world.machine("here");
        here.init_in_format(format, &["t", "a", "b", "--mode", "deliberate", "--sealed"]);
        let open = |seat: &str| {
            let thesis = format!("A queue, says {seat}. {}", "Really. ".repeat(30));
            match format {
                "1" => here.run(&["post", "t", seat, &crate::support::turn(&thesis, "N/A")]),
                _ => here.speak(seat, json!({"move": "post", "position": thesis})),
            }
        };
        open("a").exits(0);
        let file = here.store().join("sealed").join(&here.each("t", "body")[0]);
        harm.to(&file);
        open("b").exits(0);
        if file.exists() {
            here.run(&["turn", "t", "a"]).exits(0).says(text(&file));
            here.run(&["doctor"])
                .exits(2)
                .prints(text(&file))
                .prints("debate repair t");
        }
        if let Harm::Halve = harm {
            here.run(&["repair", "t"])
                .exits(0)
                .says("post its opening again");
            assert!(here.drafts()[0].contains("A queue, says a."));
            here.ok(&["doctor"]);
        }
        open("a").exits(0);
        here.run(&["log", "t", "--oneline"])
            .prints("not as sealed")
            .prints(", as sealed");
        here.ok(&["doctor"]);
    }
}

#[test]
fn a_damaged_debate_keeps_no_other_from_the_archive() {
    let world = World::new();
    let (a, _, remote) = world.pair();
    a.ok(&["init", "other", "a", "b"]);
    for topic in ["t", "other"] {
        a.ok(&["close", topic, "a"]);
    }
    let restore = snapshot(&a, &[&a.store(), &remote]);
    for object in objects_of(0..2) {
        Harm::Halve.to(&object_file(&a, &object));
        let ran = a.run(&["archive"]).prints("other: archived");
        assert!(ran.code == 0 || ran.code == 4, "{object}: {ran:?}");
        restore();
    }
}

#[test]
fn a_withdrawn_debate_does_not_come_back_with_a_repair() {
    let world = World::new();
    let a = world.sharing("a", &world.remote("remote.git"));
    a.run(&["init", "t", "a", "b", "--offline"]).exits(3);
    a.ok(&["sync", "t", "--withdraw"]);
    let refs = || {
        a.in_repository()
            .git(&["for-each-ref", "--format=%(refname)"])
    };
    let kept = refs();
    Harm::Empty.to(&a.store().join("repo.git").join(&kept));
    a.run(&["repair", "t"]).says("mended");
    assert_eq!(refs(), kept);
    a.ok(&["doctor"]);
}

#[test]
fn damage_on_the_remote_is_not_taken_for_the_stores() {
    let world = World::new();
    let (a, b, remote) = world.pair();
    b.ok(&["ask", "t", "b", "Well?"]);
    let id = a.at(&remote).git(&["rev-parse", "debate/t:debate.md"]);
    Harm::Empty.to(&remote.join("objects").join(&id[..2]).join(&id[2..]));
    for args in [&["sync", "t"][..], &["sync"]] {
        a.run(args).exits(3).says("the remote");
    }
    assert!(!a.store().join("damaged").exists());
}
