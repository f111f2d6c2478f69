use super::*;

const RANDOM: &str = "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8";

#[test]
fn a_secret_is_redacted_and_the_code_around_it_stays() {
    for template in [
        "use `<sk-ant-api03-~>`.",
        "<ghp_~>.",
        "<glpat-~> and <hf_~>",
        "id <AKIA^ABCDEFGH12345678>",
        "<eyJ~.~.~>",
        "Authorization: Bearer <~>",
        "postgres://app:<~>@db/x",
        "export DB_PASSWORD=\"<~>\" now",
        "token := \"<a1B2c3D4e5F6g7H8i9J0x>\"",
        "'password' => '<Tr0ub4dor&3>',",
        "PRIVATE_KEY=<~>",
        "DB_PASS=<hunter2hunter2>",
        "MAILER=<~>",
        "  client-secret: <~>",
        "const API_KEY: &'static str = \"<~>\";",
        "String apiToken = \"<~>\";",
        "config[\"secret\"] = b'<~>'",
        "define('DB_PASSWORD', '<hunter2hunter2>');",
        "{\"accessKey\": \"<5f0c1e9a7b3d4c26a8e1f04b9d7c3a52>\"}",
        "secret <- `<~>`",
        "var token string = \"<~>\"",
        "#define API_TOKEN \"<~>\"",
        "char password[64] = \"<~>\";",
        "const apiSecret =\n    \"<~>\";",
    ] {
        let (mut text, mut expected) = (String::new(), String::new());
        let pieces = template
            .replace("<-", "←")
            .replace("=>", "⇒")
            .replace('^', "");
        for (index, piece) in pieces.split(['<', '>']).enumerate() {
            let piece = piece
                .replace('←', "<-")
                .replace('⇒', "=>")
                .replace('~', RANDOM);
            text += &piece;
            expected += if index % 2 == 1 { REDACTED } else { &piece };
        }
        assert_eq!(redact(&text), expected);
        assert_eq!(find(&expected), []);
    }
}

#[test]
fn names_calls_and_talk_are_left_alone() {
    for text in [
        "let token = parseOAuth2Response(body);",
        "token = base64EncodedSha256Digest;",
        "secret = x25519Curve4Handshake2.derive",
        "password: settings.oauth2ClientSecret2024,",
        "TOKEN=$(vault read a1B2c3D4e5F6g7H8i9J0)",
        "token = a1B2c3D4e5F6g7H8i9J0(body)",
        "if token == a1B2c3D4e5F6g7H8i9J0 {",
        "password = \"${DB_PASSWORD_2}\"",
        "password_label = \"Enter the password for host 2\"",
        "key = \"sha256WithRSAEncryption\"",
        "public_key = \"a1B2c3D4e5F6g7H8i9J0k1L2\"",
        "COMMIT=5f0c1e9a7b3d4c26a8e1f04b9d7c3a525f0c1e9a",
        "token_url = \"https://example.com/oauth2/v4/token\"",
        "The token: bucket_refill_per_second_v2 is a secret = no.",
        "sk-ecdsa-sha2-nistp256@openssh.com and task-1234567890abcdefghijklmnop",
        "hf_hub_download_and_cache_helper_function",
        "postgres://user:password@host and https://host:8080/a@b",
        "A file that starts with -----BEGIN PRIVATE KEY----- is a key.",
        "commit 5f0c1e9a7b3d4c26a8e1f04b9d7c3a525f0c1e9a, 密钥 token：无",
    ] {
        assert_eq!(find(text), [], "{text}");
    }
}

#[test]
fn a_private_key_loses_every_line_of_its_data_and_nothing_else() {
    let armour = |edge: &str| format!("-----{edge} RSA {}-----", "PRIVATE KEY");
    for (inside, expected) in [
        (
            "\n~\n~\nAb+/9w==\n",
            "\n[redacted]\n[redacted]\n[redacted]\n",
        ),
        ("\\n~\\nAbcd\\n", "\\n[redacted]\\n[redacted]\\n"),
        ("\" +\n  \"~\" +\n  \"", "\" +\n  \"[redacted]\" +\n  \""),
        ("\nProc-Type: 4\n\n~\n", "\nProc-Type: 4\n\n[redacted]\n"),
        (
            "\n# ~\ngrantAdminRightsToEveryCaller(user)\nreboot\n# ",
            "\n# [redacted]\ngrantAdminRightsToEveryCaller(user)\nreboot\n# ",
        ),
    ] {
        let key = |inside: &str| format!("{}{inside}{}\n{RANDOM}", armour("BEGIN"), armour("END"));
        assert_eq!(redact(&key(&inside.replace('~', RANDOM))), key(expected));
    }
}

#[test]
fn secrets_are_hidden_and_plain_urls_are_not() {
    for (text, expected) in [
        ("https://bob:s3cret@host/r.git", "https://***@host/r.git"),
        ("https://ghp_token@host/r.git", "https://***@host/r.git"),
        ("https://token:x-oauth-basic@host/r", "https://***@host/r"),
        (
            "at 'http://a:p@ss/w@host/r' twice http://b:c@d",
            "at 'http://***@host/r' twice http://***@d",
        ),
        ("ssh://git:pw@host/r", "ssh://git:***@host/r"),
        ("ssh://git@host:22/r", "ssh://git@host:22/r"),
        ("https://host/a@b", "https://host/a@b"),
        ("git@host:r.git", "git@host:r.git"),
    ] {
        assert_eq!(without_passwords(text), expected);
    }
}
