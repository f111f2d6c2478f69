//! The JSON Schemas of a move and of every output.

use clap::Args;
use clap::builder::PossibleValuesParser;
use schemars::Schema;

use crate::cli::context::Context;
use crate::cli::exit::Exit;
use crate::cli::json::{OUTPUTS, SchemaName};
use crate::cli::parsers;
use crate::error::Error;
use crate::moves;
use crate::protocol::Mode;

const MOVE: SchemaName = SchemaName {
    name: "move",
    commands: "what speak takes",
};

#[derive(Debug, Args)]
pub struct SchemaArgs {
    /// `move`, or an output; the names are listed if left out
    #[arg(value_parser = PossibleValuesParser::new(names().map(|listed| listed.name)), hide_possible_values = true)]
    name: Option<String>,
    /// With `move`, only the fields of this mode
    #[arg(long, requires = "name", value_parser = parsers::one_of(Mode::ALL, Mode::word))]
    mode: Option<Mode>,
}

fn names() -> impl Iterator<Item = SchemaName> {
    let outputs = OUTPUTS.iter().map(|output| SchemaName {
        name: output.name,
        commands: output.commands,
    });
    [MOVE].into_iter().chain(outputs)
}

impl SchemaArgs {
    pub fn run(self, context: &Context) -> Exit {
        let Some(name) = self.name else {
            let line = |listed: SchemaName| format!("{:<16} {}\n", listed.name, listed.commands);
            return context.ui.answer(
                || names().collect::<Vec<_>>(),
                || names().map(line).collect(),
            );
        };
        let schema = match OUTPUTS.iter().find(|output| output.name == name) {
            Some(_) if self.mode.is_some() => {
                return Err(
                    Error::usage("only the schema of a move depends on the mode")
                        .hint("leave out --mode"),
                );
            }
            Some(output) => (output.schema)(),
            None => Schema::try_from(moves::schema::strict(self.mode))
                .expect("a move's schema is an object"),
        };
        context
            .ui
            .answer(|| schema.clone(), || format!("{:#}\n", schema.as_value()))
    }
}
