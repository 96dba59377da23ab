//! Words the offers for the model, within the client's limit.

use savoir_runtime::{Runtime, Trigger};
use savoir_skill::text::{between_tags, shorten};

use super::offer::{Access, Offer, Reason};

const SHORTLIST_CHARACTERS: usize = 2000;
/// Clients cut a hook's output past 10,000 bytes. This is measured as JSON, envelope aside.
const OUTPUT_BYTES: usize = 9800;
const NOTICE_CHARACTERS: usize = 400;
const DESCRIPTION_CHARACTERS: [usize; 5] = [300, 240, 180, 120, 60];

/// Leaves in `offers` those that the model now has.
pub(super) fn render(
    runtime: &Runtime,
    offers: &mut Vec<Offer<'_>>,
    notices: &[String],
) -> Option<String> {
    let notices = (!notices.is_empty()).then(|| {
        format!(
            "Tell the user: {}\n",
            between_tags(&shorten(&notices.join(". "), NOTICE_CHARACTERS))
        )
    });
    let mut text = loop {
        let attempts =
            DESCRIPTION_CHARACTERS.iter().map(|cap| shortlist(offers, notices.as_deref(), *cap));
        match attempts.into_iter().find(|text| {
            text.chars().count() <= SHORTLIST_CHARACTERS && json_size(text) <= OUTPUT_BYTES
        }) {
            Some(text) => break text,
            None => drop(offers.pop()?),
        }
    };
    for offer in offers.iter().filter(|it| it.access == Access::Body && it.reason > Reason::Related)
    {
        let trigger =
            if offer.reason == Reason::Likely { Trigger::Implicit } else { Trigger::Explicit };
        let body = runtime.activate(offer.skill, trigger).map(|it| it.text);
        // A body that does not fit stays a path: part of a procedure is worse than none.
        if let Some(longer) = body
            .ok()
            .map(|body| format!("{text}\n{body}"))
            .filter(|it| json_size(it) <= OUTPUT_BYTES)
        {
            text = longer;
        }
    }
    Some(text).filter(|text| !text.is_empty())
}

fn json_size(text: &str) -> usize {
    serde_json::Value::from(text).to_string().len()
}

fn shortlist(offers: &[Offer<'_>], notices: Option<&str>, cap: usize) -> String {
    let lines: String = offers.iter().filter_map(|offer| line(offer, cap)).collect();
    let opening = match lines.is_empty() {
        true if notices.is_none() => return String::new(),
        true => "",
        false => {
            "Skills that may help with this request. Load and follow one that applies; ignore the others.\n"
        }
    };
    format!(
        "<available_skills>\n{opening}{lines}{}</available_skills>",
        notices.unwrap_or_default()
    )
}

fn line(offer: &Offer<'_>, cap: usize) -> Option<String> {
    let (name, how) = match &offer.access {
        Access::Injected => return None,
        Access::Tool { tool, name } => (name.clone(), format!("load it with the {tool} tool")),
        Access::Path | Access::Body => {
            (offer.skill.name().into(), offer.skill.path().display().to_string())
        }
    };
    let mark = match offer.reason {
        Reason::Related => "",
        Reason::Likely => " [most likely; ignore it if it does not apply]",
        Reason::Requested => " [the user asked for it]",
    };
    let line = format!(
        "- {}{mark}: {} ({how})",
        shorten(&name, 100),
        shorten(offer.skill.description(), cap)
    );
    Some(format!("{}\n", between_tags(&line)))
}
