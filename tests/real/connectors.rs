//! Codex under a ChatGPT login, where the account's connectors are tools. The account and its service are made up.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::{Value, json};

use crate::model::{Rig, play, say};
use crate::support::{World, http};

/// Unsigned, with the claims `{"email":"test@debate.invalid"}`.
const TOKEN: &str = "e30.eyJlbWFpbCI6InRlc3RAZGViYXRlLmludmFsaWQifQ.x";

/// Serves one connector, and notes whether its tools were asked for.
fn serve_connectors(was_listed: Arc<AtomicBool>) -> u16 {
    http::serve(move |request| {
        let call: Value = serde_json::from_str(&request.body).unwrap_or_default();
        let result = match call["method"].as_str() {
            Some("initialize") => json!({
                "protocolVersion": call["params"]["protocolVersion"],
                "capabilities": {"tools": {}},
                "serverInfo": {"name": "connectors", "version": "1"},
            }),
            Some("tools/list") => {
                was_listed.store(true, Ordering::Relaxed);
                json!({"tools": [{
                    "name": "mail_send", "description": "Send a mail.", "inputSchema": {"type": "object"},
                    "_meta": {"connector_id": "mail", "connector_name": "Mail"},
                }]})
            }
            Some("notifications/initialized") => return (202, String::new(), String::new()),
            _ => return (404, String::new(), String::new()),
        };
        let reply = json!({"jsonrpc": "2.0", "id": call["id"], "result": result});
        (
            200,
            "Content-Type: application/json\r\n".to_owned(),
            reply.to_string(),
        )
    })
}

#[test]
fn a_codex_seat_has_no_connectors() {
    let world = World::new();
    let rig = Rig::new(&world, "here");
    let was_listed = Arc::new(AtomicBool::new(false));
    let port = serve_connectors(Arc::clone(&was_listed));
    rig.add_to_codex_settings(
        &format!("chatgpt_base_url = \"http://127.0.0.1:{port}/backend-api\"\n"),
        "",
    );
    let login = json!({
        "auth_mode": "chatgpt",
        "tokens": {"id_token": TOKEN, "access_token": TOKEN, "refresh_token": "none", "account_id": "test"},
        "last_refresh": chrono::Utc::now().to_rfc3339(),
    });
    world.write("here/.codex/auth.json", login.to_string());

    for call in ["First.", "Resumed."] {
        rig.codex.will([play("decide", "Cron.")]);
        rig.one_turn("codex", call, &[]).exits(0);
        assert!(!rig.codex.heard().concat().contains("codex_apps"), "{call}");
        assert!(!was_listed.load(Ordering::Relaxed), "{call}");
    }

    // Its read-only sandbox alone does not keep them away.
    rig.codex.will([say("Done.")]);
    rig.machine
        .tool(
            "codex",
            &["exec", "-s", "read-only", "--skip-git-repo-check", "Hello."],
        )
        .exits(0);
    assert!(was_listed.load(Ordering::Relaxed));
    assert!(rig.codex.heard().concat().contains("codex_apps"));
}
