//! The errors that providers document: each has its own cause and next step, and only passing ones are tried again.

use serde_json::{Value, json};

use crate::providers::{DECIDE, attend};
use crate::support::World;
use crate::support::providers::{Answer, Api, Mock, error};

fn anthropic(status: u16, kind: &str, message: &str) -> (Api, Answer) {
    let body = json!({"type": "error", "error": {"type": kind, "message": message}});
    (Api::Anthropic, error(status, body))
}

fn openai(status: u16, kind: &str, code: Option<&str>, message: &str) -> (Api, Answer) {
    let body = json!({"error": {"type": kind, "code": code, "message": message}});
    (Api::OpenAi, error(status, body))
}

fn google(status: u16, message: &str, details: Value) -> (Api, Answer) {
    let body = json!({"error": {"code": status, "message": message, "details": details}});
    (Api::Google, error(status, body))
}

fn chat(status: u16, error_field: Value) -> (Api, Answer) {
    (Api::Chat, error(status, json!({"error": error_field})))
}

const OVER_QUOTA: &str =
    "You exceeded your current quota, please check your plan and billing details.";

#[test]
fn an_error_that_lasts_names_its_cause_and_next_step_and_is_not_retried() {
    let too_dear = json!({"message": "This request requires more credits, or fewer max_tokens."});
    let invalid = "invalid_request_error";
    let (key, credit) = (
        "the key was refused",
        ["the account has no credit", "add credit"],
    );
    let unknown = ["does not know this model", "correct the model's name"];
    let long = ["the prompt is too long", "a larger context"];
    let upstream = json!({"raw": "{\"error\": {\"message\": \"prompt is too long: 9 > 8\"}}"});
    for ((api, answer), [cause, next]) in [
        (
            anthropic(401, "authentication_error", "invalid x-api-key"),
            [key, "set ANTHROPIC_API_KEY"],
        ),
        (
            anthropic(403, "permission_error", "Not allowed."),
            ["the key is not allowed", "access to this model"],
        ),
        (
            anthropic(
                400,
                invalid,
                "Your credit balance is too low to access the Anthropic API.",
            ),
            credit,
        ),
        (anthropic(402, "billing_error", "Pay."), credit),
        (
            anthropic(
                400,
                invalid,
                "You have reached your specified API usage limits.",
            ),
            ["spending limit", "raise that limit"],
        ),
        (anthropic(404, "not_found_error", "model: m"), unknown),
        (
            anthropic(
                400,
                invalid,
                "prompt is too long: 250000 tokens > 200000 maximum",
            ),
            long,
        ),
        (anthropic(413, "request_too_large", "Too large."), long),
        (
            openai(
                401,
                invalid,
                Some("invalid_api_key"),
                "Incorrect API key provided.",
            ),
            [key, "set OPENAI_API_KEY"],
        ),
        (openai(429, "insufficient_quota", None, OVER_QUOTA), credit),
        (
            openai(
                403,
                "request_forbidden",
                Some("unsupported_country_region_territory"),
                "No.",
            ),
            ["this region", "another provider"],
        ),
        (
            openai(
                400,
                invalid,
                Some("model_not_found"),
                "The requested model 'm' does not exist.",
            ),
            unknown,
        ),
        (
            openai(
                400,
                invalid,
                Some("context_length_exceeded"),
                "Your input exceeds the context window.",
            ),
            long,
        ),
        (
            openai(
                429,
                "tokens",
                Some("rate_limit_exceeded"),
                "Request too large for m on tokens per min (TPM).",
            ),
            ["may send in a minute", "tokens per minute"],
        ),
        (
            google(
                400,
                "API key not valid.",
                json!([{"reason": "API_KEY_INVALID"}]),
            ),
            [key, "set GEMINI_API_KEY"],
        ),
        (
            google(
                404,
                "models/m is not found for API version v1beta",
                json!([]),
            ),
            unknown,
        ),
        (
            google(
                400,
                "The input token count (9) exceeds the maximum number of tokens allowed (8).",
                json!([]),
            ),
            long,
        ),
        (
            google(
                400,
                "User location is not supported for the API use.",
                json!([]),
            ),
            ["this region", "another provider"],
        ),
        (
            google(
                429,
                OVER_QUOTA,
                json!([{"violations": [{"quotaId": "GenerateRequestsPerDayPerProjectPerModel"}]}]),
            ),
            ["quota for the day", "wait until it is reset"],
        ),
        (
            google(
                429,
                "Quota exceeded for metric: requests, limit: 0, model: m",
                json!([]),
            ),
            ["no quota for this model", "turn on billing"],
        ),
        (
            (
                Api::Google,
                error(200, json!({"promptFeedback": {"blockReason": "SAFETY"}})),
            ),
            ["the prompt was blocked", "reword the question"],
        ),
        (chat(402, json!({"code": 402, "message": "Pay."})), credit),
        (
            chat(
                403,
                json!({"code": 403, "message": "m requires moderation. Your input was flagged.", "metadata": {"flagged_input": "per day"}}),
            ),
            ["moderation refused", "reword the question"],
        ),
        (
            chat(
                200,
                json!({"code": 400, "message": "Provider returned error", "metadata": upstream}),
            ),
            ["Provider returned error: prompt is too long", long[1]],
        ),
        (
            chat(
                404,
                json!({"message": "This model is only supported in v1/responses and not in v1/chat/completions."}),
            ),
            ["not served at /chat/completions", "`openai:MODEL`"],
        ),
        (
            chat(
                400,
                json!({"message": "The decoder prompt (length 9) is longer than the maximum model length of 8."}),
            ),
            long,
        ),
        (
            chat(
                400,
                json!("Trying to keep the first 9 tokens when context the overflows."),
            ),
            long,
        ),
        (
            chat(402, too_dear),
            ["does not cover", "a lower `max-tokens`"],
        ),
        (
            anthropic(
                400,
                invalid,
                "input length and `max_tokens` exceed context limit",
            ),
            long,
        ),
    ] {
        let (world, mock) = (World::new(), Mock::start(api, [answer]));
        let (here, ran) = attend(&world, &mock, "", &[]);
        ran.exits(5).says(cause).says(next);
        // A prompt may fit once our own output limit is left out.
        let has_less_to_try = next == long[1] && matches!(api, Api::Chat | Api::Anthropic);
        assert_eq!(
            mock.requests().len(),
            1 + usize::from(has_less_to_try),
            "{api:?}: {cause}"
        );
        assert_eq!(here.each("t", "type"), ["msg", "note"], "{api:?}: {cause}");
    }
}

