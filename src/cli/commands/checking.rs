//! Verifying, enforcing and diagnosing.

use std::path::{Path, PathBuf};

use clap::{Args, Subcommand};

use super::proving::{self, ProveArgs};
use crate::agents::backends::Agent;
use crate::agents::seating::checkup;
use crate::agents::seating::panel::Roster;
use crate::app::App;
use crate::app::admin::doctor::{self, Diagnosis, Health};
use crate::app::admin::hook_check::Hook;
use crate::app::admin::hooks::{self, HookSettings, HookSite};
use crate::app::admin::verify::{self, Audit};
use crate::app::code::citation_check::{CheckCitations, Rechecked, Rechecks};
use crate::app::decisions::record_check::check_record;
use crate::app::proofs::repeat::Repeated;
use crate::app::proofs::sandbox;
use crate::cli::context::Context;
use crate::cli::environment;
use crate::cli::exit::{Ending, Exit};
use crate::cli::operands::AnyTopic;
use crate::cli::{json, parsers, ui};
use crate::error::{AtPath, Error, Result};
use crate::identity::TrustList;
use crate::protocol::acts::Check;
use crate::protocol::frozen::text::{count, printable_line};
use crate::protocol::proof::ProofResult;
use crate::render::markdown::citations::place;
use crate::render::state_in_words;
use crate::render::terminal::look::{BAD, BOLD, CAUTION, DIM, GOOD, Look};
use crate::render::terminal::review;
use crate::store::repo::objects::short;
use crate::store::settings::{self, Settings};

fn prefix_or_ours(stated: Option<&str>, context: &Context) -> Result<String> {
    stated.map_or_else(
        || Ok(Settings::read(&context.config()?.store_dir)?.prefix),
        settings::check_prefix,
    )
}

#[derive(Debug, Args)]
pub struct VerifyArgs {
    #[command(flatten)]
    topic: AnyTopic,
    /// Read this clone or bare repository instead of the store
    #[arg(long, value_name = "DIR")]
    repo: Option<PathBuf>,
    /// What debate branches start with in that repository
    #[arg(long, value_name = "P", requires = "repo")]
    prefix: Option<String>,
    /// Fail on any key that is not on the trust list
    #[arg(long)]
    trusted: bool,
    /// Use this trust list instead of your own
    #[arg(long, value_name = "FILE")]
    trust: Option<PathBuf>,
    /// Look the citations up again, in this clone of the project
    #[arg(long, value_name = "DIR", conflicts_with = "record")]
    source: Option<PathBuf>,
    #[command(flatten)]
    prove: ProveArgs,
    /// Check this decision record against its debate
    #[arg(long, value_name = "FILE", conflicts_with = "topic")]
    record: Option<PathBuf>,
    /// How many guests on the trust list must have approved the record's revision
    #[arg(long, value_name = "N", requires = "record")]
    approvals: Option<usize>,
}

impl VerifyArgs {
    pub fn run(self, context: &Context) -> Exit {
        // A check of another repository sets up no store.
        let app = match self.repo {
            Some(_) => App::new(context.config()?, context.offline)?,
            None => context.app()?,
        };
        let prover = match &self.source {
            Some(source) => self.prove.prover(
                &app.store.config,
                Some(&source.canonicalize().reading(source)?),
            )?,
            None if self.prove.is_asked_for() => {
                return Err(Error::usage("proofs are run on the project's code")
                    .hint("add `--source DIR`, with a clone of it"));
            }
            None => None,
        };
        let topic = self.topic.topic.as_deref();
        let mut trust = match &self.trust {
            Some(file) => TrustList::read(file)?,
            None => app.store.trust.clone(),
        };
        trust.exclusive = self.trusted;
        if self.trusted && trust.entries.is_empty() {
            ui::notice(
                "the trust list is empty, so no key can pass; list your own too: `debate key show NAME | debate trust add NAME -`",
            );
        }
        if let Some(file) = &self.record {
            let (repo, least_approvals) = (self.repo.as_deref(), self.approvals.unwrap_or(0));
            let checked = check_record(&app, file, repo, least_approvals, &trust)?;
            let approvals = match checked.approvals.is_empty() {
                true => "nobody whose key is on your trust list".to_owned(),
                false => checked.approvals.join(", "),
            };
            let text = context.ui.line(format_args!(
                "{}: matches {} at {} ({}); approved by {approvals}",
                file.display(),
                checked.slug,
                short(&checked.commit),
                checked.outcome
            ));
            let value = json::VerifiedRecord {
                valid: true,
                checked,
            };
            return context.ui.answer(|| value, || text);
        }
        let (audits, mut problems) = match &self.repo {
            Some(repo) => {
                let prefix = prefix_or_ours(self.prefix.as_deref(), context)?;
                let audits = verify::audit_repository(repo, &prefix, topic, &trust)?;
                (audits, Vec::new())
            }
            None => verify::audit_store(&app, topic, &trust)?,
        };
        if audits.is_empty() && problems.is_empty() {
            ui::notice("there is no debate to verify");
        }
        problems.extend(audits.iter().filter_map(Audit::problem));
        let mut rechecks = vec![Rechecks::default(); audits.len()];
        if let Some(source) = &self.source {
            let check = CheckCitations {
                source,
                repo: self.repo.as_deref(),
                is_named: topic.is_some(),
                prover: prover.as_deref(),
            };
            let (checked, faults) = check.run(&app, &audits)?;
            rechecks = checked;
            problems.extend(faults);
        }
        let (mut debates, mut text) = (Vec::new(), String::new());
        for (audit, rechecks) in audits.iter().zip(&rechecks) {
            debates.push(json::VerifiedDebate::of(audit, rechecks, &trust));
            text += &audit_text(audit, rechecks, &trust, context.ui.look);
            text.extend(rechecks.citations.as_deref().map(citations_text));
            text.extend(rechecks.proofs.as_deref().map(proofs_text));
        }
        let valid = problems.is_empty();
        let value = json::Verified { valid, debates };
        context.ui.answer_with_problems(value, text, &problems)
    }
}

