//! Commands that a shell, a hook or another copy of the tool calls.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::mpsc;

use clap::Args;
use clap_complete::env::Shells;

use crate::app::admin::hook_check;
use crate::cli::context::Context;
use crate::cli::exit::{Ending, Exit};
use crate::cli::{help, hints, json, parsers, ui};
use crate::error::{AtPath, Code, Error, Notice};
use crate::identity::TrustList;
use crate::protocol::Slug;
use crate::store::sync::cancel::Wake;
use crate::store::sync::{ssh, watch};

#[derive(Debug, Args)]
pub struct CompletionsArgs {
    /// Your shell
    #[arg(value_parser = ["bash", "zsh", "fish", "elvish", "powershell"])]
    shell: String,
}

impl CompletionsArgs {
    pub fn run(self, context: &Context) -> Exit {
        let (shells, mut script) = (Shells::builtins(), Vec::new());
        let completer = shells
            .completer(&self.shell)
            .ok_or_else(|| Error::usage("that shell is not supported"))?;
        completer
            .write_registration(
                help::COMPLETION_VARIABLE,
                "debate",
                "debate",
                "debate",
                &mut script,
            )
            .at(Path::new("the script"))?;
        print_generated(&script, context)
    }
}

fn print_generated(text: &[u8], context: &Context) -> Exit {
    let text = || String::from_utf8_lossy(text).into_owned();
    context.ui.answer(|| json::Generated { text: text() }, text)
}

#[derive(Debug, Args)]
pub struct ManArgs {
    /// Write a page for every command into this directory
    #[arg(long)]
    dir: Option<PathBuf>,
    /// Print the reference of all commands as Markdown
    #[arg(long, conflicts_with = "dir")]
    markdown: bool,
}

impl ManArgs {
    pub fn run(self, context: &Context) -> Exit {
        if let Some(dir) = &self.dir {
            std::fs::create_dir_all(dir)
                .and_then(|()| clap_mangen::generate_to((context.definition)(), dir))
                .at(dir)?;
            return context.ui.answer(
                || json::ManPages {
                    dir: dir.display().to_string(),
                },
                String::new,
            );
        }
        if self.markdown {
            return print_generated(help::reference((context.definition)()).as_bytes(), context);
        }
        let mut page = Vec::new();
        clap_mangen::Man::new(help::built((context.definition)()))
            .render(&mut page)
            .at(Path::new("the man page"))?;
        print_generated(&page, context)
    }
}

/// Installed scripts call this, so its arguments are as fixed as any other command's.
#[derive(Debug, Args)]
pub struct HookArgs {
    #[arg(value_parser = parsers::one_of(hook_check::Hook::ALL, hook_check::Hook::name))]
    hook: hook_check::Hook,
    #[arg(long, default_value = crate::store::repo::refs::DEFAULT_PREFIX)]
    prefix: String,
    #[arg(long)]
    trust: Option<PathBuf>,
}

impl HookArgs {
    pub fn run(self) -> Exit {
        let mut trust = TrustList::default();
        if let Some(path) = &self.trust {
            trust = TrustList::read(path)?;
            trust.exclusive = true;
        }
        let mut input = Vec::new();
        io::Read::read_to_end(&mut io::stdin(), &mut input).reading(Path::new("standard input"))?;
        let input = String::from_utf8_lossy(&input);
        let refusals = hook_check::judge(self.hook, &input, &self.prefix, &trust)?;
        for refusal in &refusals {
            let words = Notice::from(refusal).worded(hints::word);
            ui::say(&format!("debate: {words}"));
        }
        Ok(refusals
            .first()
            .map_or(Ending::Done, |refusal| refusal.category.into()))
    }
}

/// Runs on an SSH host for a waiter elsewhere, until that one hangs up.
#[derive(Debug, Args)]
pub struct WatchRefsArgs {
    repository: PathBuf,
    slug: Option<String>,
}

impl WatchRefsArgs {
    pub fn run(self, context: &Context) -> Exit {
        let (sender, wakes) = mpsc::channel();
        let roots = watch::ref_directories(&self.repository)
            .into_iter()
            .map(|directory| (directory, Wake::Remote))
            .collect();
        let _watcher = watch::watch_refs(roots, self.slug.map(Slug::new).as_ref(), &sender)
            .ok_or_else(|| Error::refused(Code::Io, "that repository cannot be watched"))?;
        // The first signal covers whatever happened before the watch began.
        let _ = sender.send(Wake::Remote);
        std::thread::spawn(move || {
            let _ = io::copy(&mut io::stdin(), &mut io::sink());
            sender.send(Wake::Store)
        });
        while wakes.recv() == Ok(Wake::Remote) && !context.ui.is_closed() {
            context.ui.print(&format!("{}\n", ssh::SIGNAL))?;
        }
        Ok(Ending::Done)
    }
}
