//! A skill as it leaves its author's machine.

use std::path::{Path, PathBuf};

use savoir_check::audit::Audit;
use savoir_check::shareable::Shareable;
use savoir_check::{Diagnostic, walk};
use savoir_skill::tree::{File, Tree};
use savoir_skill::{Document, Fault, SKILL_FILE, STANDARD_KEYS, limits, name};
use savoir_system::{Error, Result, digest, fs};

#[derive(Debug)]
pub(crate) struct Package {
    /// Valid, and so safe in a path or a command.
    pub(crate) name: String,
    pub(crate) tree: Tree,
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
            tree.0.retain(|path, _| !is_output(path, inside, &name));
        }
        drop_sites(&mut tree);
        Ok(Self { name, tree, folder: folder.into(), document })
    }

    pub(crate) fn vendor_keys(&self) -> Vec<String> {
        let keys = self.document.frontmatter.entries().iter().filter_map(|(key, _)| key.text());
        keys.filter(|key| !STANDARD_KEYS.contains(key)).map(String::from).collect()
    }

    /// A top-level version moves under `metadata`.
    pub(crate) fn strip_vendor_keys(&mut self) -> Result<()> {
        self.try_stripping().map_err(|fault| {
            let file = self.folder.join(SKILL_FILE);
            let message =
                format!("`{}` does not load without its vendor keys: {fault}", file.display());
            Error::refused(message).with_cause(fault)
        })
    }

    fn try_stripping(&mut self) -> Result<(), Fault> {
        let stripped = Document::parse(&self.document.without_keys(&self.vendor_keys()))?;
        let bytes = match self.document.version_text() {
            Some(lost) if stripped.version_text().is_none() => stripped.with_version(&lost)?,
            _ => stripped.spliced(0..0, ""),
        };
        self.document = Document::parse(&bytes)?;
        self.document.description()?;
        self.tree.0.insert(SKILL_FILE.into(), File::new(bytes, false));
        Ok(())
    }
}

/// `out` is relative to the skill. When it is the skill's own folder, only the archive is output.
fn is_output(path: &str, out: &Path, name: &str) -> bool {
    if out == Path::new("") {
        matches!(path.strip_prefix(name), Some(".zip" | ".skill"))
    } else {
        Path::new(path).starts_with(out)
    }
}

/// Leaves out the folders that `savoir site` made inside the skill.
pub(crate) fn drop_sites(tree: &mut Tree) {
    let folders = tree.0.keys().filter_map(|path| path.strip_suffix(crate::site::MARKER));
    let sites: Vec<String> = folders.filter(|it| it.ends_with('/')).map(String::from).collect();
    tree.0.retain(|path, _| !sites.iter().any(|site| path.starts_with(site)));
}

/// The keys and tokens that an audit found, which must not be published.
pub(crate) fn secrets(audit: &Audit) -> impl Iterator<Item = &Diagnostic> {
    audit.report.diagnostics.iter().filter(|it| it.rule == "embedded-secret")
}
