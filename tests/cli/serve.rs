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
