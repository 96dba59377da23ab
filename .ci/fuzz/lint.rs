//! Every rule and fix, and the audit, on any `SKILL.md`.

#![no_main]

use std::sync::LazyLock;

use savoir_check::audit::Audit;
use savoir_check::lint::{Options, lint};
use savoir_check::render;

static ROOT: LazyLock<tempfile::TempDir> = LazyLock::new(|| tempfile::tempdir().unwrap());

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let folder = ROOT.path().join("pdf");
    std::fs::create_dir_all(&folder).unwrap();
    std::fs::write(folder.join("SKILL.md"), bytes).unwrap();
    let audit = Audit::of_folder(&folder).unwrap();
    let (reports, _) =
        lint(&[folder], &Options { fix: bytes.len().is_multiple_of(2), ..Options::default() })
            .unwrap();
    reports[0]
        .diagnostics
        .iter()
        .chain(&audit.report.diagnostics)
        .for_each(|it| drop(render::text(it)));
});
