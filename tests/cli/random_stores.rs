//! Several stores make seeded random moves, with outages and repeats. Each signs off only what it has shown.

use std::collections::HashSet;
use std::fs;

use fastrand::Rng;

use crate::support::team::{Team, printed_sign_off, summary};
use crate::support::{Machine, Ran, turn};

const STEPS: usize = 300;

/// Every summary and question has a tag of its own, such as `tag17x`.
fn tags(text: &str) -> impl Iterator<Item = String> {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric());
    words
        .filter(|word| word.starts_with("tag") && word.ends_with('x'))
        .map(str::to_owned)
}

struct Actor {
    name: &'static str,
    machine: Machine,
    /// The tags that its commands have printed, or that it wrote.
    known: HashSet<String>,
    /// Every sign-off that was printed for it.
    sign_offs: Vec<Vec<String>>,
    /// A summary and a question have been shown, so it is no script that never looks.
    has_looked: bool,
}

#[derive(Default, Debug)]
struct Counts {
    signed: HashSet<String>,
    refused: usize,
}

impl Actor {
    /// Read from the view, since a command that printed it would count as showing it.
    fn blocks(&self) -> Vec<String> {
        let view = fs::read_to_string(self.machine.store().join("t.md")).unwrap_or_default();
        let blocks = view.split("\n\n<!--").skip(2);
        blocks.map(str::to_owned).collect()
    }

    /// Whether a command has fetched something without showing it. Then only a pin can protect a sign-off.
    fn is_blind(&self) -> bool {
        !self.has_looked || tags(&self.blocks().concat()).any(|tag| !self.known.contains(&tag))
    }

    fn run(&mut self, args: &[String], counts: &mut Counts) -> Ran {
        let args: Vec<&str> = args.iter().map(String::as_str).collect();
        self.known.extend(tags(&args.concat()));
        let ran = self.machine.run(&args);
        assert!([0, 2, 3, 10, 20, 30, 40].contains(&ran.code), "{ran:#?}");
        let blocks = self.blocks();
        for (marker, target) in blocks.iter().filter_map(|block| self.sign_off_in(block)) {
            let tag = tags(&blocks[target - 1]).next().unwrap();
            assert!(
                self.known.contains(&tag),
                "{marker} is on {tag}, unseen: {ran:#?}"
            );
            counts.signed.insert(format!("{} {tag}", self.name));
        }
        counts.refused += usize::from(ran.stderr.contains("what stands now"));
        self.known
            .extend(tags(&ran.stdout).chain(tags(&ran.stderr)));
        ran
    }

    /// The marker and the target's number, if the block is a sign-off of this actor's.
    fn sign_off_in<'a>(&self, block: &'a str) -> Option<(&'a str, usize)> {
        let (marker, _) = block.split_once("-->")?;
        let value = |name: &str| marker.split(' ').find_map(|word| word.strip_prefix(name));
        let (signer, target) = match marker.split(' ').next()? {
            "ACCEPT" => (value("from=")?, value("summary=")?),
            "REVIEW" => (value("from=")?, value("on=")?),
            "ANSWER" => (value("via=")?, value("to=q")?),
            _ => return None,
        };
        (signer == self.name).then(|| (marker, target.parse().unwrap()))
    }

    /// Returns whether a sign-off was advised.
    fn look(&mut self, offline: &[String], counts: &mut Counts) -> bool {
        let advised_before = self.sign_offs.len();
        self.run(&[offline, &words("show t")].concat(), counts);
        self.has_looked = true;
        let views = match self.name {
            "a" | "b" => vec![format!("wait t {} --timeout 0.01", self.name)],
            _ => vec!["inbox".to_owned(), "review t".to_owned()],
        };
        for view in views {
            let ran = self.run(&[offline, &words(&view)].concat(), counts);
            let Some(mut advised) = printed_sign_off(&(ran.stdout + &ran.stderr)) else {
                continue;
            };
            match advised[0].as_str() {
                "answer" => advised.extend(words(&format!("--as {} Yes.", self.name))),
                "review" => advised[3] = self.name.to_owned(),
                _ => {}
            }
            self.sign_offs.push(advised);
        }
        self.sign_offs.len() > advised_before
    }

    /// A sign-off that is due, by what the store holds, or else any.
    fn unpinned(&self, random: &mut Rng) -> Vec<String> {
        let last = self.blocks().pop().unwrap_or_default();
        let name = self.name;
        words(&match name {
            _ if last.starts_with("ASK") || random.u8(..4) == 0 => {
                format!("answer t --as {name} Yes.")
            }
            "a" | "b" => format!("accept t {name}"),
            _ => format!("review t --as {name} --approve"),
        })
    }
}

