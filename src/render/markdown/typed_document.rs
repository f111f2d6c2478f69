//! The document of a format 2 debate. The decision comes first, and no point is told twice.

use super::sections::{self, quoted, section};
use crate::protocol::acts::{Act, Agreement, Summary};
use crate::protocol::frozen::markdown::{contained, inline, literal};
use crate::protocol::frozen::wording;
use crate::protocol::ledger::{Ledger, Point};
use crate::protocol::modes::{Layout, Part};
use crate::protocol::point::{PointId, PointStatus, Severity, Verdict};
use crate::protocol::{Entry, History, Kind};
use crate::render::terminal::points;
use crate::report::{statement, words};

const CAVEAT: &str = "Agreement between models is not proof.";

pub fn parts(history: &History, summary: &Entry, heading: &str) -> Vec<String> {
    let document = Document {
        history,
        ledger: Ledger::of(history),
        summary,
        typed: summary.block.acts.summary(),
    };
    let mut parts = vec![
        format!("# {}", history.header.title.replace('<', "&lt;")),
        format!("## {heading}"),
    ];
    parts.extend(document.conclusion());
    parts.extend(sections::retractions(history));
    let is_report = history.header.mode.spec().layout() == Some(Layout::Report);
    parts.extend(if is_report {
        document.report()
    } else {
        document.plan()
    });
    parts.extend(sections::roles(history));
    parts.extend(
        history
            .brief_text()
            .into_iter()
            .flat_map(|brief| ["## Brief".to_owned(), contained(brief)]),
    );
    parts.extend(document.log(is_report));
    parts
}

/// What is agreed and what is unresolved, under the headings that a summary in Markdown has for them.
pub fn consensus(history: &History, level: &str) -> Vec<String> {
    let ledger = Ledger::of(history);
    let bullet = |point| points::bullet_with_sides(history, &ledger, point, usize::MAX);
    let agreed = ledger
        .with_status(PointStatus::Agreed)
        .map(bullet)
        .collect();
    let open = sections::open_points(history, &ledger);
    [
        or_none(&format!("{level} Agreed Points"), agreed),
        or_none(&format!("{level} Unresolved Disagreements"), open),
    ]
    .concat()
}

fn or_none(heading: &str, bullets: Vec<String>) -> Vec<String> {
    section(
        heading,
        if bullets.is_empty() {
            vec!["None.".to_owned()]
        } else {
            bullets
        },
    )
}

struct Document<'a> {
    history: &'a History,
    ledger: Ledger,
    summary: &'a Entry,
    typed: Option<&'a Summary>,
}