fn citations_text(citations: &[Rechecked]) -> String {
    if citations.is_empty() {
        return "  It has no citations.\n".to_owned();
    }
    let signed_as = |check: Check| {
        let is_so =
            move |cite: &&Rechecked| cite.citation.check.unwrap_or(Check::Unchecked) == check;
        citations.iter().filter(is_so)
    };
    let mut counts = Vec::new();
    for (check, words) in [
        (Check::Found, "found"),
        (Check::NotFound, "not found"),
        (Check::Unchecked, "unchecked"),
    ] {
        if let all @ 1.. = signed_as(check).count() {
            let there = signed_as(check).filter(|cite| cite.now == Check::Found);
            counts.push(format!("{} of {all} signed as {words}", there.count()));
        }
    }
    let mut text = format!("  Citations that are in the code: {}.\n", counts.join(", "));
    for cite in signed_as(Check::Unchecked).filter(|cite| cite.now == Check::NotFound) {
        let (n, by, place) = (cite.n, &cite.by, place(&cite.citation));
        let why = cite.why.as_deref().unwrap_or_default();
        let line = format!("  Block {n} by {by} cites {place} unchecked, and {why}.");
        text += &format!("{}\n", printable_line(&line));
    }
    text
}

fn proofs_text(proofs: &[Repeated]) -> String {
    if proofs.is_empty() {
        return "  It has no proofs.\n".to_owned();
    }
    let line = |proof: &Repeated| {
        let signed = match proof.result {
            ProofResult::Unrun => "with no signed result".to_owned(),
            result if result == proof.now => "as signed".to_owned(),
            result => format!("but signed as {}", result.word()),
        };
        let mut line = format!(
            "  The proof of {} on {} is {} here, {signed}.",
            proof.point,
            proof.code(),
            proof.now.word()
        );
        if proof.now == ProofResult::Undecided {
            let mut end: Vec<&str> = proof.output.lines().rev().take(2).collect();
            end.reverse();
            line += &format!(" Its output ends: {}", end.join(" "));
        }
        format!("{}\n", printable_line(&line))
    };
    proofs.iter().map(line).collect()
}

fn audit_text(audit: &Audit, rechecks: &Rechecks, trust: &TrustList, look: Look) -> String {
    let name = look.paint(BOLD, audit.reference.as_deref().unwrap_or(&audit.slug));
    let Some(head) = &audit.head else {
        return format!("{name}: {}\n", look.paint(BAD, "FAILED"));
    };
    let (blocks, commit) = (
        count(head.state.blocks as usize, "block"),
        short(&head.commit),
    );
    let verdict = match (&audit.damage, rechecks.false_kind()) {
        (None, Some(kind)) => format!(
            "{} in its {kind}, though its {blocks} up to {commit} keep the rules",
            look.paint(BAD, "FAILED")
        ),
        (None, None) => format!(
            "{}, {blocks} up to {commit}; {}",
            look.paint(GOOD, "valid"),
            look.paint(DIM, &state_in_words(&head.state))
        ),
        (Some(_), _) => format!("{} after {commit} and {blocks}", look.paint(BAD, "FAILED")),
    };
    let imported = head.header.importer.as_ref().map(|name| {
        format!("  Its first commit is an imported history, which only {name} signed.\n")
    });
    format!(
        "{name}: {verdict}\n{}{}",
        look.table(&review::key_rows(&head.state, trust)),
        imported.unwrap_or_default()
    )
}

