//! The round-by-round log that other tools read. Each body stays inside its markers, so that an import gets it back exactly.

use super::text::{paragraphs, section};
use super::{block, document};
use crate::import::RENDERED;
use crate::protocol::format::v1::template::deliberate::{self, CONSENSUS, PLAN};
use crate::protocol::frozen::markdown::{contained, literal};
use crate::protocol::frozen::text::yaml_string;
use crate::protocol::frozen::wording;
use crate::protocol::{Attr, Block, Format, History, Kind, Outcome, Status, body, source};
use crate::report::words;

pub fn render(history: &History, codex_thread_id: Option<&str>) -> String {
    let header = &history.header;
    let mut text = front_matter(history, codex_thread_id.or(header.extra("codex_thread_id")));
    text.push_str(&format!("\n# Deliberation: {}\n", header.title));
    let mut posts = vec![0; header.participants.len()];
    for entry in history.in_order() {
        let seat = if entry.kind() == Kind::Post && !entry.role.objection {
            header.seat(entry.author())
        } else {
            None
        };
        let marks: Vec<String> = words::marks(entry)
            .into_iter()
            .chain(entry.imported.then(|| "imported".to_owned()))
            .collect();
        let marks = if marks.is_empty() {
            String::new()
        } else {
            format!(" ({})", literal(&marks.join(", ")))
        };
        let heading = match seat {
            Some(seat) => {
                posts[seat] += 1;
                format!("Round {} — {}", posts[seat], entry.author())
            }
            None => format!("{} — {}", literal(&words::action(entry)), entry.author()),
        };
        let block = if entry.n == 0 {
            &Block::bare(Kind::Brief, &entry.block.body).with(Attr::From, entry.author())
        } else {
            &entry.block
        };
        text.extend([
            &format!("\n## {heading}{marks}\n"),
            block.to_text().as_str(),
        ]);
        if block.typed_acts().is_some() {
            push_rendered(&mut text, &contained(&block::block(entry)));
        }
    }
    if history.state.standing_conclusion().is_some() {
        push_rendered(&mut text, &ending(history));
    }
    text
}

fn push_rendered(text: &mut String, derived: &str) {
    text.extend(["\n", RENDERED[0], "\n"]);
    body::escape_into(text, &format!("\n{derived}"));
    text.extend([RENDERED[1], "\n"]);
}

fn front_matter(history: &History, codex_thread_id: Option<&str>) -> String {
    let header = &history.header;
    let participant = |name: &String| {
        let used = history
            .entries
            .iter()
            .rev()
            .filter(|entry| entry.author() == name)
            .find_map(|entry| entry.block.attr(Attr::Model));
        let model = header.extra(&format!("model.{name}")).or(used);
        format!(
            "  - {}\n",
            yaml_string(&model.map_or(name.clone(), |model| format!("{name} ({model})")))
        )
    };
    let in_rounds = |name: &String| {
        history
            .entries
            .iter()
            .filter(|entry| {
                entry.kind() == Kind::Post && !entry.role.objection && entry.author() == name
            })
            .count()
    };
    let pinned = |field| {
        Some(format!(
            "debate_{field}: {}\n",
            yaml_string(header.extra(field)?)
        ))
    };
    let code: String = source::FIELDS.into_iter().filter_map(pinned).collect();
    format!(
        "---\ntopic: {}\ndate: {}\nparticipants:\n{}status: {}\n{}rounds: {}\nproject_context: {}\nmode: {}\n{}---\n",
        yaml_string(&header.title),
        words::time(&header.created)
            .unwrap_or_default()
            .format("%Y-%m-%d"),
        header
            .participants
            .iter()
            .map(participant)
            .collect::<String>(),
        status(history),
        codex_thread_id
            .map(|id| format!("codex_thread_id: {}\n", yaml_string(id)))
            .unwrap_or_default(),
        header.participants.iter().map(in_rounds).max().unwrap_or(0),
        header.extra("project_context") == Some("true"),
        header.mode.word(),
        if header.format == Format::V1 {
            String::new()
        } else {
            format!("debate_format: {}\n{code}", header.format.word())
        },
    )
}

fn status(history: &History) -> &'static str {
    match history
        .state
        .standing_conclusion()
        .map(|conclusion| conclusion.outcome)
    {
        Some(Outcome::Consensus | Outcome::Decided) => "Converged",
        Some(Outcome::UserResolved) => "User-Resolved",
        Some(Outcome::Unresolved) => "Unresolved",
        Some(Outcome::Imported) => words::imported_status(history).unwrap_or("Converged"),
        None if history.state.status() == Status::Closed => "Unresolved",
        None => "In Progress",
    }
}

/// The consensus summary and the final plan.
fn ending(history: &History) -> String {
    let Some((conclusion, entry)) = history.conclusion() else {
        return String::new();
    };
    let report = crate::report::Report::of_conclusion(history);
    if history.header.is_revisable() {
        return paragraphs(
            ["## Conclusion".to_owned()]
                .into_iter()
                .chain(document::body(&report)),
        );
    }
    if entry.block.acts.summary().is_some() {
        let mut parts = vec!["## Consensus Summary".to_owned()];
        parts.extend(document::consensus(&report, "###"));
        parts.extend(section("### Rulings", document::rulings(&report)));
        parts.extend(
            words::provenance(history, conclusion)
                .into_iter()
                .map(|fact| format!("_{fact}_")),
        );
        let plan = wording::conclusion_text(&entry.block)
            .replace("### Final Plan\n\n", "")
            .replace("\n#### ", "\n### ");
        return paragraphs(parts.into_iter().chain(["## Final Plan".to_owned(), plan]));
    }
    let sections = deliberate::read_summary(&entry.block.body).ok();
    let group = |names: &[&str]| {
        let text = |name: &str| {
            Some(contained(
                sections.as_ref()?.get(name)?.trim_end_matches(['-', '\n']),
            ))
        };
        names
            .iter()
            .flat_map(|name| [format!("### {name}"), text(name).unwrap_or_default()])
            .collect::<Vec<_>>()
    };
    let mut parts = vec!["## Consensus Summary".to_owned()];
    parts.extend(if sections.is_some() {
        group(&CONSENSUS)
    } else {
        vec![contained(&entry.block.body)]
    });
    parts.extend(section("### Open Points", document::unresolved(&report)));
    parts.extend(section("### Rulings", document::rulings(&report)));
    parts.extend(
        words::provenance(history, conclusion)
            .into_iter()
            .map(|fact| format!("_{fact}_")),
    );
    if sections.is_some() {
        parts.push("## Final Plan".to_owned());
        parts.extend(group(&PLAN));
    }
    paragraphs(parts)
}
