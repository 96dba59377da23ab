//! Renders a skill's Markdown, which is untrusted.
//!
//! Its HTML is shown as the text that a model would read, so every tag in the output is the
//! renderer's own. That leaves addresses, which are checked here.

use std::collections::HashMap;

use percent_encoding::percent_decode_str;
use pulldown_cmark::{
    Alignment, CowStr, Event, HeadingLevel, LinkType, Options, Parser, Tag, TagEnd,
};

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
    let mut page = Page {
        file,
        addresses,
        events: Vec::new(),
        open_links: Vec::new(),
        open_heading: None,
        anchors: HashMap::new(),
    };
    for event in Parser::new_ext(text, options) {
        page.add(event);
    }
    let mut html = String::with_capacity(text.len() * 3 / 2);
    pulldown_cmark::html::push_html(&mut html, page.events.into_iter());
    html
}

/// The events of a page, made safe one by one.
struct Page<'a> {
    file: &'a str,
    addresses: &'a HashMap<&'a str, Address>,
    events: Vec<Event<'a>>,
    /// For each open link or image, how it ends; `None` where only its text is kept.
    open_links: Vec<Option<TagEnd>>,
    /// Where in `events` the open heading starts.
    open_heading: Option<usize>,
    /// How many times each anchor has been repeated.
    anchors: HashMap<String, usize>,
}

impl<'a> Page<'a> {
    fn add(&mut self, event: Event<'a>) {
        match event {
            Event::Html(text) | Event::InlineHtml(text) => self.events.push(Event::Text(text)),
            // A block that scrolls must be reachable by keyboard.
            Event::Start(Tag::HtmlBlock | Tag::MetadataBlock(_) | Tag::CodeBlock(_)) => {
                self.add_html("<pre tabindex=\"0\"><code>");
            }
            Event::End(TagEnd::HtmlBlock | TagEnd::MetadataBlock(_) | TagEnd::CodeBlock) => {
                self.add_html("</code></pre>");
            }
            Event::Start(Tag::Table(columns)) => {
                self.add_html("<div class=\"scroll\" tabindex=\"0\">");
                self.events.push(Event::Start(Tag::Table(vec![Alignment::None; columns.len()])));
            }
            Event::End(TagEnd::Table) => {
                self.events.push(event);
                self.add_html("</div>");
            }
            Event::Start(Tag::Link { link_type, dest_url, title, id }) => {
                self.open(self.link(link_type, &dest_url, title, id));
            }
            Event::Start(Tag::Image { link_type, dest_url, title, id }) => {
                let tag = match self.address(&dest_url).and_then(|it| it.image.clone()) {
                    Some(url) => Some(Tag::Image { link_type, dest_url: url.into(), title, id }),
                    // A remote image becomes a link, so the page asks nothing of a third party.
                    None => self.link(link_type, &dest_url, title, id),
                };
                self.open(tag);
            }
            Event::End(TagEnd::Link | TagEnd::Image) => self.close_link(),
            Event::Start(Tag::Heading { .. }) => {
                self.open_heading = Some(self.events.len());
                self.events.push(event);
            }
            Event::End(TagEnd::Heading(level)) => self.close_heading(level),
            other => self.events.push(other),
        }
    }

    /// Only the site's own markup, never a skill's.
    fn add_html(&mut self, html: &'static str) {
        self.events.push(Event::Html(html.into()));
    }

    fn address(&self, url: &str) -> Option<&Address> {
        self.addresses.get(resolve(self.file, url).as_str())
    }

    /// A link leads to an anchor, to the web, or to a file of the skill. Any other is dropped.
    fn link(
        &self,
        link_type: LinkType,
        url: &str,
        title: CowStr<'a>,
        id: CowStr<'a>,
    ) -> Option<Tag<'a>> {
        // HTML allows no link inside another.
        if self.open_links.contains(&Some(TagEnd::Link)) {
            return None;
        }
        let is_web = ["https://", "http://", "mailto:"].iter().any(|it| url.starts_with(it));
        let target = match url.strip_prefix('#') {
            Some(anchor) => format!("#s-{anchor}"),
            None if is_web => url.into(),
            None => self.address(url)?.page.clone(),
        };
        Some(Tag::Link { link_type, dest_url: target.into(), title, id })
    }

    fn open(&mut self, link_or_image: Option<Tag<'a>>) {
        self.open_links.push(link_or_image.as_ref().map(Tag::to_end));
        self.events.extend(link_or_image.map(Event::Start));
    }

    fn close_link(&mut self) {
        // A link with no text shows its address.
        if let Some(Event::Start(Tag::Link { dest_url, .. })) = self.events.last() {
            self.events.push(Event::Text(dest_url.clone()));
        }
        self.events.extend(self.open_links.pop().flatten().map(Event::End));
    }

    /// A skill's headings go two levels down, below the page's own.
    fn close_heading(&mut self, level: HeadingLevel) {
        let level = HeadingLevel::try_from(level as usize + 2).unwrap_or(HeadingLevel::H6);
        if let Some(start) = self.open_heading.take() {
            let id = Some(anchor(&self.events[start..], &mut self.anchors));
            let heading = Tag::Heading { level, id, classes: Vec::new(), attrs: Vec::new() };
            self.events[start] = Event::Start(heading);
        }
        self.events.push(Event::End(TagEnd::Heading(level)));
    }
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
        let text = "<script>a()</script>\n\nx <img src=x onerror=a()> [b](javascript:a()) \
            ![c](https://a.example/c.png) [d](../r.md)\n\n```\"><b\n<i>\n```";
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
