//! What every request must show, and what every response forbids.

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::{HeaderValue, Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use sha2::{Digest, Sha256};

const POLICY: &str = "default-src 'none'; style-src 'self'; script-src 'self'; connect-src 'self'; img-src data:; \
    form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

/// What a request must know.
pub struct Pass {
    pub token: String,
    pub port: u16,
}

pub async fn check(State(pass): State<Arc<Pass>>, request: Request, next: Next) -> Response {
    let mut response = match refusal(&pass, &request) {
        Some(why) => (StatusCode::FORBIDDEN, why).into_response(),
        None => next.run(request).await,
    };
    for (name, value) in [
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        // The token is in the address, so no other site may learn it from a link in a turn.
        (header::REFERRER_POLICY, "same-origin"),
        (header::CACHE_CONTROL, "no-store"),
    ] {
        response
            .headers_mut()
            .insert(name, HeaderValue::from_static(value));
    }
    response
}

fn refusal(pass: &Pass, request: &Request) -> Option<&'static str> {
    let field = |name| Some(request.headers().get(name)?.to_str().unwrap_or_default());
    let host = field(header::HOST).unwrap_or_default();
    // A page elsewhere can point a name of its own at loopback, but cannot change what it sends as Host.
    if !["127.0.0.1", "localhost"]
        .iter()
        .any(|name| host == format!("{name}:{}", pass.port))
    {
        return Some("This server answers only at the address that `debate serve` printed.\n");
    }
    let is_read = matches!(*request.method(), Method::GET | Method::HEAD);
    if !field(header::ORIGIN).map_or(is_read, |origin| {
        origin.strip_prefix("http://") == Some(host)
    }) {
        return Some("The request did not come from this server's own pages.\n");
    }
    let token = request
        .uri()
        .query()
        .unwrap_or_default()
        .split('&')
        .find_map(|pair| pair.strip_prefix("token="));
    // Hashes are compared, so that the time taken says nothing about the token.
    let matches = token.is_some_and(|token| Sha256::digest(token) == Sha256::digest(&pass.token));
    (!matches)
        .then_some("The token is missing or wrong. Open the address that `debate serve` printed.\n")
}
