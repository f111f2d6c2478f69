use super::commit::{self, Commit};
use super::{Keyring, TrustList};
use crate::protocol::testing::key_of;

#[test]
fn any_change_to_a_signed_commit_breaks_it() {
    let home = tempfile::tempdir().unwrap();
    let signer = Keyring::new(home.path(), false).current("a").unwrap();
    let raw = commit::signed(
        &"1".repeat(40),
        Some(&"2".repeat(40)),
        "a: post",
        1,
        &signer,
    )
    .unwrap();
    let verify = |raw: &[u8]| Commit::parse(raw, 40).and_then(|commit| commit.verify());
    assert_eq!(verify(&raw).unwrap(), signer.public);
    for at in 0..raw.len() {
        let mut changed = raw.clone();
        changed[at] ^= 0x10;
        assert!(verify(&changed).is_err(), "byte {at}");
    }
}

#[test]
fn trust_lists_follow_the_allowed_signers_format() {
    let key = key_of("k");
    for (line, trusts, lists) in [
        ("ann KEY a comment", true, true),
        ("\"bob,Ann\" KEY", true, true),
        ("a* KEY", true, true),
        ("*,!ann KEY", false, false),
        ("anna KEY", false, false),
        ("# ann KEY", false, false),
        ("ann namespaces=\"file,git\" KEY", true, true),
        ("ann namespaces=\"file\" KEY", false, true),
        ("ann cert-authority KEY", false, true),
        (
            "ann valid-after=\"20260101\",valid-before=\"20270101Z\" KEY",
            true,
            true,
        ),
        ("ann valid-before=\"20260101\" KEY", false, true),
    ] {
        let list =
            TrustList::parse(&line.replace("KEY", &key.to_string()), "20260607100000").unwrap();
        assert_eq!(
            (list.trusts("ann", &key), list.lists("ann")),
            (trusts, lists),
            "{line}"
        );
    }
}

#[test]
fn a_broken_line_is_named_and_never_skipped() {
    for line in [
        "ann",
        "ann ssh-ed25519 AAAA",
        "KEY",
        "ann no-such-option KEY",
        "\u{200b}ann KEY",
    ] {
        let text = format!("\n{}", line.replace("KEY", &key_of("k").to_string()));
        assert_eq!(TrustList::parse(&text, "2026").unwrap_err().0, 2, "{line}");
    }
}
