//! A scratch home and project, and what running savoir in them gave.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use savoir_system::platform;
use serde_json::Value;

pub(crate) const REPOSITORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");

/// No program works on Windows without these.
const WINDOWS_VARIABLES: &[&str] = &["PATH", "PATHEXT", "SystemRoot", "ComSpec", "TEMP", "TMP"];

pub(crate) fn examples() -> String {
    format!("{REPOSITORY}/examples/skills")
}

/// With `/` on every system, so that it goes as it is into JSON, TOML and URLs.
fn slashed(path: PathBuf) -> PathBuf {
    if cfg!(windows) { path.to_str().unwrap().replace('\\', "/").into() } else { path }
}

/// Paths are relative to the project; `~/` starts one in the home and `../` one beside both.
pub(crate) struct Sandbox {
    _scratch: tempfile::TempDir,
    pub(crate) home: PathBuf,
    pub(crate) project: PathBuf,
}

impl Sandbox {
    pub(crate) fn new() -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let root = savoir_system::fs::canonicalize(scratch.path()).unwrap();
        Self::at(scratch, &root)
    }

    /// Budgets and token counts include paths. Here a path is as long on every machine.
    pub(crate) fn with_paths_of_fixed_length() -> Self {
        const ROOT_BYTES: usize = 90;
        let scratch = tempfile::tempdir().unwrap();
        let outer = savoir_system::fs::canonicalize(scratch.path()).unwrap();
        let padding = ROOT_BYTES.checked_sub(outer.as_os_str().len() + 1);
        let root = outer.join("0".repeat(padding.expect("TMPDIR is too long")));
        fs::create_dir(&root).unwrap();
        Self::at(scratch, &root)
    }

    /// Its home has a path of this length, and holds the project.
    #[cfg(unix)]
    pub(crate) fn with_home_as_long_as(path: &str) -> Self {
        let outer = savoir_system::fs::canonicalize("/tmp").unwrap();
        let length = path.len() - outer.as_os_str().len() - 1;
        let scratch = tempfile::Builder::new().prefix("").rand_bytes(length).tempdir_in(outer);
        let scratch = scratch.unwrap();
        let (home, project) = (scratch.path().to_owned(), scratch.path().join("shop"));
        fs::create_dir(&project).unwrap();
        Self { _scratch: scratch, home, project }
    }

    fn at(scratch: tempfile::TempDir, root: &Path) -> Self {
        let (home, project) = (slashed(root.join("chez Zoé")), slashed(root.join("mon projet")));
        [&home, &project].into_iter().for_each(|folder| fs::create_dir(folder).unwrap());
        Self { _scratch: scratch, home, project }
    }

    /// The folder that holds the home and the project.
    pub(crate) fn root(&self) -> &str {
        self.project.parent().unwrap().to_str().unwrap()
    }

    pub(crate) fn path(&self, path: &str) -> PathBuf {
        slashed(match (path.strip_prefix("~/"), path.strip_prefix("../")) {
            (Some(rest), _) => self.home.join(rest),
            (_, Some(rest)) => self.project.with_file_name(rest),
            _ => self.project.join(path),
        })
    }

    fn place(&self, path: &str) -> PathBuf {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        path
    }

    pub(crate) fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        fs::write(self.place(path), content).unwrap();
    }

    pub(crate) fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    /// Every path below a folder, with the content of each file. Caches are left out.
    pub(crate) fn contents(&self, folder: &str) -> Vec<(PathBuf, Option<Vec<u8>>)> {
        let walk = walkdir::WalkDir::new(self.path(folder)).sort_by_file_name().into_iter();
        let entries = walk.filter_entry(|it| it.file_name() != ".cache").flatten();
        entries.map(|it| (it.path().into(), fs::read(it.path()).ok())).collect()
    }

    pub(crate) fn link(&self, path: &str, target: impl AsRef<Path>) {
        platform::link(target.as_ref(), &self.place(path)).unwrap();
    }

    /// Puts savoir in a folder, as a package manager does.
    pub(crate) fn install_savoir(&self, folder: &str) -> PathBuf {
        let built = Path::new(env!("CARGO_BIN_EXE_savoir"));
        let place = self.place(&format!("{folder}/savoir{}", std::env::consts::EXE_SUFFIX));
        match cfg!(windows) {
            true => fs::copy(built, &place).map(drop).unwrap(),
            false => platform::link(built, &place).unwrap(),
        }
        place
    }

    /// Copies a folder into the sandbox.
    pub(crate) fn copy(&self, from: impl AsRef<Path>, to: &str) {
        let files = savoir_skill::tree::Tree::read(from.as_ref(), |_| true).unwrap();
        files.write(&self.place(to)).unwrap();
    }

    pub(crate) fn skill(&self, folder: &str, description: &str) {
        let name = folder.rsplit('/').next().unwrap();
        self.write(
            &format!("{folder}/SKILL.md"),
            format!("---\nname: {name}\ndescription: {description}\n---\nSteps of {name}.\n"),
        );
    }

    /// A `PATH` that starts with `../bin`, and finds git and sh but no agent of this machine.
    pub(crate) fn search_path(&self) -> String {
        match cfg!(windows) {
            true => format!(r"{}/bin;C:\Windows\System32;C:\Program Files\Git\cmd", self.root()),
            false => format!("{}/bin:/usr/bin:/bin", self.root()),
        }
    }

    pub(crate) fn program(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.env_clear().env(platform::HOME_VARIABLE, savoir_system::path::native(&self.home));
        for name in if cfg!(windows) { WINDOWS_VARIABLES } else { &["PATH"] } {
            command.envs(std::env::var_os(name).map(|value| (name, value)));
        }
        command.current_dir(&self.project);
        command
    }

    pub(crate) fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.program(env!("CARGO_BIN_EXE_savoir"));
        // It tells a model to start it by the word that started it.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::arg0(&mut command, "savoir");
        command.args(arguments);
        command
    }

    pub(crate) fn run(&self, arguments: &[&str]) -> Ran {
        Ran::of(&mut self.command(arguments), "")
    }

    pub(crate) fn ok(&self, arguments: &[&str]) -> Ran {
        self.run(arguments).exits(0)
    }

    pub(crate) fn json(&self, arguments: &[&str]) -> Value {
        self.run(&[arguments, &["--json"]].concat()).json()
    }
}

