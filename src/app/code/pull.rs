//! A pull request of the project's `origin`, fetched so that it can be reviewed. None of it is checked out or run.

use std::path::{Path, PathBuf};

use crate::app::App;
use crate::app::names::slug_of;
use crate::app::signing::request::Move;
use crate::app::signing::sign::sign;
use crate::config::project::{self, ProjectSettings};
use crate::error::{Code, Error, Remedy, Result};
use crate::forge::{self, Forge, ForgeAccess, Pull};
use crate::identity::TrustList;
use crate::protocol::frozen::text::printable_line;
use crate::protocol::rule_error::quoted;
use crate::protocol::{Attr, History, Kind, Slug, body, names};
use crate::store::projects;
use crate::store::repo::git::Git;
use crate::store::repo::tracked;

pub struct FetchedPull<'a> {
    pub forge: Box<dyn Forge + 'a>,
    pub pull: Pull,
    first_topic: String,
    top: PathBuf,
}

impl<'a> FetchedPull<'a> {
    /// `named` is its number or its address, and `top` is the top of the project.
    pub fn open(app: &App, top: &'a Path, access: &'a ForgeAccess, named: &str) -> Result<Self> {
        let (config, git) = (&app.store.config, Git::around(top)?);
        if app.offline {
            return Err(
                Error::usage("a pull request is read from its forge").hint(Remedy::GoOnline)
            );
        }
        let forge = forge::detect(top, access).ok_or_else(|| {
            Error::refused(
                Code::Forge,
                "this project has no `origin` on a forge, so it has no pull requests",
            )
            .hint(Remedy::DiffCommits)
        })?;
        let project = forge.url(config);
        let pull = forge.pull(config, number_of(named, &project)?)?;
        if let Some(ended) = &pull.ended {
            let why = format!(
                "pull request {} is {}, so it is not reviewed",
                pull.number,
                printable_line(ended)
            );
            return Err(Error::refused(Code::Forge, why).hint(Remedy::DiffCommits));
        }
        forge::fetch_pull(config, &git, &pull)?;
        let name = project.rsplit('/').next().unwrap_or_default();
        let first_topic = format!(
            "{}-pr-{}",
            &name[..name.floor_char_boundary(40)],
            pull.number
        );
        Ok(Self {
            forge,
            pull,
            first_topic,
            top: top.to_owned(),
        })
    }

    /// That of its review, unless the user gives one.
    ///
    /// A review whose openings were never finished takes no revision, and its sealed ones may have gone with a CI runner.
    /// It has no verdict to keep, so a new one takes its place, under the next number.
    pub fn topic(&self, app: &App, is_published: bool) -> Result<String> {
        let numbered = |number: usize| match number {
            1 => self.first_topic.clone(),
            _ => format!("{}-{number}", self.first_topic),
        };
        let mut reviews = Vec::new();
        loop {
            let slug = slug_of(&numbered(reviews.len() + 1))?;
            if is_published {
                app.fetch(&slug)?;
            }
            let Some(review) = app.find(&slug)? else {
                break;
            };
            reviews.push(review);
        }
        let latest = reviews
            .last()
            .map(|review| review.history(&app.store))
            .transpose()?;
        let goes_on = latest
            .is_some_and(|latest| latest.state.has_openings() || self.can_finish(app, &latest));
        Ok(numbered(reviews.len() + usize::from(!goes_on)))
    }

    fn can_finish(&self, app: &App, review: &History) -> bool {
        let reviewed = review
            .revision()
            .and_then(|revision| revision.identity?.head);
        reviewed.as_ref() == Some(&self.pull.head)
            && projects::find(app.store.dir(), &review.header.id).is_some()
    }

    /// Makes a guest of each person on the team's trust list, so that they can dismiss a finding from their own machine.
    ///
    /// The list is that of the base branch as it is now. An older one, which the pull request's author could pick by
    /// branching early, may have someone who has left. `seat` signs the invitations, and `agents` are no people.
    pub fn invite_team(&self, app: &App, slug: &Slug, seat: &str, agents: &[&str]) -> Result<()> {
        let Some(team) = self.team() else {
            return Ok(());
        };
        let state = app.local(slug)?.state().clone();
        let mut people: Vec<&String> = team
            .entries
            .iter()
            .filter(|entry| entry.seat_of.is_none())
            .flat_map(|entry| &entry.principals)
            .collect();
        people.sort();
        people.dedup();
        people.retain(|name| {
            names::is_name(name) && !state.knows(name) && !agents.contains(&name.as_str())
        });
        let mut bound: Vec<_> = state
            .keys
            .iter()
            .map(|binding| binding.key.clone())
            .collect();
        for name in people {
            // With no key to pin, whoever first signed as them would get the name.
            let Some(key) = team.sole_key(name, &[]).filter(|key| !bound.contains(key)) else {
                app.store.notice(format!("{name} is not invited, since the trust list gives no single key that is theirs alone"));
                continue;
            };
            let words = format!(
                "{name} is on the team's trust list, and may dismiss or defer findings. The tool wrote this, and not {seat}."
            );
            let invitation = Move::new(Kind::Invitation, seat, words)
                .with(Attr::Guest, name)
                .with(Attr::Key, key.to_attribute());
            sign(app, slug, &invitation)?
                .undelivered
                .inspect(|error| app.store.notice(error));
            bound.push(key);
        }
        Ok(())
    }

    fn team(&self) -> Option<TrustList> {
        let (git, [base, _]) = (
            Git::perhaps_around(&self.top),
            forge::pull_refs(self.pull.number),
        );
        let text = |path: &str| body::decode(tracked::through_links(&git, &base, path)?).ok();
        let path = ProjectSettings::trust_in(&text(project::FILE_NAME)?)?;
        TrustList::parse_now(&text(path.trim_start_matches("./"))?).ok()
    }
}

/// The number in `12`, `#12`, or the address of a pull request of the project whose page is `project`.
fn number_of(named: &str, project: &str) -> Result<u64> {
    let named = named.trim();
    if let Ok(number) = named.trim_start_matches(['#', '!']).parse() {
        return Ok(number);
    }
    let parts = ["/pull/", "/pulls/", "/-/merge_requests/"]
        .iter()
        .find_map(|path| named.rsplit_once(path));
    let numbered = parts
        .and_then(|(page, rest)| Some((page, rest.split(['/', '#', '?']).next()?.parse().ok()?)));
    let Some((page, number)) = numbered else {
        return Err(Error::usage(format!(
            "{} is neither the number nor the address of a pull request",
            quoted(named)
        ))
        .hint("give one such as 12"));
    };
    let bare = |url: &str| {
        url.split_once("://")
            .map_or(url, |(_, rest)| rest)
            .trim_start_matches("www.")
            .to_lowercase()
    };
    if bare(page) != bare(project) {
        let why = format!(
            "that pull request is not one of this project's origin, which is {}",
            printable_line(project)
        );
        return Err(Error::usage(why).hint("run this in a clone of the project that it is for"));
    }
    Ok(number)
}
