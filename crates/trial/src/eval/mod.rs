//! Runs skills' trigger tests, against savoir's ranker or a real model.

mod asking;
mod junit;
mod outcome;
mod suite;

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use savoir_check::walk;
use savoir_runtime::{Options, Runtime, Scope, Skill, Turn};
use savoir_serve::tools;
use savoir_skill::EVAL_QUERIES;
use savoir_system::{Error, Result};
use serde::Serialize;

pub use self::asking::Asking;
pub use self::junit::write_junit;
use self::outcome::Observed;
pub use self::outcome::Outcome;
pub use self::suite::{Case, Suite};
use crate::rivals;

/// How one skill did.
#[derive(Debug, Serialize)]
pub struct Results {
    pub name: String,
    pub path: String,
    /// Why it was not tested.
    pub skipped: Option<&'static str>,
    pub pass_rate: f64,
    pub under_triggered: usize,
    pub over_triggered: usize,
    pub cases: Vec<Outcome>,
    /// The same with its description at another revision.
    pub against: Option<Box<Results>>,
}

pub struct Report {
    /// One for each suite.
    pub results: Vec<Results>,
    /// How many skills competed.
    pub competing: usize,
}

impl Report {
    /// The results of the skills that were not skipped.
    pub fn tested(&self) -> impl Iterator<Item = &Results> {
        self.results.iter().filter(|results| results.skipped.is_none())
    }

    /// How many skills pass less than this share of their tests.
    pub fn count_below(&self, threshold: f64) -> usize {
        self.tested().filter(|results| results.pass_rate < threshold).count()
    }
}

/// Who decides whether a request triggers a skill.
pub enum Judge {
    Ranker,
    Model(Box<Asking>),
}

/// The tests at some paths, and the skills that they run among.
pub struct Evaluation<'a> {
    pub suites: Vec<Suite>,
    paths: &'a [PathBuf],
}

impl<'a> Evaluation<'a> {
    pub fn read(paths: &'a [PathBuf]) -> Result<Self> {
        let folders = walk::owners(paths)?;
        let suites: Vec<Suite> =
            folders.iter().map(|folder| Suite::read(folder)).collect::<Result<_>>()?;
        if suites.iter().all(|suite| suite.cases.is_empty()) {
            let example = r#"[{"query": "…", "should_trigger": true}]"#;
            return Err(Error::refused("there is no trigger test")
                .with_hint(format!("write {EVAL_QUERIES} in the skill, as {example}")));
        }
        Ok(Self { suites, paths })
    }

    /// Adds the skills that stand beside the tested ones, and will be installed with them.
    pub fn with_neighbours(&self, options: Options) -> Options {
        let parents: BTreeSet<&Path> =
            self.suites.iter().filter_map(|suite| suite.real_folder.parent()).collect();
        let collections = parents.into_iter().filter(|folder| rivals::is_collection(folder));
        collections.fold(options, |options, folder| options.root(folder, Scope::Project))
    }

    /// Tests the skills among `rivals`; with a git `revision`, their descriptions of then too.
    pub fn run(
        &self,
        rivals: Options,
        judge: &Judge,
        revision: Option<&str>,
        load: impl Fn(Options) -> Result<Runtime>,
    ) -> Result<Report> {
        let mut options = tools::for_tools(rivals);
        let folders: Vec<&Path> = self.suites.iter().map(|it| it.folder.as_path()).collect();
        for root in walk::roots(self.paths, &folders) {
            options = options.root(root, Scope::Project);
        }
        let mut report = judge.run(load(options.clone())?, &self.suites)?;
        let Some(revision) = revision else { return Ok(report) };

        let scratch = tempfile::tempdir()
            .map_err(|error| Error::io("make", Path::new("a temporary folder"), error))?;
        let older = suite::with_old_descriptions(&self.suites, revision, scratch.path())?;
        let before = judge.run(load(options.root(scratch.path(), Scope::Project))?, &older)?;
        for (at, before) in before.results.into_iter().enumerate() {
            let existed_then = older[at].real_folder != self.suites[at].real_folder;
            report.results[at].against = existed_then.then(|| before.into());
        }
        Ok(report)
    }
}

