//! A git repository of skills, beside the sandbox's project.

use savoir_system::platform;

use crate::sandbox::{Ran, Sandbox};

pub(crate) const PDF: &str = ".agents/skills/pdf/SKILL.md";

/// A `SKILL.md` whose first and last steps are far enough apart to merge.
pub(crate) fn skill_text(name: &str, version: &str, first: &str, last: &str) -> String {
    format!(
        "---\nname: {name}\ndescription: Handles {name} files. Use when one is given.\n\
         metadata:\n  version: \"{version}\"\n---\n\na\nb\n{first}\nc\nd\ne\n{last}\n"
    )
}

impl Sandbox {
    pub(crate) fn git(&self, folder: &str, arguments: &[&str]) -> String {
        std::fs::create_dir_all(self.path(folder)).unwrap();
        let mut git = self.program("git");
        // With fixed dates, a commit has the same id in every run.
        git.envs(["GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"].map(|it| (it, "2026-01-01T12:00:00Z")));
        git.current_dir(self.path(folder)).args([
            "-c",
            "user.name=t",
            "-c",
            "user.email=t@example.com",
        ]);
        Ran::of(git.args(arguments), "").exits(0).stdout.trim().into()
    }

    pub(crate) fn commit(&self, folder: &str) {
        self.git(folder, &["init", "--quiet", "--initial-branch=main"]);
        self.git(folder, &["add", "--all"]);
        self.git(folder, &["commit", "--quiet", "--allow-empty", "--message=change"]);
    }

    pub(crate) fn script(&self, path: &str, text: &str) {
        self.write(path, text);
        let permissions = self.path(path).metadata().unwrap().permissions();
        std::fs::set_permissions(self.path(path), platform::with_executable(permissions, true))
            .unwrap();
    }

    /// On Windows, a file need only be there.
    pub(crate) fn is_executable(&self, path: &str) -> bool {
        platform::is_executable(&self.path(path).metadata().unwrap()) || !platform::HAS_MODES
    }

    /// Whether only its owner may read a file. On Windows that is up to its folder.
    pub(crate) fn is_private(&self, path: &str) -> bool {
        #[cfg(unix)]
        return std::os::unix::fs::MetadataExt::mode(&self.path(path).metadata().unwrap()) & 0o777
            == 0o600;
        #[cfg(windows)]
        return self.path(path).is_file();
    }

    pub(crate) fn has(&self, path: &str) -> bool {
        self.path(path).symlink_metadata().is_ok()
    }

    pub(crate) fn remove(&self, path: &str) {
        std::fs::remove_dir_all(self.path(path))
            .or_else(|_| std::fs::remove_file(self.path(path)))
            .unwrap();
    }

    pub(crate) fn replace(&self, path: &str, old: &str, new: &str) {
        assert!(self.read(path).contains(old), "no {old:?} in {path}");
        self.write(path, self.read(path).replace(old, new));
    }

    pub(crate) fn release(&self, name: &str, version: &str, first: &str) {
        self.write(
            &format!("../up/skills/{name}/SKILL.md"),
            skill_text(name, version, first, "last"),
        );
        self.commit("../up");
    }

    /// Makes a repository with `pdf` and `xlsx` at 2.1, and returns its URL.
    pub(crate) fn upstream(&self) -> String {
        self.script("../up/skills/pdf/scripts/fill.sh", "#!/bin/sh\necho filled\n");
        self.release("pdf", "2.1", "first");
        self.release("xlsx", "2.1", "first");
        self.url_of("../up")
    }

    pub(crate) fn url_of(&self, path: &str) -> String {
        format!("file:///{}", self.path(path).to_str().unwrap().trim_start_matches('/'))
    }
}
