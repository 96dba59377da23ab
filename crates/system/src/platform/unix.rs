use std::fs::{File, Metadata, Permissions};
use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};

use process_wrap::std::{CommandWrap, ProcessGroup};
use rustix::fs::{AtFlags, Mode, OFlags};

use super::Stamp;

/// The variable from which agents take the home folder.
pub const HOME_VARIABLE: &str = "HOME";

/// The command that starts Python 3.
pub const PYTHON: &str = "python3";

/// The command that runs a PowerShell script.
pub const POWERSHELL: &str = "pwsh -NoProfile -File";

/// The program that stands here for the one that a script names.
pub fn interpreter(name: &str) -> PathBuf {
    name.into()
}

/// Whether the system can start this file by itself.
pub fn is_program(_: &Path, metadata: &Metadata) -> bool {
    is_executable(metadata)
}

/// The command that gives a line to the system's shell.
pub fn shell(line: &str) -> Command {
    let mut command = Command::new("sh");
    command.args(["-c", line]);
    command
}

/// The folder of skills that an administrator installs for every user.
pub fn admin_skills() -> Option<PathBuf> {
    Some("/etc/codex/skills".into())
}

/// An open folder. Paths below it resolve faster than paths from the root.
#[derive(Debug)]
pub struct Folder(OwnedFd);

impl Folder {
    pub fn open(path: &Path) -> io::Result<Self> {
        let flags = OFlags::RDONLY | OFlags::DIRECTORY | OFlags::CLOEXEC;
        Ok(Self(rustix::fs::open(path, flags, Mode::empty())?))
    }

    /// Follows links.
    #[allow(clippy::unnecessary_cast, reason = "the field types vary between systems")]
    pub fn stamp(&self, relative: &str) -> io::Result<Stamp> {
        let stat = rustix::fs::statat(&self.0, relative, AtFlags::empty())?;
        Ok(Stamp {
            identity: stat.st_ino as u64 ^ (stat.st_dev as u64).rotate_left(40),
            size: stat.st_size as u64,
            modified: stat.st_mtime as i128 * 1_000_000_000 + stat.st_mtime_nsec as i128,
            changed: stat.st_ctime as i128 * 1_000_000_000 + stat.st_ctime_nsec as i128,
        })
    }
}

/// Opening a FIFO the usual way waits for a writer.
pub(crate) fn open_without_waiting(path: &Path) -> io::Result<File> {
    let flags = OFlags::RDONLY | OFlags::NONBLOCK | OFlags::CLOEXEC | OFlags::NOCTTY;
    Ok(rustix::fs::open(path, flags, Mode::empty())?.into())
}

pub fn is_executable(metadata: &Metadata) -> bool {
    metadata.permissions().mode() & 0o100 != 0
}

/// The same permissions, with the executable bit for those who may read, or for nobody.
pub fn with_executable(permissions: Permissions, executable: bool) -> Permissions {
    let mode = permissions.mode() & 0o666;
    Permissions::from_mode(if executable { mode | 0o100 | ((mode & 0o044) >> 2) } else { mode })
}

/// A folder's permissions, with all rights for its owner.
pub(crate) fn open_to_owner(permissions: Permissions) -> Permissions {
    Permissions::from_mode(permissions.mode() | 0o700)
}

/// Makes killing the command kill its descendants too.
pub(crate) fn group(command: &mut CommandWrap) {
    command.wrap(ProcessGroup::leader());
}

/// A command that is given other outputs never holds this process's.
pub(crate) fn keep_outputs_private() {}

/// An open file is in nobody's way here.
pub fn is_in_use(_: &io::Error) -> bool {
    false
}

/// The exit code as a shell reports it.
pub(crate) fn exit_code(status: ExitStatus) -> i32 {
    status.code().unwrap_or_else(|| 128 + status.signal().unwrap_or(0))
}

/// The same for as long as a file, folder or link exists, wherever it is renamed to.
pub fn identity(path: &Path) -> io::Result<u64> {
    Ok(std::os::unix::fs::MetadataExt::ino(&path.symlink_metadata()?))
}

/// Creates a file that must not exist yet.
pub fn create_file(path: &Path, executable: bool) -> io::Result<File> {
    use std::os::unix::fs::OpenOptionsExt;
    File::options()
        .write(true)
        .create_new(true)
        .mode(if executable { 0o777 } else { 0o666 })
        .open(path)
}

/// Opens a file to add to its end. If it is new, only its owner may read it.
pub fn append_privately(path: &Path) -> io::Result<File> {
    let flags = OFlags::WRONLY | OFlags::APPEND | OFlags::CREATE | OFlags::NONBLOCK;
    Ok(rustix::fs::open(path, flags | OFlags::CLOEXEC, Mode::RUSR | Mode::WUSR)?.into())
}

pub fn link(target: &Path, link: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, link)
}

/// Swaps two paths in one step. Some file systems cannot.
pub fn exchange(first: &Path, second: &Path) -> io::Result<()> {
    use rustix::fs::{CWD, RenameFlags, renameat_with};
    Ok(renameat_with(CWD, first, CWD, second, RenameFlags::EXCHANGE)?)
}

/// Whether files have an executable bit here.
pub const HAS_MODES: bool = true;

/// The file whose lock stands for a folder's.
pub(crate) fn open_to_lock(folder: &Path) -> io::Result<File> {
    File::open(folder)
}
