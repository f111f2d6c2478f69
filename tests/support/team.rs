//! A deliberation `t` on three machines that share a remote: the seats `a` and `b`, and the guest `alice`.

use std::path::PathBuf;

use super::{Machine, World, turn};

pub struct Team {
    pub a: Machine,
    pub b: Machine,
    pub alice: Machine,
    pub remote: PathBuf,
    pub world: World,
}

/// A summary in Markdown, which both formats take.
pub fn summary(decision: &str) -> String {
    let plan = [
        "Assumptions",
        "Milestones",
        "Success Criteria",
        "Risks",
        "Next Steps",
    ]
    .map(|heading| format!("#### {heading}\n- Few.\n"));
    format!(
        "### Consensus Summary\n#### Agreed Points\n- {decision}\n#### Unresolved Disagreements\n- None.\n### Final Plan\n{}",
        plan.concat()
    )
}

/// The first sign-off that `output` advises, as arguments.
pub fn printed_sign_off(output: &str) -> Option<Vec<String>> {
    let line = output.lines().find(|line| line.contains(" --on "))?;
    let (before, _) = line.split_once(" --on ")?;
    let command = &line[before.rfind("debate ")? + "debate ".len()..];
    let command = command.split(['`', '|']).next()?;
    Some(command.split_whitespace().map(str::to_owned).collect())
}

impl Team {
    /// Nobody has posted, and only `a` has the debate.
    pub fn starting(format: &str) -> Self {
        let world = World::new();
        let remote = world.remote("remote.git");
        let [a, b, alice] = ["a", "b", "alice"].map(|name| world.sharing(name, &remote));
        a.init_in_format(format, &["t", "a", "b", "--mode=deliberate", "--rounds=9"]);
        a.ok(&["review", "t", "--as", "a", "--request", "alice"]);
        alice.key("alice");
        Self {
            a,
            b,
            alice,
            remote,
            world,
        }
    }

    /// Two calm rounds are over, and `a` may summarize.
    pub fn agreeing(format: &str) -> Self {
        let team = Self::starting(format);
        for thesis in ["Back up.", "Back up daily."] {
            team.a.ok(&["post", "t", "a", &turn(thesis, "None")]);
            team.b.ok(&["post", "t", "b", &turn(thesis, "None")]);
        }
        team
    }

    pub fn summarize(&self, decision: &str) {
        self.a.ok(&["summarize", "t", "a", &summary(decision)]);
    }

    /// The types of the blocks on the remote.
    pub fn kinds(&self) -> Vec<String> {
        self.world.sharing("reader", &self.remote).each("t", "type")
    }

    #[track_caller]
    pub fn ends_with(&self, kind: &str) {
        assert_eq!(self.kinds().last().unwrap(), kind);
    }
}
