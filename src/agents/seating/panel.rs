//! From names in the settings to who sits where. The project's settings win over the user's.

use toml::Spanned;

use super::seat::Occupant;
use crate::agents::backends::{Agent, check_base_url};
use crate::agents::sandbox::credentials::key_variable;
use crate::app::names::name_of;
use crate::config::Config;
use crate::config::file::{Name, SettingsFile};
use crate::config::panels::{Defaults, PanelSeat};
use crate::config::project::ProjectSettings;
use crate::config::user::{NamedAgent, UserSettings};
use crate::error::{Code, Error, Result};
use crate::protocol::SeatName;
use crate::protocol::rule_error::quoted;
use crate::system::process;

/// The agents, panels and defaults that have names.
pub struct Roster {
    user: (SettingsFile, UserSettings),
    project: Option<(SettingsFile, ProjectSettings)>,
}

/// The seats of a debate that is about to start.
#[derive(Default)]
pub struct Seating {
    /// Every seat, the one that opens first.
    pub names: Vec<SeatName>,
    /// Those that this machine keeps.
    pub attended: Vec<Occupant>,
    pub roles: Vec<(String, String)>,
}

impl Seating {
    /// Puts `stated` in place of or beside these seats, and leaves those in `against` to others.
    pub fn with(mut self, stated: Vec<Occupant>, against: &[SeatName]) -> Self {
        let own = std::mem::take(&mut self.names);
        let is_replaced = |name: &SeatName| {
            against.contains(name) || stated.iter().any(|seat| seat.name == *name)
        };
        self.attended.retain(|seat| !is_replaced(&seat.name));
        let added = stated.iter().map(|seat| &seat.name).chain(against);
        self.names = own
            .iter()
            .chain(added.filter(|name| !own.contains(name)))
            .cloned()
            .collect();
        self.attended.extend(stated);
        let place = |name: &SeatName| self.names.iter().position(|other| other == name);
        self.attended.sort_by_key(|seat| place(&seat.name));
        // Whoever signs the first commit opens, and that takes a key from here.
        let opener = self.attended.first().and_then(|seat| place(&seat.name));
        self.names.rotate_left(opener.unwrap_or(0));
        self
    }
}

impl Roster {
    pub fn read(config: &Config) -> Result<Self> {
        let file = config.user_file()?;
        let user = UserSettings::of(&file).map(|settings| (file, settings))?;
        for named in user.1.agents.values() {
            let agent = Agent::parse(named.agent.get_ref());
            if let Some(variable) = &named.key_env
                && agent.is_ok_and(|agent| agent.is_a_providers_model())
            {
                process::withhold_from_helpers(variable.get_ref());
            }
        }
        let read = |file| ProjectSettings::of(&file).map(|settings| (file, settings));
        Ok(Self {
            user,
            project: config.project_file()?.map(read).transpose()?,
        })
    }

    pub fn defaults(&self) -> Defaults {
        let projects = self
            .project
            .as_ref()
            .map(|(_, settings)| settings.defaults.clone());
        projects
            .unwrap_or_default()
            .over(self.user.1.defaults.clone())
    }

    /// `NAME=AGENT`, or an agent's name for both.
    pub fn occupant(&self, spec: &str) -> Result<Occupant> {
        match spec.split_once('=').unwrap_or((spec, spec)) {
            (name, agent) if !name.contains(':') => self.seated(&name_of(name)?, agent),
            _ => Occupant::parse(spec),
        }
    }

    /// The seat `name`, taken by one of the user's own agents or by one that is spelled out.
    pub fn seated(&self, name: &str, agent: &str) -> Result<Occupant> {
        match self.named(agent) {
            Some(named) => self.defined(name, named),
            None => Ok(Occupant::new(
                name,
                Agent::parse(agent).map_err(|error| self.with_own_agents(error))?,
            )),
        }
    }

    fn named(&self, agent: &str) -> Option<&NamedAgent> {
        self.user.1.agents.get(&Name(agent.to_lowercase()))
    }

    fn with_own_agents(&self, error: Error) -> Error {
        let names: Vec<&str> = self
            .user
            .1
            .agents
            .keys()
            .map(|name| name.0.as_str())
            .collect();
        match names.is_empty() {
            true => error,
            false => error.hint(format!("your own agents are {}", names.join(", "))),
        }
    }

