//! Forks: a debate's history, vouched for by one seat under a new topic.

use super::import::{claim_local_topic, claim_topic, vouch};
use super::start::Joined;
use crate::app::App;
use crate::app::names::{name_of, slug_of, title_of};
use crate::error::Result;
use crate::protocol::{Block, Header, History, transcript};
use crate::store::withheld::Audience;
use crate::{import, system};

/// Goes on under a new topic, from the last commit that this reader accepts.
pub struct Fork<'a> {
    pub topic: &'a str,
    pub new_topic: &'a str,
    pub name: &'a str,
}

impl Fork<'_> {
    pub fn run(self, app: &App) -> Result<Joined> {
        let Self {
            topic,
            new_topic,
            name,
        } = self;
        let name = &name_of(name)?;
        let history = app.read_history(topic)?;
        let old = &history.header;
        let mut header = Header {
            title: title_of(new_topic).to_owned(),
            slug: slug_of(new_topic)?,
            ..old.clone()
        };
        (header.created, header.rounds) = (system::timestamp(), history.state.cap);
        header.keys = old
            .user
            .iter()
            .filter_map(|user| Some((user.clone(), history.state.binding(user)?.key.clone())))
            .collect();
        header.extra.retain(|(field, _)| field != "continues");
        header.extra.extend(
            history
                .tip
                .as_ref()
                .map(|tip| ("continues".to_owned(), format!("{} {tip}", old.id))),
        );
        let audience = match app.store.sharing.get(&old.slug) {
            _ if app.store.is_local(&old.slug) => Audience::Local,
            Some(_) => Audience::Published,
            None => Audience::Usual,
        };
        let delivery = match audience {
            Audience::Local => claim_local_topic(app, &header.slug)?,
            _ => claim_topic(app, &header.slug, false)?,
        };
        vouch(app, delivery, header, &blocks_of(&history)?, name, audience)
    }
}

fn blocks_of(history: &History) -> Result<Vec<Block>> {
    match history.tip {
        Some(_) => Ok(transcript::parse(&history.transcript)?.1),
        None => Ok(import::read(&history.transcript)?.blocks),
    }
}
