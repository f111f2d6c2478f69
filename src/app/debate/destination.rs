//! Tells the user where a debate goes: to a remote, or nowhere beyond this machine.

use crate::app::App;
use crate::error::Error;
use crate::protocol::Slug;

/// Why a store has no remote, if that is because its project names one that the user has not seen.
pub fn why_paused(app: &App) -> Option<Error> {
    app.store.unshown_remote.as_ref()?;
    let why = "debate.toml names a repository for debates that you have not been shown, so nothing is sent or fetched";
    Some(Error::usage(why).hint("`debate setup` shows it, and starts using it"))
}

/// `has_other_seats` says that some seat is not attended by this command, and so may be on another machine.
pub fn tell(app: &App, slug: &Slug, has_other_seats: bool) {
    let store = &app.store;
    if let Some(remote) = store.remote_for(slug) {
        return store.notice(format!("{slug} is shared through {}", remote.shown()));
    }
    let mut steps = Vec::new();
    if store.unshown_remote.is_some() {
        steps.push("`debate setup`".to_owned());
    } else if store.remote.is_none() {
        steps.push("`debate remote URL`".to_owned());
    }
    if store.is_local(slug) {
        steps.push(format!("`debate sync {slug} --publish`"));
    }
    let mut notice = Error::usage(format!(
        "{slug} stays on this machine, in {}",
        store.dir().display()
    ));
    if has_other_seats {
        notice = notice.hint(format!(
            "a seat on another machine can join only after {}",
            steps.join(" and ")
        ));
    } else if let Some(remote) = &store.remote {
        notice = notice.hint(format!(
            "{} shares it through {}",
            steps.join(" and "),
            remote.shown()
        ));
    }
    store.notice(&notice);
}
