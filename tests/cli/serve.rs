//! The server's guards and forms. `tests/real` drives the same pages in a browser.

use crate::support::World;
use crate::support::http::{self, submit};

#[test]
fn every_request_needs_the_token_the_host_and_the_origin() {
    let world = World::new();
    let here = world.machine("here");
    here.ok(&["init", "t", "a", "b"]);
    here.ok(&["ask", "t", "a", "Well?"]);
    let (_server, port, token) = here.serve(&["--as", "a"]);
    for path in [
        "/",
        "/d/t",
        "/d/t/review",
        "/changes",
        "/style.css",
        "/live.js",
        "/morph.js",
        "/typing.js",
        "/waiting",
    ] {
        let get = |query: &str, headers: &[&str]| {
            http::send(port, &format!("GET {path}{query}"), headers, "")
        };
        let (status, headers, _) = get(&token, &[]);
        assert!(
            status == 200 && headers.contains("content-security-policy: default-src 'none'"),
            "{path}"
        );
        let refused = [
            get("", &[]),
            get("?token=0", &[]),
            get(&token, &[&format!("Host: evil.invalid:{port}")]),
            get(&token, &["Origin: http://evil.invalid"]),
        ];
        assert_eq!(refused.map(|reply| reply.0), [403; 4], "{path}");
    }
    let form = "Content-Type: application/x-www-form-urlencoded";
    for headers in [
        &[form][..],
        &[form, "Origin: null"],
        &[form, "Origin: http://127.0.0.1:1"],
    ] {
        assert_eq!(
            http::send(
                port,
                &format!("POST /d/t/answer{token}"),
                headers,
                "to=q1&text=Forged"
            )
            .0,
            403
        );
    }
    assert_eq!(submit(port, "/d/t/answer", "to=q1&text=Forged").0, 403);
    assert_eq!(
        http::send(port, &format!("GET /d/..%2F..%2Fkeys{token}"), &[], "").0,
        404
    );
    let (_reader, other_port, other_token) = here.serve(&[]);
    assert!(
        submit(
            other_port,
            &format!("/d/t/answer{other_token}"),
            "to=q1&text=x"
        )
        .2
        .contains("only reads")
    );
    assert_eq!(here.blocks("t").len(), 1);
}

#[test]
fn forms_sign_only_for_what_was_on_the_screen() {
    let world = World::new();
    let here = world.machine("here");
    crate::modes::at_the_cap(&here, &here);
    here.ok(&["review", "t", "--as", "a", "--request", "ann"]);
    here.ok(&["ask", "t", "a", "--points"]);
    let (_server, port, token) = here.serve(&["--as", "ann"]);
    let (status, _, page) = submit(
        port,
        &format!("/d/t/answer{token}"),
        "to=q2&text=Kept+%3Cb%3E",
    );
    assert!(status == 422 && page.contains("Kept &#60;b&#62;"), "{page}");
    assert_eq!(
        submit(
            port,
            &format!("/d/t/resolve{token}"),
            "to=q6&point-4.1=side+b&point-4.2=&rounds=&text=One%0D%0Atwo"
        )
        .0,
        303
    );
    assert_eq!(here.each("t", "body")[6], "- 4.1 side b\n\nOne\ntwo");
    here.ok(&["decide", "t", "a", "Cron."]);
    assert_eq!(
        submit(port, &format!("/d/t/review{token}"), "on=3&verdict=approve").0,
        422
    );
    assert_eq!(
        submit(
            port,
            &format!("/d/t/review{token}"),
            "on=8&verdict=approve&line=&text="
        )
        .0,
        303
    );
    here.run(&["doc", "t"]).prints("Approved by ann");
}

#[test]
fn the_exported_page_needs_nothing_else_and_runs_nothing() {
    let world = World::new();
    let here = world.machine("here");
    here.ok(&[
        "init",
        "t</title><script>",
        "a",
        "b",
        "--mode",
        "deliberate",
    ]);
    here.ok(&[
        "post",
        "t-title-script",
        "a",
        &crate::support::turn(
            "![x](http://127.0.0.1:1/x)",
            "- <script>alert(1)</script> [y](javascript:z)",
        ),
    ]);
    let page = here
        .run(&["export", "t-title-script", "--format", "html"])
        .prints("default-src 'none'")
        .prints("still open")
        .stdout;
    assert!(
        ["<script", "<img", "<link", "src=", "href="]
            .iter()
            .all(|active| !page.contains(active)),
        "{page}"
    );
}

fn page(port: u16, address: &str) -> String {
    http::send(port, &format!("GET {address}"), &[], "").2
}

