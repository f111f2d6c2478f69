//! Verifying, enforcing and diagnosing.

use std::path::{Path, PathBuf};

use clap::{Args, Subcommand};
use serde_json::{Value, json};

use crate::agents::backends::Agent;
use crate::cli::args::AnyTopic;
use crate::cli::{Context, Exit, typed, ui};
use crate::error::{AtPath, Failure, Hint, Result};
use crate::identity::TrustList;
use crate::protocol::text::count;
use crate::render::look::{BAD, BOLD, CAUTION, DIM, GOOD, Look};
use crate::render::{json as forms, review, state_in_words};
use crate::service::audit::{self, Audit};
use crate::service::doctor::{self, Finding, Health};
use crate::service::gate::Hook;
use crate::service::hooks::{self, HookSettings, Site};
use crate::store::repo::objects::short;
use crate::store::settings::{self, Settings};

fn prefix_or_ours(stated: Option<&str>, context: &Context) -> Result<String> {
    stated.map_or_else(|| Ok(Settings::read(&context.config()?.store_dir)?.prefix), settings::check_prefix)
}

#[derive(Debug, Args)]
pub struct Verify {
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
    /// Check this decision record against its debate
    #[arg(long, value_name = "FILE", conflicts_with = "topic")]
    record: Option<PathBuf>,
    /// How many guests on the trust list must have approved the record's revision
    #[arg(long, value_name = "N", requires = "record")]
    approvals: Option<usize>,
}

impl Verify {
    pub fn run(self, context: &Context) -> Exit {
        let (service, topic) = (context.service()?, self.topic.topic.as_deref());
        let trust = TrustList {
            exclusive: self.trusted,
            ..self.trust.as_deref().map_or_else(|| Ok(service.store.trust.clone()), TrustList::read)?
        };
        if self.trusted && trust.entries.is_empty() {
            ui::notice(
                "the trust list is empty, so no key can pass; list your own too: `debate key show NAME | debate trust add NAME -`",
            );
        }
        if let Some(file) = &self.record {
            let verdict = service.check_record(file, self.repo.as_deref(), self.approvals.unwrap_or(0), &trust)?;
            let approvals = if verdict.approvals.is_empty() {
                "no guest on the trust list".to_owned()
            } else {
                verdict.approvals.join(", ")
            };
            let text = format!(
                "{}: matches {} at {} ({}); approved by {approvals}",
                file.display(),
                verdict.slug,
                short(&verdict.commit),
                verdict.outcome
            );
            return context.ui.answer(|| json!({"valid": true, "record": verdict}), || context.ui.line(text));
        }
        let (audits, mut problems) = match &self.repo {
            Some(repo) => (
                audit::audit_repository(repo, &prefix_or_ours(self.prefix.as_deref(), context)?, topic, &trust)?,
                Vec::new(),
            ),
            None => service.audit(topic, &trust)?,
        };
        if audits.is_empty() && problems.is_empty() {
            ui::notice("there is no debate to verify");
        }
        problems.extend(audits.iter().filter_map(|audit| Some(audit.damage.as_ref()?.to_error(&audit.slug))));
        let value = json!({"valid": problems.is_empty(), "debates": audits.iter().map(|audit| audit_json(audit, &trust)).collect::<Value>()});
        context.ui.answer_with_problems(
            value,
            audits.iter().map(|audit| audit_text(audit, &trust, context.ui.look)).collect(),
            &problems,
        )
    }
}

fn audit_json(audit: &Audit, trust: &TrustList) -> Value {
    let head = audit.head.as_ref();
    json!({
        "slug": audit.slug,
        "ref": audit.reference,
        "valid": audit.damage.is_none(),
        "commit": head.map(|head| &head.commit),
        "blocks": head.map(|head| head.state.blocks),
        "status": head.map(|head| head.state.status()),
        "keys": head.map(|head| forms::keys(&head.state, trust)),
        "problem": audit.damage.as_ref().map(|damage| json!({"commit": damage.commit, "rule": damage.violation.rule, "message": damage.violation.detail})),
    })
}

