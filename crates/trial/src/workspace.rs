//! The fresh folder of one run.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use savoir_skill::tree::Tree;
use savoir_system::git::{self, Git};
use savoir_system::process::{self, LineTest, Output};
use savoir_system::{Error, Result, fs, path};
use tempfile::TempDir;

const OUTPUT_BYTES: usize = 64 << 20;

/// Nothing in it tells where the skill came from, and it goes away when dropped.
pub(crate) struct Workspace {
    folder: PathBuf,
    side: PathBuf,
    _scratch: TempDir,
}

impl Workspace {
    pub(crate) fn new(files: &Tree) -> Result<Self> {
        let scratch = tempfile::tempdir()
            .map_err(|error| Error::io("make", Path::new("a temporary folder"), error))?;
        let real = path::real(scratch.path());
        let (folder, side) = (real.join("work"), real.join("side"));
        files
            .write(&folder)
            .and_then(|()| std::fs::create_dir(&side))
            .map_err(|error| Error::io("fill", &folder, error))?;
        // Agents look for skills and settings in each folder up to the root of a repository.
        Git::at(&folder).run(&["init", "--quiet", "--template="], "")?;
        Ok(Self { folder, side, _scratch: scratch })
    }

    pub(crate) fn folder(&self) -> &Path {
        &self.folder
    }

    /// A folder beside it, for the files that are not the run's to see.
    pub(crate) fn side(&self) -> &Path {
        &self.side
    }

    /// Writes a skill's files at a path from the folder.
    pub(crate) fn install(&self, skill: &Tree, place: &str) -> Result<()> {
        let folder = self.folder.join(place);
        std::fs::create_dir_all(folder.with_file_name(""))
            .and_then(|()| skill.write(&folder))
            .map_err(|error| Error::io("write", &folder, error))
    }

    /// Runs a command in the folder, with `input` on its standard input.
    pub(crate) fn run(
        &self,
        command: Command,
        input: &str,
        timeout: Duration,
        cancel: &AtomicBool,
    ) -> Result<Output> {
        self.run_until(command, input, timeout, cancel, None)
    }

    /// As [`Self::run`], but stops the command at the first line that `is_last` accepts.
    pub(crate) fn run_until(
        &self,
        mut command: Command,
        input: &str,
        timeout: Duration,
        cancel: &AtomicBool,
        is_last: Option<LineTest<'_>>,
    ) -> Result<Output> {
        let input_file = self.side.join("input");
        let input = fs::write_cache(&input_file, input.as_bytes())
            .and_then(|()| File::open(&input_file))
            .map_err(|error| Error::io("write", &input_file, error))?;
        command.current_dir(&self.folder).stdin(input);
        // These would lead it back to the author's folder, and to the answers there.
        command.env("PWD", &self.folder).env_remove("OLDPWD");
        for variable in git::REPOSITORY_VARIABLES {
            command.env_remove(variable);
        }
        let program = PathBuf::from(command.get_program());
        process::run_until(command, timeout, OUTPUT_BYTES, cancel, is_last)
            .map_err(|error| Error::io("run", &program, error))
    }
}
