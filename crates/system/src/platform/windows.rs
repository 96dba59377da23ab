use std::fs::{self, File, Metadata, Permissions};
use std::io;
use std::os::windows::io::AsRawHandle;
use std::os::windows::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};

use process_wrap::std::{CommandWrap, JobObject};
use windows_sys::Win32::Foundation::{
    ERROR_ACCESS_DENIED, ERROR_SHARING_VIOLATION, HANDLE_FLAG_INHERIT, SetHandleInformation,
};

use super::{Stamp, nanoseconds};

/// The variable from which agents take the home folder. Some shells set `HOME` to another one.
pub const HOME_VARIABLE: &str = "USERPROFILE";

/// The command that starts Python 3.
pub const PYTHON: &str = "python";

/// The command that runs a PowerShell script. Windows comes with this one, and not with `pwsh`.
pub const POWERSHELL: &str = "powershell -NoProfile -File";

/// The program that stands here for the one that a script names, which is usually a Unix name.
pub fn interpreter(name: &str) -> PathBuf {
    let found = match name {
        // The `python3` of a new Windows only opens the Store.
        "python3" => which::which(PYTHON).ok(),
        // The `bash` on the `PATH` is usually WSL's, which cannot open a Windows path.
        "sh" | "bash" => bash_of_git(),
        _ => None,
    };
    // Unlike `Command`, this also finds what npm installs, such as `tsx.cmd`.
    found.or_else(|| which::which(name).ok()).unwrap_or_else(|| name.into())
}

/// Git for Windows puts its `cmd` or its `mingw64\bin` on the `PATH`, and not its `bin`.
fn bash_of_git() -> Option<PathBuf> {
    let git = which::which("git").ok()?;
    let above = git.ancestors().skip(2).take(2);
    above.map(|folder| folder.join(r"bin\bash.exe")).find(|bash| bash.is_file())
}

/// Whether the system can start this file by itself.
pub fn is_program(path: &Path, _: &Metadata) -> bool {
    let extension = path.extension().unwrap_or_default();
    ["exe", "bat", "cmd"].iter().any(|it| extension.eq_ignore_ascii_case(it))
}

/// The folder of skills that an administrator installs for every user.
pub fn admin_skills() -> Option<PathBuf> {
    None
}

/// A folder whose files are looked up by relative path.
#[derive(Debug)]
pub struct Folder(PathBuf);

impl Folder {
    pub fn open(path: &Path) -> io::Result<Self> {
        match fs::metadata(path)?.is_dir() {
            true => Ok(Self(path.to_owned())),
            false => Err(io::ErrorKind::NotADirectory.into()),
        }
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
    // Opening a folder is "access denied", which would send the user to its permissions.
    File::open(path).map_err(|error| if path.is_dir() { super::not_regular() } else { error })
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

/// Keeps later commands from holding this process's outputs open, which its caller would wait for.
#[allow(unsafe_code)]
pub(crate) fn keep_outputs_private() {
    for handle in [io::stdout().as_raw_handle(), io::stderr().as_raw_handle()] {
        // SAFETY: it only clears a flag, and fails with no effect if the handle is not valid.
        unsafe { SetHandleInformation(handle, HANDLE_FLAG_INHERIT, 0) };
    }
}

pub(crate) fn exit_code(status: ExitStatus) -> i32 {
    status.code().unwrap_or(1)
}

/// Whether the cause may be that another program has the file open, or a file of the folder.
pub fn is_in_use(error: &io::Error) -> bool {
    let code = error.raw_os_error().map(i32::cast_unsigned);
    matches!(code, Some(ERROR_ACCESS_DENIED | ERROR_SHARING_VIOLATION))
}

/// The same for as long as a file, folder or link exists, wherever it is renamed to.
pub fn identity(path: &Path) -> io::Result<u64> {
    Ok(nanoseconds(path.symlink_metadata()?.created()?) as u64)
}

/// Creates a file that must not exist yet.
pub fn create_file(path: &Path, _executable: bool) -> io::Result<File> {
    File::create_new(path)
}

/// Opens a file to add to its end. It has the rights of its folder, which a home keeps private.
pub fn append_privately(path: &Path) -> io::Result<File> {
    File::options().append(true).create(true).open(path)
}

/// Needs developer mode or an administrator.
pub fn link(target: &Path, link: &Path) -> io::Result<()> {
    // Windows stores a target with `/`, and then cannot follow it.
    let target = crate::path::native(target);
    let made = match link.with_file_name("").join(&target).is_file() {
        true => std::os::windows::fs::symlink_file(&target, link),
        false => std::os::windows::fs::symlink_dir(&target, link),
    };
    // Wine says yes, and makes nothing.
    made.and_then(|()| link.read_link().map(drop)).map_err(|cause| {
        if cause.kind() == io::ErrorKind::StorageFull {
            return cause;
        }
        tracing::debug!(?link, %cause, "cannot link");
        io::Error::other("Windows makes no link here; turn on its developer mode, or use a copy")
    })
}

/// Swaps two paths in one step, which Windows cannot.
pub fn exchange(_: &Path, _: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

/// Whether files have an executable bit here.
pub const HAS_MODES: bool = false;

/// The command that gives a line to the system's shell.
pub fn shell(line: &str) -> Command {
    let mut command = Command::new("cmd");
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