fn words(line: &str) -> Vec<String> {
    line.split(' ').map(str::to_owned).collect()
}

/// Something that moves the debate on from where `actor`'s store has it.
fn own_move(actor: &Actor, step: usize, random: &mut Rng) -> Vec<String> {
    let (name, tag) = (actor.name, format!("Use tag{step}x now."));
    let is_under_review = actor
        .blocks()
        .pop()
        .is_some_and(|last| last.starts_with("SUMMARY"));
    let (command, body) = match (name, random.u8(..6)) {
        ("a" | "b", 0 | 1) => (format!("ask t {name}"), tag),
        ("a" | "b", _) if is_under_review => (
            format!("post t {name}"),
            turn(&format!("Step {step}."), "None"),
        ),
        ("a" | "b", 2) => (format!("post t {name}"), turn("Go on.", "None")),
        ("a" | "b", _) => (format!("summarize t {name}"), summary(&tag)),
        _ => return words(&format!("review t --as {name} --request-changes -m No.")),
    };
    [words(&command), vec![body]].concat()
}

fn play(format: &str, seed: u64) {
    let (team, mut random) = (Team::agreeing(format), Rng::with_seed(seed));
    team.a.ok(&["review", "t", "--as", "a", "--request", "bob"]);
    let bob = team.world.sharing("bob", &team.remote);
    let mut counts = Counts::default();
    let machines = [
        ("a", &team.a),
        ("b", &team.b),
        ("alice", &team.alice),
        ("bob", &bob),
    ];
    let mut actors = machines.map(|(name, machine)| Actor {
        name,
        machine: machine.clone(),
        known: HashSet::new(),
        sign_offs: Vec::new(),
        has_looked: false,
    });
    actors[0].run(
        &[words("summarize t a"), vec![summary("Use tagx now.")]].concat(),
        &mut counts,
    );
    actors[0].run(
        &[words("ask t a"), vec!["Is tag00x right?".to_owned()]].concat(),
        &mut counts,
    );
    let away = team.world.path("away.git");
    for step in 0..STEPS {
        let actor = &mut actors[[0, 0, 1, 1, 2, 3][random.usize(..6)]];
        let offline = Vec::from_iter((random.u8(..6) == 0).then(|| "--offline".to_owned()));
        let is_out = random.u8(..25) == 0;
        if is_out {
            fs::rename(&team.remote, &away).unwrap();
        }
        let command = match random.u8(..16) {
            0 => Some(words("sync")),
            1 => Some(words("sync t --withdraw")),
            2..=4 => random.choice(&actor.sign_offs).cloned(),
            5..=7 => Some(actor.unpinned(&mut random)),
            _ if actor.look(&offline, &mut counts) && random.u8(..5) > 1 => {
                actor.sign_offs.last().cloned()
            }
            _ => Some(own_move(actor, step, &mut random)),
        };
        let needs_sight = |args: &Vec<String>| {
            ["accept", "answer", "review"].contains(&args[0].as_str())
                && !args.contains(&"--on".to_owned())
        };
        if let Some(args) = command.filter(|args| !(needs_sight(args) && actor.is_blind())) {
            actor.run(&[offline, args].concat(), &mut counts);
        }
        if is_out {
            fs::rename(&away, &team.remote).unwrap();
        }
    }
    for _ in 0..2 {
        for actor in &mut actors {
            actor.run(&words("sync"), &mut counts);
        }
    }
    assert!(
        actors
            .iter()
            .all(|actor| actor.blocks() == actors[0].blocks())
    );
    team.a.ok(&["verify", "t"]);
    assert!(
        counts.signed.len() >= 15 && counts.refused >= 5,
        "too tame a run: {counts:?}"
    );
}

#[test]
fn every_sign_off_in_format_1_is_on_text_that_its_store_had_shown() {
    play("1", 1);
}

#[test]
fn every_sign_off_in_format_2_is_on_text_that_its_store_had_shown() {
    play("2", 2);
}
