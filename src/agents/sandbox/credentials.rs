//! What the environment gives for reaching a model's server: the seats' keys, the proxy, and Ollama's address.

use std::collections::BTreeMap;
use std::fmt;

/// How the name of a variable with a seat's key starts.
pub const KEY_PREFIX: &str = "DEBATE_API_KEY_";
const HIDDEN: &str = "[redacted]";
/// A shorter key is likely a word, such as the `ollama` or `none` that local servers are given.
const LEAST_SECRET_BYTES: usize = 8;

/// The variable that holds a seat's key.
pub fn key_variable(seat: &str) -> String {
    let spelled = seat.chars().map(|c| {
        if c.is_ascii_alphanumeric() {
            c.to_ascii_uppercase()
        } else {
            '_'
        }
    });
    KEY_PREFIX.chars().chain(spelled).collect()
}

/// It can be neither printed nor stored.
#[derive(Clone)]
pub struct ApiKey(String);

impl ApiKey {
    /// `None` if it is blank.
    pub fn new(value: &str) -> Option<Self> {
        let value = value.trim();
        (!value.is_empty()).then(|| Self(value.to_owned()))
    }

    pub fn fits_a_header(&self) -> bool {
        self.0
            .bytes()
            .all(|byte| byte == b' ' || byte.is_ascii_graphic())
    }

    /// Only for a request's header.
    pub fn exposed(&self) -> &str {
        &self.0
    }

    /// Takes the key out of a server's message, even if it is short.
    pub fn hide(&self, message: &str) -> String {
        if self.0.len() >= LEAST_SECRET_BYTES {
            return message.replace(&self.0, HIDDEN);
        }
        let mut hidden = String::new();
        let mut copied = 0;
        for (start, _) in message.match_indices(&self.0) {
            let end = start + self.0.len();
            if !message[..start].ends_with(char::is_alphanumeric)
                && !message[end..].starts_with(char::is_alphanumeric)
            {
                hidden.extend([&message[copied..start], HIDDEN]);
                copied = end;
            }
        }
        hidden + &message[copied..]
    }
}

impl fmt::Debug for ApiKey {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(HIDDEN)
    }
}

#[derive(Debug, Clone, Default)]
pub struct Credentials {
    /// By the name of the variable.
    pub keys: BTreeMap<String, ApiKey>,
    /// The variables from which a provider's seat takes its key. Other seats' programs do not get them.
    pub withheld: Vec<String>,
    /// `OLLAMA_HOST`, or empty.
    pub ollama_host: String,
    pub proxy: Option<ureq::Proxy>,
}

impl Credentials {
    /// Takes every seat's key out of a reply. One that is only a word is left, since the reply may well use that word.
    pub fn hide_keys(&self, reply: &str) -> String {
        let secrets = self
            .keys
            .values()
            .filter(|key| key.0.len() >= LEAST_SECRET_BYTES);
        secrets.fold(reply.to_owned(), |reply, key| key.hide(&reply))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_short_key_is_hidden_only_where_it_stands_alone() {
        assert_eq!(
            ApiKey::new("x\n").unwrap().hide("bad key 'x' in context"),
            "bad key '[redacted]' in context"
        );
    }
}
