use std::path::PathBuf;

use savoir_check::defaults::Defaults;
use savoir_publish::site::{self, Options};
use savoir_publish::{Collection, Words, readme};
use savoir_skill::text::count;
use savoir_system::{Error, Result};
use serde::Deserialize;
use serde_json::json;

use crate::environment::Environment;
use crate::{Exit, findings, prompt, ui};

const USUAL_VERSIONS: usize = 100;
const LANGUAGES: [&str; 2] = ["en", "fr"];

/// Build a static catalogue site that is also a registry, or keep a table in the README
///
/// A skill that cannot load fails the build, and leaves the previous site whole.
#[derive(clap::Args)]
pub(crate) struct Args {
    /// The repository of skills
    #[arg(default_value = ".")]
    path: PathBuf,
    /// The folder to build the site in: a new one, an empty one, or one that this command made
    #[arg(short, long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// The site's title [default: the folder's name]
    #[arg(long, value_name = "TEXT")]
    title: Option<String>,
    /// The site's language [default: en]
    #[arg(long, value_parser = LANGUAGES)]
    lang: Option<String>,
    /// The site's address, for its install commands [default: the browser fills it in]
    #[arg(long, value_name = "URL")]
    base_url: Option<String>,
    /// How many earlier versions of each skill to show and serve, from git [default: 100]
    #[arg(long, value_name = "N")]
    versions: Option<usize>,
    /// Fail on a warning too
    #[arg(long)]
    strict: bool,
    /// Keep a table of the skills between markers in the repository's README.md
    #[arg(long)]
    readme: bool,
    /// Write nothing, and exit with 1 if that table is stale
    #[arg(long, requires = "readme", conflicts_with = "out")]
    check: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

/// `[site]` in savoir.toml.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct Table {
    out: Option<PathBuf>,
    title: Option<String>,
    lang: Option<String>,
    base_url: Option<String>,
    versions: Option<usize>,
    strict: bool,
}

impl Args {
    fn take_defaults(&mut self) -> Result<()> {
        let defaults = Defaults::around(&self.path)?;
        let table: Table = defaults.get("site")?;
        // `--readme` alone asks for the table, and for no site.
        if self.out.is_none() && !self.readme {
            self.out = Some(defaults.path(table.out)?.ok_or_else(|| {
                Error::invalid("there is no folder to build the site in")
                    .with_hint("pass `--out DIR`, or set `out` under `[site]` in savoir.toml")
            })?);
        }
        if table.lang.as_deref().is_some_and(|it| !LANGUAGES.contains(&it)) {
            return Err(defaults.fault("`site.lang` is `en` or `fr`"));
        }
        self.title = self.title.take().or(table.title);
        self.lang = self.lang.take().or(table.lang);
        self.base_url = self.base_url.take().or(table.base_url);
        self.versions = self.versions.or(table.versions);
        self.strict |= table.strict;
        Ok(())
    }
}

pub(crate) fn run(mut args: Args, environment: &Environment) -> Result<Exit> {
    args.take_defaults()?;
    let confinement = environment.confinement(std::slice::from_ref(&args.path))?;
    let collection = Collection::read(&args.path, confinement)?;
    findings::tell(&collection.reports);
    collection.check(args.strict)?;
    collection.left_out.iter().for_each(|skills| ui::message(format!("left out: {skills}")));
    let words = Words::of(args.lang.as_deref().unwrap_or(LANGUAGES[0]));
    // Planned first, so that a README with bad markers leaves the site as it was too.
    let edit = if args.readme { readme::plan(&collection, &words)? } else { None };
    if let Some(out) = &args.out {
        let versions = args.versions.unwrap_or(USUAL_VERSIONS);
        let options = Options { title: args.title, words, base_url: args.base_url, versions };
        prompt::spinning("building the site", || site::build(&collection, &options, out))?;
        ui::message(format!(
            "built the site of {} in `{}`",
            count(collection.skills.len(), "skill"),
            out.display()
        ));
    }
    if let Some(edit) = edit.as_ref().filter(|_| !args.check) {
        edit.apply()?;
        ui::message(format!("updated the table in `{}`", edit.path.display()));
    } else if args.readme && edit.is_none() {
        ui::message("the README's table is current");
    }
    if args.json {
        ui::json(&json!({
            "skills": collection.reports,
            "out": args.out.as_ref().map(|out| out.to_string_lossy()),
            "readme_stale": args.readme.then_some(edit.is_some()),
        }));
    }
    match edit {
        Some(edit) if args.check => Err(readme::stale(&edit)),
        _ => Ok(Exit::SUCCESS),
    }
}
