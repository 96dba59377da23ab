use std::fs::{self, File, Metadata, Permissions};
use std::io;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;

use process_wrap::std::{CommandWrap, JobObject};

use super::{Stamp, nanoseconds};

/// The command that starts Python 3.
pub const PYTHON: &str = "python";

/// The folder of skills that an administrator installs for every user.
pub fn admin_skills() -> Option<PathBuf> {
    None
}

/// A folder whose files are looked up by relative path.
#[derive(Debug)]
pub struct Folder(PathBuf);

impl Folder {
    pub fn open(path: &Path) -> io::Result<Self> {
        fs::metadata(path).map(|_| Self(path.to_owned()))
    }

    /// Follows links.
    pub fn stamp(&self, relative: &str) -> io::Result<Stamp> {
        let metadata = fs::metadata(self.0.join(relative))?;
        let modified = nanoseconds(metadata.modified()?);
        let identity = metadata.created().map_or(modified, nanoseconds) as u64;
        Ok(Stamp { identity, size: metadata.len(), modified, changed: modified })
    }
}

pub(crate) fn open_without_waiting(path: &Path) -> io::Result<File> {
    File::open(path)
}

pub fn is_executable(_: &Metadata) -> bool {
    false
}

pub fn with_executable(permissions: Permissions, _executable: bool) -> Permissions {
    permissions
}

pub(crate) fn open_to_owner(permissions: Permissions) -> Permissions {
    permissions
}

/// Makes killing the command kill its descendants too.
pub(crate) fn group(command: &mut CommandWrap) {
    command.wrap(JobObject);
}

pub(crate) fn exit_code(status: ExitStatus) -> i32 {
    status.code().unwrap_or(1)
}

/// The same for as long as a file, folder or link exists, wherever it is renamed to.
pub fn identity(path: &Path) -> io::Result<u64> {
    Ok(nanoseconds(path.symlink_metadata()?.created()?) as u64)
}

/// Creates a file that must not exist yet.
pub fn create_file(path: &Path, _executable: bool) -> io::Result<File> {
    File::create_new(path)
}

/// Needs developer mode or an administrator.
pub fn append_privately(path: &Path) -> io::Result<File> {
    File::options().append(true).create(true).open(path)
}

pub fn link(target: &Path, link: &Path) -> io::Result<()> {
    std::os::windows::fs::symlink_dir(target, link)
}

/// Swaps two paths in one step, which Windows cannot.
pub fn exchange(_: &Path, _: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

/// Whether files have an executable bit here.
pub const HAS_MODES: bool = false;

/// The command that gives a line to the system's shell.
pub fn shell(line: &str) -> std::process::Command {
    use std::os::windows::process::CommandExt;
    let mut command = std::process::Command::new("cmd");
    // It has its own rules for quotes: with `/S` it drops the outer two, and keeps the rest.
    command.args(["/D", "/S", "/C"]).raw_arg(format!("\"{line}\""));
    command
}

/// The file whose lock stands for a folder's. A folder itself cannot be locked here.
pub(crate) fn open_to_lock(folder: &Path) -> io::Result<File> {
    let real = fs::canonicalize(folder)?;
    let name = crate::digest::short(real.as_os_str().as_encoded_bytes(), 16);
    let file = std::env::temp_dir().join(format!("savoir-{name}.lock"));
    File::options().create(true).truncate(false).write(true).open(file)
}
