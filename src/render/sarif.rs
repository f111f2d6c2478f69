//! The findings that stand, as a SARIF 2.1.0 log.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;

use crate::protocol::acts::{Check, Citation};
use crate::protocol::point::{PointId, PointStatus, Severity};
use crate::protocol::proof::ProofResult;
use crate::protocol::{CommitId, Slug};
use crate::report::{Comment, Evidence, PointReport, Report};
use crate::review::citations::inner_path;
use crate::review::diff;
use crate::review::findings::Fate;
use crate::review::omissions::{Omission, Reason};
use crate::system::http::escaped_path;

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

#[derive(Serialize, JsonSchema)]
pub struct Sarif {
    #[serde(rename = "$schema")]
    schema: &'static str,
    version: &'static str,
    runs: [Run; 1],
}

#[derive(Serialize, JsonSchema)]
struct Run {
    tool: Tool,
    results: Vec<Finding>,
    properties: AboutRun,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct AboutRun {
    slug: Slug,
    /// The debate's last commit.
    commit: Option<CommitId>,
    /// Null while the findings may still change.
    outcome: Option<&'static str>,
    /// The changed files that no seat was shown.
    not_reviewed: Vec<String>,
    /// The same files with the reason for each, and those in which a value was redacted.
    omissions: Vec<Omission>,
    /// Why the gate does not pass, whatever the findings are.
    incomplete: Vec<String>,
    /// The findings that a person has dismissed or deferred. They are not among the results.
    set_aside: Vec<SetAside>,
    /// The part that each such seat was told to play.
    roles: BTreeMap<String, String>,
}

#[derive(Serialize, JsonSchema)]
struct SetAside {
    point: PointId,
    title: String,
    status: PointStatus,
    by: String,
    reason: String,
}

impl SetAside {
    fn of(PointReport { point, .. }: &PointReport) -> Option<Self> {
        let triage = point.course.as_ref()?.triage.as_ref()?;
        point.status.is_set_aside().then(|| Self {
            point: point.id,
            title: point.title.clone(),
            status: point.status,
            by: triage.by.clone(),
            reason: triage.reason.clone(),
        })
    }
}

#[derive(Serialize, JsonSchema)]
struct Tool {
    driver: Driver,
}

#[derive(Serialize, JsonSchema)]
struct Driver {
    name: &'static str,
    version: &'static str,
    rules: [Rule; 4],
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Rule {
    id: Severity,
    short_description: Text,
    full_description: Text,
    help: Text,
}

#[derive(Serialize, JsonSchema)]
struct Text {
    text: String,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Finding {
    rule_id: Severity,
    level: &'static str,
    message: Text,
    locations: Vec<Location>,
    related_locations: Vec<Location>,
    /// The same in every revision, so that code scanning keeps one alert for it.
    partial_fingerprints: BTreeMap<&'static str, String>,
    properties: AboutFinding,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct AboutFinding {
    point: PointId,
    status: Fate,
    found_by: Vec<String>,
    found_independently_by: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    proof: Option<AboutProof>,
}

#[derive(Serialize, JsonSchema)]
struct AboutProof {
    result: ProofResult,
    before: Option<ProofResult>,
    machines: usize,
    script: String,
    output: String,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Location {
    id: usize,
    physical_location: Place,
    properties: AboutLocation,
}

#[derive(Serialize, JsonSchema)]
struct AboutLocation {
    check: Check,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Place {
    artifact_location: Artifact,
    region: Region,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Artifact {
    uri: String,
    uri_base_id: &'static str,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Region {
    start_line: usize,
    end_line: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    snippet: Option<Text>,
}

impl Region {
    fn at(line: u32, code: Option<&String>) -> Self {
        Self {
            start_line: line as usize,
            end_line: line as usize + code.map_or(0, |code| code.matches('\n').count()),
            snippet: code.map(|code| Text { text: code.clone() }),
        }
    }
}

impl Sarif {
    pub fn of(report: &Report) -> Self {
        let history = report.history;
        let rule = |severity: Severity| {
            Rule {
            id: severity,
            short_description: Text {
                text: format!("A finding that is rated {}", severity.word()),
            },
            full_description: Text {
                text: format!("A defect that a reviewing model raised, and that is rated {}.", severity.word()),
            },
            help: Text {
                text: "Check the finding against the code. `debate doc` has what each seat said of it.".to_owned(),
            },
        }
        };
        let driver = Driver {
            name: "debate",
            version: env!("CARGO_PKG_VERSION"),
            rules: Severity::ALL.map(rule),
        };
        let conclusion = history.state.standing_conclusion();
        let omitted = report
            .scope
            .as_ref()
            .map(|scope| scope.omissions.clone())
            .unwrap_or_default();
        let files = diff::parse(history.diff().unwrap_or_default());
        let first_file = files
            .into_iter()
            .find_map(|file| file.new)
            .unwrap_or_else(|| ".".to_owned());
        let run = Run {
            tool: Tool { driver },
            results: (report.findings().into_iter())
                .map(|finding| Finding::of(finding, &history.header.id, &first_file))
                .collect(),
            properties: AboutRun {
                slug: history.header.slug.clone(),
                commit: history.tip.clone(),
                outcome: conclusion.map(|conclusion| conclusion.outcome.word()),
                not_reviewed: (omitted.iter())
                    .filter(|omission| omission.reason != Reason::Redacted)
                    .map(|omission| omission.path.clone())
                    .collect(),
                omissions: omitted,
                incomplete: report.gaps.clone(),
                set_aside: report.points.iter().filter_map(SetAside::of).collect(),
                roles: (history.header.roles())
                    .map(|(seat, role)| (seat.to_owned(), role.to_owned()))
                    .collect(),
            },
        };
        Self {
            schema: SCHEMA,
            version: "2.1.0",
            runs: [run],
        }
    }
}

impl Finding {
    /// Code scanning rejects a whole log for one result with no location, so one that cites nothing is put on `first_file`.
    fn of(finding: &PointReport, debate_id: &str, first_file: &str) -> Self {
        let point = &finding.point;
        let mut paragraphs = vec![format!("{} ({})", point.title, finding.fate.word())];
        paragraphs.extend(finding.evidence.first().map(Evidence::sentence));
        paragraphs.extend(finding.why.map(str::to_owned));
        paragraphs.extend(finding.retreat.clone());
        paragraphs.extend(finding.fix.map(|fix| format!("Fix: {fix}")));
        paragraphs.extend(finding.comments.iter().map(Comment::sentence));
        // In a SARIF message, brackets make a link and braces a placeholder.
        let escapes = [("[", "\\["), ("]", "\\]"), ("{", "{{"), ("}", "}}")];
        let text = escapes
            .iter()
            .fold(paragraphs.join("\n\n"), |text, (sign, escaped)| {
                text.replace(sign, escaped)
            });
        // Where the cited code has changed since, only its file is still known.
        let file_only = |(_, cite): &(usize, Citation)| Citation {
            line: None,
            ..cite.clone()
        };
        let cites = finding
            .cites
            .iter()
            .cloned()
            .chain(finding.earlier_cites.iter().map(file_only));
        let cites: Vec<Citation> = cites.collect();
        let mut places = cites.iter().enumerate().filter_map(Location::of);
        Self {
            rule_id: finding.gravity(),
            level: match finding.gravity() {
                Severity::Critical | Severity::Major => "error",
                Severity::Minor => "warning",
                Severity::Suggestion => "note",
            },
            message: Text { text },
            locations: vec![
                places
                    .next()
                    .unwrap_or_else(|| Location::of_file(first_file)),
            ],
            partial_fingerprints: BTreeMap::from([(
                "debateFinding/v1",
                format!("{debate_id}:{}", point.id),
            )]),
            related_locations: places.collect(),
            properties: AboutFinding {
                proof: finding.evidence.first().map(|evidence| AboutProof {
                    result: evidence.result,
                    before: evidence.before,
                    machines: evidence.machines,
                    script: evidence.proof.script.to_owned(),
                    output: evidence.output.to_owned(),
                }),
                point: point.id,
                status: finding.fate,
                found_by: finding
                    .finders
                    .iter()
                    .map(|seat| seat.to_string())
                    .collect(),
                found_independently_by: finding
                    .independent
                    .iter()
                    .map(|seat| seat.to_string())
                    .collect(),
            },
        }
    }
}

impl Location {
    fn of_file(path: &str) -> Self {
        Self {
            id: 0,
            physical_location: Place {
                artifact_location: Artifact {
                    uri: escaped_path(path),
                    uri_base_id: "%SRCROOT%",
                },
                region: Region::at(1, None),
            },
            properties: AboutLocation {
                check: Check::Unchecked,
            },
        }
    }

    /// A citation that was not found is no place.
    fn of((id, cite): (usize, &Citation)) -> Option<Self> {
        let check = cite.check.unwrap_or(Check::Unchecked);
        if check == Check::NotFound {
            return None;
        }
        let code = cite.quote.as_ref().filter(|_| check == Check::Found);
        Some(Self {
            id,
            physical_location: Place {
                artifact_location: Artifact {
                    uri: escaped_path(inner_path(&cite.path)?),
                    uri_base_id: "%SRCROOT%",
                },
                // Code scanning needs a line, so the first stands for the whole file.
                region: cite
                    .line
                    .filter(|line| *line > 0)
                    .map_or(Region::at(1, None), |line| Region::at(line, code)),
            },
            properties: AboutLocation { check },
        })
    }
}
