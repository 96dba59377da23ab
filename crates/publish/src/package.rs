//! A skill as it leaves its author's machine.

use std::path::{Path, PathBuf};

use savoir_check::audit::Audit;
use savoir_check::shareable::Shareable;
use savoir_check::{Diagnostic, walk};
use savoir_skill::tree::{File, Tree};
use savoir_skill::{Document, SKILL_FILE, STANDARD_KEYS, limits, name};
use savoir_system::{Error, Result, digest, fs};

#[derive(Debug)]
pub struct Package {
    /// Valid, and so safe in a path or a command.
    pub name: String,
    pub tree: Tree,
    pub(crate) folder: PathBuf,
    pub(crate) document: Document,
}

/// The skill's own name if it is valid, or else the nearest valid one.
pub(crate) fn published_name(document: &Document, folder: &Path) -> String {
    let written = document.field("name").unwrap_or_default();
    if written.chars().count() > limits::NAME_CHARS {
        // Two long names may differ only at their ends.
        let start: String = name::slug(&written).chars().take(limits::NAME_CHARS - 9).collect();
        return name::slug(&format!("{start}-{}", digest::short(written.as_bytes(), 8)));
    }
    let is_valid = name::fault(&written).is_none();
    let choices = [
        if is_valid { written.to_string() } else { name::slug(&written) },
        name::slug(&walk::folder_name(folder)),
    ];
    choices.into_iter().find(|it| !it.is_empty()).unwrap_or("skill".into())
}

impl Package {
    /// What was written to `out` is no part of a skill that holds that folder.
    pub(crate) fn read(folder: &Path, shareable: &Shareable, out: &Path) -> Result<Self> {
        let mut tree = shareable.read(folder)?;
        let document = tree.document().map_err(|fault| fault.in_file(folder.join(SKILL_FILE)))?;
        let name = published_name(&document, folder);
        if let (Ok(out), Ok(real)) = (fs::canonicalize(out), fs::canonicalize(folder))
            && let Ok(inside) = out.strip_prefix(real)
        {
            let is_output = |path: &str| match inside == Path::new("") {
                true => matches!(path.strip_prefix(&name), Some(".zip" | ".skill")),
                false => Path::new(path).starts_with(inside),
            };
            tree.0.retain(|path, _| !is_output(path));
        }
        let sites: Vec<String> = tree
            .0
            .keys()
            .filter_map(|it| it.strip_suffix(crate::site::MARKER))
            .filter(|it| it.ends_with('/'))
            .map(String::from)
            .collect();
        tree.0.retain(|path, _| !sites.iter().any(|it| path.starts_with(it)));
        Ok(Self { name, tree, folder: folder.into(), document })
    }

    pub(crate) fn vendor_keys(&self) -> Vec<String> {
        let keys = self.document.frontmatter.entries().iter().filter_map(|(key, _)| key.text());
        keys.filter(|key| !STANDARD_KEYS.contains(key)).map(String::from).collect()
    }

    /// A top-level version moves under `metadata`.
    pub(crate) fn strip_vendor_keys(&mut self) -> Result<()> {
        let (version, file) = (self.document.version_text(), self.folder.join(SKILL_FILE));
        let failed = |fault| {
            Error::refused(format!(
                "`{}` does not load without its vendor keys: {fault}",
                file.display()
            ))
        };
        self.document =
            Document::parse(&self.document.without_keys(&self.vendor_keys())).map_err(failed)?;
        let bytes = match version.filter(|_| self.document.version_text().is_none()) {
            Some(version) => self.document.with_version(&version).map_err(failed)?,
            None => self.document.spliced(0..0, ""),
        };
        self.document = Document::parse(&bytes).map_err(failed)?;
        self.document.description().map_err(failed)?;
        self.tree.0.insert(SKILL_FILE.into(), File::new(bytes, false));
        Ok(())
    }
}

/// The keys and tokens that an audit found, which must not be published.
pub(crate) fn secrets(audit: &Audit) -> impl Iterator<Item = &Diagnostic> {
    audit.report.diagnostics.iter().filter(|it| it.rule == "embedded-secret")
}