/// Where a form that was signed leads.
#[track_caller]
fn landing((status, headers, page): http::Reply) -> String {
    assert_eq!(status, 303, "{page}");
    let location = headers
        .lines()
        .find_map(|line| line.strip_prefix("location: "));
    location
        .unwrap()
        .strip_suffix("#signed")
        .unwrap()
        .to_owned()
}

#[test]
fn an_undelivered_answer_that_is_overtaken_is_not_confirmed() {
    let world = World::new();
    let (a, b, _) = world.pair();
    a.ok(&["ask", "t", "a", "Well?"]);
    let (_server, port, token) = a.serve(&["--as", "a", "--offline"]);
    let path = format!("/d/t/answer{token}");
    let next = landing(submit(port, &path, "form=answer&to=q3&text=Mine."));
    assert!(page(port, &next).contains("not delivered yet. This server is offline"));
    // A program that posts the fields by itself still gets the status.
    assert_eq!(submit(port, &path, "to=q3&text=Mine.").0, 502);
    b.ok(&["sync"]);
    b.ok(&["answer", "t", "Theirs.", "--as", "b"]);
    a.run(&["sync", "t"]);
    let shown = page(port, &next);
    assert!(
        shown.contains("does not count. It said:\n\nMine.") && !shown.contains("Signed as"),
        "{shown}"
    );
}

#[test]
fn a_review_that_is_refused_halfway_keeps_only_what_was_not_signed() {
    let world = World::new();
    let here = world.machine("here");
    here.ok(&["init", "t", "a", "b"]);
    here.ok(&["post", "t", "a", "Cron?"]);
    here.ok(&["decide", "t", "b", "One.\nTwo."]);
    let (_server, port, token) = here.serve(&["--as", "ann"]);
    let path = format!("/d/t/review{token}");
    let (status, _, shown) = submit(port, &path, "form=review&on=2&verdict=changes&text=");
    assert!(
        status == 422 && shown.contains("write something in the box"),
        "{shown}"
    );
    let (_, rest) = shown.split_once(r#"name="about" value=""#).unwrap();
    let about = rest.split('"').next().unwrap();
    let secret = format!("ghp_{}", "a1B2c3D4e5F6".repeat(3));
    let form = format!(
        "form=review&visit=0123456789abcdef&about={about}&on=2&verdict=approve&line-1=Sound."
    );
    let (status, _, shown) = submit(port, &path, &format!("{form}&line-2={secret}"));
    assert!(
        status == 422 && shown.contains("your comment on line 2"),
        "{shown}"
    );
    assert_eq!(here.blocks("t").len(), 2);
    let (status, _, shown) = submit(port, &path, &format!("{form}&line-9=Astray.&text=Rest."));
    assert!(
        status == 422 && shown.contains("on line 1 is signed, and the rest is not"),
        "{shown}"
    );
    assert_eq!(here.each("t", "body").last().unwrap(), "Sound.");
    let shown = page(port, &path);
    assert!(
        shown.contains("Rest.</textarea>") && !shown.contains("Sound.</textarea>"),
        "{shown}"
    );
}

#[test]
fn someone_who_cannot_sign_is_told_why_and_gets_no_form() {
    let world = World::new();
    let (a, _, remote) = world.pair();
    a.ok(&["ask", "t", "a", "Well?"]);
    let stranger = world.sharing("stranger", &remote);
    stranger.ok(&["sync"]);
    let (_server, port, token) = stranger.serve(&["--as", "eve"]);
    let shown = page(port, &format!("/d/t{token}"));
    assert!(shown.contains("a seat must first invite eve"), "{shown}");
    assert!(
        !shown.contains("<textarea") && !shown.contains("A question waits"),
        "{shown}"
    );
}

#[test]
fn search_takes_phrases_and_gives_plain_excerpts() {
    let world = World::new();
    let here = world.machine("here");
    here.ok(&["init", "t", "a", "b"]);
    let body = "# Plan\n- Use **cron**, with\n  a [lock](https://example.com/flock).\n\n| Disk | 5\" |\n|-|-|";
    here.ok(&["post", "t", "a", body]);
    for (query, excerpt) in [
        ("\"cron, with a LOCK\"", "Use cron, with a lock."),
        ("'cron' plan", "Use cron, with a lock."),
        ("5\"", "Disk · 5\""),
        (
            "/flock",
            "Use cron, with a lock (https://example.com/flock).",
        ),
    ] {
        assert_eq!(
            here.ok(&["search", query]),
            format!("t #1 a post: {excerpt}\n")
        );
    }
    assert_eq!(here.ok(&["search", "\"lock cron\""]), "");
}
