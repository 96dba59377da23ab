use savoir_runtime::internal::ruled_out;
use savoir_runtime::{Evidence, EvidenceKind, Offer, Reason, Routing, Runtime, Turn};
use savoir_skill::text::shorten;
use savoir_system::Result;
use serde_json::{Value, json};

use crate::environment::Environment;
use crate::ranker::RankerArgs;
use crate::requests::{self, RequestArgs};
use crate::selection::SkillArgs;
use crate::ui::rounded;
use crate::{Exit, ui};

/// Pieces of evidence shown for one skill.
const SHOWN: usize = 10;
const ABSENTEES: usize = 3;

/// Rank the skills against a request, and show which would be offered
///
/// The project in the working folder counts, except with `--skills-dir` or `--batch`.
#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    request: RequestArgs,
    /// How many skills to show
    #[arg(long, default_value_t = 10, value_name = "N")]
    limit: usize,
    /// Show which words counted for and against each skill
    #[arg(long)]
    explain: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    skills: SkillArgs,
    #[command(flatten)]
    ranker: RankerArgs,
}

pub(crate) fn run(args: Args, environment: &Environment) -> Result<Exit> {
    let machine = environment.machine()?;
    if args.request.batch {
        return requests::batch(&args.skills.follow(&args.ranker, machine)?, |runtime, request| {
            let routing = runtime.route(&Turn::new(request).matches(args.limit));
            to_json(runtime, request, &routing, &args)
        });
    }
    let runtime = args.skills.load_for(&args.ranker, machine)?;
    let (request, project) = (args.request.text()?, args.skills.selection().project(machine));
    let routing = runtime.route(&Turn::new(&request).in_project(&project).matches(args.limit));
    if args.json {
        ui::json(&to_json(runtime, &request, &routing, &args));
    } else {
        print(runtime, &request, &routing, &args);
    }
    Ok(Exit::SUCCESS)
}

fn print(runtime: &Runtime, request: &str, routing: &Routing<'_>, args: &Args) {
    if args.explain {
        tell_of_absentees(runtime, request);
    }
    routing.notices.iter().for_each(ui::warning);
    for name in requested(routing) {
        ui::message(format!("`{name}` is named with `$`, so it is loaded"));
    }
    if routing.ranking.matches.is_empty() {
        ui::message("no skill matches");
    } else {
        print_matches(runtime, request, routing, args.explain);
        tell_verdict(routing, args.explain);
    }
    tell_offers(routing);
}

fn print_matches(runtime: &Runtime, request: &str, routing: &Routing<'_>, explains: bool) {
    let rows = routing.ranking.matches.iter().map(|it| {
        let detail = match explains {
            true => describe(&runtime.explain(request, it.skill)),
            false => shorten(it.skill.description(), 64).into(),
        };
        vec![format!("{:.2}", it.score), format!("{:.2}", it.probability), it.skill.id(), detail]
    });
    let last_column = if explains { "EVIDENCE" } else { "DESCRIPTION" };
    ui::table(&["SCORE", "CHANCE", "SKILL", last_column], rows);
}

fn tell_verdict(routing: &Routing<'_>, explains: bool) {
    let ranking = &routing.ranking;
    let Some(best) = ranking.fired.or(ranking.matches.first().map(|it| it.skill)) else { return };
    if routing.has_mention {
        return ui::message("no skill fires by itself beside a `$` name");
    }
    let verdict = if ranking.fired.is_some() { "fires" } else { "is not certain enough to fire" };
    ui::message(format!("`{}` {verdict} (confidence {:.2})", best.id(), ranking.confidence));
    if explains && ranking.fired.is_none() {
        ui::hint(
            "a skill fires when several words match and it leads the next one clearly: \
             name it with `$`, quote this request in its description, or disable its rivals",
        );
    }
}

/// What the hook would put before a model that has seen no skill.
fn tell_offers(routing: &Routing<'_>) {
    let offers = routing.offers.iter();
    let offers = offers.map(|offer| format!("`{}` ({})", offer.skill.id(), offer.reason.as_str()));
    match offers.collect::<Vec<_>>().join(", ") {
        none if none.is_empty() => ui::message("nothing would be offered"),
        offers => ui::message(format!("would be offered: {offers}")),
    }
}

/// The skills that the request names with `$`.
fn requested(routing: &Routing<'_>) -> Vec<String> {
    let requested = routing.offers.iter().filter(|offer| offer.reason == Reason::Requested);
    requested.map(|offer| offer.skill.id()).collect()
}

/// Names the skills that the request seems to call for, and that are not ranked.
fn tell_of_absentees(runtime: &Runtime, request: &str) {
    for skill in runtime.passed_over(request).into_iter().take(ABSENTEES) {
        ui::message(format!(
            "`{}` is not ranked: it is {}",
            skill.id(),
            if skill.is_enabled() { "manual-only" } else { "disabled" }
        ));
    }
    for teaching in ruled_out(runtime, request) {
        let (name, taught) = (&teaching.skill, shorten(&teaching.request, 72));
        ui::message(format!("`{name}` is ruled out: it was taught not to be for \"{taught}\""));
    }
}

fn describe(evidence: &[Evidence]) -> String {
    // What counts against a skill, or is not in its text, may be small and is the hardest to guess.
    let is_hidden = |it: &Evidence| matches!(it.kind, EvidenceKind::Learned | EvidenceKind::Taught);
    let shown = evidence.iter().enumerate();
    let shown = shown.filter(|(rank, it)| *rank < SHOWN || it.score < 0.0 || is_hidden(it));
    let pieces =
        shown.map(|(_, it)| format!("{} {:+.1} ({})", it.words, it.score, it.kind.as_str()));
    pieces.collect::<Vec<_>>().join(", ")
}

fn to_json(runtime: &Runtime, request: &str, routing: &Routing<'_>, args: &Args) -> Value {
    let ranking = &routing.ranking;
    let mut matches = Vec::new();
    for found in &ranking.matches {
        let mut entry = json!({
            "name": found.skill.id(),
            "path": found.skill.path().to_string_lossy(),
            "score": rounded(found.score),
            "probability": rounded(found.probability),
        });
        if args.explain {
            let evidence = runtime.explain(request, found.skill);
            entry["evidence"] = evidence.iter().map(evidence_to_json).collect();
        }
        matches.push(entry);
    }
    json!({
        "matches": matches,
        "fire": ranking.fired.iter().map(|skill| skill.id()).collect::<Value>(),
        "offers": routing.offers.iter().map(offer_to_json).collect::<Value>(),
        "requested": requested(routing),
        "confidence": rounded(ranking.confidence),
        "relevant": ranking.relevant,
    })
}

fn offer_to_json(offer: &Offer<'_>) -> Value {
    json!({
        "name": offer.skill.id(),
        "reason": offer.reason.as_str(),
        "probability": rounded(offer.probability),
    })
}

fn evidence_to_json(evidence: &Evidence) -> Value {
    json!({
        "words": evidence.words,
        "kind": evidence.kind.as_str(),
        "score": rounded(evidence.score),
    })
}
