//! The stored text: headers, blocks, bodies and names.

use proptest::prelude::*;

use crate::protocol::frozen::{markdown, text};
use crate::protocol::testing::{Game, seeded};
use crate::protocol::{Block, Format, Kind, body, names, transcript};

#[test]
fn any_body_comes_back_exactly() {
    let awkward = [
        "<!--",
        "/MSG-->",
        "ACCEPT from=b ts=1 summary=1-->",
        "/",
        "\\",
        "\n",
        "\n\n",
        " ",
        "M",
        "-->",
        "\u{2028}",
        "\x1b",
    ];
    let piece = prop_oneof![4 => proptest::sample::select(awkward.to_vec()).prop_map(str::to_owned), 1 => "[^\0\r]{0,6}"];
    let header = Game::free("ab").header.to_text();
    let result = seeded(2000).run(&proptest::collection::vec(piece, 1..20), |pieces| {
        let block = Block::new(Kind::Post, "a", "now", pieces.concat());
        let parsed = transcript::parse(&format!("{header}{0}{0}", block.to_text()))
            .map(|(_, blocks)| blocks);
        prop_assert_eq!(
            parsed.ok(),
            (!block.body.trim().is_empty()).then(|| vec![block.clone(), block])
        );
        Ok(())
    });
    result.unwrap();
}

#[test]
fn malformed_blocks_are_refused() {
    for text in [
        "<!--MSG from=a ts=1-->\nx\n<!--/MSG-->\n",
        "\n<!--MSG from=a from=b ts=1-->\nx\n<!--/MSG-->\n",
        "\n<!--MSG from=a  ts=1-->\nx\n<!--/MSG-->\n",
        "\n<!--VETO from=a ts=1-->\nx\n<!--/VETO-->\n",
        "\n<!--MSG from=a ts=1-->\n \n<!--/MSG-->\n",
        "\n<!--MSG from=a ts=1-->\nx\r\n<!--/MSG-->\n",
        "\n<!--MSG from=a ts=1-->\nx\0\n<!--/MSG-->\n",
        "\n<!--MSG from=a ts=1-->\nx\n<!--/MSG-->",
        "\n<!--MSG from=a ts=1-->\nx\n<!--/ASK-->\n",
        "\n<!--MSG from=a ts=1-->\nx\n<!--ACCEPT from=b-->\n<!--/MSG-->\n",
        "\n<!--MSG from=a ts=1-->\nx\n<!--/MSG-->\ntrailing\n",
    ] {
        assert!(
            transcript::parse_block(text, Format::V1).is_err(),
            "{text:?}"
        );
    }
}

#[test]
fn headers_are_checked_field_by_field() {
    let good = Game::free("ab").header.to_text();
    let many: Vec<String> = (0..16).map(|seat| format!("s{seat}")).collect();
    for (old, new, expected) in [
        ("slug: t", "slug: t\nfuture: kept", None),
        ("a,b", format!("a,{}", many[1..].join(",")).as_str(), None),
        (
            "a,b",
            format!("a,{}", many.join(",")).as_str(),
            Some("header"),
        ),
        ("a,b", "a", Some("header")),
        ("a,b", "a,a", Some("header")),
        ("a,b", "a,user", Some("header")),
        ("a,b", "a,B", Some("header")),
        ("slug: t", "slug: t\nslug: t", Some("header")),
        ("slug: t", "slug: ../t", Some("header")),
        ("slug: t", "slug: t\nuser: u", Some("header")),
        (
            "slug: t",
            "slug: t\nmode: discuss\nrounds: 1",
            Some("header"),
        ),
        (
            "slug: t",
            "slug: t\nmode: code-review\nrounds: 2",
            Some("newer"),
        ),
        ("initiator: a", "initiator: b", Some("header")),
        ("version: 1", "version: 4\nanything goes", Some("newer")),
        (
            "slug: t",
            "slug: t\nrounds: x\nmode: tribunal",
            Some("newer"),
        ),
        (
            "Debate: T",
            format!("Debate: {}", "─".repeat(201)).as_str(),
            Some("limit"),
        ),
    ] {
        let broken = transcript::parse(&good.replacen(old, new, 1))
            .err()
            .map(|violation| violation.rule.word());
        assert_eq!(broken, expected, "{new}");
    }
}

