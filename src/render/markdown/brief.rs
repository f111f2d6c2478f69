//! `doc --brief`: the decision, the outcome, and the title of each point that was agreed or is still contested.

use super::text::{paragraphs, section};
use super::{document, point};
use crate::protocol::frozen::markdown::{inline, literal};
use crate::protocol::point::PointStatus;
use crate::report::{Report, ReportKind, Section};

const OBJECTION_COLUMNS: usize = 400;

pub fn of(report: &Report) -> String {
    let mut parts = Vec::from_iter(document::notice(report));
    parts.extend(document::head(report));
    let is_review = report.kind == ReportKind::Review;
    let (mut agreed, mut open, mut disputed, mut unconfirmed) =
        (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for finding in report.findings() {
        let list = match finding.section {
            _ if finding.point.status == PointStatus::Open && !is_review => &mut open,
            Section::Disputed => &mut disputed,
            Section::Agreed => &mut agreed,
            Section::Unconfirmed if is_review => &mut unconfirmed,
            _ => continue,
        };
        list.push(
            point::headline(finding)
                + &super::proofs::tag(&finding.evidence)
                + &point::conditions(finding),
        );
    }
    open.extend(point::objection(report, OBJECTION_COLUMNS));
    for (label, bullets) in [
        ("Agreed", agreed),
        ("Open", open),
        ("Disputed", disputed),
        ("Unconfirmed", unconfirmed),
    ] {
        let noun = if is_review { " findings" } else { "" };
        parts.extend(section(&format!("**{label}{noun}:**"), bullets));
    }
    for (label, kind) in [
        ("Dismissed", Section::Dismissed),
        ("Deferred", Section::Deferred),
    ] {
        let bullets = report.in_section(kind).into_iter().map(point::set_aside);
        parts.extend(section(
            &format!("**{label} findings:**"),
            bullets.collect(),
        ));
    }
    for entry in report.reservations() {
        parts.push(format!(
            "**Reservation of {}:** {}",
            literal(entry.author()),
            inline(&entry.block.body)
        ));
    }
    paragraphs(parts)
}
