//! Timing whole processes, and printing the rows of the table.

use std::fs;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use crate::support::usage::Usage;
use crate::support::{DEBATE, Machine, World, text};

pub const SEATS: [&str; 2] = ["a", "b"];

/// 1.5 kB of prose that compresses about as well as real text.
pub fn body(seed: usize) -> String {
    let mut random = fastrand::Rng::with_seed(seed as u64);
    let word = |id: u64| {
        let mut letters = fastrand::Rng::with_seed(id);
        (0..letters.usize(2..9))
            .map(|_| letters.lowercase())
            .collect::<String>()
    };
    let words: Vec<String> = (0..400)
        .map(|_| word((random.f64().powi(3) * 3000.0) as u64))
        .collect();
    words.join(" ")[..1500].to_owned()
}

pub fn quietly(command: &mut Command) -> Child {
    command
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap()
}

/// Milliseconds from start to exit. A failed run is no measurement.
pub fn time(machine: &Machine, program: &str, args: &[&str]) -> f64 {
    let mut command = machine.command(program, args);
    let started = Instant::now();
    assert!(
        quietly(&mut command).wait().unwrap().success(),
        "{program} {:?} failed",
        &args[..args.len().min(3)]
    );
    started.elapsed().as_secs_f64() * 1000.0
}

/// The `turn`th post of a debate between `a` and `b`.
pub fn post(machine: &Machine, topic: &str, turn: usize) -> f64 {
    time(
        machine,
        DEBATE,
        &["post", topic, SEATS[turn % 2], &body(turn)],
    )
}

/// Milliseconds from starting `sender` until `waiter`, which was given time to settle, has returned.
pub fn hand_off(waiter: &mut Command, sender: &mut Command, settle: Duration) -> f64 {
    let mut waiting = quietly(waiter);
    std::thread::sleep(settle);
    assert!(
        waiting.try_wait().unwrap().is_none(),
        "the waiter did not wait"
    );
    let started = Instant::now();
    let mut sending = quietly(sender);
    assert!(waiting.wait().unwrap().success());
    let elapsed = started.elapsed().as_secs_f64() * 1000.0;
    assert!(sending.wait().unwrap().success());
    elapsed
}

pub fn debate_hand_off(waiter: &Machine, poster: &Machine, turn: usize, settle: Duration) -> f64 {
    let mut post = poster.command(DEBATE, &["post", "t", SEATS[turn % 2], &body(turn)]);
    hand_off(
        &mut waiter.command(DEBATE, &["wait", "t", SEATS[(turn + 1) % 2]]),
        &mut post,
        settle,
    )
}

/// Processor milliseconds and peak megabytes.
pub fn resources(command: &mut Command) -> (f64, f64) {
    let used = Usage::of(quietly(command));
    (
        (used.user_seconds + used.system_seconds) * 1e3,
        used.peak_megabytes,
    )
}

/// The medians of figures that are taken in turn, so that a slow moment hits all of them alike.
pub fn medians<const N: usize>(runs: usize, mut run: impl FnMut(usize) -> [f64; N]) -> [f64; N] {
    let samples: Vec<[f64; N]> = (0..runs).map(&mut run).collect();
    std::array::from_fn(|figure| {
        let mut column: Vec<f64> = samples.iter().map(|sample| sample[figure]).collect();
        column.sort_by(f64::total_cmp);
        column[column.len() / 2]
    })
}

/// What follows a target in its cell.
pub fn verdict(is_met: bool) -> &'static str {
    if is_met { "" } else { ": **missed**" }
}

pub fn ratio(work: &str, ours: f64, baseline: &str, theirs: f64, most: f64) {
    let ratio = ours / theirs;
    let digits = if ratio < 0.1 { 3 } else { 2 };
    println!(
        "| {work} | {ours:.1} ms | {baseline} | {theirs:.1} ms | {ratio:.digits$} | under {most}{} |",
        verdict(ratio < most)
    );
}

pub fn figure(work: &str, value: f64, unit: &str, most: f64) {
    println!(
        "| {work} | {value:.1} {unit} | | | | under {most} {unit}{} |",
        verdict(value < most)
    );
}

/// An ordinary repository that signs with SSH, in which turns are appended to one file.
pub struct PlainGit(pub Machine);

impl PlainGit {
    pub fn new(world: &World, name: &str) -> Self {
        let machine = world.machine(name);
        machine.git(&["init", "--quiet", "--initial-branch=plain", "work"]);
        let repository = machine.at(&machine.home.join("work"));
        for setting in [
            ["user.name", "a"],
            ["user.email", "a@debate.invalid"],
            ["gpg.format", "ssh"],
            ["user.signingkey", text(&machine.key("a"))],
        ] {
            repository.git(&[&["config"], &setting[..]].concat());
        }
        fs::write(repository.dir.join("debate.md"), "").unwrap();
        repository.git(&["add", "debate.md"]);
        Self(repository)
    }

    pub fn commit(&self, turn: usize) -> f64 {
        let page = self.0.dir.join("debate.md");
        fs::write(
            &page,
            fs::read_to_string(&page).unwrap() + &body(turn) + "\n",
        )
        .unwrap();
        time(
            &self.0,
            "git",
            &["commit", "--quiet", "-S", "--all", "-m", "a: post"],
        )
    }

    /// Commits, and times only the push.
    pub fn push(&self, remote: &Path, turn: usize) -> f64 {
        self.commit(turn);
        time(&self.0, "git", &["push", "--quiet", text(remote), "plain"])
    }
}

/// Returns once the store's own background packing is over, so that it disturbs no figure.
pub fn settle(machine: &Machine) {
    if let Ok(packing) = fs::File::open(machine.store().join("locks/pack")) {
        packing.lock().unwrap();
    }
    time(&machine.with_real_path(), "sync", &[]);
}