fn audit_text(audit: &Audit, trust: &TrustList, look: Look) -> String {
    let name = look.paint(BOLD, audit.reference.as_deref().unwrap_or(&audit.slug));
    let Some(head) = &audit.head else { return format!("{name}: {}\n", look.paint(BAD, "FAILED")) };
    let (blocks, commit) = (count(head.state.blocks as usize, "block"), short(&head.commit));
    let verdict = match audit.damage {
        None => format!(
            "{}, {blocks} up to {commit}; {}",
            look.paint(GOOD, "valid"),
            look.paint(DIM, &state_in_words(&head.state))
        ),
        Some(_) => format!("{} after {commit} and {blocks}", look.paint(BAD, "FAILED")),
    };
    let imported = head
        .header
        .importer
        .as_ref()
        .map(|name| format!("  Its first commit is an imported history, which only {name} signed.\n"));
    format!("{name}: {verdict}\n{}{}", look.table(&review::key_rows(&head.state, trust)), imported.unwrap_or_default())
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

#[derive(Debug, Subcommand)]
#[command(defer = true)]
pub enum Hooks {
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
        #[arg(value_parser = typed::one_of(Hook::ALL, Hook::name))]
        hook: Hook,
        #[command(flatten)]
        options: HookOptions,
    },
}

impl Hooks {
    pub fn run(self, context: &Context) -> Exit {
        let ui = context.ui;
        match self {
            Hooks::Install { repo, options } => {
                let (site, program) = (Site::of(&repo)?, std::env::current_exe().at(Path::new("this program"))?);
                let prefix = prefix_or_ours(options.prefix.as_deref(), context)?;
                let earlier = site.install(&HookSettings {
                    program: &program,
                    prefix: &prefix,
                    trust: options.trust.as_deref(),
                })?;
                let (path, earlier) = (site.path.display().to_string(), earlier.map(|path| path.display().to_string()));
                let kept = earlier
                    .as_ref()
                    .map(|earlier| format!("\nYour own hook still runs after it, from {earlier}"))
                    .unwrap_or_default();
                ui.answer(
                    || json!({"hook": site.hook.name(), "path": path, "earlier": earlier}),
                    || ui.line(format_args!("Installed {path}{kept}")),
                )
            }
            Hooks::Uninstall { repo } => {
                let site = Site::of(&repo)?;
                let (removed, path) = (site.uninstall()?, site.path.display().to_string());
                ui.answer(
                    || json!({"removed": removed, "path": path}),
                    || {
                        ui.line(if removed {
                            format!("Removed ours from {path}")
                        } else {
                            format!("Ours is not at {path}")
                        })
                    },
                )
            }
            Hooks::Show { hook, options } => {
                let prefix = prefix_or_ours(options.prefix.as_deref(), context)?;
                let script = hooks::script(
                    hook,
                    &HookSettings { program: Path::new("debate"), prefix: &prefix, trust: options.trust.as_deref() },
                )?;
                ui.answer(|| json!({"script": script}), || script.clone())
            }
        }
    }
}

pub fn doctor(context: &Context) -> Exit {
    let (config, look) = (context.config()?, context.ui.look);
    let findings: Vec<Finding> = std::thread::scope(|scope| {
        let agents: Vec<_> =
            Agent::programs().into_iter().map(|agent| scope.spawn(move || agent.backend().examine())).collect();
        doctor::examine(&config, context.offline)
            .into_iter()
            .chain(agents.into_iter().filter_map(|agent| agent.join().ok()?))
            .collect()
    });
    let fix = |finding: &Finding| Hint::all_worded(&finding.fix, crate::cli::hints::word);
    let check = |finding: &Finding| json!({"check": finding.check, "health": finding.health, "detail": finding.detail, "fix": fix(finding)});
    let lines = |finding: &Finding| {
        let (style, word) = match finding.health {
            Health::Ok => (GOOD, "ok  "),
            Health::Warn => (CAUTION, "warn"),
            Health::Fail => (BAD, "FAIL"),
        };
        let fixes: String = fix(finding)
            .iter()
            .flat_map(|fix| fix.lines())
            .map(|fix| format!("{:15}fix: {}\n", "", look.paint(BOLD, fix)))
            .collect();
        format!(
            "{} {:<9} {}\n{fixes}",
            look.paint(style, word),
            finding.check,
            look.paint(anstyle::Style::new(), &finding.detail)
        )
    };
    let is_healthy = findings.iter().all(|finding| finding.health != Health::Fail);
    context.ui.answer(
        || json!({"healthy": is_healthy, "checks": findings.iter().map(check).collect::<Value>()}),
        || findings.iter().map(lines).collect(),
    )?;
    Ok(if is_healthy { 0 } else { Failure::Refused.exit_code() })
}
