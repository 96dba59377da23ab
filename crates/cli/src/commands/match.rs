use savoir_runtime::{Evidence, Match, Runtime, internal};
use savoir_skill::text::shorten;
use savoir_system::Result;
use serde_json::{Value, json};

use crate::environment::Environment;
use crate::ranker::RankerArgs;
use crate::requests::{self, RequestArgs};
use crate::selection::SkillArgs;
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
        return Ok(Exit::SUCCESS);
    }
    let ranking = runtime.rank(&request, args.limit);
    if args.explain {
        tell_of_absentees(runtime, &request);
    }
    let mentioned = internal::mentioned(runtime, &request);
    mentioned.notices.iter().for_each(ui::warning);
    for skill in &mentioned.skills {
        ui::message(format!("`{}` is named with `$`, so it is loaded", skill.id()));
    }
    let Some(best) = ranking.matches.first() else {
        ui::message("no skill matches");
        return Ok(Exit::SUCCESS);
    };
    let row = |it: &Match<'_>| {
        let detail = match args.explain {
            true => describe(&runtime.explain(&request, it.skill)),
            false => shorten(it.skill.description(), 64).into(),
        };
        vec![format!("{:.2}", it.score), it.skill.id(), detail]
    };
    let detail = if args.explain { "EVIDENCE" } else { "DESCRIPTION" };
    ui::table(&["SCORE", "SKILL", detail], ranking.matches.iter().map(row));
    if mentioned.deliberate {
        ui::message("no skill fires by itself beside a `$` name");
        return Ok(Exit::SUCCESS);
    }
    let verdict = if ranking.fired.is_some() { "fires" } else { "is not certain enough to fire" };
    ui::message(format!("`{}` {verdict} (confidence {:.2})", best.skill.id(), ranking.confidence));
    if args.explain && ranking.fired.is_none() {
        let offered = if ranking.relevant {
            "the hook still offers the first few"
        } else {
            "the hook offers nothing"
        };
        ui::hint(format!(
            "{offered}. A skill fires when several words match and it leads the next one clearly: name it with `$`, quote this request in its description, or disable its rivals"
        ));
    }
    Ok(Exit::SUCCESS)
}

/// Names the skills that the request seems to call for, and that are not ranked.
fn tell_of_absentees(runtime: &Runtime, request: &str) {
    for skill in internal::missed(runtime, request).into_iter().take(ABSENTEES) {
        ui::message(format!(
            "`{}` is not ranked: it is {}",
            skill.id(),
            if skill.is_enabled() { "manual-only" } else { "disabled" }
        ));
    }
}

fn describe(evidence: &[Evidence]) -> String {
    let piece = |it: &Evidence| format!("{} {:+.1} ({})", it.words, it.score, it.kind.as_str());
    // What counts against a skill is small, and is what its author most wants to see.
    let shown = evidence.iter().enumerate().filter(|(rank, it)| *rank < SHOWN || it.score < 0.0);
    shown.map(|(_, it)| piece(it)).collect::<Vec<_>>().join(", ")
}

fn to_json(runtime: &Runtime, request: &str, args: &Args) -> Value {
    let ranking = runtime.rank(request, args.limit);
    let entry = |it: &Match<'_>| {
        let mut entry = json!({"name": it.skill.id(), "path": it.skill.path().to_string_lossy(), "score": rounded(it.score)});
        if args.explain {
            let piece = |it: Evidence| json!({"words": it.words, "kind": it.kind.as_str(), "score": rounded(it.score)});
            entry["evidence"] = runtime.explain(request, it.skill).into_iter().map(piece).collect();
        }
        entry
    };
    json!({
        "matches": ranking.matches.iter().map(entry).collect::<Value>(),
        "fire": ranking.fired.iter().map(|skill| skill.id()).collect::<Value>(),
        "confidence": rounded(ranking.confidence),
        "relevant": ranking.relevant,
    })
}

pub(super) fn rounded(score: f32) -> f64 {
    (f64::from(score) * 1000.0).round() / 1000.0
}
