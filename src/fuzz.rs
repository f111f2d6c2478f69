//! What the fuzz targets run: each reader of other people's bytes, with what must hold of its result.

use crate::identity::TrustList;
use crate::identity::commit::Commit;
use crate::protocol::frozen::text;
use crate::protocol::{History, body, rules};
use crate::render::terminal::look::Look;

/// A transcript that parses is written back to the same blocks, and can be judged.
pub fn transcript(data: &[u8]) {
    let Ok((header, blocks)) = str::from_utf8(data)
        .map_err(drop)
        .and_then(|text| crate::protocol::transcript::parse(text).map_err(drop))
    else {
        return;
    };
    assert!(
        data.ends_with(
            blocks
                .iter()
                .map(|block| block.to_text())
                .collect::<String>()
                .as_bytes()
        )
    );
    let mut state = crate::protocol::State::new(&header);
    for block in &blocks {
        let key = block
            .signer()
            .ok()
            .and_then(|name| header.pinned(name))
            .unwrap_or(&header.keys[0].1);
        state = rules::apply(&header, &state, block, key).unwrap_or(state);
    }
}

pub fn commit(data: &[u8]) {
    for id_digits in [40, 64] {
        if let Ok(commit) = Commit::parse(data, id_digits) {
            assert!(
                commit
                    .parents
                    .iter()
                    .map(|parent| parent.as_str())
                    .chain([commit.tree.as_str()])
                    .all(|id| id.len() == id_digits)
            );
            if commit.verify().is_ok() {
                let longer = Commit::parse(&[data, b"x"].concat(), id_digits);
                assert!(
                    longer.and_then(|commit| commit.verify()).is_err(),
                    "a signature covers the message"
                );
            }
        }
    }
}

/// `data` is a signature's bytes before armoring. None may verify for a commit that nobody signed.
pub fn signature(data: &[u8]) {
    use ssh_key::encoding::base64::{Base64, Encoding};
    let base64 = Base64::encode_string(data);
    let lines: Vec<&str> = base64
        .as_bytes()
        .chunks(70)
        .filter_map(|line| str::from_utf8(line).ok())
        .collect();
    let raw = format!(
        "tree {}\ngpgsig -----BEGIN SSH SIGNATURE-----\n {}\n -----END SSH SIGNATURE-----\n\nx\n",
        "0".repeat(40),
        lines.join("\n ")
    );
    assert!(
        Commit::parse(raw.as_bytes(), 40)
            .and_then(|commit| commit.verify())
            .is_err()
    );
}

/// Any file that imports can be shown, with no control character getting through.
pub fn import(data: &[u8]) {
    let Ok(text) = body::decode(data) else { return };
    let _ = (
        TrustList::parse(&text, "2026"),
        crate::import::size::check(&text),
    );
    assert!(crate::protocol::secrets::redact(&text).is_empty() == text.is_empty());
    let Some(foreign) = crate::import::read(&text)
        .ok()
        .filter(|foreign| !foreign.header.participants.is_empty())
    else {
        return;
    };
    let history = History::unsigned(foreign.header, foreign.blocks, text);
    let log = crate::render::terminal::log::Log {
        look: Look::PLAIN,
        trust: &TrustList::default(),
        detail: crate::render::terminal::log::Detail::Full,
    };
    let shown = [
        log.debate(&history, &Default::default()),
        crate::render::terminal::points::all(&crate::report::Report::of(&history), Look::PLAIN),
    ];
    assert!(!shown.concat().contains(text::is_unprintable));
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::path::Path;

    /// Runs a target on seeded mutations of its corpus.
    fn mutate(corpus: &[&str], target: fn(&[u8])) {
        let files = corpus.iter().flat_map(|folder| {
            fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)).unwrap()
        });
        let mut seeds: Vec<Vec<u8>> = files
            .map(|file| fs::read(file.unwrap().path()).unwrap())
            .collect();
        seeds.sort();
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..1500 {
            let mut data = seeds[random.usize(..seeds.len())].clone();
            for _ in 0..random.usize(..4) {
                let (at, from) = (random.usize(..data.len()), random.usize(..data.len()));
                let piece = data[from..(from + random.usize(..40)).min(data.len())].to_vec();
                match random.u8(..3) {
                    0 => data[at] = random.u8(..),
                    1 => drop(data.splice(at..at, piece)),
                    _ => drop(data.drain(at..(at + piece.len()).min(data.len() - 1))),
                }
            }
            target(&data);
        }
    }

    #[test]
    fn the_readers_survive_mutated_input() {
        mutate(&["fuzz/seeds/transcript"], super::transcript);
        mutate(&["fuzz/seeds/commit"], super::commit);
        mutate(&["fuzz/seeds/signature"], super::signature);
        mutate(
            &[
                "fuzz/seeds/transcript",
                "tests/inputs/logs",
                "tests/inputs/shell-tool",
            ],
            super::import,
        );
    }
}
