//! Names every released public item with its signature, fields and traits, so that a change which
//! would break an embedder stops this file from compiling. Lines are added, and never changed.
//!
//! The checks are the compiler's: no function here needs to run.

#![expect(dead_code)]

use std::ffi::OsString;
use std::fmt::{Debug, Display};
use std::hash::Hash;
use std::io;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use savoir_runtime::{
    Activation, Budget, Catalog, Context, Cost, Ending, Error, ErrorKind, Evidence, EvidenceKind,
    Locations, Match, Options, Output, Problem, Ranking, Result, Runtime, Scope, ScriptOptions,
    Skill, Trigger, Watcher,
};

/// Each type has these traits, and can cross threads.
macro_rules! implement {
    ($($type:ty),+: $($bounds:tt)+) => {{
        fn check<T: Debug + Send + Sync + Unpin + $($bounds)+>() {}
        $(check::<$type>();)+
    }};
}

/// The type has these public fields, with exactly these types.
macro_rules! fields {
    ($type:ty { $($field:ident: $field_type:ty),+ $(,)? }) => {
        $(let _: fn(&mut $type) -> *mut $field_type = |value| &raw mut value.$field;)+
    };
}

fn traits<'a>(_: &'a Runtime) {
    implement!(Output, Runtime, Watcher: Sized);
    implement!(Activation<'a>, Context<'a>, Evidence, Locations, Ranking<'a>, ScriptOptions: Clone);
    implement!(Catalog<'a>, Options: Clone + Default);
    implement!(Match<'a>: Copy);
    implement!(Cost, Ending, ErrorKind, EvidenceKind, Skill<'a>, Trigger: Copy + Eq);
    implement!(Budget: Copy + Eq + Default + Display);
    implement!(Scope: Copy + Ord + Hash + Display);
    implement!(Problem: Clone + Ord + Hash + Display);
    implement!(Error: Clone + Eq + std::error::Error);

    // What borrows a `Runtime` is not unwind safe with `hybrid`. The rest is.
    implement!(Budget, Cost, Ending, Error, ErrorKind, Evidence: UnwindSafe + RefUnwindSafe);
    implement!(EvidenceKind, Locations, Options, Output, Problem: UnwindSafe + RefUnwindSafe);
    implement!(Scope, ScriptOptions, Trigger: UnwindSafe + RefUnwindSafe);
}

fn public_fields<'a>(_: &'a Runtime) {
    fields!(Activation<'a> { skill: Skill<'a>, trigger: Trigger, text: String });
    fields!(Catalog<'a> { text: String, listed: Vec<Skill<'a>>, notice: Option<String> });
    fields!(Catalog<'a> { shortened: usize, omitted: usize });
    fields!(Context<'a> { catalog: Catalog<'a>, activated: Vec<Activation<'a>> });
    fields!(Context<'a> { notices: Vec<String> });
    fields!(Cost { catalog: usize, body: usize, resources: usize });
    fields!(Evidence { words: String, kind: EvidenceKind, score: f32 });
    fields!(Locations { cwd: PathBuf, home: PathBuf, config: PathBuf, cache: PathBuf });
    fields!(Locations { library: PathBuf, codex: PathBuf, claude: PathBuf });
    fields!(Locations { admin: Option<PathBuf> });
    fields!(Match<'a> { skill: Skill<'a>, score: f32 });
    fields!(Output { stdout: Vec<u8>, stderr: Vec<u8>, dropped: usize, ending: Ending });
    fields!(Problem { path: PathBuf, message: String });
    fields!(Ranking<'a> { matches: Vec<Match<'a>>, fired: Option<Skill<'a>> });
    fields!(Ranking<'a> { confidence: f32, relevant: bool });
    fields!(ScriptOptions { cwd: PathBuf, timeout: Duration, output_cap: usize });
    fields!(ScriptOptions { inherit_stdin: bool, cancel: Arc<AtomicBool> });
    fields!(ScriptOptions { environment: Option<Vec<(OsString, OsString)>> });
}

fn variants() {
    use ErrorKind::{Ambiguous, Disabled, Invalid, Io, NotFound, Refused};
    use EvidenceKind::{Body, Excluded, Meaning, Named, Pair, Phrase, Prefix, Summary};

    let _ = [NotFound, Ambiguous, Disabled, Refused, Invalid, Io];
    let _ = [Summary, Body, Prefix, Pair, Phrase, Excluded, Meaning, Named];
    let _ = [Trigger::Explicit, Trigger::Implicit];
    let _ = [Ending::Exited(0_i32), Ending::TimedOut, Ending::Flooded, Ending::Cancelled];
    let _: fn(EvidenceKind) -> &'static str = EvidenceKind::as_str;
    let _: fn(Trigger) -> &'static str = Trigger::as_str;
    let _: fn(Scope) -> &'static str = Scope::as_str;
}

#[test]
fn scopes_sort_from_the_nearest() {
    assert!(
        [Scope::Project, Scope::User, Scope::Admin, Scope::Library, Scope::Builtin].is_sorted()
    );
}

// A generic parameter is checked with an argument that has the released bounds and no other.

fn errors(text: impl Into<String> + Copy) {
    let _: fn(Result<u8>) -> std::result::Result<u8, Error> = |result| result;
    let _: fn(Result<u8, u8>) -> std::result::Result<u8, u8> = |result| result;
    let _: Error = Error::new(ErrorKind::Io, text);
    let _: Error = Error::refused(text);
    let _: Error = Error::with_hint(Error::invalid(text), text);
    let _: fn(&str, &Path, io::Error) -> Error = Error::io;
    let _: fn(&Error) -> ErrorKind = Error::kind;
    let _: fn(&Error) -> Option<&str> = Error::hint;
    let _: fn(&Error) -> String = Error::one_line;
}

fn options(path: impl Into<PathBuf> + Copy, text: impl Into<String> + Copy) {
    let _: fn() -> Options = Options::new;
    let _: fn(&Locations) -> Result<Options> = Options::standard;
    let _: fn(Options) -> Options = Options::without_builtins;
    let _: Options = Options::root(Options::new(), path, Scope::User);
    let _: Options = Options::cache(Options::new(), path);
    let _: Options = Options::load_tool(Options::new(), text);
    let _: Options = Options::search_hint(Options::new(), text);
    let _: Locations = Locations::new(path, PathBuf::new());
    let _: Locations = Locations::new(PathBuf::new(), path);
    let _: fn(&Locations) -> PathBuf = Locations::settings_file;
    let _: ScriptOptions = ScriptOptions::new(path);
    let _: fn(usize) -> Budget = Budget::characters;
    let _: fn(usize) -> Budget = Budget::tokens;
    let _: fn(usize) -> Budget = Budget::for_context_window;
}

fn runtime(runtime: &mut Runtime, keep: impl FnMut(Skill<'_>) -> bool) {
    let _: fn(&Options) -> Runtime = Runtime::load;
    let _: fn(&Runtime) -> &[Problem] = Runtime::problems;
    let _: for<'a> fn(&'a Runtime, &str) -> Result<Skill<'a>> = Runtime::find;
    let _: for<'a> fn(&'a Runtime, Budget) -> Catalog<'a> = Runtime::catalog;
    let _: for<'a> fn(&'a Runtime, &str, Budget) -> Context<'a> = Runtime::context;
    let _: for<'a> fn(&'a Runtime, &str, usize) -> Ranking<'a> = Runtime::rank;
    let _: fn(&Runtime, &str, Skill<'_>) -> Vec<Evidence> = Runtime::explain;
    let () = Runtime::offer_only(runtime, keep);
}

fn skills(runtime: &Runtime) -> impl ExactSizeIterator<Item = Skill<'_>> + Clone + Send + Sync {
    Runtime::skills(runtime)
}

fn skill<'a>(skill: Skill<'a>, file: impl AsRef<Path> + Copy, options: &ScriptOptions) {
    let _: fn(Skill<'a>) -> &'a str = Skill::name;
    let _: fn(Skill<'a>) -> &'a str = Skill::description;
    let _: fn(Skill<'a>) -> String = Skill::id;
    let _: fn(Skill<'a>) -> Scope = Skill::scope;
    let _: fn(Skill<'a>) -> PathBuf = Skill::folder;
    let _: fn(Skill<'a>) -> PathBuf = Skill::real_folder;
    let _: fn(Skill<'a>) -> PathBuf = Skill::path;
    let _: fn(Skill<'a>) -> bool = Skill::is_enabled;
    let _: fn(Skill<'a>) -> bool = Skill::is_implicit;
    let _: fn(Skill<'a>) -> Cost = Skill::cost;
    let _: fn(Skill<'a>) -> Result<String> = Skill::instructions;
    let _: fn(Skill<'a>) -> Vec<String> = Skill::resources;
    let _: Result<Vec<u8>> = Skill::read(skill, file);
    let _: Result<String> = Skill::read_page(skill, file, 0_usize);
    let arguments: &[OsString] = &[];
    let _: Result<Output> = Skill::run(skill, file, arguments, options);
}

fn watcher(options: impl Fn() -> Result<Options> + Send + Sync + 'static) {
    let _: Result<Watcher> = Watcher::new(options);
    let _: fn(&Watcher) -> Arc<Runtime> = Watcher::current;
    let _: fn(&Watcher, &Runtime, Duration) -> Option<Arc<Runtime>> = Watcher::wait_for_change;
}

#[cfg(feature = "hybrid")]
fn hybrid(runtime: &mut Runtime, folder: impl Into<PathBuf>, progress: impl Fn(usize) + Sync) {
    let _: Options = Options::sentence_model(Options::new(), folder);
    let _: fn(&Runtime) -> usize = Runtime::missing_vectors;
    let _: Result<usize> = Runtime::build_vectors(runtime, progress);
}
