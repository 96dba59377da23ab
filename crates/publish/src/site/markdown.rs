//! Renders a skill's Markdown, which is untrusted.
//!
//! Its HTML is shown as the text that a model would read, so every tag in the output is the
//! renderer's own. That leaves addresses, which are checked here.

use std::collections::{BTreeSet, HashMap};
use std::sync::LazyLock;

use pulldown_cmark::{
    Alignment, CowStr, Event, HeadingLevel, LinkType, Options, Parser, Tag, TagEnd, TextMergeStream,
};
use regex::Regex;
use savoir_skill::text::fold;
use serde::Serialize;

use super::source::escape;

pub(super) const OPTIONS: Options = Options::ENABLE_TABLES
    .union(Options::ENABLE_STRIKETHROUGH)
    .union(Options::ENABLE_YAML_STYLE_METADATA_BLOCKS);
/// From this many columns, a phone shows each row as a card.
const WIDE_TABLE: usize = 3;

/// Where a relative link leads.
pub(super) struct Target {
    pub(super) page: String,
    pub(super) image: Option<String>,
}

#[derive(Default)]
pub(super) struct Rendered {
    pub(super) html: String,
    pub(super) headings: Vec<Heading>,
    pub(super) anchors: Anchors,
    /// Of its links to the web.
    pub(super) hosts: BTreeSet<String>,
}

#[derive(Serialize)]
pub(super) struct Heading {
    pub(super) level: usize,
    id: String,
    text: String,
}

/// The ids in a page. They have a prefix that keeps them apart from the site's own.
#[derive(Default)]
pub(super) struct Anchors {
    /// How many times each has been repeated.
    repeats: HashMap<String, usize>,
    /// Each site spells a heading's anchor in its own way, so links go by the letters alone.
    by_letters: HashMap<String, String>,
}

impl Anchors {
    /// Spells it as GitHub does.
    fn add(&mut self, text: &str) -> String {
        let slug = text.trim().to_lowercase().replace(' ', "-");
        let mut slug = slug.replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), "");
        while let Some(repeats) = self.repeats.get_mut(&slug) {
            *repeats += 1;
            slug = format!("{slug}-{repeats}");
        }
        self.repeats.insert(slug.clone(), 0);
        let id = format!("s-{slug}");
        self.by_letters.entry(letters(&slug)).or_insert_with(|| id.clone());
        id
    }

    pub(super) fn find(&self, fragment: &str) -> Option<&str> {
        self.by_letters.get(&letters(fragment)).map(String::as_str)
    }
}

fn letters(text: &str) -> String {
    fold(text).replace(|c: char| !c.is_alphanumeric(), "")
}

pub(super) fn render(text: &str, target: &dyn Fn(&str) -> Option<Target>) -> Rendered {
    let mut page = Page {
        target,
        rendered: Rendered::default(),
        events: Vec::new(),
        open_links: Vec::new(),
        part_start: 0,
        columns: Vec::new(),
        column: None,
    };
    for event in TextMergeStream::new(Parser::new_ext(text, OPTIONS)) {
        page.add(event);
    }
    pulldown_cmark::html::push_html(&mut page.rendered.html, page.events.into_iter());
    page.rendered
}

/// The events of a page, made safe one by one.
struct Page<'a> {
    target: &'a dyn Fn(&str) -> Option<Target>,
    rendered: Rendered,
    events: Vec<Event<'a>>,
    /// For each open link or image, how it ends; `None` where only its text is kept.
    open_links: Vec<Option<TagEnd>>,
    /// Where in `events` the open heading or cell starts.
    part_start: usize,
    /// The titles of the open table's columns.
    columns: Vec<String>,
    /// Of the open cell. `None` in the row of titles.
    column: Option<usize>,
}

