//! This machine's keys, and the trust list.

use std::path::{Path, PathBuf};

use anstyle::Style;
use clap::Subcommand;

use crate::app::admin::keys;
use crate::app::admin::trust;
use crate::app::names::name_of;
use crate::cli::context::Context;
use crate::cli::exit::Exit;
use crate::cli::operands::Seated;
use crate::cli::{body, json, ui};
use crate::error::{Code, Error};
use crate::identity::signer::KEY_FILE_BYTES;
use crate::identity::trust::{SEAT_OF, TrustEntry};
use crate::protocol::PublicKey;
use crate::protocol::frozen::text::count;
use crate::render::terminal::look::{BOLD, DIM};
use crate::system::files;

#[derive(Debug, Subcommand)]
#[command(defer = true)]
pub enum KeyArgs {
    /// Print a name's public key, making the key if need be
    Show {
        /// A seat's or guest's name
        name: String,
    },
    /// Sign with your own SSH key, also one that is encrypted or in an ssh-agent
    Use {
        /// A seat's or guest's name
        name: String,
        /// The private key, or the .pub file of a key in an ssh-agent
        file: PathBuf,
        /// The address on your commits; by default git's user.email
        #[arg(long)]
        email: Option<String>,
    },
    /// Move a name in one debate to a new key, signed with the old
    Rotate(Seated),
}

impl KeyArgs {
    pub fn run(self, context: &Context) -> Exit {
        let (name, key) = match self {
            Self::Show { name } => {
                let signer = context.config()?.keyring().current(&name_of(&name)?)?;
                (signer.name, signer.public)
            }
            Self::Use { name, file, email } => {
                let signer = keys::use_key(
                    &context.config()?,
                    &name_of(&name)?,
                    &file,
                    email.as_deref(),
                )?;
                (signer.name, signer.public)
            }
            Self::Rotate(seat) => {
                let name = name_of(&seat.me)?;
                let (written, key) = keys::rotate(&context.app()?, &seat.topic, &name)?;
                ui::notice(format!(
                    "whoever has {name} on their trust list must add this key too"
                ));
                written.delivered().map(|_| (name.to_string(), key))?
            }
        };
        context.ui.answer(
            || json::OwnKey {
                name: name.clone(),
                key: key.to_string(),
                fingerprint: key.fingerprint(),
            },
            || format!("{key} {name}\n"),
        )
    }
}

#[derive(Debug, Subcommand)]
#[command(defer = true)]
pub enum TrustArgs {
    /// List a key for a name; from then on, no unlisted key is believed for that name
    Add {
        /// A seat's or guest's name
        name: String,
        /// What `debate key show` printed; `-` is standard input
        pubkey_file: PathBuf,
        /// In the list that the project's debate.toml names, and not in your own
        #[arg(long)]
        project: bool,
    },
    /// Unlist a name, or one of its keys
    Remove {
        /// A name on the list
        name: String,
        /// Only the key with this fingerprint
        fingerprint: Option<String>,
        /// In the list that the project's debate.toml names, and not in your own
        #[arg(long)]
        project: bool,
    },
    /// Show the trust list
    List,
}

impl TrustArgs {
    pub fn run(self, context: &Context) -> Exit {
        let (config, ui) = (context.store_config()?, context.ui);
        match self {
            Self::Add {
                name,
                pubkey_file,
                project,
            } => {
                let name = name_of(&name)?;
                let text = match pubkey_file == Path::new("-") {
                    true => crate::protocol::body::decode(body::standard_input()?)
                        .map_err(|why| Error::refused(Code::Encoding, why.to_string()))?,
                    false => files::read_text(&pubkey_file, KEY_FILE_BYTES)?,
                };
                let list = trust::list_path(&config, project)?;
                let listed = trust::add(&config, &list, &name, &text)?;
                let fingerprints = |keys: &[PublicKey]| {
                    keys.iter().map(PublicKey::fingerprint).collect::<Vec<_>>()
                };
                let (added, own) = (fingerprints(&listed.new), fingerprints(&listed.own));
                if !own.is_empty() {
                    ui::notice(format!(
                        "this machine has its own key for {name}, {}, which is listed too, so that what it signed stays valid",
                        own.join(", ")
                    ));
                }
                let text = if added.is_empty() {
                    format!("{name} has that key already\n")
                } else {
                    format!("{name} is trusted with {}\n", added.join(", "))
                };
                ui.answer(
                    || json::TrustAdded {
                        name: name.to_string(),
                        added,
                        own,
                    },
                    || text,
                )
            }
            Self::Remove {
                name,
                fingerprint,
                project,
            } => {
                let list = trust::list_path(&config, project)?;
                let removed =
                    trust::remove(&config, &list, &name.to_lowercase(), fingerprint.as_deref())?;
                if project {
                    ui::notice(
                        "a key on the default branch counts until this change is merged there",
                    );
                }
                ui.answer(
                    || json::TrustRemoved {
                        name: name.clone(),
                        removed,
                    },
                    || ui.line(format_args!("Removed {} of {name}", count(removed, "key"))),
                )
            }
            Self::List => {
                let entries = config.trust()?.entries;
                if entries.is_empty() {
                    ui::notice(
                        "the trust list is empty; `debate trust add NAME PUBKEY_FILE` adds to it",
                    );
                }
                let fingerprint =
                    |entry: &TrustEntry| entry.key.as_ref().map(PublicKey::fingerprint);
                let value = |entry: &TrustEntry| json::TrustedKey {
                    name: entry.principals.join(","),
                    key: entry.key.as_ref().map(PublicKey::to_string),
                    fingerprint: fingerprint(entry),
                    project: entry.is_teams,
                    seat_of: entry.seat_of.clone(),
                };
                let row = |entry: &TrustEntry| {
                    let no_key = || format!("line {} gives no key that counts now", entry.line);
                    let key = fingerprint(entry).unwrap_or_else(no_key);
                    let mut cells = vec![(BOLD, entry.principals.join(",")), (Style::new(), key)];
                    if entry.is_teams {
                        cells.push((DIM, "project".to_owned()));
                    }
                    if let Some(member) = &entry.seat_of {
                        cells.push((DIM, format!("{SEAT_OF} {member}")));
                    }
                    cells
                };
                ui.answer(
                    || entries.iter().map(value).collect::<Vec<_>>(),
                    || ui.look.table(&entries.iter().map(row).collect::<Vec<_>>()),
                )
            }
        }
    }
}