#[derive(Debug)]
pub(crate) struct Ran {
    pub(crate) code: Option<i32>,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Ran {
    /// On Windows, the paths that it prints get `/`, so that a test expects one text everywhere.
    pub(crate) fn of(command: &mut Command, input: &str) -> Self {
        let ran = Self::verbatim(command, input);
        match cfg!(windows) {
            true => {
                Self { stdout: with_slashes(&ran.stdout), stderr: with_slashes(&ran.stderr), ..ran }
            }
            false => ran,
        }
    }

    pub(crate) fn verbatim(command: &mut Command, input: &str) -> Self {
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let (mut stdin, input) = (child.stdin.take().unwrap(), input.to_owned());
        std::thread::spawn(move || stdin.write_all(input.as_bytes()));
        let output = child.wait_with_output().unwrap();
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Self {
            code: output.status.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }

    #[track_caller]
    pub(crate) fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{}\n{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub(crate) fn prints(self, text: &str) -> Self {
        assert!(
            self.stdout.contains(text),
            "no {text:?} in stdout:\n{}\n{}",
            self.stdout,
            self.stderr
        );
        self
    }

    #[track_caller]
    pub(crate) fn says(self, text: &str) -> Self {
        assert!(
            self.stderr.contains(text),
            "no {text:?} in stderr:\n{}\n{}",
            self.stderr,
            self.stdout
        );
        self
    }

    #[track_caller]
    pub(crate) fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }
}

/// In JSON, a separator is doubled, and a single `\` starts an escape.
fn with_slashes(output: &str) -> String {
    let is_json = output.starts_with(['{', '[']);
    output.replace(if is_json { r"\\" } else { r"\" }, "/")
}

/// The text under `key` in each object of a list.
pub(crate) fn column<'a>(list: &'a Value, key: &str) -> Vec<&'a str> {
    list.as_array().unwrap().iter().map(|item| item[key].as_str().unwrap()).collect()
}
