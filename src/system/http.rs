//! The one HTTP client: with the system's certificates, the user's proxy, and no redirects.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use ureq::http::Uri;
use ureq::tls::{RootCerts, TlsConfig};

const CONNECT_PATIENCE: Duration = Duration::from_secs(30);

pub fn client(base: &str, proxy: Option<&ureq::Proxy>, patience: Duration) -> ureq::Agent {
    #[allow(
        deprecated,
        reason = "the provider that replaces it is a large C library, which every install would compile"
    )]
    let ciphers = rustls::crypto::ring::default_provider();
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(Arc::new(ciphers));
    ureq::Agent::config_builder()
        .tls_config(tls.build())
        .proxy(proxy.filter(|_| !is_loopback(base)).cloned())
        // A redirect would take the request, and perhaps a key, to a server that the user did not name.
        .max_redirects(0)
        .http_status_as_error(false)
        .user_agent(concat!("debate/", env!("CARGO_PKG_VERSION")))
        .timeout_connect(Some(CONNECT_PATIENCE))
        .timeout_global(Some(patience))
        .build()
        .into()
}

/// Whether a request to `base` is sent to the proxy.
pub fn goes_through(proxy: Option<&ureq::Proxy>, base: &str) -> bool {
    let is_exempt = |proxy: &ureq::Proxy| base.parse().is_ok_and(|uri| proxy.is_no_proxy(&uri));
    proxy.is_some_and(|proxy| !is_exempt(proxy)) && !is_loopback(base)
}

fn is_loopback(base: &str) -> bool {
    let Ok(uri) = base.parse::<Uri>() else {
        return false;
    };
    let host = uri.host().unwrap_or_default().trim_matches(['[', ']']);
    match host.parse::<IpAddr>() {
        Ok(address) => address.to_canonical().is_loopback() || address.is_unspecified(),
        Err(_) => host.eq_ignore_ascii_case("localhost"),
    }
}

/// A path, such as a branch's name, as it can stand in a URL.
pub fn escaped_path(path: &str) -> String {
    const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
        .remove(b'/')
        .remove(b'-')
        .remove(b'_')
        .remove(b'.')
        .remove(b'~');
    utf8_percent_encode(path, ESCAPED).to_string()
}
