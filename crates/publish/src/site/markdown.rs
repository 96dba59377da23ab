//! Renders a skill's Markdown, which is untrusted.
//!
//! Its HTML is shown as the text that a model would read, so every tag in the output is the
//! renderer's own. That leaves addresses, which are checked here.

use std::collections::HashMap;

use percent_encoding::percent_decode_str;
use pulldown_cmark::{CodeBlockKind, CowStr, Event, HeadingLevel, Options, Parser, Tag, TagEnd};

/// Where one of the skill's files is on the site.
pub(super) struct Address {
    pub(super) page: String,
    pub(super) image: Option<String>,
}

/// `file` is the page's own path in the skill.
pub(super) fn render(text: &str, file: &str, addresses: &HashMap<&str, Address>) -> String {
    let options = Options::ENABLE_TABLES
        | Options::ENABLE_STRIKETHROUGH
        | Options::ENABLE_YAML_STYLE_METADATA_BLOCKS;
    let mut events: Vec<Event> = Vec::new();
    // For each open link or image, how it ends; `None` where only its text is kept.
    let mut ends = Vec::new();
    let mut heading = None;
    let mut anchors = HashMap::new();
    for event in Parser::new_ext(text, options) {
        let is_image = matches!(event, Event::Start(Tag::Image { .. }));
        let replacement = match event {
            Event::Html(text) | Event::InlineHtml(text) => Some(Event::Text(text)),
            // A block that scrolls must be reachable by keyboard.
            Event::Start(
                Tag::HtmlBlock
                | Tag::MetadataBlock(_)
                | Tag::CodeBlock(CodeBlockKind::Indented | CodeBlockKind::Fenced(_)),
            ) => Some(Event::Html("<pre tabindex=\"0\"><code>".into())),
            Event::End(TagEnd::HtmlBlock | TagEnd::MetadataBlock(_) | TagEnd::CodeBlock) => {
                Some(Event::Html("</code></pre>".into()))
            }
            Event::Start(Tag::Table(columns)) => {
                events.push(Event::Html("<div class=\"scroll\" tabindex=\"0\">".into()));
                Some(Event::Start(Tag::Table(vec![pulldown_cmark::Alignment::None; columns.len()])))
            }
            Event::End(TagEnd::Table) => {
                events.push(event);
                Some(Event::Html("</div>".into()))
            }
            Event::Start(
                Tag::Link { link_type, dest_url, title, id }
                | Tag::Image { link_type, dest_url, title, id },
            ) => {
                let local = addresses.get(resolve(file, &dest_url).as_str());
                let image = local.and_then(|it| it.image.clone()).filter(|_| is_image);
                let is_web =
                    ["https://", "http://", "mailto:"].iter().any(|it| dest_url.starts_with(it));
                let target = match dest_url.strip_prefix('#') {
                    Some(anchor) => Some(format!("#s-{anchor}")),
                    None if is_web => Some(dest_url.to_string()),
                    None => local.map(|it| it.page.clone()),
                };
                // A remote image becomes a link, so that the page asks nothing of a third party.
                let tag = match (image, target.filter(|_| !ends.contains(&Some(TagEnd::Link)))) {
                    (Some(url), _) => {
                        Some(Tag::Image { link_type, dest_url: url.into(), title, id })
                    }
                    (_, Some(url)) => {
                        Some(Tag::Link { link_type, dest_url: url.into(), title, id })
                    }
                    _ => None,
                };
                ends.push(tag.as_ref().map(Tag::to_end));
                tag.map(Event::Start)
            }
            Event::End(TagEnd::Link | TagEnd::Image) => {
                if let Some(Event::Start(Tag::Link { dest_url, .. })) = events.last() {
                    events.push(Event::Text(dest_url.clone()));
                }
                ends.pop().flatten().map(Event::End)
            }
            Event::Start(Tag::Heading { .. }) => {
                heading = Some(events.len());
                Some(event)
            }
            Event::End(TagEnd::Heading(level)) => {
                let level = HeadingLevel::try_from(level as usize + 2).unwrap_or(HeadingLevel::H6);
                if let Some(start) = heading.take() {
                    let id = Some(anchor(&events[start..], &mut anchors));
                    events[start] = Event::Start(Tag::Heading {
                        level,
                        id,
                        classes: Vec::new(),
                        attrs: Vec::new(),
                    });
                }
                Some(Event::End(TagEnd::Heading(level)))
            }
            other => Some(other),
        };
        events.extend(replacement);
    }
    let mut html = String::with_capacity(text.len() * 3 / 2);
    pulldown_cmark::html::push_html(&mut html, events.into_iter());
    html
}

/// A heading's anchor as GitHub spells it, with a prefix that keeps it apart from the site's own.
fn anchor(heading: &[Event], seen: &mut HashMap<String, usize>) -> CowStr<'static> {
    let texts = heading.iter().filter_map(|it| {
        if let Event::Text(text) | Event::Code(text) = it {
            Some(text.to_lowercase())
        } else {
            None
        }
    });
    let slug = texts
        .collect::<String>()
        .replace(' ', "-")
        .replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), "");
    match *seen.entry(slug.clone()).and_modify(|count| *count += 1).or_default() {
        0 => format!("s-{slug}").into(),
        repeat => format!("s-{slug}-{repeat}").into(),
    }
}

/// The path in the skill that a link in `file` leads to.
fn resolve(file: &str, url: &str) -> String {
    let target =
        percent_decode_str(url.split(['#', '?']).next().unwrap_or_default()).decode_utf8_lossy();
    let mut parts: Vec<&str> = file.split('/').collect();
    parts.pop();
    for part in target.split('/').filter(|it| *it != ".") {
        if part != ".." || parts.pop().is_none() {
            parts.push(part);
        }
    }
    parts.join("/")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_of_a_skill_runs_or_loads() {
        let text = "<script>a()</script>\n\nx <img src=x onerror=a()> [b](javascript:a()) ![c](https://a.example/c.png) [d](../r.md)\n\n```\"><b\n<i>\n```";
        let addresses = [("r.md", Address { page: "r.html".into(), image: None })].into();
        let html = render(text, "references/a.md", &addresses);
        assert!(
            ["<script", "<img", "javascript", "<b", "<i>"].iter().all(|it| !html.contains(it)),
            "{html}"
        );
        assert!(
            html.contains("<a href=\"https://a.example/c.png\">c</a> <a href=\"r.html\">d</a>"),
            "{html}"
        );
    }
}
