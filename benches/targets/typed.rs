//! Typed moves, in short debates and in long ones.

use serde_json::json;

use crate::measure::{SEATS, body, medians, post, ratio, settle, time};
use crate::support::{DEBATE, Machine, World, text};

/// A debate in which each turn raises two points, and agrees to the two of the turn before.
struct Debate<'a> {
    world: &'a World,
    here: &'a Machine,
    topic: String,
    turns: usize,
}

impl<'a> Debate<'a> {
    fn of(world: &'a World, here: &'a Machine, turns: usize) -> Self {
        let mut debate = Self {
            world,
            here,
            topic: format!("typed{turns}"),
            turns: 0,
        };
        here.ok(&[
            "init",
            &debate.topic,
            "a",
            "b",
            "Queue or cron?",
            "--mode=deliberate",
            "--rounds=9999",
        ]);
        (0..turns).for_each(|_| _ = debate.speak(&[]));
        debate
    }

    fn seat(&self) -> &'static str {
        SEATS[self.turns % 2]
    }

    /// The command for the next turn, whose move holds as much text as a `post` of the benchmark.
    fn next_move(&mut self) -> Vec<String> {
        let (words, last, seat) = (body(self.turns), self.turns, self.seat());
        let point = |at: usize| json!({"severity": "major", "title": words[at..at + 50], "why": words[at + 50..at + 250]});
        let reply = |index: usize| json!({"point": format!("{last}.{index}"), "verdict": "agree"});
        let replies = if last == 0 {
            Vec::new()
        } else {
            vec![reply(1), reply(2)]
        };
        let spoken = json!({"move": "post", "text": words[500..], "points": [point(0), point(250)], "replies": replies});
        self.turns += 1;
        let file = self
            .world
            .write(&format!("{seat}.json"), spoken.to_string());
        ["speak", &self.topic, seat, "-F", text(&file)]
            .map(str::to_owned)
            .to_vec()
    }

    fn speak(&mut self, options: &[&str]) -> f64 {
        let command = self.next_move();
        time(
            self.here,
            DEBATE,
            &command
                .iter()
                .map(String::as_str)
                .chain(options.iter().copied())
                .collect::<Vec<_>>(),
        )
    }

    fn prompt(&self) -> f64 {
        time(self.here, DEBATE, &["prompt", &self.topic, self.seat()])
    }

    /// One seat's `speak --wait`, answered by the other's `speak` as soon as that is legal.
    fn speak_and_wait(&mut self) -> f64 {
        let (ours, peer) = (self.next_move(), self.seat());
        let (theirs, topic) = (self.next_move(), &self.topic);
        let answer = format!("\"$0\" wait {topic} {peer} --prompt && exec \"$0\" \"$@\"");
        let answering = self
            .here
            .command("sh", &["-c", &answer, DEBATE])
            .args(theirs)
            .stdout(std::process::Stdio::null())
            .stderr(std::process::Stdio::null())
            .spawn();
        let elapsed = time(
            self.here,
            DEBATE,
            &ours
                .iter()
                .map(String::as_str)
                .chain(["--wait"])
                .collect::<Vec<_>>(),
        );
        assert!(answering.unwrap().wait().unwrap().success());
        elapsed
    }
}

pub fn moves() {
    let world = World::new();
    let here = world.machine("here");
    here.ok(&["init", "t", "a", "b"]);
    let mut fresh = Debate::of(&world, &here, 0);
    let [spoken, posted] = medians(60, |turn| [fresh.speak(&[]), post(&here, "t", turn)]);
    ratio("`speak`, local store", spoken, "`post`", posted, 1.2);

    let (mut long, mut short) = (
        Debate::of(&world, &here, 2000),
        Debate::of(&world, &here, 20),
    );
    assert_eq!(
        here.json(&["points", &long.topic])["points"]
            .as_array()
            .unwrap()
            .len(),
        4000
    );
    settle(&here);
    let [late, early] = medians(20, |_| [long.prompt(), short.prompt()]);
    ratio(
        "`prompt`, 2,000 turns with 4,000 points",
        late,
        "at 20 turns",
        early,
        3.0,
    );
    let [late, early] = medians(15, |_| [long.speak(&[]), short.speak(&[])]);
    ratio("`speak` there", late, "at 20 turns", early, 2.0);
    let [late, early] = medians(15, |_| [long.speak_and_wait(), short.speak_and_wait()]);
    ratio(
        "`speak --wait` there, with the other seat's `speak`",
        late,
        "at 20 turns",
        early,
        3.0,
    );
}
