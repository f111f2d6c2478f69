//! How a prompt says to send the move: its shape, and the command or the tool.

use super::briefing::{Briefing, Channel};
use super::scene::Scene;
use crate::moves::Verb;
use crate::protocol::Format;
use crate::protocol::Header;
use crate::protocol::format::v1::template;
use crate::protocol::format::v3::draft;
use crate::protocol::frozen::markdown;
use crate::protocol::modes::Part;
use crate::protocol::source::Base;
use crate::render::replaced::pin_option;

pub fn parts(scene: &Scene, briefing: &Briefing) -> Vec<String> {
    if scene.options.moves.is_empty() {
        return Vec::new();
    }
    let (slug, seat, is_structured) = (
        &scene.header.slug,
        &scene.seat,
        scene.header.mode.is_structured(),
    );
    let is_typed = match briefing.channel {
        _ if is_structured => scene.header.format != Format::V1,
        // With only a text to send, plain words are the least that can go wrong.
        Channel::Headless {
            enforces_schema, ..
        } => enforces_schema,
        Channel::Shell | Channel::Mcp => true,
    };
    if !is_typed {
        return in_markdown(scene, briefing.channel);
    }
    let how = match briefing.channel {
        Channel::Shell => {
            let pin = pin_for(scene, Verb::Accept);
            let prove = if briefing.proving.is_some() {
                " --prove"
            } else {
                ""
            };
            format!(
                "Send one of these, as JSON, to `debate speak {slug} {seat}{pin}{prove} --wait`."
            )
        }
        Channel::Mcp => "Call `debate_speak` with one of these, then `debate_wait`.".to_owned(),
        Channel::Headless { .. } => {
            "Reply with one of these JSON objects, and nothing else.".to_owned()
        }
    };
    let mut sentences = vec![how];
    for verb in &scene.options.moves {
        sentences.extend(meaning(*verb, &scene.header).map(str::to_owned));
    }
    if is_structured {
        if scene.options.may(Verb::Summarize) || scene.options.may(Verb::Decide) {
            sentences.push(text!("summary-reasons"));
            if scene
                .header
                .mode
                .spec()
                .summary_parts()
                .contains(&Part::Agreements)
            {
                sentences.extend([text!("summary-agreements"), text!("professional")]);
            }
            if draft::is_required(&scene.header) {
                sentences.push(text!("summary-draft"));
            }
        }
        sentences.push("Leave unused fields empty.".to_owned());
    }
    let mut parts = vec![
        sentences.join(" "),
        format!("```\n{}\n```", shapes(scene, briefing).join("\n")),
    ];
    if briefing.channel == Channel::Shell && !is_structured {
        let command = |verb: &Verb| format!("`{}`", markdown_move(scene, *verb, Channel::Shell));
        let commands: Vec<String> = scene.options.moves.iter().map(command).collect();
        parts.push(format!("Or as Markdown: {}.", commands.join(", ")));
    }
    parts
}

/// Said apart from the shapes, since a small model copies any words that stand in them.
fn meaning(verb: Verb, header: &Header) -> Option<&'static str> {
    let is_structured = header.mode.is_structured();
    let judges_a_change = header.is_review();
    match verb {
        Verb::Post if judges_a_change => Some("`position` says whether the change can be merged."),
        Verb::Summarize if judges_a_change => Some(
            "`decision` is the verdict, in one sentence: whether to merge, and what to fix first. \
             The report lists the findings by itself. `caveats` says what could not be checked.",
        ),
        Verb::Post if is_structured => Some("`position` says what you favour, and why."),
        Verb::Summarize if is_structured => Some("`decision` says what is to be done."),
        Verb::Accept => Some("Any `text` with `accept` is a reservation, and changes nothing."),
        Verb::Ask => Some("`ask` goes to the user."),
        _ => None,
    }
}

