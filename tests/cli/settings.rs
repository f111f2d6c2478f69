//! `debate config`, and the files behind it.

use std::fs;

use serde_json::json;

use crate::support::World;
use crate::support::terminal::Terminal;

const FILE: &str = "here/.config/debate/config.toml";

#[test]
fn a_setting_is_set_read_listed_and_unset_and_the_rest_of_the_file_stays() {
    let world = World::new();
    let here = world.machine("here");
    here.run(&["config"]).exits(0).says("nothing is set");
    here.run(&["config", "user"]).exits(2).says("is not set");
    let file = world.write(FILE, "# Mine.\nuser = \"ann\" # for now\n");
    assert_eq!(here.ok(&["config", "User", "alice"]), "");
    assert_eq!(
        fs::read_to_string(&file).unwrap(),
        "# Mine.\nuser = \"alice\" # for now\n"
    );
    assert_eq!(here.ok(&["config", "user"]), "alice\n");
    assert_eq!(here.ok(&["config"]), "user=alice\n");
    assert_eq!(
        here.json(&["config"]),
        json!([{"key": "user", "value": "alice", "file": file}])
    );
    for (key, value, says) in [
        ("user", "Alice Smith", "cannot be a name"),
        ("user", "user", "cannot be a name"),
        ("usr", "alice", "unknown setting `usr`"),
        ("user.name", "alice", "not a setting"),
    ] {
        here.run(&["config", key, value]).exits(2).says(says);
    }
    here.ok(&["config", "user", "007"]);
    assert_eq!(here.ok(&["config", "user"]), "007\n");
    here.ok(&["config", "--unset", "user"]);
    assert_eq!(here.ok(&["config"]), "");
}

#[test]
fn a_bad_file_is_named_with_its_line_and_no_text_is_lost() {
    let world = World::new();
    let here = world.machine("here");
    here.ok(&["init", "t", "a", "b"]);
    for bad in [
        "user = alice",
        "user = 3",
        "user = \"A B\"",
        "[user]\nname = \"a\"",
        "usr = \"alice\"",
    ] {
        world.write(FILE, format!("# Mine.\n\n{bad}\n"));
        for command in [&["config"][..], &["inbox"], &["steer", "t", "Two hosts."]] {
            here.run(command).exits(2).says("config.toml, line 3: ");
        }
    }
    assert!(here.drafts().contains(&"Two hosts.".to_owned()));
    assert!(here.run(&["doctor"]).stdout.contains("config.toml, line 3"));
    here.ok(&["config", "--unset", "usr"]);
    here.ok(&["inbox"]);
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let world = World::new();
    let here = world.machine("here");
    let windows = "\u{feff}# Mine.\r\n\r\nuser = 'Alice'\r\n";
    let wide: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (bytes, topic) in [(windows.as_bytes(), "t"), (&wide, "u")] {
        world.write(FILE, bytes);
        here.ok(&["init", topic, "a", "b"]);
        here.ok(&["steer", topic, "Two hosts."]);
        assert_eq!(here.each(topic, "from"), ["a", "alice"]);
    }
}

#[test]
fn a_server_on_a_terminal_offers_to_keep_the_name_once() {
    let world = World::new();
    let here = world.machine("here");
    Terminal::start(&here, &["serve"])
        .sees("Your name")
        .types("Alice Smith")
        .sees("cannot be a name")
        .types("alice")
        .sees("http://127.0.0.1");
    assert_eq!(here.ok(&["config", "user"]), "alice\n");
    let mut again = Terminal::start(&here, &["serve"]);
    assert!(
        !again
            .sees("http://127.0.0.1")
            .screen()
            .contains("Your name")
    );
}