impl Document<'_> {
    fn conclusion(&self) -> Vec<String> {
        let block = &self.summary.block;
        let (decision, outcome) = (
            statement::decision_line(block),
            statement::outcome_line(self.history, &self.ledger, self.summary),
        );
        let text = wording::own_text(block).map(contained);
        match self.typed {
            Some(typed) => [decision, outcome]
                .into_iter()
                .chain(text)
                .chain(wording::reasons(typed, "###"))
                .collect(),
            None if block.body.trim() == statement::statement(block) => vec![decision, outcome],
            None => [decision, outcome].into_iter().chain(text).collect(),
        }
    }

    /// The gravest first.
    fn bullets(&self, status: PointStatus) -> Vec<String> {
        let mut found: Vec<&Point> = self.ledger.with_status(status).collect();
        found.sort_by_key(|point| point.severity.unwrap_or(Severity::Major));
        found
            .into_iter()
            .map(|point| points::bullet_with_sides(self.history, &self.ledger, point, usize::MAX))
            .collect()
    }

    fn plan(&self) -> Vec<String> {
        let (agreed, open) = (
            self.bullets(PointStatus::Agreed),
            sections::open_points(self.history, &self.ledger),
        );
        let mut parts = Vec::new();
        if let Some(typed) = self.typed {
            let given = self
                .history
                .header
                .mode
                .spec()
                .summary_parts()
                .iter()
                .filter(|part| typed.has(**part));
            let plan: Vec<String> = given
                .map(|part| format!("### {}\n{}", part.heading(), wording::list(typed, *part)))
                .collect();
            parts.extend((!plan.is_empty()).then(|| "## Final Plan".to_owned()));
            parts.extend(plan);
            parts.extend(or_none("## Agreed Points", agreed));
            parts.push("## Unresolved Disagreements".to_owned());
            parts.extend(if open.is_empty() {
                vec!["None.".to_owned()]
            } else {
                section("### Open Points", open)
            });
        } else {
            // The summary has sections of those names, in its author's words.
            parts.extend(section("## Points Agreed by Every Seat", agreed));
            parts.extend(section("## Open Points", open));
        }
        parts.extend(self.dissent());
        parts
    }

    fn report(&self) -> Vec<String> {
        let mut parts = Vec::new();
        if let Some(typed) = self.typed {
            let agreements = typed
                .agreements
                .iter()
                .map(|agreement| self.agreement(agreement))
                .collect();
            parts.extend(or_none("## Concrete Agreements", agreements));
        }
        parts.extend(or_none(
            "## Findings (Agreed)",
            self.bullets(PointStatus::Agreed),
        ));
        parts.extend(or_none(
            "## Unresolved",
            sections::open_points(self.history, &self.ledger),
        ));
        parts.extend(self.dissent());
        parts.push("## Caveats".to_owned());
        parts.extend(
            self.typed
                .filter(|typed| typed.has(Part::Caveats))
                .map(|typed| wording::list(typed, Part::Caveats)),
        );
        parts.push(CAVEAT.to_owned());
        parts
    }

    /// It names the points as they are now, and says so if one is not agreed after all.
    fn agreement(&self, agreement: &Agreement) -> String {
        let mut names: Vec<String> = Vec::new();
        for point in agreement
            .points()
            .into_iter()
            .flatten()
            .filter_map(|id| self.ledger.find(id))
        {
            let point = self.ledger.survivor(point);
            let name = match point.status {
                PointStatus::Agreed => point.id.to_string(),
                _ => format!("{} ({})", point.id, points::status_words(point)),
            };
            if !names.contains(&name) {
                names.push(name);
            }
        }
        format!(
            "- **For {}**\n{}",
            names.join(", "),
            wording::terms(agreement, "  ")
        )
    }

    fn dissent(&self) -> Vec<String> {
        let position =
            |(who, words): (String, &str)| format!("- **{}**: {}", literal(&who), inline(words));
        [
            sections::reservations(self.history, self.summary),
            sections::rulings_section(self.history, &self.ledger),
            section(
                "## Minor Points (listed, not agreed)",
                self.bullets(PointStatus::Noted),
            ),
            section(
                "## Positions",
                points::positions(self.history, &self.ledger)
                    .into_iter()
                    .map(position)
                    .collect(),
            ),
        ]
        .concat()
    }

    fn log(&self, with_turns: bool) -> Vec<String> {
        let is_gone =
            |point: &&Point| matches!(point.status, PointStatus::Withdrawn | PointStatus::Merged);
        let gone: Vec<String> = self
            .ledger
            .points
            .iter()
            .filter(is_gone)
            .map(gone_line)
            .collect();
        if gone.is_empty() && !with_turns {
            return Vec::new();
        }
        let title = if with_turns {
            "Every turn"
        } else {
            "Points that were withdrawn or merged"
        };
        let mut parts = vec![
            "## Discussion Log".to_owned(),
            format!("<details>\n<summary>{title}</summary>"),
        ];
        parts.extend((!gone.is_empty()).then(|| gone.join("\n")));
        let is_a_turn = |entry: &&Entry| {
            !entry.kind().is_aside() && entry.kind() != Kind::Seal && entry.n != self.summary.n
        };
        if with_turns {
            for entry in self.history.entries.iter().filter(is_a_turn) {
                parts.extend(self.turn(entry));
            }
        }
        parts.push("</details>".to_owned());
        parts
    }

    /// A turn's own text. Its points and verdicts stand above, so only their ids are given.
    fn turn(&self, entry: &Entry) -> Vec<String> {
        let mut facts = vec![words::action(entry)];
        facts.extend(
            words::marks(entry)
                .into_iter()
                .chain(entry.imported.then(|| "imported".to_owned())),
        );
        let mut line = format!(
            "**{}**",
            literal(&format!(
                "#{} {}: {}",
                entry.n,
                entry.author(),
                facts.join(", ")
            ))
        );
        if let Some(acts) = entry.block.typed_acts() {
            line.extend(
                acts.replies()
                    .map(|reply| format!(" · {} {}", reply.verdict.word(), reply.point)),
            );
            let raised = PointId::list(
                acts.with_ids(entry.n)
                    .filter(|(_, act)| matches!(act, Act::Point(_)))
                    .map(|(id, _)| id),
            );
            line.extend((!raised.is_empty()).then(|| format!(" · raises {raised}")));
        }
        let is_told_above = matches!(entry.kind(), Kind::Answer | Kind::Steer)
            || self
                .history
                .reservations(self.summary)
                .any(|reservation| reservation.n == entry.n);
        let earlier_decision = entry
            .block
            .acts
            .summary()
            .map(|_| statement::decision_line(&entry.block));
        let text = if is_told_above {
            None
        } else {
            wording::own_text(&entry.block).map(str::to_owned)
        };
        [line]
            .into_iter()
            .chain(
                earlier_decision
                    .into_iter()
                    .chain(text)
                    .map(|text| quoted(&text)),
            )
            .collect()
    }
}

pub fn gone_line(point: &Point) -> String {
    let mut line = format!(
        "- **{}**, {}: {}",
        literal(&points::label(point)),
        points::status_words(point),
        inline(&point.title)
    );
    if let Some(last_word) = point.remarks.iter().rfind(|remark| remark.verdict.closes()) {
        line += &format!(" ({}: {})", literal(&last_word.by), inline(&last_word.note));
    }
    if point.status != PointStatus::Merged {
        return line;
    }
    // A merge gives up neither the point's fix nor a dispute of it.
    line.extend(
        point
            .fix
            .iter()
            .map(|fix| format!("\n  - Fix: {}", inline(fix))),
    );
    for (seat, stance) in point
        .replies
        .iter()
        .filter(|(_, stance)| stance.verdict == Verdict::Dispute)
    {
        line += &format!(
            "\n  - {}",
            points::side_line(
                &literal(&format!("{seat} disputed it")),
                &inline(&stance.reason)
            )
        );
    }
    line
}