#[derive(Debug, Args)]
pub struct HookOptions {
    /// Let in only the keys on this trust list
    #[arg(long, value_name = "FILE")]
    trust: Option<PathBuf>,
    /// What debate branches start with; by default as in your store
    #[arg(long, value_name = "P")]
    prefix: Option<String>,
}

impl HookOptions {
    fn settings(self, program: PathBuf, context: &Context) -> Result<HookSettings> {
        Ok(HookSettings {
            program,
            prefix: prefix_or_ours(self.prefix.as_deref(), context)?,
            trust: self.trust,
        })
    }
}

#[derive(Debug, Subcommand)]
#[command(defer = true)]
pub enum HooksArgs {
    /// Install pre-receive in a bare repository, or pre-push in a clone
    Install {
        /// The repository
        #[arg(default_value = ".")]
        repo: PathBuf,
        #[command(flatten)]
        options: HookOptions,
    },
    /// Remove the hook, and restore the one that was there
    Uninstall {
        /// The repository
        #[arg(default_value = ".")]
        repo: PathBuf,
    },
    /// Print a hook's script, for a server that keeps hooks its own way
    Show {
        /// Which one
        #[arg(value_parser = parsers::one_of(Hook::ALL, Hook::name))]
        hook: Hook,
        #[command(flatten)]
        options: HookOptions,
    },
}

impl HooksArgs {
    pub fn run(self, context: &Context) -> Exit {
        let ui = context.ui;
        match self {
            Self::Install { repo, options } => {
                let site = HookSite::of(&repo)?;
                let program = std::env::current_exe().at(Path::new("this program"))?;
                let earlier = site.install(&options.settings(program, context)?)?;
                let installed = json::HookInstalled {
                    hook: site.hook.name(),
                    path: site.path.display().to_string(),
                    earlier: earlier.map(|path| path.display().to_string()),
                };
                let mut text = format!("Installed {}", installed.path);
                if let Some(earlier) = &installed.earlier {
                    text += &format!("\nYour own hook still runs after it, from {earlier}");
                }
                ui.answer(|| installed, || ui.line(text))
            }
            Self::Uninstall { repo } => {
                let site = HookSite::of(&repo)?;
                let (removed, path) = (site.uninstall()?, site.path.display().to_string());
                let text = match removed {
                    true => format!("Removed ours from {path}"),
                    false => format!("Ours is not at {path}"),
                };
                ui.answer(|| json::HookRemoved { removed, path }, || ui.line(text))
            }
            Self::Show { hook, options } => {
                let script = hooks::script(hook, &options.settings("debate".into(), context)?)?;
                let text = script.clone();
                ui.answer(|| json::HookScript { script }, || text)
            }
        }
    }
}

pub fn doctor(context: &Context) -> Exit {
    let (config, look) = (context.store_config()?, context.ui.look);
    let offline = context.offline;
    // A settings file that cannot be read is reported with the other settings.
    let named = Roster::read(&config).map_or(Vec::new(), |roster| roster.named_agents());
    let private = proving::private_paths(&config)?;
    let findings: Vec<Diagnosis> = std::thread::scope(|scope| {
        let mut agents = Vec::new();
        for agent in Agent::programs() {
            agents.push(scope.spawn(move || agent.backend().examine()));
        }
        for seat in named {
            agents.push(scope.spawn(move || {
                Some(match seat {
                    Ok(seat) => {
                        let credentials = environment::access(std::slice::from_ref(&seat));
                        checkup::examine(&seat, credentials, offline)
                    }
                    Err(error) => Diagnosis::fail("agent", error),
                })
            }));
        }
        doctor::examine(&config, offline)
            .into_iter()
            .chain([sandbox::examine(&config, &private)])
            .chain(agents.into_iter().filter_map(|agent| agent.join().ok()?))
            .collect()
    });
    let checks: Vec<_> = findings.into_iter().map(json::Examined::of).collect();
    let mut text = String::new();
    for finding in &checks {
        let (style, word) = match finding.health {
            Health::Ok => (GOOD, "ok  "),
            Health::Warn => (CAUTION, "warn"),
            Health::Fail => (BAD, "FAIL"),
        };
        let detail = look.paint(anstyle::Style::new(), &finding.detail);
        text += &format!(
            "{} {:<9} {detail}\n",
            look.paint(style, word),
            finding.check
        );
        for fix in finding.fix.iter().flat_map(|fix| fix.lines()) {
            text += &format!("{:15}fix: {}\n", "", look.paint(BOLD, fix));
        }
    }
    let healthy = checks.iter().all(|check| check.health != Health::Fail);
    context
        .ui
        .answer(|| json::Checkup { healthy, checks }, || text)?;
    Ok(if healthy {
        Ending::Done
    } else {
        Ending::Refused
    })
}
