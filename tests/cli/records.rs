//! What may be done to a decision record, and what may not.

use std::fs;

use crate::support::{Machine, World, project_file, text};

/// A machine with the released `discuss` debate, and its record.
fn released(world: &World) -> (Machine, String) {
    let (here, folder) = (
        world.machine("here"),
        project_file("tests/fixtures/format-1/discuss"),
    );
    fs::create_dir(here.store()).unwrap();
    let (archive, store) = (folder.join("store.tar.gz"), here.store());
    here.with_real_path()
        .tool("tar", &["-xzf", text(&archive), "-C", text(&store)])
        .exits(0);
    (here, fs::read_to_string(folder.join("record.md")).unwrap())
}

#[test]
fn a_record_that_was_saved_again_or_formatted_verifies() {
    let world = World::new();
    let (here, record) = released(&world);
    let formatted = record
        .replace("[\"claude\", \"codex\"]", "\n  - claude\n  - codex")
        .replace("\n- ", "\n\n*   ")
        .replace(", with staggered", ",\nwith staggered");
    let windows = format!("\u{feff}{}", formatted.replace('\n', "\r\n"));
    let wide = |order: fn(u16) -> [u8; 2]| windows.encode_utf16().flat_map(order).collect();
    for bytes in [
        formatted.into_bytes(),
        windows.clone().into_bytes(),
        wide(u16::to_le_bytes),
        wide(u16::to_be_bytes),
    ] {
        let file = world.write("record.md", bytes);
        here.run(&["verify", "--record", text(&file)])
            .exits(0)
            .prints("matches");
    }
}

#[test]
fn a_record_that_reads_differently_does_not() {
    let world = World::new();
    let (here, record) = released(&world);
    for (old, new, says) in [
        (
            "---\ntitle",
            "\n---\n# Five days\nx: |\n  <!--\ntitle",
            "first line",
        ),
        ("---\ntitle", "---\n# Five days\ntitle", "# Five days"),
        ("no holidays", "[](<no>) holidays", "it reads"),
        ("[\"claude\", \"codex\"]", "[&a claude, codex, *a]", "alias"),
        ("### Summary", "##### Summary", "+ ##### Summary"),
    ] {
        let file = world.write("record.md", record.replacen(old, new, 1));
        here.run(&["verify", "--record", text(&file)])
            .exits(4)
            .says(says)
            .says("debate propose");
    }
}