    fn defined(&self, name: &str, named: &NamedAgent) -> Result<Occupant> {
        let file = &self.user.0;
        let agent = Agent::parse(named.agent.get_ref()).map_err(at(file, &named.agent))?;
        let mut seat = Occupant::new(name, agent);
        if let Some(model) = &named.model {
            seat.set_model(model.get_ref()).map_err(at(file, model))?;
        }
        if let Some(effort) = &named.effort {
            seat.set_effort(effort.get_ref())
                .map_err(at(file, effort))?;
        }
        seat.key_env = named.key_env.clone().map(Spanned::into_inner);
        let (label, abilities) = (seat.agent.label(), seat.agent.abilities());
        if let Some(url) = &named.base_url {
            if !abilities.takes_base_url {
                return Err(file
                    .fault(url.span().start, &format!("`{label}` takes no `base-url`"))
                    .hint("it is for anthropic:, openai:, google: and ollama: agents; `api:` has its address after the colon"));
            }
            check_base_url("base-url", url.get_ref()).map_err(at(file, url))?;
            seat.base_url = Some(url.get_ref().clone());
        }
        if let Some(limit) = &named.max_tokens {
            if !abilities.takes_output_limit {
                return Err(file
                    .fault(
                        limit.span().start,
                        &format!("`{label}` takes no `max-tokens`"),
                    )
                    .hint("a program has its own settings for that"));
            }
            seat.max_tokens = Some(limit.get_ref().get());
        }
        Ok(seat)
    }

    /// Each of the user's own agents, in a seat of its name.
    pub fn named_agents(&self) -> Vec<Result<Occupant>> {
        let agents = self.user.1.agents.iter();
        agents
            .map(|(name, named)| self.defined(&name.0, named))
            .collect()
    }

    pub fn panel(&self, name: &str) -> Result<Seating> {
        let key = Name(name.to_lowercase());
        let projects = self
            .project
            .iter()
            .map(|(file, settings)| (file, &settings.panels, true));
        let mut files = projects.chain([(&self.user.0, &self.user.1.panels, false)]);
        let known: Vec<&str> = (files.clone())
            .flat_map(|(_, panels, _)| panels.keys())
            .map(|name| name.0.as_str())
            .collect();
        let found = files
            .find_map(|(file, panels, is_projects)| Some((file, panels.get(&key)?, is_projects)));
        let (file, panel, is_projects) = found.ok_or_else(|| {
            Error::refused(
                Code::NotFound,
                format!("there is no panel {}", quoted(name)),
            )
            .hint(match known.is_empty() {
                true => format!(
                    "define it under [panels.NAME], in debate.toml or {}",
                    self.user.0.path.display()
                ),
                false => format!("the panels are {}", known.join(", ")),
            })
        })?;
        let mut seating = Seating::default();
        for seat in panel.seats.get_ref() {
            let name = &seat.name.get_ref().0;
            seating.names.push(SeatName::new(name));
            seating
                .roles
                .extend(seat.role.clone().map(|role| (name.clone(), role)));
            seating
                .attended
                .extend(self.of_panel(file, seat, is_projects)?);
        }
        Ok(seating)
    }

    fn of_panel(
        &self,
        file: &SettingsFile,
        seat: &PanelSeat,
        is_projects: bool,
    ) -> Result<Option<Occupant>> {
        let Some(agent) = &seat.agent else {
            return Ok(None);
        };
        let name = &seat.name.get_ref().0;
        let mut occupant = match self.named(agent.get_ref()) {
            Some(named) => self.defined(name, named)?,
            None => self
                .seated(name, agent.get_ref())
                .map_err(at(file, agent))?,
        };
        // By naming a seat, a project would otherwise choose which of the user's keys goes to this server.
        if is_projects && occupant.agent.abilities().takes_key {
            occupant
                .key_env
                .get_or_insert_with(|| key_variable(agent.get_ref()));
        }
        Ok(Some(occupant))
    }
}

/// Gives an error the place of the setting that caused it.
fn at<'a>(file: &'a SettingsFile, setting: &'a Spanned<String>) -> impl Fn(Error) -> Error + 'a {
    |error| Error {
        hints: error.hints,
        ..file.fault(setting.span().start, &error.message)
    }
}
