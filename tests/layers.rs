//! The shape of `src/`, read from its paths: who may use whom.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use syn::visit::{self, Visit};

/// A folder may use those of earlier rows, and no other.
const LAYERS: [&[&str]; 13] = [
    &["protocol"],
    &["error"],
    &["moves", "review", "import", "system"],
    &["prose", "record", "identity"],
    &["config", "report"],
    &["store"],
    &["render"],
    &["forge"],
    &["app"],
    &["agents"],
    &["mcp", "web"],
    &["cli"],
    &["fuzz"],
];

/// A path below `crate`. Each file is known by that of its module.
type Names = Vec<String>;

#[derive(Default)]
struct Source {
    module: Names,
    uses: BTreeSet<Names>,
    /// What `pub use` passes on. That is a signpost, and no use.
    exports: Vec<Names>,
    public_types: Vec<String>,
    /// Each method that adds a hint, with the text that it is given.
    hints: Vec<(String, String)>,
}

fn leaves(tree: &syn::UseTree, start: &[String]) -> Vec<Names> {
    let then = |name: &syn::Ident| [start, &[name.to_string()]].concat();
    match tree {
        syn::UseTree::Path(path) => leaves(&path.tree, &then(&path.ident)),
        syn::UseTree::Name(name) => vec![then(&name.ident)],
        syn::UseTree::Rename(renamed) => vec![then(&renamed.ident)],
        syn::UseTree::Glob(_) => vec![start.to_vec()],
        syn::UseTree::Group(group) => group
            .items
            .iter()
            .flat_map(|tree| leaves(tree, start))
            .collect(),
    }
}

impl Source {
    /// A path of another crate comes out as one below this module, and so counts as this file.
    fn absolute(&self, path: Names) -> Names {
        let mut names = self.module.clone();
        for name in path {
            match name.as_str() {
                "crate" => names.clear(),
                "super" => drop(names.pop()),
                "self" => {}
                _ => names.push(name),
            }
        }
        names
    }
}

/// The string literals anywhere in an expression, macros included.
#[derive(Default)]
struct Literals(String);

impl Visit<'_> for Literals {
    fn visit_lit_str(&mut self, literal: &syn::LitStr) {
        self.0 += &format!(" {}", literal.value());
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        self.0 += &format!(" {}", call.tokens);
    }
}

impl Visit<'_> for Source {
    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        let paths: Vec<Names> = leaves(&item.tree, &[])
            .into_iter()
            .map(|path| self.absolute(path))
            .collect();
        match item.vis {
            syn::Visibility::Inherited => self.uses.extend(paths),
            _ => self.exports.extend(paths),
        }
    }

    fn visit_path(&mut self, path: &syn::Path) {
        if path.segments.len() > 1 {
            let names = path
                .segments
                .iter()
                .map(|segment| segment.ident.to_string());
            self.uses.insert(self.absolute(names.collect()));
        }
        visit::visit_path(self, path);
    }

    fn visit_item(&mut self, item: &syn::Item) {
        match item {
            syn::Item::Mod(inner) if inner.ident == "tests" => return,
            syn::Item::Struct(syn::ItemStruct {
                vis: syn::Visibility::Public(_),
                ident,
                ..
            })
            | syn::Item::Enum(syn::ItemEnum {
                vis: syn::Visibility::Public(_),
                ident,
                ..
            }) => {
                self.public_types.push(ident.to_string());
            }
            _ => {}
        }
        visit::visit_item(self, item);
    }

    fn visit_expr_method_call(&mut self, call: &syn::ExprMethodCall) {
        if call.method == "hint" || call.method == "terminal_hint" {
            let mut literals = Literals::default();
            call.args
                .iter()
                .for_each(|argument| literals.visit_expr(argument));
            self.hints.push((call.method.to_string(), literals.0));
        }
        visit::visit_expr_method_call(self, call);
    }
}

fn read(directory: &Path, module: &[String], sources: &mut BTreeMap<Names, Source>) {
    for path in fs::read_dir(directory)
        .unwrap()
        .map(|entry| entry.unwrap().path())
    {
        let stem = path.file_stem().unwrap().to_str().unwrap().to_owned();
        if ["tests", "testing", "lib", "main"].contains(&stem.as_str()) {
            continue;
        }
        let own = if stem == "mod" {
            module.to_vec()
        } else {
            [module, &[stem]].concat()
        };
        if path.is_dir() {
            read(&path, &own, sources);
        } else if path.extension().is_some_and(|ending| ending == "rs") {
            let mut source = Source {
                module: own.clone(),
                ..Source::default()
            };
            source.visit_file(&syn::parse_file(&fs::read_to_string(&path).unwrap()).unwrap());
            sources.insert(own, source);
        }
    }
}

