use savoir_runtime::{Evidence, Match, Reason, Routing, Runtime, Turn};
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

/// Rank the skills against a request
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
    let runtime = args.skills.load_for(&args.ranker, environment.machine()?)?;
    if args.request.batch {
        return requests::batch(|request| to_json(runtime, request, &args));
    }
    let request = args.request.text()?;
    if args.json {
        ui::json(&to_json(runtime, &request, &args));
    } else {
        print(runtime, &request, &args);
    }
    Ok(Exit::SUCCESS)
}

fn print(runtime: &Runtime, request: &str, args: &Args) {
    let routing = runtime.route(&Turn::new(request).matches(args.limit));
    if args.explain {
        tell_of_absentees(runtime, request);
    }
    routing.notices.iter().for_each(ui::warning);
    for name in requested(&routing) {
        ui::message(format!("`{name}` is named with `$`, so it is loaded"));
    }
    let matches = &routing.ranking.matches;
    let Some(best) = matches.first() else { return ui::message("no skill matches") };
    let rows = matches.iter().map(|it| {
        let detail = match args.explain {
            true => describe(&runtime.explain(request, it.skill)),
            false => shorten(it.skill.description(), 64).into(),
        };
        vec![format!("{:.2}", it.score), it.skill.id(), detail]
    });
    ui::table(&["SCORE", "SKILL", if args.explain { "EVIDENCE" } else { "DESCRIPTION" }], rows);
    tell_verdict(&routing, best, args.explain);
}

fn tell_verdict(routing: &Routing<'_>, best: &Match<'_>, explains: bool) {
    if routing.has_mention {
        return ui::message("no skill fires by itself beside a `$` name");
    }
    let ranking = &routing.ranking;
    let verdict = if ranking.fired.is_some() { "fires" } else { "is not certain enough to fire" };
    ui::message(format!("`{}` {verdict} (confidence {:.2})", best.skill.id(), ranking.confidence));
    if explains && ranking.fired.is_none() {
        let offered = match routing.offers.is_empty() {
            true => "the hook offers nothing",
            false => "the hook still offers the first few",
        };
        ui::hint(format!(
            "{offered}. A skill fires when several words match and it leads the next one clearly: \
             name it with `$`, quote this request in its description, or disable its rivals"
        ));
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
}

fn describe(evidence: &[Evidence]) -> String {
    // What counts against a skill is small, and is what its author most wants to see.
    let shown = evidence.iter().enumerate().filter(|(rank, it)| *rank < SHOWN || it.score < 0.0);
    let pieces =
        shown.map(|(_, it)| format!("{} {:+.1} ({})", it.words, it.score, it.kind.as_str()));
    pieces.collect::<Vec<_>>().join(", ")
}

fn to_json(runtime: &Runtime, request: &str, args: &Args) -> Value {
    let routing = runtime.route(&Turn::new(request).matches(args.limit));
    let ranking = &routing.ranking;
    let mut matches = Vec::new();
    for found in &ranking.matches {
        let mut entry = json!({
            "name": found.skill.id(),
            "path": found.skill.path().to_string_lossy(),
            "score": rounded(found.score),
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
        "requested": requested(&routing),
        "confidence": rounded(ranking.confidence),
        "relevant": ranking.relevant,
    })
}

fn evidence_to_json(evidence: &Evidence) -> Value {
    json!({
        "words": evidence.words,
        "kind": evidence.kind.as_str(),
        "score": rounded(evidence.score),
    })
}