/// One line for each move. What the first has spelt out, the others only name.
fn shapes(scene: &Scene, briefing: &Briefing) -> Vec<String> {
    let mode = scene.header.mode;
    let is_seen_told = briefing.channel == Channel::Shell && mode.is_structured();
    let seen = if is_seen_told {
        format!(r#","seen":{}"#, scene.state.blocks)
    } else {
        String::new()
    };
    let has_points = scene
        .state
        .typed
        .as_ref()
        .is_some_and(|typed| !typed.tally.marks().is_empty());
    let cites = match Base::of(&scene.header) {
        Some(_) => r#","cites":[{"path":"…","line":N,"quote":"…"}]"#,
        None => "",
    };
    let is_revised = scene
        .state
        .typed
        .as_ref()
        .is_some_and(|typed| typed.tally.revised_at > 0);
    let proof = match briefing.proving {
        Some(_) => r#","proof":"…""#,
        None => "",
    };
    let fixed = if is_revised { "fixed|" } else { "" };
    let mut spelt = Vec::new();
    let mut shape = |verb: Verb| {
        let mut fields = String::new();
        for field in verb
            .fields(mode)
            .iter()
            .filter(|field| has_points || **field != "replies")
        {
            let value = match *field {
                "position" => r#""…""#.to_owned(),
                "summary" if spelt.contains(field) => "{…}".to_owned(),
                _ if spelt.contains(field) => "[…]".to_owned(),
                "points" => {
                    let amends = if has_points { r#","amends":"ID""# } else { "" };
                    format!(
                        r#"[{{"severity":"critical|major|minor|suggestion","title":"…","why":"…","fix":"…"{cites}{proof}{amends}}}]"#
                    )
                }
                "replies" => {
                    format!(
                        r#"[{{"point":"ID","verdict":"{fixed}agree|dispute|ask|comment|withdraw|duplicate","note":"…"{cites},"of":"ID"}}]"#
                    )
                }
                _ => summary(&scene.header),
            };
            spelt.push(*field);
            fields += &format!(r#","{field}":{value}"#);
        }
        format!(r#"{{"move":"{}"{fields},"text":"…"{seen}}}"#, verb.word())
    };
    scene
        .options
        .moves
        .iter()
        .map(|verb| shape(*verb))
        .collect()
}

fn summary(header: &Header) -> String {
    let part = |part: &Part| {
        match part {
        Part::Agreements => {
            r#","agreements":[{"point":"ID, ID","what":"…","how_much":"…","when":"…","conditions":"…","signal":"…"}]"#.to_owned()
        }
        _ => format!(r#","{}":["…"]"#, part.field()),
    }
    };
    let mut parts: String = header
        .mode
        .spec()
        .summary_parts()
        .iter()
        .map(part)
        .collect();
    if draft::is_required(header) {
        parts += r#","draft":"…""#;
    }
    format!(r#"{{"decision":"…","because":["…"],"rejected":[{{"option":"…","why":"…"}}]{parts}}}"#)
}

/// An acceptance names what the prompt showed.
fn pin_for(scene: &Scene, verb: Verb) -> String {
    let is_due = verb == Verb::Accept && scene.options.may(verb);
    pin_option(scene.commit.as_ref().filter(|_| is_due))
}

fn markdown_move(scene: &Scene, verb: Verb, channel: Channel) -> String {
    let word = if verb == Verb::Object {
        Verb::Post.word()
    } else {
        verb.word()
    };
    match channel {
        Channel::Shell => {
            let pin = pin_for(scene, verb);
            format!("debate {word} {} {}{pin}", scene.header.slug, scene.seat)
        }
        Channel::Mcp => word.to_owned(),
        Channel::Headless { .. } => format!("MOVE: {word}"),
    }
}

fn in_markdown(scene: &Scene, channel: Channel) -> Vec<String> {
    let template = |verb: &Verb| {
        if *verb == Verb::Object {
            return None;
        }
        let text = template::text(scene.header.mode, verb.kind())?;
        Some(format!(
            "A {} must follow this template:\n\n{}",
            verb.kind().noun(),
            markdown::fenced(text.trim_end())
        ))
    };
    let line = |verb: &Verb| {
        let plain = markdown_move(scene, *verb, channel);
        let meaning = match verb {
            Verb::Object => " objects",
            Verb::Accept if channel == Channel::Shell => {
                " needs no text, and reads one only if you end it with `-`"
            }
            Verb::Ask => " puts a question to the user, and pauses everyone",
            _ => "",
        };
        let conceding = match channel {
            _ if scene.options.held == 0 || !matches!(verb, Verb::Summarize | Verb::Accept) => {
                return format!("- `{plain}`{meaning}");
            }
            Channel::Shell => "--concede",
            Channel::Mcp => "with concede",
            Channel::Headless { .. } => "concede",
        };
        format!("- `{plain}`{meaning}, or `{plain} {conceding}` to give up your open points")
    };
    let mut parts: Vec<String> = scene.options.moves.iter().filter_map(template).collect();
    parts.push(match channel {
        Channel::Shell => {
            "Send the text on standard input, with a quoted here-document (`<<'EOF'`) or `-F FILE`:"
                .to_owned()
        }
        Channel::Mcp => {
            "Call `debate_speak` with one of these moves and a `text`, and then `debate_wait`:"
                .to_owned()
        }
        Channel::Headless { .. } => {
            "Start with one line that names your move, then give the text and nothing else:"
                .to_owned()
        }
    });
    parts.push(
        scene
            .options
            .moves
            .iter()
            .map(line)
            .collect::<Vec<_>>()
            .join("\n"),
    );
    if channel == Channel::Shell {
        parts.push(format!(
            "Then `debate wait {} {} --prompt`.",
            scene.header.slug, scene.seat
        ));
    }
    parts
}
