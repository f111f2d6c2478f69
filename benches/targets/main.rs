//! Every speed target, each measured beside its baseline in the same run. Arguments pick groups by name.

#[path = "../../tests/support/mod.rs"]
mod support;

mod citations;
mod decisions;
mod local;
mod measure;
mod network;
mod pages;
mod panels;
mod proofs;
mod reviews;
mod scale;
mod typed;

const GROUPS: [(&str, fn()); 18] = [
    ("local", local::turns),
    ("hcom", local::against_hcom),
    ("agents", local::agents_and_markdown),
    ("typed", typed::moves),
    ("parallel", panels::at_once),
    ("reviews", reviews::calls_and_revisions),
    ("pages", pages::largest_diff),
    ("listen", panels::idle_listener),
    ("citations", citations::lookups),
    ("proofs", proofs::sandbox),
    ("long", scale::long_debates),
    ("many", scale::many_debates),
    ("search", scale::inbox_and_search),
    ("decisions", decisions::listing_and_recall),
    ("remote", network::pushes),
    ("ssh", network::over_ssh),
    ("idle", network::idle_waits),
    ("gitea", network::through_gitea),
];

fn main() {
    let wanted: Vec<String> = std::env::args()
        .skip(1)
        .filter(|argument| !argument.starts_with('-'))
        .collect();
    let names = GROUPS.map(|(name, _)| name);
    assert!(
        wanted.iter().all(|name| names.contains(&name.as_str())),
        "the groups are {names:?}"
    );
    println!(
        "| Work | Median | Baseline | Its median | Ratio | Target |\n|---|---|---|---|---|---|"
    );
    GROUPS
        .iter()
        .filter(|(name, _)| wanted.is_empty() || wanted.iter().any(|wanted| wanted == name))
        .for_each(|(_, run)| run());
}