#[test]
fn an_error_that_passes_is_waited_out() {
    let failed = json!({"choices": [{"delta": {}, "finish_reason": "error", "error": {"code": 502, "message": "Upstream."}}]});
    let mut overloaded = Api::Anthropic.events(DECIDE, true)[..1].to_vec();
    overloaded.push(
        json!({"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}),
    );
    for ((api, answer), notice) in [
        (
            (
                Api::Anthropic,
                Answer::Stream(Api::Anthropic.frames(&overloaded)),
            ),
            "a server error",
        ),
        (
            anthropic(
                429,
                "rate_limit_error",
                "Too many output tokens per minute.",
            ),
            "a rate limit",
        ),
        (
            anthropic(529, "overloaded_error", "Overloaded"),
            "a server error",
        ),
        (
            openai(
                429,
                "requests",
                Some("rate_limit_exceeded"),
                "Please try again in 120ms.",
            ),
            "tried again in 0.12 s",
        ),
        (
            google(429, OVER_QUOTA, json!([{"retryDelay": "0.25s"}])),
            "tried again in 0.25 s",
        ),
        (
            google(503, "The model is overloaded.", json!([])),
            "a server error",
        ),
        (
            (Api::Chat, Answer::Stream(Api::Chat.frames(&[failed]))),
            "a server error",
        ),
    ] {
        let mock = Mock::start(api, [answer.clone(), answer, api.says(DECIDE)]);
        attend(&World::new(), &mock, "", &[])
            .1
            .exits(0)
            .says(notice);
    }
}

#[test]
fn a_gateways_time_limit_is_paid_for_twice_at_most() {
    let page = Answer::Whole((524, String::new(), "<html>A timeout occurred".to_owned()));
    let unseen = Answer::Dropped(vec![": still reasoning\n\n".to_owned()]);
    for (answer, cause) in [
        (page, "a gateway stopped waiting"),
        (unseen, "the connection was lost"),
    ] {
        let (world, mock) = (World::new(), Mock::start(Api::Chat, [answer]));
        let (here, ran) = attend(&world, &mock, "", &[]);
        ran.exits(5).says(cause);
        assert!(
            mock.requests().len() == 2 && here.json(&["list"])[0]["calls"] == 2,
            "{cause}"
        );
    }
}
