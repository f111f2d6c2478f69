//! Other people's Markdown as HTML. It is the only markup that the templates let through.

use pulldown_cmark::{Event, HeadingLevel, Tag, TagEnd};

use crate::protocol::markdown::Source;
use crate::protocol::text::printable;

/// Markdown as HTML: raw HTML shows as text, images are not fetched, and only http, https and mailto links are live.
pub fn markdown(text: &str) -> String {
    let source = Source::new(text);
    let is_live = |address: &str| {
        ["http://", "https://", "mailto:"].iter().any(|scheme| {
            address
                .get(..scheme.len())
                .is_some_and(|start| start.eq_ignore_ascii_case(scheme))
        })
    };
    let shown = |text: &str| Event::Text(printable(text).into_owned().into());
    // A turn's headings stay below the page's own.
    let lowered = |level| {
        HeadingLevel::try_from((level as usize + 2).clamp(4, 6)).unwrap_or(HeadingLevel::H6)
    };
    let mut endings = Vec::new();
    let safe = source.events().map(|event| match event {
        Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => shown(&text),
        Event::Code(code) => Event::Code(printable(&code).into_owned().into()),
        Event::Start(Tag::HtmlBlock) => Event::Html("<p class=\"raw\">".into()),
        Event::End(TagEnd::HtmlBlock) => Event::End(TagEnd::Paragraph),
        Event::Start(Tag::CodeBlock(_)) => Event::Html("<pre tabindex=\"0\"><code>".into()),
        Event::Start(Tag::Table(columns)) => Event::Start(Tag::Table(vec![
                pulldown_cmark::Alignment::None;
                columns.len()
            ])),
        Event::Start(Tag::Heading { level, .. }) => Event::Start(Tag::Heading {
            level: lowered(level),
            id: None,
            classes: Vec::new(),
            attrs: Vec::new(),
        }),
        Event::End(TagEnd::Heading(level)) => Event::End(TagEnd::Heading(lowered(level))),
        Event::Start(Tag::Link {
            link_type,
            dest_url,
            title,
            id,
        }) if is_live(&dest_url) || link_type == pulldown_cmark::LinkType::Email => {
            endings.push(Event::End(TagEnd::Link));
            Event::Start(Tag::Link {
                link_type,
                dest_url,
                title,
                id,
            })
        }
        Event::Start(Tag::Link { dest_url, .. }) => {
            endings.push(shown(&format!(" ({dest_url})")));
            shown("")
        }
        Event::Start(Tag::Image { dest_url, .. }) => {
            endings.push(shown(&format!(" ({dest_url})]")));
            shown("[image: ")
        }
        Event::End(TagEnd::Link | TagEnd::Image) => endings.pop().unwrap_or(Event::SoftBreak),
        Event::SoftBreak => Event::HardBreak,
        other => other,
    });
    let mut html = String::new();
    pulldown_cmark::html::push_html(&mut html, safe);
    html
}

#[cfg(test)]
mod tests {
    use super::markdown;

    #[test]
    fn nothing_in_a_turn_becomes_active() {
        for (text, expected) in [
            (
                "<script>alert(1)</script>",
                "<p class=\"raw\">&lt;script&gt;alert(1)&lt;/script&gt;</p>\n",
            ),
            (
                "a <img src=x onerror=y>",
                "<p>a &lt;img src=x onerror=y&gt;</p>\n",
            ),
            (
                "[a](JaVaScRiPt:alert(1)) [b](//c) [d](/e)",
                "<p>a (JaVaScRiPt:alert(1)) b (//c) d (/e)</p>\n",
            ),
            (
                "![a](http://t/p.png)",
                "<p>[image: a (http://t/p.png)]</p>\n",
            ),
            (
                "[a](https://b/\"x) <c@d.e>",
                "<p><a href=\"https://b/%22x\">a</a> <a href=\"mailto:c@d.e\">c@d.e</a></p>\n",
            ),
            ("# Approved", "<h4>Approved</h4>\n"),
        ] {
            assert_eq!(markdown(text), expected);
        }
    }
}
