//! What a prompt asks of the seat.

use super::briefing::{Briefing, Channel};
use super::fence::Fence;
use super::review;
use super::scene::{PointGroup, Scene};
use crate::moves::Verb;
use crate::protocol::Standing;
use crate::protocol::frozen::text::count;
use crate::protocol::modes::Layout;
use crate::protocol::point::PointId;
use crate::protocol::ruling::Ruling;
use crate::protocol::state::State;
use crate::render::replaced::pin_option;
use crate::report::words::state_in_words;

pub fn parts(scene: &Scene, briefing: &Briefing, fence: &Fence) -> Vec<String> {
    let (state, slug) = (&scene.state, &scene.header.slug);
    let in_shell = |how: String| {
        if briefing.channel == Channel::Shell {
            how
        } else {
            String::new()
        }
    };
    let mut parts = vec!["## Your task".to_owned()];
    match (state.standing(&scene.seat), &scene.question) {
        (Standing::Converged, _) => {
            let how = state
                .standing_conclusion()
                .map(|_| in_shell(format!(": `debate doc {slug}` prints the conclusion")));
            if scene.header.is_revisable() {
                parts.push(text!(
                    "review-ended",
                    verdict = scene.verdict.as_deref().unwrap_or("none, since it was closed"),
                    how = in_shell(format!(": `debate doc {slug}` prints the report, and `debate wait {slug} {} --prompt --stay --timeout 100` waits for a revision", scene.seat))
                ));
                return parts;
            }
            parts.push(text!(
                "ended",
                state = state_in_words(state),
                how = how.unwrap_or_default()
            ));
        }
        (_, Some(question)) => {
            let verb = if question.block.asks_for_rulings() {
                "resolve"
            } else {
                "answer"
            };
            let pin = pin_option(scene.commit.as_ref());
            let how = in_shell(format!(", with `debate {verb} {slug}{pin}`"));
            parts.extend([
                text!("user-needed", id = question.n, how = how),
                fence.around(&question.block.body),
            ]);
        }
        (Standing::PeerTurn, _) => parts.push(text!("waiting", state = state_in_words(state))),
        _ => parts.push(sentences(scene, briefing).join(" ")),
    }
    if let Some(reply) = &briefing.overtaken {
        parts.extend([text!("overtaken"), fence.around(reply)]);
    }
    if let Some(again) = &briefing.again {
        let texts = [
            Some(("Why", &again.why)),
            again.reply.as_ref().map(|reply| ("Your reply", reply)),
        ];
        let texts = texts
            .into_iter()
            .flatten()
            .map(|(heading, text)| (heading.to_owned(), text.clone()));
        parts.extend([text!("again"), fence.around_each(texts)]);
    }
    if !briefing.stated.is_empty() {
        parts.extend([
            text!("stated"),
            fence.around(&crate::prose::stated::list(&briefing.stated)),
        ]);
    }
    parts
}

fn sentences(scene: &Scene, briefing: &Briefing) -> Vec<String> {
    let (state, options, is_typed) = (&scene.state, &scene.options, scene.state.typed.is_some());
    if scene.header.is_revisable() {
        return review::task(scene, briefing.channel);
    }
    let mut sentences = match state.review() {
        Some(review) => vec![text!("review", summary = review.summary)],
        None => turn(scene, state, briefing),
    };
    let has_own = scene
        .lists
        .iter()
        .flat_map(|list| &list.points)
        .any(|(point, _)| point.by == scene.seat);
    let has_open = scene.lists_any(PointGroup::Waiting) || scene.lists_any(PointGroup::Own);
    let may_concede =
        options.held > 0 && (options.may(Verb::Summarize) || options.may(Verb::Accept));
    let advice = [
        (
            scene.lists_any(PointGroup::Waiting),
            "Answer every point that waits.".to_owned(),
        ),
        (
            is_typed && has_own && has_open && options.may(Verb::Post),
            text!("tidy-points"),
        ),
        (
            scene.gave_an_easy_yes && options.may(Verb::Post),
            text!("no-easy-yes"),
        ),
        (
            !is_typed && may_concede,
            text!("concede", held = count(options.held, "point")),
        ),
        (
            briefing.is_parallel
                && state.reviser.is_none()
                && (options.may(Verb::Post) || options.may(Verb::Accept)),
            text!("at-once"),
        ),
        (briefing.few_turns_left, text!("last-turns")),
    ];
    sentences.extend(
        advice
            .into_iter()
            .filter_map(|(applies, sentence)| applies.then_some(sentence)),
    );
    sentences
}

fn turn(scene: &Scene, state: &State, briefing: &Briefing) -> Vec<String> {
    let (options, spec) = (&scene.options, scene.header.mode.spec());
    let seat = state.seat(&scene.seat).unwrap_or_default();
    let is_revising = state.reviser == Some(seat) && options.may(Verb::Summarize);
    let how = match briefing.channel {
        Channel::Shell => Some(format!(
            " with `debate ask {} {} --points`",
            scene.header.slug, scene.seat
        )),
        Channel::Mcp => Some(" with the move `ask_points`".to_owned()),
        // The tool asks for it.
        Channel::Headless { .. } => None,
    };
    let mut tie = options.tie.zip(how);
    let mut sentences = vec![if state.is_alone() {
        text!("alone")
    } else if state.must_seal(seat) {
        text!("open-sealed")
    } else if is_revising {
        text!("revise")
    } else if !options.may(Verb::Post) && options.may(Verb::Summarize) {
        match tie.take() {
            Some((_, how)) => text!("tie-at-cap", how = how),
            None => text!("must-summarize"),
        }
    } else if state.last_poster.is_none() {
        text!("open")
    } else if state.typed.is_some() && scene.has_posted && !scene.lists_any(PointGroup::Waiting) {
        "It is your turn. No point waits for your verdict.".to_owned()
    } else {
        text!("reply")
    }];
    if scene.header.mode.is_structured() && options.may(Verb::Post) && !is_revising {
        sentences.push(format!(
            "This is round {} of at most {}.",
            state.next_round(seat),
            state.cap
        ));
    }
    if !scene.has_posted {
        sentences.extend(spec.opening_advice().map(str::to_owned));
    } else if state.typed.is_none()
        && spec.layout() == Some(Layout::Plan)
        && options.may(Verb::Post)
    {
        sentences.push(text!("keep-points"));
    }
    if scene.has_posted
        && options.may(Verb::Post)
        && !is_revising
        && scene.lists_any(PointGroup::Waiting)
    {
        sentences.extend(spec.reply_advice().map(str::to_owned));
    }
    let open = scene
        .lists
        .iter()
        .filter(|list| list.group != PointGroup::Agreed)
        .flat_map(|list| &list.points);
    let focus = PointId::list(
        open.filter(|(point, _)| point.ruling == Some(Ruling::Discuss))
            .map(|(point, _)| point.id),
    );
    if !focus.is_empty() && options.may(Verb::Post) {
        sentences.push(text!("focus", points = focus));
    }
    if let Some((why, how)) = tie {
        sentences.push(text!("tie", why = why, how = how));
    } else if options.may(Verb::Summarize)
        && options.may(Verb::Post)
        && !is_revising
        && !scene.gave_an_easy_yes
    {
        sentences.push(if options.must_settle_first {
            text!("settle-to-summarize")
        } else {
            text!("may-summarize")
        });
    }
    if options.may(Verb::Decide) && !state.is_alone() {
        sentences.push(text!("may-decide"));
    }
    sentences
}
