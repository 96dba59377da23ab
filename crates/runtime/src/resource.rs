//! The third level of disclosure: one of a skill's files.

use std::path::{Path, PathBuf};

use savoir_skill::text::some_of;
use savoir_skill::{SKILL_FILE, files, limits};
use savoir_system::{Error, ErrorKind, Result, fs};

use crate::Skill;

/// Bytes of a file that a model gets in one call.
const PAGE_BYTES: usize = 64 << 10;

impl Skill<'_> {
    /// The paths of its files other than `SKILL.md` and `evals/`, sorted, relative to its folder.
    pub fn resources(self) -> Vec<String> {
        self.listing().files.into_iter().map(|file| file.path).collect()
    }

    /// The content of one of its files.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::Refused`] when the path or a link leads outside the skill, or to a file that
    /// usually holds secrets, such as `.env`. [`ErrorKind::NotFound`] when it has no such file.
    pub fn read(self, file: impl AsRef<Path>) -> Result<Vec<u8>> {
        let file = file.as_ref();
        let path = match (file == Path::new(SKILL_FILE), self.candidate().embedded) {
            (true, Some(text)) => return Ok(text.into()),
            // `SKILL.md` may be a link, as dotfile managers make it; it is the skill all the same.
            (true, None) => self.path(),
            (false, _) => self.resolve_shareable(file)?,
        };
        fs::read_limited(&path, limits::RESOURCE_BYTES)
            .map_err(|error| Error::io("read", &path, error))
    }

    /// As [`Skill::read`], for a model: at most 64 KiB of text from `offset`, then the offset to
    /// ask for next if the file goes on.
    ///
    /// # Errors
    ///
    /// Those of [`Skill::read`], and [`ErrorKind::Refused`] for a file that is not text.
    pub fn read_page(self, file: impl AsRef<Path>, offset: usize) -> Result<String> {
        let bytes = self.read(&file)?;
        let fs::Decoded { text, damaged, .. } = fs::decode(&bytes);
        if damaged {
            let (file, size) = (file.as_ref().display(), fs::human_size(bytes.len() as u64));
            return Err(Error::refused(format!("`{file}` is not text ({size})")));
        }
        let [start, end] =
            [offset, offset.saturating_add(PAGE_BYTES)].map(|at| text.floor_char_boundary(at));
        let more = (end < text.len())
            .then(|| format!("\n[The file goes on: call again with offset {end}.]"));
        Ok(format!("{}{}", &text[start..end], more.unwrap_or_default()))
    }

    /// What is read goes to a model, and so leaves the machine.
    fn resolve_shareable(self, file: &Path) -> Result<PathBuf> {
        let real = self.resolve(file)?;
        let inside = files::slashed(real.strip_prefix(self.real_folder()).unwrap_or(&real));
        if files::is_secret(&inside) || inside.split('/').any(files::is_litter) {
            let message = format!("`{}` may hold secrets, and is not served", file.display());
            return Err(Error::refused(message));
        }
        Ok(real)
    }

    pub(crate) fn resolve(self, file: &Path) -> Result<PathBuf> {
        if self.is_command() {
            let message = format!("`{}` is a command, and has no other file", self.id());
            return Err(Error::new(ErrorKind::NotFound, message));
        }
        let error = match files::resolve(&self.folder(), file) {
            Ok(real) if real.is_dir() => {
                Error::invalid(format!("`{}` is a folder", file.display()))
            }
            Err(error) if error.kind() == ErrorKind::NotFound => error,
            other => return other,
        };
        Err(error.with_hint(self.hint_for_missing(file)))
    }

    fn hint_for_missing(self, file: &Path) -> String {
        let resources = self.resources();
        match resources.iter().find(|path| Path::new(path).file_name() == file.file_name()) {
            Some(path) => format!("did you mean `{path}`?"),
            None if resources.is_empty() => format!("it has only its {SKILL_FILE}"),
            None => format!("its files are {}", some_of(&resources)),
        }
    }
}