impl Judge {
    fn run(&self, mut runtime: Runtime, suites: &[Suite]) -> Result<Report> {
        let folders = suites.iter().map(|suite| suite.real_folder.clone()).collect();
        rivals::replace_copies(&mut runtime, &folders);
        let subjects = Subject::all(&runtime, suites);
        let results = match self {
            Self::Ranker => subjects.par_iter().map(|it| it.by_ranker(&runtime)).collect(),
            Self::Model(asking) => asking.run(&runtime, &subjects)?,
        };
        Ok(Report { results, competing: runtime.offered().len() })
    }
}

/// A suite with its skill.
struct Subject<'a> {
    suite: &'a Suite,
    /// The error says why it cannot be tested.
    skill: Result<Skill<'a>, &'static str>,
}

impl<'a> Subject<'a> {
    fn all(runtime: &'a Runtime, suites: &'a [Suite]) -> Vec<Self> {
        let by_folder: HashMap<PathBuf, Skill<'a>> =
            runtime.skills().map(|skill| (skill.real_folder(), skill)).collect();
        suites.iter().map(|it| Self::new(it, by_folder.get(&it.real_folder).copied())).collect()
    }

    fn new(suite: &'a Suite, skill: Option<Skill<'a>>) -> Self {
        let skill = match skill {
            _ if suite.cases.is_empty() => Err("it has no trigger tests"),
            None => Err("it is not among the skills that loaded"),
            Some(skill) if !skill.is_enabled() => Err("it is disabled"),
            Some(skill) if !skill.is_implicit() => Err("it loads only by `$name`"),
            Some(skill) => Ok(skill),
        };
        Self { suite, skill }
    }

    /// The cases that will be run.
    fn cases(&self) -> &'a [Case] {
        if self.skill.is_ok() { &self.suite.cases } else { &[] }
    }

    /// Tests are never indexed, so a request cannot help to rank itself.
    fn by_ranker(&self, runtime: &Runtime) -> Results {
        let observed = self.cases().iter().map(|case| self.observe_routing(runtime, case));
        self.results(runtime, observed)
    }

    /// A skill is triggered when routing loads it.
    fn observe_routing(&self, runtime: &Runtime, case: &Case) -> Observed {
        let routing = runtime.route(&Turn::new(&case.query));
        let loaded = routing.offers.iter().filter(|offer| offer.reason.trigger().is_some());
        let loaded: Vec<&str> = loaded.map(|offer| offer.skill.name()).collect();
        let best = routing.ranking.matches.first().map(|best| best.skill.name());
        Observed {
            trigger_rate: f64::from(loaded.contains(&self.suite.name.as_str())),
            winner: loaded.first().copied().or(best).map(String::from),
            winner_loaded: !loaded.is_empty(),
            confidence: Some((f64::from(routing.ranking.confidence) * 100.0).floor() / 100.0),
        }
    }

    /// `observed` follows the order of the cases.
    fn results(&self, runtime: &Runtime, observed: impl Iterator<Item = Observed>) -> Results {
        let mut cases = Vec::new();
        if let Ok(skill) = self.skill {
            let pairs = self.cases().iter().zip(observed);
            cases.extend(pairs.map(|(case, it)| Outcome::new(runtime, skill, case, it)));
        }
        let (passed, failed): (Vec<&Outcome>, Vec<_>) = cases.iter().partition(|it| it.passed);
        let over_triggered = failed.iter().filter(|outcome| outcome.triggered).count();
        Results {
            name: self.suite.name.clone(),
            path: self.suite.folder.to_string_lossy().into(),
            skipped: self.skill.err(),
            pass_rate: passed.len() as f64 / cases.len().max(1) as f64,
            under_triggered: failed.len() - over_triggered,
            over_triggered,
            cases,
            against: None,
        }
    }
}

impl Results {
    pub fn passed(&self) -> usize {
        self.cases.len() - self.under_triggered - self.over_triggered
    }
}
