//! The parts of a Markdown text that rules tell apart.

use std::ops::Range;

use pulldown_cmark::{Event, Options, Parser, Tag};

#[derive(Debug, Default)]
pub(crate) struct Markdown {
    /// The target of each link and image.
    pub(crate) links: Vec<(Range<usize>, String)>,
    /// Code spans and blocks, in order.
    pub(crate) code: Vec<Range<usize>>,
    /// Whether it has a list, a table or a quotation.
    pub(crate) has_structure: bool,
}

impl Markdown {
    /// Reads `text` from the offset `start`.
    pub(crate) fn parse(text: &str, start: usize) -> Self {
        let mut page = Self::default();
        for (event, span) in
            Parser::new_ext(&text[start..], Options::ENABLE_TABLES | Options::ENABLE_FOOTNOTES)
                .into_offset_iter()
        {
            let span = start + span.start..start + span.end;
            match event {
                Event::Start(Tag::Link { link_type: pulldown_cmark::LinkType::Email, .. }) => {}
                Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                    page.links.push((span, dest_url.to_string()))
                }
                Event::Code(_) | Event::Start(Tag::CodeBlock(_)) => page.code.push(span),
                Event::Start(Tag::List(_) | Tag::Table(_) | Tag::BlockQuote(_)) => {
                    page.has_structure = true
                }
                _ => {}
            }
        }
        page
    }

    pub(crate) fn is_code(&self, offset: usize) -> bool {
        self.code
            .get(self.code.partition_point(|it| it.end <= offset))
            .is_some_and(|it| it.contains(&offset))
    }
}

pub fn is_markdown(path: &str) -> bool {
    path.rsplit_once('.').is_some_and(|(_, extension)| {
        ["md", "mdx", "markdown"].iter().any(|it| extension.eq_ignore_ascii_case(it))
    })
}
