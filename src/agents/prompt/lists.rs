//! The points in a prompt. One whose words the prompt shows already is only named.

use super::fence::Fence;
use super::recap::Recap;
use super::scene::{ListKind, PointGroup, Scene};
use crate::moves::Verb;
use crate::protocol::frozen::markdown::one_line;
use crate::protocol::frozen::text::count;
use crate::protocol::ledger::Point;
use crate::protocol::point::{PointStatus, Verdict};

pub fn parts(scene: &Scene, recap: &Recap, fence: &Fence) -> Vec<String> {
    let part = |list: &ListKind| {
        let heading = match list.group {
            PointGroup::Waiting => "Waiting for your verdict",
            PointGroup::Own => "Your points",
            PointGroup::Open => "Open points",
            PointGroup::Agreed => "Agreed",
            PointGroup::Ruled => "The user's rulings",
            PointGroup::Retreats => "Retreats from findings that you had agreed to",
            PointGroup::Standing => "Other findings that stand",
            PointGroup::Settled => "Settled findings",
        };
        let mut lines: Vec<String> = list
            .points
            .iter()
            .map(|(point, sides)| line(scene, recap, point, sides))
            .collect();
        if list.left_out > 0 {
            let is_open = |(point, _): &(Point, _)| point.status == PointStatus::Open;
            let noun = if list.group != PointGroup::Own && list.points.iter().all(is_open) {
                "more open point"
            } else {
                "more point"
            };
            lines.push(format!(
                "This leaves out {}, which count all the same.",
                count(list.left_out, noun)
            ));
        }
        format!("## {heading}\n\n{}", fence.around(&lines.join("\n")))
    };
    scene
        .lists
        .iter()
        .filter(|list| !list.points.is_empty())
        .map(part)
        .collect()
}

fn line(scene: &Scene, recap: &Recap, point: &Point, sides: &[String]) -> String {
    // Format 1 has no verdicts to be read off the blocks.
    let is_in_full = recap.is_cut() && !scene.is_revised || scene.state.typed.is_none();
    let mut line = format!("- {} by {}", point.id, point.by);
    let is_judged = point.status == PointStatus::Agreed && scene.options.may(Verb::Accept);
    if !recap.tells_points_of(point.id.block) || scene.header.is_revisable() {
        line += &format!(
            ": {}",
            one_line(if is_in_full {
                &point.text
            } else {
                &point.title
            })
        );
    }
    let mut facts = Vec::from_iter(point.ruling.as_ref().map(|ruling| ruling.describe()));
    if scene.state.typed.is_some() {
        facts.extend(point.severity.map(|severity| severity.word().to_owned()));
        if point.status != PointStatus::Agreed && !point.status.is_settled() {
            for (seat, stance) in point.replies.iter() {
                let verb = if stance.verdict == Verdict::Agree {
                    "agrees"
                } else {
                    "disputes"
                };
                facts.push(format!(
                    "{seat} {verb}{}",
                    if stance.on_earlier_wording {
                        " its earlier wording"
                    } else {
                        ""
                    }
                ));
            }
        }
    }
    if !facts.is_empty() {
        line += &format!(" ({})", facts.join("; "));
    }
    if is_in_full || is_judged || scene.header.is_revisable() {
        line.extend(sides.iter().map(|side| format!("\n  {}", one_line(side))));
    }
    line
}
