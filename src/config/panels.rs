//! The settings that both files may have: named panels, and the defaults of `run`.

use std::collections::BTreeMap;

use serde::Deserialize;
use toml::Spanned;

use super::file::{Name, SettingsFile};
use crate::error::Result;
use crate::protocol::rule_error::quoted;
use crate::protocol::{Mode, limits};

pub type Panels = BTreeMap<Name, Panel>;

/// `Prove` is `bool` only in the user's own file.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Defaults<Prove = NotInAProject> {
    pub panel: Option<Name>,
    pub mode: Option<NamedMode>,
    pub rounds: Option<Rounds>,
    pub sealed: Option<bool>,
    pub parallel: Option<bool>,
    pub prove: Option<Prove>,
}

/// No value can be read as this.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(try_from = "toml::Value")]
pub struct NotInAProject;

impl TryFrom<toml::Value> for NotInAProject {
    type Error = &'static str;

    fn try_from(_: toml::Value) -> Result<Self, Self::Error> {
        Err(
            "a project cannot have scripts run on this machine, so `prove` belongs in your own config.toml",
        )
    }
}

impl Defaults {
    /// These, and `weaker` where they are silent.
    pub fn over(self, weaker: Defaults<bool>) -> Self {
        Self {
            panel: self.panel.or(weaker.panel),
            mode: self.mode.or(weaker.mode),
            rounds: self.rounds.or(weaker.rounds),
            sealed: self.sealed.or(weaker.sealed),
            parallel: self.parallel.or(weaker.parallel),
            prove: None,
        }
    }
}

#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(try_from = "String")]
pub struct NamedMode(pub Mode);

impl TryFrom<String> for NamedMode {
    type Error = String;

    fn try_from(typed: String) -> Result<Self, String> {
        let modes = || Mode::ALL.map(Mode::word).join(", ");
        let mode = Mode::parse(&typed.to_lowercase());
        mode.map(Self).ok_or_else(|| {
            format!(
                "{} is not one of the modes, which are {}",
                quoted(&typed),
                modes()
            )
        })
    }
}

#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(try_from = "u32")]
pub struct Rounds(pub u32);

impl TryFrom<u32> for Rounds {
    type Error = &'static str;

    fn try_from(rounds: u32) -> Result<Self, Self::Error> {
        (rounds >= limits::LEAST_ROUNDS)
            .then_some(Self(rounds))
            .ok_or("a debate has at least 2 rounds")
    }
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Panel {
    pub seats: Spanned<Vec<PanelSeat>>,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PanelSeat {
    pub name: Spanned<Name>,
    /// With none, the seat is left to a live agent or another machine.
    pub agent: Option<Spanned<String>>,
    pub role: Option<String>,
}

pub fn check(file: &SettingsFile, panels: &Panels) -> Result<()> {
    for panel in panels.values() {
        let seats = panel.seats.get_ref();
        if !(1..=*limits::SEATS.end()).contains(&seats.len()) {
            return Err(file.fault(panel.seats.span().start, "a panel has 1 to 16 seats"));
        }
        for (index, seat) in seats.iter().enumerate() {
            if seats[..index].iter().any(|other| other.name == seat.name) {
                let why = format!("this panel has two seats named {}", seat.name.get_ref().0);
                return Err(file.fault(seat.name.span().start, &why));
            }
        }
    }
    Ok(())
}
