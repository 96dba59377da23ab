//! Runs skills' trigger tests. A [`Judge`] says what each request triggers.

mod asking;
mod asking_agent;
mod cases;
mod judge;
mod junit;
mod outcome;
mod overfitting;
mod results;
mod suite;

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use savoir_check::walk::{self, Held};
use savoir_runtime::{Options, Runtime, Scope, Skill};
use savoir_serve::tools;
use savoir_skill::EVAL_QUERIES;
use savoir_system::project::Confinement;
use savoir_system::{Error, Result};

pub use self::asking::Asking;
pub use self::asking_agent::AskingAgent;
pub use self::cases::Case;
pub(crate) use self::cases::is_negative;
pub use self::judge::Judge;
use self::judge::{Observed, Question};
pub use self::junit::write_junit;
pub use self::outcome::Outcome;
pub use self::results::{Report, Results, Tally};
pub use self::suite::Suite;
use crate::rivals;

/// The tests at some paths, and the skills that they run among.
pub struct Evaluation<'a> {
    pub suites: Vec<Suite>,
    paths: &'a [PathBuf],
    excluded: &'a [PathBuf],
}

impl<'a> Evaluation<'a> {
    /// `held_out` is the share of each skill's requests to hold out.
    pub fn read(
        paths: &'a [PathBuf],
        held: &'a Held,
        held_out: f64,
        confinement: &Confinement,
    ) -> Result<Self> {
        let folders = held.to_check();
        let suites: Vec<Suite> =
            folders.par_iter().map(|folder| Suite::read(folder, held_out, confinement)).collect();
        if suites.iter().all(|suite| suite.cases.is_empty()) {
            let hint = format!("write {EVAL_QUERIES} in the skill, as {}", cases::EXAMPLE);
            let fault = suites.into_iter().find_map(|suite| suite.fault);
            return Err(fault.unwrap_or(Error::refused("there is no trigger test").with_hint(hint)));
        }
        Ok(Self { suites, paths, excluded: &held.excluded })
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
        let mut report = test(judge, load(options.clone())?, &self.suites, self.excluded);
        if let Some(failure) = report.failures.first()
            && report.results.iter().all(|results| results.cases.is_empty())
        {
            return Err(failure.clone());
        }
        let Some(revision) = revision else { return Ok(report) };

        let scratch = tempfile::tempdir()
            .map_err(|error| Error::io("make", Path::new("a temporary folder"), error))?;
        let older = suite::with_old_descriptions(&self.suites, revision, scratch.path())?;
        let before =
            test(judge, load(options.root(scratch.path(), Scope::Project))?, &older, self.excluded);
        report.failures.extend(before.failures);
        for (at, before) in before.results.into_iter().enumerate() {
            let existed_then = older[at].real_folder != self.suites[at].real_folder;
            report.results[at].against = existed_then.then(|| before.into());
        }
        Ok(report)
    }
}

fn test(judge: &Judge, mut runtime: Runtime, suites: &[Suite], excluded: &[PathBuf]) -> Report {
    let folders = suites.iter().map(|suite| suite.real_folder.clone()).collect();
    rivals::replace_copies(&mut runtime, &folders, excluded);
    let subjects = Subject::all(&runtime, suites);
    let questions: Vec<Question<'_>> = subjects.iter().flat_map(Subject::questions).collect();
    let answers = judge.answer(&runtime, &questions);

    // Each subject takes the answers to its own questions off the front.
    let mut observed = answers.observed.into_iter();
    let results = subjects.iter().map(|subject| subject.results(&runtime, &mut observed)).collect();
    Report { results, competing: runtime.offered().len(), failures: answers.failures }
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

    fn questions(&self) -> impl Iterator<Item = Question<'a>> {
        let cases = &self.suite.cases;
        let skill = self.skill.into_iter();
        skill.flat_map(move |skill| cases.iter().map(move |case| Question { skill, case }))
    }

    fn results(
        &self,
        runtime: &Runtime,
        observed: impl Iterator<Item = Option<Observed>>,
    ) -> Results {
        let (mut cases, mut unanswered) = (Vec::new(), Vec::new());
        for (question, seen) in self.questions().zip(observed) {
            match seen {
                Some(seen) => cases.push(Outcome::new(runtime, question, seen)),
                None => unanswered.push(question.case.query.clone()),
            }
        }
        // A skill whose tests cannot be read has failed, and must not pass for one without tests.
        let skipped = self.skill.err().filter(|_| self.suite.fault.is_none());
        Results { skipped, ..Results::new(self.suite, cases, unanswered) }
    }
}