impl<'a> Page<'a> {
    fn add(&mut self, event: Event<'a>) {
        match event {
            Event::Html(text) | Event::InlineHtml(text) => self.add_as_text(text),
            // A block that scrolls must be reachable by keyboard.
            Event::Start(Tag::HtmlBlock | Tag::MetadataBlock(_) | Tag::CodeBlock(_)) => {
                self.add_html("<pre tabindex=\"0\"><code>");
            }
            Event::End(TagEnd::HtmlBlock | TagEnd::MetadataBlock(_) | TagEnd::CodeBlock) => {
                self.add_html("</code></pre>");
            }
            Event::Start(Tag::Table(columns)) => self.open_table(columns.len()),
            Event::End(TagEnd::Table) => {
                self.events.push(event);
                self.add_html("</div>");
            }
            Event::Start(Tag::TableRow) => {
                self.column = Some(0);
                self.events.push(event);
            }
            Event::Start(Tag::Heading { .. } | Tag::TableCell) => {
                self.part_start = self.events.len();
                self.events.push(event);
            }
            Event::End(TagEnd::TableCell) => self.close_cell(),
            Event::End(TagEnd::Heading(level)) => self.close_heading(level),
            Event::Start(Tag::Link { link_type, dest_url, title, id }) => {
                let link = self.link(link_type, &dest_url, title, id);
                self.open(link);
            }
            Event::Start(Tag::Image { link_type, dest_url, title, id }) => {
                // A remote image becomes a link, so the page asks nothing of a third party. The
                // description of a local one follows it, since a model reads that too.
                if let Some(image) = (self.target)(&dest_url).and_then(|it| it.image) {
                    self.add_html(format!("<img src=\"{}\" alt=\"\"> ", escaped(&image)));
                }
                let link = self.link(link_type, &dest_url, title, id);
                self.open(link);
            }
            Event::End(TagEnd::Link | TagEnd::Image) => self.close_link(),
            other => self.events.push(other),
        }
    }

    /// Only the site's own markup, never a skill's.
    fn add_html(&mut self, html: impl Into<CowStr<'a>>) {
        self.events.push(Event::InlineHtml(html.into()));
    }

    /// A tag with an `id` or a `name` still marks a place to link to.
    fn add_as_text(&mut self, html: CowStr<'a>) {
        static NAMED: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r#"<(?:a|h[1-6]|span|div) +(?:id|name)=["']([^"']+)"#).expect("it is tested")
        });
        for found in NAMED.captures_iter(&html) {
            let id = self.rendered.anchors.add(&found[1]);
            self.add_html(format!("<span id=\"{id}\"></span>"));
        }
        self.events.push(Event::Text(html));
    }

    /// A link leads to the web, or to a place on the site. Any other is dropped.
    fn link(
        &mut self,
        link_type: LinkType,
        url: &str,
        title: CowStr<'a>,
        id: CowStr<'a>,
    ) -> Option<Tag<'a>> {
        // HTML allows no link inside another.
        if self.open_links.contains(&Some(TagEnd::Link)) {
            return None;
        }
        let on_web = ["https://", "http://"].iter().find_map(|scheme| url.strip_prefix(scheme));
        self.rendered.hosts.extend(on_web.and_then(host_in));
        let is_mail = url.starts_with("mailto:") || link_type == LinkType::Email;
        let target =
            if on_web.is_some() || is_mail { url.into() } else { (self.target)(url)?.page };
        Some(Tag::Link { link_type, dest_url: target.into(), title, id })
    }

    fn open(&mut self, link: Option<Tag<'a>>) {
        self.open_links.push(link.as_ref().map(Tag::to_end));
        self.events.extend(link.map(Event::Start));
    }

    fn close_link(&mut self) {
        // A link with no text shows its address.
        if let Some(Event::Start(Tag::Link { dest_url, .. })) = self.events.last() {
            self.events.push(Event::Text(dest_url.clone()));
        }
        self.events.extend(self.open_links.pop().flatten().map(Event::End));
    }

    fn open_table(&mut self, columns: usize) {
        (self.columns, self.column) = (Vec::new(), None);
        let wide = if columns >= WIDE_TABLE { " wide" } else { "" };
        self.add_html(format!("<div class=\"scroll{wide}\" tabindex=\"0\">"));
        self.events.push(Event::Start(Tag::Table(vec![Alignment::None; columns])));
    }

    /// A cell carries the title of its column, for a phone.
    fn close_cell(&mut self) {
        let Some(column) = self.column else {
            self.columns.push(self.text_of_part());
            return self.events.push(Event::End(TagEnd::TableCell));
        };
        let title = escaped(self.columns.get(column).map_or("", String::as_str));
        self.events[self.part_start] =
            Event::InlineHtml(format!("<td data-title=\"{title}\">").into());
        self.add_html("</td>");
        self.column = Some(column + 1);
    }

    /// A skill's headings go two levels down, below the page's own.
    fn close_heading(&mut self, level: HeadingLevel) {
        let chosen = self.take_chosen_anchor();
        let text = self.text_of_part();
        let id = self.rendered.anchors.add(&text);
        if let Some(chosen) = chosen.filter(|it| self.rendered.anchors.find(it) != Some(&id)) {
            let id = self.rendered.anchors.add(&chosen);
            self.add_html(format!("<span id=\"{id}\"></span>"));
        }
        self.rendered.headings.push(Heading { level: level as usize, id: id.clone(), text });
        let level = HeadingLevel::try_from(level as usize + 2).unwrap_or(HeadingLevel::H6);
        let heading =
            Tag::Heading { level, id: Some(id.into()), classes: Vec::new(), attrs: Vec::new() };
        self.events[self.part_start] = Event::Start(heading);
        self.events.push(Event::End(TagEnd::Heading(level)));
    }

    /// The `{#id}` that ends a heading. The parser's own option would also eat `/users/{id}`.
    fn take_chosen_anchor(&mut self) -> Option<String> {
        let Some(Event::Text(last)) = self.events.last_mut() else { return None };
        let (rest, id) =
            last.strip_suffix('}')?.rsplit_once("{#").filter(|it| !it.1.contains(' '))?;
        let (rest, id) = (rest.trim_end().to_owned(), id.to_owned());
        *last = rest.into();
        Some(id)
    }

    fn text_of_part(&self) -> String {
        let texts = self.events[self.part_start..].iter().filter_map(|event| match event {
            Event::Text(text) if text.starts_with('<') && text.ends_with('>') => None,
            Event::Text(text) | Event::Code(text) => Some(&**text),
            _ => None,
        });
        texts.collect()
    }
}