#[test]
fn only_the_encoding_and_line_endings_change_on_the_way_in() {
    let utf16 = |text: &str, unit: fn(u16) -> [u8; 2]| {
        text.encode_utf16().flat_map(unit).collect::<Vec<u8>>()
    };
    assert_eq!(
        body::tidy(b"\xef\xbb\xbf  a\r\nb\rc \t\n\n").unwrap(),
        "  a\nb\nc \t"
    );
    assert_eq!(
        body::tidy(&utf16("\u{feff}队\r\n😀\r\n", u16::to_le_bytes)).unwrap(),
        "队\n😀"
    );
    assert_eq!(
        body::tidy(&utf16("\u{feff}é", u16::to_be_bytes)).unwrap(),
        "é"
    );
    assert_eq!(body::tidy(b"a\nb\ncaf\xe9").unwrap_err().line, 3);
    assert_eq!(body::tidy(b"a\rb\r\ncaf\xe9").unwrap_err().line, 3);
}

#[test]
fn slugs_keep_every_script_apart() {
    for (title, slug) in [
        ("Queue or cron?", "queue-or-cron"),
        ("--Use C++", "use-c"),
        ("Cafe\u{301}", "café"),
        ("队列 / 定时", "队列-定时"),
        ("हिन्दी", "हिन्दी"),
    ] {
        assert_eq!(names::slugify(title).as_deref(), Some(slug));
    }
    assert_eq!(names::slugify(&"𝐚".repeat(99)).unwrap().len(), 200);
    assert_eq!(names::slugify(&"x".repeat(99)).unwrap().len(), 60);
    assert_eq!(names::slugify("?! ❤️"), None);
    seeded(2000)
        .run(&"\\PC{0,80}", |title| {
            prop_assert!(names::slugify(&title).is_none_or(|slug| names::is_slug(&slug)));
            Ok(())
        })
        .unwrap();
}

#[test]
fn text_is_cut_between_characters() {
    assert_eq!(text::cut(&"─".repeat(200), 4), "───…");
    assert_eq!(text::cut("宽宽宽", 4), "宽…");
    assert_eq!(text::cut("e\u{301}e\u{301}e\u{301}", 2), "e\u{301}…");
}

#[test]
fn contained_text_cannot_hide_what_follows_it() {
    for hostile in [
        "```\nopen fence",
        "<!-- open comment",
        "<details>",
        "<div>\n```\n</div>",
        "<script>",
    ] {
        let document = format!("{}\n\n## Open Points", markdown::contained(hostile));
        let source = markdown::Source::new(&document);
        assert!(
            matches!(
                source.events().last(),
                Some(pulldown_cmark::Event::End(pulldown_cmark::TagEnd::Heading(
                    _
                )))
            ),
            "{hostile}"
        );
        assert!(
            !source
                .events()
                .any(|event| matches!(event, pulldown_cmark::Event::Html(_))),
            "{hostile}"
        );
    }
}

#[test]
fn nesting_is_bounded_and_no_word_is_lost_to_that() {
    let lists = |text: &str| {
        markdown::Source::new(text)
            .events()
            .filter(|event| {
                matches!(
                    event,
                    pulldown_cmark::Event::Start(pulldown_cmark::Tag::List(_))
                )
            })
            .count()
    };
    let (deep, many) = (
        format!("{}x", "- ".repeat(1000)),
        format!("{}x\n", "- ".repeat(30)).repeat(2000),
    );
    assert_eq!((lists("> 1. - x"), lists(&deep)), (2, 32));
    assert!(lists(&many) <= 20_001);
    assert_eq!(markdown::plain(&many).matches('x').count(), 2000);
}

#[test]
fn inline_text_comes_through_whole_and_opens_nothing() {
    use pulldown_cmark::{Event, Tag};
    for kept in [
        "`flock` is missing",
        "_logs are *noisy*",
        "`Vec<T>` when a < b",
        "3.1 is fine",
    ] {
        assert_eq!(markdown::inline(kept), kept);
    }
    let pieces = [
        "<b>",
        "<!--",
        "![",
        "](http://x)",
        "`",
        "\\",
        "# ",
        "1. ",
        "- ",
        "> ",
        "```",
        "[a]: b",
        "\n",
        "x",
        " ",
        "---",
    ];
    let result = seeded(3000).run(
        &proptest::collection::vec(proptest::sample::select(pieces.to_vec()), 1..7),
        |pieces| {
            let bullet = format!("- {}\n- next", markdown::inline(&pieces.concat()));
            let source = markdown::Source::new(&bullet);
            let is_harmless = |event: &Event| match event {
                Event::Start(tag) => matches!(tag, Tag::List(None) | Tag::Item | Tag::Link { .. }),
                _ => !matches!(event, Event::Html(_) | Event::InlineHtml(_) | Event::Rule),
            };
            prop_assert!(source.events().all(|event| is_harmless(&event)), "{bullet}");
            prop_assert_eq!(
                source
                    .events()
                    .filter(|event| *event == Event::Start(Tag::Item))
                    .count(),
                2,
                "{}",
                bullet
            );
            Ok(())
        },
    );
    result.unwrap();
}
