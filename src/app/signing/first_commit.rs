//! A debate's first commit.

use crate::app::App;
use crate::error::{Code, Error, Remedy, Result};
use crate::identity::Signer;
use crate::protocol::{Block, Header, History, Kind, PublicKey, Rule, Slug, imported};
use crate::store::withheld::{Audience, Withheld};
use crate::store::{views, write};
use crate::{import, system};

/// Writes a first commit and returns the debate's id, or `None` if another process got there first.
pub fn found(
    app: &App,
    mut header: Header,
    blocks: &[Block],
    audience: Audience,
) -> Result<Option<String>> {
    let is_local = match audience {
        Audience::Usual => app.store.reason_to_withhold(&header).is_some(),
        stated => stated == Audience::Local,
    };
    if !is_local {
        app.require_remote_is_current()?;
        reclaim_if_forgotten(app, &header.slug)?;
        app.store.keep_waiting_for_setup()?;
    }
    let path = app.store.views.path(&header.slug);
    if std::fs::read(&path).is_ok_and(|bytes| !views::looks_like_transcript(&bytes)) {
        return Err(views::in_the_way(&path));
    }
    header.id = system::random_hex(16);
    let signer = app.store.keys.current(header.founder())?;
    pin_keys(app, &mut header, &signer)?;
    let lock = app.store.locks.debate(&header.slug)?;
    if app.store.repo.tip(&header.slug)?.is_some() {
        return Ok(None);
    }
    match is_local {
        true => app.store.withheld.mark(Withheld::Local, &header.slug)?,
        false => app.store.withheld.clear(Withheld::Local, &header.slug)?,
    }
    write::create(&app.store, &lock, &header, blocks, &signer).map_err(|error| {
        match error.code {
            Code::Rule(Rule::Header | Rule::Limit) if header.importer.is_none() => {
                error.hint(Remedy::SeeInitHelp)
            }
            _ => error,
        }
    })?;
    Ok(Some(header.id))
}

/// A new debate under a forgotten topic would join the old one, and so fetch it, if the remote still has that.
fn reclaim_if_forgotten(app: &App, slug: &Slug) -> Result<()> {
    let store = &app.store;
    if !store.withheld.is(Withheld::Forgotten, slug) {
        return Ok(());
    }
    if let Some(remote) = &store.remote
        && (app.offline || !store.refs_on(remote, slug)?.is_empty())
    {
        let why = format!("{slug} was forgotten here, and the remote may still hold it");
        return Err(Error::refused(Code::Exists, why).hint(format!(
            "choose another topic, or fetch it again with `debate sync {slug}`"
        )));
    }
    store.withheld.clear(Withheld::Forgotten, slug)
}

/// A peer's key comes only from the trust list: one of that name on this machine may not be the one it will use.
fn pin_keys(app: &App, header: &mut Header, founder: &Signer) -> Result<()> {
    let everyone: Vec<String> = header
        .participants
        .iter()
        .chain(&header.user)
        .cloned()
        .collect();
    let carried = std::mem::replace(
        &mut header.keys,
        vec![(founder.name.clone(), founder.public.clone())],
    );
    for name in everyone.iter().filter(|name| **name != founder.name) {
        let mut key = (app.store.trust.sole_key(name, &everyone))
            .or_else(|| listed_and_here(app, &carried, name))
            .filter(|key| header.keys.iter().all(|(_, taken)| taken != key));
        if key.is_none() && header.user.as_ref() == Some(name) {
            key = carried
                .iter()
                .find(|(owner, _)| owner == name)
                .map(|(_, key)| key.clone());
            if key.is_none() {
                key = Some(app.store.keys.current(name)?.public);
                app.store.notice(format!("the trust list gives no single key for {name}, so this machine's is pinned, and {name} answers from here"));
            }
        }
        header.keys.extend(key.map(|key| (name.clone(), key)));
    }
    Ok(())
}

/// The key that the caller proposes for `name`, if it is this machine's among the team's several.
fn listed_and_here(app: &App, proposed: &[(String, PublicKey)], name: &str) -> Option<PublicKey> {
    let (store, (_, key)) = (
        &app.store,
        proposed.iter().find(|(owner, _)| owner == name)?,
    );
    let is_listed = store.trust.has_team() && store.trust.trusts(name, key);
    let own = store.keys.find(name, key).filter(|_| is_listed)?;
    Some(own.public)
}

pub fn found_imported(
    app: &App,
    mut header: Header,
    blocks: &[Block],
    name: &str,
    audience: Audience,
) -> Result<Option<String>> {
    if header.seat(name).is_none() {
        return Err(Error::refused(
            Rule::Outsider,
            format!(
                "{name} is not one of its seats, which are {}",
                header.participants.join(", ")
            ),
        )
        .hint(
            "an import must be signed by one of the log's own seats, so use one of those names",
        ));
    }
    if header.created.is_empty() {
        header.created = system::timestamp();
    }
    if blocks.iter().any(|block| block.kind == Kind::Seal) {
        let (field, value) = imported::WAS_SEALED;
        header.extra.retain(|(other, _)| other != field);
        header.extra.push((field.to_owned(), value.to_owned()));
    }
    (header.importer, header.sealed) = (Some(name.to_owned()), false);
    found(app, header, blocks, audience)
}

/// The first write to one of the shell tool's transcripts imports it.
pub fn adopt_unsigned(app: &App, history: &History, name: &str) -> Result<()> {
    let foreign = import::read(&history.transcript)?;
    foreign.warnings.iter().for_each(|warning| {
        app.store
            .notice(format!("{}: {warning}", history.header.slug))
    });
    found_imported(
        app,
        history.header.clone(),
        &foreign.blocks,
        name,
        Audience::Usual,
    )
    .map(drop)
}