fn escaped(text: &str) -> String {
    let mut html = String::new();
    escape(&mut html, text);
    html
}

/// `address` is what follows `https://`.
fn host_in(address: &str) -> Option<String> {
    let host = address.split(['/', '?', '#']).next()?.rsplit('@').next()?.split(':').next()?;
    (!host.is_empty()).then(|| host.to_lowercase())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_of_a_skill_runs_or_loads() {
        let text = "<script>a()</script>\n\nx <img src=x onerror=a()> [b](javascript:a()) \
            ![c](https://a.example/c.png) [d](r.md)\n\n```\"><b\n<i>\n```\n\n\
            | \"><b x | <a id='\"><b'> |\n|-|-|\n| e | f |";
        let target =
            |url: &str| (url == "r.md").then(|| Target { page: "r.html".into(), image: None });
        let html = render(text, &target).html;
        assert!(
            ["<script", "<img", "javascript", "<b", "<i>"].iter().all(|it| !html.contains(it)),
            "{html}"
        );
        assert!(
            html.contains("<a href=\"https://a.example/c.png\">c</a> <a href=\"r.html\">d</a>"),
            "{html}"
        );
    }

    #[test]
    fn an_anchor_is_found_as_any_site_spells_it() {
        let text = "# Étape 1 : `init`\n# Use\n# Use\n# Get /{id} {#one}\n\n<a name=\"x\"></a>";
        let Rendered { anchors, html, .. } = render(text, &|_| None);
        for fragment in ["étape-1--init", "etape-1-init", "Use", "use-1", "one", "get-id", "x"] {
            let id = anchors.find(fragment).unwrap_or_else(|| panic!("{fragment}"));
            assert_eq!(html.matches(&format!("id=\"{id}\"")).count(), 1, "{fragment}: {html}");
        }
        assert!(anchors.find("absent").is_none() && html.contains("Get /{id}<"));
    }
}
