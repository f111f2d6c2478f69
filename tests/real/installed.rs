//! Binaries that `cargo install` made, whose sources have since been deleted.

use crate::remotes::whole_debate;
use crate::support::{Machine, World, http, project_file, text};

#[test]
fn each_installed_binary_needs_no_checkout() {
    for source in ["archive", "git"] {
        let world = World::new();
        let (program, remote) = (
            project_file(&format!("target/real/from-{source}/bin/debate")),
            world.remote("remote.git"),
        );
        let [a, b] = ["a", "b"].map(|name| Machine {
            program: program.clone(),
            ..world.sharing(name, &remote)
        });
        a.ok(&["hooks", "install", text(&remote)]);
        assert!(
            std::fs::read_to_string(remote.join("hooks/pre-receive"))
                .unwrap()
                .contains(text(&program))
        );
        whole_debate(&a, &b);
        a.run(&["skill", "install"]).exits(0).prints("SKILL.md");
        let (_server, port, token) = a.serve(&[]);
        for (path, part) in [
            ("/d/t", "with an alert"),
            ("/style.css", "color-scheme"),
            ("/live.js", "fetch"),
        ] {
            assert!(
                http::send(port, &format!("GET {path}{token}"), &[], "")
                    .2
                    .contains(part),
                "{source} {path}"
            );
        }
    }
}
