//! Other people's Markdown as HTML. It is the only markup that the templates let through.

use pulldown_cmark::{Alignment, CodeBlockKind, Event, Tag, TagEnd};

use super::highlight::escaped;
use crate::protocol::frozen::markdown::{Source, push_plain};
use crate::protocol::frozen::text::printable;

/// A table's cell with more characters than this wraps. Shorter ones keep to a line.
const SHORT_CELL: usize = 24;

/// Markdown as HTML: raw HTML shows as text, images are not fetched, and only http, https and mailto links are live.
pub fn markdown(text: &str) -> String {
    to_html(Source::new(text).events())
}

/// The same with no blocks: paragraphs, items, headings and cells follow each other on one line.
pub fn run_on(text: &str) -> String {
    let source = Source::new(text);
    let mut is_code = false;
    let inline = source.events().map(|event| match event {
        Event::Start(Tag::CodeBlock(_)) | Event::End(TagEnd::CodeBlock) => {
            is_code = !is_code;
            Event::Text(" ".into())
        }
        Event::Text(code) if is_code => Event::Code(code),
        Event::Start(Tag::Item) => Event::Text(" · ".into()),
        Event::Start(ref tag) if is_inline(tag.to_end()) => event,
        Event::End(tag) if is_inline(tag) => event,
        Event::Start(_) | Event::End(_) | Event::SoftBreak | Event::HardBreak | Event::Rule => {
            Event::Text(" ".into())
        }
        other => other,
    });
    to_html(inline).trim().to_owned()
}

fn is_inline(tag: TagEnd) -> bool {
    matches!(
        tag,
        TagEnd::Emphasis | TagEnd::Strong | TagEnd::Strikethrough | TagEnd::Link | TagEnd::Image
    )
}

fn to_html<'a>(events: impl Iterator<Item = Event<'a>>) -> String {
    let is_live = |address: &str| {
        ["http://", "https://", "mailto:"].iter().any(|scheme| {
            address
                .get(..scheme.len())
                .is_some_and(|start| start.eq_ignore_ascii_case(scheme))
        })
    };
    let shown = |text: &str| Event::Text(printable(text).into_owned().into());
    // A turn's headings stay below the page's own, and a class tells their levels apart.
    let lowered = |level| (level as usize + 2).clamp(4, 6);
    let (mut endings, mut is_diff) = (Vec::new(), false);
    let safe = events.map(|event| match event {
        Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(language))) if &*language == "diff" => {
            is_diff = true;
            Event::Html("<pre class=\"changes\" tabindex=\"0\"><code>".into())
        }
        Event::Text(lines) if is_diff => Event::Html(changed_lines(&lines).into()),
        Event::End(TagEnd::CodeBlock) => {
            is_diff = false;
            event
        }
        Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => shown(&text),
        Event::Code(code) => Event::Code(printable(&code).into_owned().into()),
        Event::Start(Tag::HtmlBlock) => Event::Html("<p class=\"raw\">".into()),
        Event::End(TagEnd::HtmlBlock) => Event::End(TagEnd::Paragraph),
        Event::Start(Tag::CodeBlock(_)) => Event::Html("<pre tabindex=\"0\"><code>".into()),
        Event::Start(Tag::Heading { level, .. }) => {
            Event::Html(format!("<h{} class=\"{level}\">", lowered(level)).into())
        }
        Event::End(TagEnd::Heading(level)) => {
            Event::Html(format!("</h{}>\n", lowered(level)).into())
        }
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
    pulldown_cmark::html::push_html(&mut html, with_tables(safe).into_iter());
    html
}

fn changed_lines(diff: &str) -> String {
    let marked = |line: &str| {
        let html = escaped(&printable(line));
        match line.chars().next() {
            Some('+') => format!("<ins>{html}</ins>"),
            Some('-') => format!("<del>{html}</del>"),
            _ => html,
        }
    };
    diff.split_inclusive('\n').map(marked).collect()
}

/// Tables scroll by themselves, and are aligned by class, since the pages allow no `style` attribute.
fn with_tables<'a>(mut events: impl Iterator<Item = Event<'a>>) -> Vec<Event<'a>> {
    let mut laid_out = Vec::new();
    let (mut columns, mut column, mut tag) = (Vec::new(), 0, "td");
    while let Some(event) = events.next() {
        let markup = match event {
            Event::Start(Tag::Table(alignments)) => {
                columns = alignments;
                "<div class=\"wide\" tabindex=\"0\"><table>".to_owned()
            }
            Event::End(TagEnd::Table) => "</table></div>\n".to_owned(),
            Event::Start(row @ (Tag::TableHead | Tag::TableRow)) => {
                (column, tag) = (0, if row == Tag::TableHead { "th" } else { "td" });
                "<tr>".to_owned()
            }
            Event::End(TagEnd::TableHead | TagEnd::TableRow) => "</tr>\n".to_owned(),
            Event::Start(Tag::TableCell) => {
                let is_inside = |event: &Event| *event != Event::End(TagEnd::TableCell);
                let content: Vec<Event> = events.by_ref().take_while(is_inside).collect();
                let classes = cell_classes(&content, columns.get(column));
                laid_out.push(Event::Html(format!("<{tag} class=\"{classes}\">").into()));
                laid_out.extend(content);
                column += 1;
                format!("</{tag}>")
            }
            other => {
                laid_out.push(other);
                continue;
            }
        };
        laid_out.push(Event::Html(markup.into()));
    }
    laid_out
}

fn cell_classes(content: &[Event], alignment: Option<&Alignment>) -> String {
    let mut words = String::new();
    content
        .iter()
        .for_each(|event| push_plain(&mut words, event));
    let side = match alignment {
        Some(Alignment::Right) => "right",
        Some(Alignment::Center) => "centre",
        _ => "left",
    };
    if words.chars().count() > SHORT_CELL {
        format!("{side} long")
    } else {
        side.to_owned()
    }
}

/// One line of someone's Markdown, with no paragraph around it.
pub fn phrase(text: &str) -> String {
    let html = markdown(&crate::protocol::frozen::markdown::inline(text));
    let inner = html
        .strip_prefix("<p>")
        .and_then(|rest| rest.strip_suffix("</p>\n"));
    inner.unwrap_or(&html).to_owned()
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
            ("# Approved", "<h4 class=\"h1\">Approved</h4>\n"),
            (
                "|<b>|\n|-:|\n|*1*|",
                "<div class=\"wide\" tabindex=\"0\"><table><tr><th class=\"right\">&lt;b&gt;</th></tr>\n\
                 <tr><td class=\"right\"><em>1</em></td></tr>\n</table></div>\n",
            ),
        ] {
            assert_eq!(markdown(text), expected);
        }
    }
}
