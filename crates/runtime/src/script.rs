//! Runs one of a skill's scripts.

use std::ffi::OsString;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use savoir_skill::files;
use savoir_system::process::{self, Output};
use savoir_system::{Error, ErrorKind, Result, fs, platform};

use crate::Skill;

/// Enough for a licence and a docstring before a script's metadata.
const HEAD_BYTES: u64 = 64 << 10;
/// These run a Python script with the dependencies that it declares.
const INSTALLERS: [(&str, &[&str]); 2] =
    [("uv", &["run", "--quiet", "--script"]), ("pipx", &["run", "--path"])];

/// How a script runs.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ScriptOptions {
    /// Its working folder: the caller's, not the skill's.
    pub cwd: PathBuf,
    /// When it is stopped, with the processes that it started. One minute by default.
    pub timeout: Duration,
    /// The bytes kept of each of its two outputs. 256 KiB by default.
    pub output_cap: usize,
    /// Whether it reads this process's standard input. By default it reads nothing.
    pub inherit_stdin: bool,
    /// Its whole environment, beside `SKILL_DIR`. By default it has this process's, keys included.
    pub environment: Option<Vec<(OsString, OsString)>>,
    /// Set this from another thread to stop it, and clear it before the next run. Clones share it.
    pub cancel: Arc<AtomicBool>,
}

impl ScriptOptions {
    /// The default limits, for a script that runs in `cwd`.
    pub fn new(cwd: impl Into<PathBuf>) -> Self {
        Self {
            cwd: cwd.into(),
            timeout: Duration::from_secs(60),
            output_cap: 256 << 10,
            inherit_stdin: false,
            environment: None,
            cancel: Arc::default(),
        }
    }
}

impl Skill<'_> {
    /// Runs one of its files by its shebang or else its extension, with `SKILL_DIR` set to the
    /// skill's folder. There is no sandbox: the script has the user's rights.
    ///
    /// A Python script with inline dependencies (PEP 723) goes to `uv` or else `pipx`, which
    /// download them. With neither, it goes to Python as it is.
    ///
    /// # Errors
    ///
    /// Fails when the path leads outside the skill or the script cannot start. A script that
    /// starts and fails is an [`Output`].
    pub fn run(
        self,
        script: impl AsRef<Path>,
        arguments: &[OsString],
        options: &ScriptOptions,
    ) -> Result<Output> {
        let path = self.resolve(script.as_ref())?;
        options.cwd.metadata().map_err(|error| Error::io("run in", &options.cwd, error))?;
        let (head, executable) = inspect(&path).map_err(|error| Error::io("run", &path, error))?;
        let usual = command_for(&path, &head, executable)?;
        let is_python = usual.get_program().to_string_lossy().contains("python");
        if is_python && files::has_inline_dependencies(&head) {
            for (program, words) in INSTALLERS {
                let mut command = Command::new(program);
                command.args(words).arg(&path);
                match self.start(command, arguments, options) {
                    Err(error) if error.kind() == io::ErrorKind::NotFound => {}
                    ran => return ran.map_err(|error| cannot_start(program.as_ref(), error)),
                }
            }
        }
        let program = PathBuf::from(usual.get_program());
        self.start(usual, arguments, options).map_err(|error| cannot_start(&program, error))
    }

    fn start(
        self,
        mut command: Command,
        arguments: &[OsString],
        options: &ScriptOptions,
    ) -> io::Result<Output> {
        if let Some(variables) = &options.environment {
            command.env_clear().envs(variables.iter().cloned());
        }
        command.args(arguments).current_dir(&options.cwd).env("SKILL_DIR", self.folder());
        command.stdin(if options.inherit_stdin { Stdio::inherit() } else { Stdio::null() });
        process::run(command, options.timeout, options.output_cap, &options.cancel)
    }
}

fn cannot_start(program: &Path, error: io::Error) -> Error {
    Error::new(ErrorKind::Io, format!("cannot start `{}`: {error}", program.display()))
        .with_hint("install it, or correct the script's `#!` line")
        .with_cause(error)
}

/// The shebang is read here and not by the system, because downloads often lose the executable
/// bit and Windows editors end the line with a carriage return.
fn command_for(path: &Path, head: &str, executable: bool) -> Result<Command> {
    let shebang = head.lines().next().and_then(|line| line.strip_prefix("#!"));
    let words = shebang.and_then(shlex::split).map(portable).filter(|words| !words.is_empty());
    match words.or_else(|| interpreter_by_extension(path)) {
        Some(words) => {
            let mut command = Command::new(platform::interpreter(&words[0]));
            command.args(&words[1..]).arg(path);
            Ok(command)
        }
        None if executable => Ok(Command::new(path)),
        None => Err(Error::refused(format!("`{}` is not a script", path.display()))
            .with_hint("give it a `#!` line or an extension such as `.py`, `.sh` or `.js`")),
    }
}

/// The start of a file, and whether it is executable.
fn inspect(path: &Path) -> io::Result<(String, bool)> {
    let (file, _) = fs::open_regular(path)?;
    let executable = platform::is_program(path, &file.metadata()?);
    let mut head = Vec::new();
    file.take(HEAD_BYTES).read_to_end(&mut head)?;
    Ok((fs::decode(&head).text, executable))
}

fn interpreter_by_extension(path: &Path) -> Option<Vec<String>> {
    Some(files::interpreter(path)?.split(' ').map(String::from).collect())
}

/// A shebang's command, looked up in `PATH` where its own path does not exist.
fn portable(mut words: Vec<String>) -> Vec<String> {
    if words.first().is_some_and(|first| first.ends_with("/env")) {
        let own = 1 + usize::from(words.get(1).is_some_and(|flag| flag == "-S"));
        // Anything else, such as `NAME=value`, is for `env` itself to read.
        let is_program = words.get(own).is_some_and(|it| !it.contains('=') && !it.starts_with('-'));
        words.drain(usize::from(!is_program)..own);
    }
    let is_here =
        |path: &str| Path::new(path).exists() && !(cfg!(windows) && path.starts_with('/'));
    if let Some(program) = words.first_mut().filter(|program| !is_here(program)) {
        *program = program.rsplit('/').next().unwrap_or_default().into();
    }
    words
}
