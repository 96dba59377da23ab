//! A scratch home and project, and what running savoir in them gave.

use std::fs;
use std::io::Write;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;

pub(crate) const REPOSITORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");

pub(crate) fn examples() -> String {
    format!("{REPOSITORY}/examples/skills")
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
        let root = scratch.path().canonicalize().unwrap();
        Self::at(scratch, &root)
    }

    /// Budgets and token counts include paths. Here a path is as long on every machine.
    pub(crate) fn with_paths_of_fixed_length() -> Self {
        const ROOT_BYTES: usize = 90;
        let scratch = tempfile::tempdir().unwrap();
        let outer = scratch.path().canonicalize().unwrap();
        let padding = ROOT_BYTES.checked_sub(outer.as_os_str().len() + 1);
        let root = outer.join("0".repeat(padding.expect("TMPDIR is too long")));
        fs::create_dir(&root).unwrap();
        Self::at(scratch, &root)
    }

    fn at(scratch: tempfile::TempDir, root: &Path) -> Self {
        let (home, project) = (root.join("chez Zoé"), root.join("mon projet"));
        [&home, &project].into_iter().for_each(|folder| fs::create_dir(folder).unwrap());
        Self { _scratch: scratch, home, project }
    }

    /// The folder that holds the home and the project.
    pub(crate) fn root(&self) -> &str {
        self.project.parent().unwrap().to_str().unwrap()
    }

    pub(crate) fn path(&self, path: &str) -> PathBuf {
        match (path.strip_prefix("~/"), path.strip_prefix("../")) {
            (Some(rest), _) => self.home.join(rest),
            (_, Some(rest)) => self.project.with_file_name(rest),
            _ => self.project.join(path),
        }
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

    pub(crate) fn link(&self, path: &str, target: impl AsRef<Path>) {
        std::os::unix::fs::symlink(target, self.place(path)).unwrap();
    }

    pub(crate) fn skill(&self, folder: &str, description: &str) {
        let name = folder.rsplit('/').next().unwrap();
        self.write(
            &format!("{folder}/SKILL.md"),
            format!("---\nname: {name}\ndescription: {description}\n---\nSteps of {name}.\n"),
        );
    }

    pub(crate) fn program(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.env_clear().env("HOME", &self.home).env("PATH", std::env::var_os("PATH").unwrap());
        command.current_dir(&self.project);
        command
    }

    pub(crate) fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.program(env!("CARGO_BIN_EXE_savoir"));
        // It tells a model to start it by the word that started it.
        command.arg0("savoir").args(arguments);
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
    pub(crate) fn of(command: &mut Command, input: &str) -> Self {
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

/// The text under `key` in each object of a list.
pub(crate) fn column<'a>(list: &'a Value, key: &str) -> Vec<&'a str> {
    list.as_array().unwrap().iter().map(|item| item[key].as_str().unwrap()).collect()
}