fn sources() -> BTreeMap<Names, Source> {
    let mut sources = BTreeMap::new();
    read(
        &Path::new(env!("CARGO_MANIFEST_DIR")).join("src"),
        &[],
        &mut sources,
    );
    assert!(sources.len() > 100);
    sources
}

/// The file that defines what `path` names.
fn home<'a>(sources: &'a BTreeMap<Names, Source>, path: &[String]) -> &'a Names {
    let mut modules = (1..=path.len())
        .rev()
        .filter_map(|length| sources.get(&path[..length]));
    let source = modules
        .next()
        .unwrap_or_else(|| panic!("{path:?} is in no file"));
    let item = path.get(source.module.len());
    match source.exports.iter().find(|export| export.last() == item) {
        Some(export) => home(sources, export),
        None => &source.module,
    }
}

/// Each file, with the other files that it uses.
fn graph(sources: &BTreeMap<Names, Source>) -> BTreeMap<&Names, BTreeSet<&Names>> {
    let mut graph = BTreeMap::new();
    for (module, source) in sources {
        let homes = source.uses.iter().map(|path| home(sources, path));
        graph.insert(module, homes.filter(|home| *home != module).collect());
    }
    graph
}

#[test]
fn a_folder_uses_only_those_before_it() {
    let layer = |module: &Names| {
        let row = LAYERS
            .iter()
            .position(|row| row.contains(&module[0].as_str()));
        row.unwrap_or_else(|| panic!("{} is in no layer", module[0]))
    };
    let sources = sources();
    let mut wrong = Vec::new();
    for (module, used) in graph(&sources) {
        let later = used
            .into_iter()
            .filter(|used| used[0] != module[0] && layer(used) >= layer(module));
        wrong.extend(later.map(|used| format!("{} uses {}", module.join("::"), used.join("::"))));
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn no_files_use_each_other_in_a_circle() {
    let sources = sources();
    let mut graph = graph(&sources);
    // Whatever uses nothing that is left, or is used by nothing that is left, is in no circle.
    loop {
        let files: BTreeSet<&Names> = graph.keys().copied().collect();
        let used: BTreeSet<&Names> = graph.values().flatten().copied().collect();
        graph.retain(|module, uses| {
            uses.retain(|other| files.contains(other));
            used.contains(module) && !uses.is_empty()
        });
        if graph.len() == files.len() {
            break;
        }
    }
    let line = |(module, uses): (&&Names, &BTreeSet<&Names>)| {
        format!(
            "{} uses {}",
            module.join("::"),
            uses.iter()
                .map(|used| used.join("::"))
                .collect::<Vec<_>>()
                .join(", ")
        )
    };
    assert!(
        graph.is_empty(),
        "{:#?}",
        graph.iter().map(line).collect::<Vec<_>>()
    );
}

#[test]
fn no_two_public_types_share_a_name() {
    let mut homes: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for source in sources().into_values() {
        for name in source.public_types {
            homes
                .entry(name)
                .or_default()
                .push(source.module.join("::"));
        }
    }
    homes.retain(|_, modules| modules.len() > 1);
    assert!(homes.is_empty(), "{homes:?}");
}

#[test]
fn no_hint_below_the_doors_names_a_flag() {
    let is_flag = |word: &str| {
        word.trim_start_matches('-')
            .starts_with(char::is_alphabetic)
            && word.starts_with('-')
    };
    let shared = sources()
        .into_values()
        .filter(|source| !["cli", "mcp", "web"].contains(&source.module[0].as_str()));
    let mut hints: Vec<(String, String)> = shared.flat_map(|source| source.hints).collect();
    assert!(hints.len() > 50);
    let is_about_another_program = |method: &str, hint: &str| {
        method == "terminal_hint"
            && ["`git ", "`ssh-keygen "]
                .iter()
                .any(|program| hint.contains(program))
    };
    hints.retain(|(method, hint)| {
        hint.split([' ', '`', '"']).any(is_flag) && !is_about_another_program(method, hint)
    });
    assert!(
        hints.is_empty(),
        "make each of these a `Remedy`: {hints:#?}"
    );
}

#[test]
fn the_frozen_formats_use_only_the_protocol_and_each_other() {
    let is_frozen = |module: &[String]| {
        module[0] == "record"
            && module
                .get(1)
                .is_some_and(|name| ["v1", "v2"].contains(&name.as_str()))
    };
    let sources = sources();
    let mut frozen = graph(&sources);
    frozen.retain(|module, _| is_frozen(module));
    assert!(frozen.len() > 2);
    frozen
        .values_mut()
        .for_each(|used| used.retain(|used| used[0] != "protocol" && !is_frozen(used)));
    frozen.retain(|_, used| !used.is_empty());
    assert!(frozen.is_empty(), "{frozen:?}");
}
