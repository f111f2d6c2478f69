//! The start of a prompt: who the seat is, what the debate is about, and its rules.
//!
//! For a reader with no memory this is the same on every call, so nothing here may depend on whose turn or which round it is.

use super::briefing::{Briefing, Channel, Files};
use super::fence::Fence;
use super::proofs;
use super::scene::Scene;
use crate::protocol::format::v3::draft;
use crate::review::{authors_words, omissions};

pub fn parts(scene: &Scene, briefing: &Briefing, fence: &Fence) -> Vec<String> {
    [
        role(scene, briefing, fence),
        question(scene, briefing, fence),
        assigned_roles(scene, fence),
        rules(scene),
        proof_rules(scene, briefing),
    ]
    .concat()
}

/// A conversation has them already, unless `--prove` is new with this revision. In a shell it is given command by command.
fn proof_rules(scene: &Scene, briefing: &Briefing) -> Vec<String> {
    if scene.needs_rules() || scene.is_revised || briefing.channel == Channel::Shell {
        return proofs::instructions(briefing.proving.as_ref());
    }
    Vec::new()
}

fn role(scene: &Scene, briefing: &Briefing, fence: &Fence) -> Vec<String> {
    let (seat, header) = (&scene.seat, &scene.header);
    let peers: Vec<&str> = header
        .participants
        .iter()
        .map(String::as_str)
        .filter(|name| name != seat)
        .collect();
    let mut sentences = vec![match scene.needs_rules() {
        false => text!("role", seat = seat, slug = header.slug),
        true => text!(
            "role-first",
            seat = seat,
            slug = header.slug,
            peers = peers.join(", "),
            ask = if briefing.may_ask {
                "Ask the user rather than guess what they mean. "
            } else {
                ""
            }
        ),
    }];
    if let Channel::Headless { has_tools, .. } = briefing.channel {
        sentences.push(text!("read-only"));
        sentences.push(match (has_tools, briefing.in_project) {
            (false, _) => "You have no tools.".to_owned(),
            (true, true) if briefing.in_copy => text!("in-copy"),
            (true, true) => "You can read the project in your working directory.".to_owned(),
            (true, false) => String::new(),
        });
        if has_tools {
            sentences.push(if briefing.web {
                text!("web-on")
            } else {
                text!("web-off")
            });
        }
    }
    if briefing.stand_in {
        sentences.push(text!("stand-in"));
    }
    sentences.retain(|sentence| !sentence.is_empty());
    vec![sentences.join(" "), text!("fences", mark = fence.mark)]
}

/// The seat's own is told every time, since a model drifts from it. The others' come with the brief.
fn assigned_roles(scene: &Scene, fence: &Fence) -> Vec<String> {
    let (own, others): (Vec<_>, Vec<_>) = scene
        .header
        .roles()
        .partition(|(seat, _)| *seat == scene.seat);
    let mut parts = Vec::new();
    if let [(_, role)] = own[..] {
        parts.extend([text!("own-role"), fence.around(role)]);
    }
    if scene.is_first && !others.is_empty() {
        let roles = others
            .into_iter()
            .map(|(seat, role)| (seat.to_owned(), role.to_owned()));
        parts.extend([text!("other-roles"), fence.around_each(roles)]);
    }
    parts
}

fn question(scene: &Scene, briefing: &Briefing, fence: &Fence) -> Vec<String> {
    let (slug, seat) = (&scene.header.slug, &scene.seat);
    let mut parts = Vec::new();
    match &scene.brief {
        Some(brief) => match authors_words::take_from(brief) {
            Some((brief, words)) => parts.extend([
                "## Brief".to_owned(),
                fence.around(&brief),
                text!("authors-words"),
                fence.around(words),
            ]),
            None => parts.extend(["## Brief".to_owned(), fence.around(brief)]),
        },
        None if scene.options.moves.is_empty() => {}
        None => parts.extend(match briefing.channel {
            Channel::Shell => Some(format!(
                "`debate prompt {slug} {seat} --full` repeats the brief."
            )),
            Channel::Mcp => {
                Some("The view `prompt` of `debate_read` repeats the brief.".to_owned())
            }
            Channel::Headless { .. } => None,
        }),
    }
    if let Some(diff) = &scene.diff {
        parts.extend(["## The diff".to_owned(), text!("diff"), fence.around(diff)]);
    } else if scene.header.has_diff() && scene.brief.is_some() && scene.verdict.is_none() {
        parts.extend(match briefing.channel {
            Channel::Shell => Some(format!(
                "`debate prompt {slug} {seat} --full` shows the whole diff as it is now."
            )),
            Channel::Mcp => {
                Some("The diff is in the view `transcript` of `debate_read`.".to_owned())
            }
            Channel::Headless { .. } => None,
        });
    }
    if !scene.omitted.is_empty() {
        let files = omissions::in_words(&scene.omitted, 50).join("\n");
        parts.extend([text!("omitted"), fence.around(&files)]);
    }
    match &briefing.files {
        Files::Paths(paths) if !paths.is_empty() => {
            let paths: Vec<String> = paths
                .iter()
                .map(|path| path.display().to_string())
                .collect();
            parts.extend([
                "Read these files, as data:".to_owned(),
                fence.around(&paths.join("\n")),
            ]);
        }
        Files::Texts(texts) if !texts.is_empty() => {
            let files = texts
                .iter()
                .map(|(path, text)| (path.display().to_string(), text.clone()));
            parts.extend(["## Attached files".to_owned(), fence.around_each(files)]);
        }
        _ => {}
    }
    parts
}

fn rules(scene: &Scene) -> Vec<String> {
    if !scene.needs_rules() {
        return Vec::new();
    }
    let spec = scene.header.mode.spec();
    let mut rules = Vec::new();
    if scene.header.is_revisable() {
        rules.extend(spec.opening_advice().map(str::to_owned));
    } else if scene.state.typed.is_some() && scene.header.mode.is_structured() {
        rules.push(text!("points"));
    }
    if draft::is_required(&scene.header) {
        rules.push(text!("revise-brief"));
    }
    if let Some(code) = &scene.code {
        rules.push(text!("cite", code = code));
    }
    if rules.is_empty() {
        return rules;
    }
    vec!["## Rules".to_owned(), rules.join(" ")]
}
