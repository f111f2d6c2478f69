//! The pages in headless Chromium. The tests are in `browser/`, and leave screenshots in `target/real/screenshots`.

use crate::support::{DEBATE, Running, World, eventually, project_file, text};

fn passes(script: &str) {
    let world = World::new();
    let script = project_file(&format!("tests/real/browser/{script}.mjs"));
    let driver = world
        .machine("driver")
        .with_real_path()
        .with("DEBATE", DEBATE)
        .with("TOOLS", text(&world.path("bin")))
        .with("CHROMIUM", text(&which::which("chromium").unwrap()))
        .with(
            "SCREENSHOTS",
            text(&project_file("target/real/screenshots")),
        );
    let arguments = ["--test-reporter=tap", text(&script)];
    let node = Running::start(&mut driver.command("node", &arguments), b"");
    // Each of the script's tests gets the whole of our patience.
    while node.is_running() {
        let told = node.stdout().len();
        eventually("another test ended", || {
            node.stdout().len() > told || !node.is_running()
        });
    }
    node.finish().exits(0).prints("\nok 1 ");
}

#[test]
fn from_the_readme_a_person_answers_steers_rules_and_reviews() {
    passes("journey");
}

#[test]
fn forms_keep_what_was_typed_and_sign_only_what_was_meant() {
    passes("forms");
}

#[test]
fn pages_update_without_disturbing_the_reader() {
    passes("live");
}

#[test]
fn a_review_works_as_on_a_forge() {
    passes("review");
}

#[test]
fn pages_read_well_on_any_screen() {
    passes("reading");
}

#[test]
fn nothing_is_lost_when_things_happen_at_once() {
    passes("faults");
}

#[test]
fn old_decisions_and_points_can_be_found() {
    passes("finding");
}

#[test]
fn a_code_review_shows_each_finding_in_its_diff() {
    passes("diff");
}
