//! Every rule against its own examples, and what `--fix` must keep.

use std::path::{Path, PathBuf};

use proptest::prelude::*;
use regex::Regex;
use savoir_check::lint::{Options, lint};
use savoir_check::rules::{self, Example};
use savoir_skill::Document;

fn write(root: &Path, parts: &[Example]) -> PathBuf {
    let folder = root.join("invoices");
    let mut header = vec![
        "name: invoices",
        "description: Drafts invoices and quotes. Use when a client is billed.",
    ];
    let (mut body, mut files) = (String::from("Add `20%`."), Vec::new());
    for part in parts {
        match part {
            Example::Header(lines) => {
                header.retain(|it| it.split(':').next() != lines.split(':').next());
                header.push(lines);
            }
            Example::Body(text) => body = text.to_string(),
            Example::Lines(count) => body = "Step.\n".repeat(*count),
            Example::File(path, text) => files.push((*path, text.to_string())),
        }
    }
    if !files.iter().any(|(path, _)| path.eq_ignore_ascii_case("SKILL.md")) {
        files.push(("SKILL.md", format!("---\n{}\n---\n{body}\n", header.join("\n"))));
    }
    for (path, text) in files {
        std::fs::create_dir_all(folder.join(path).parent().unwrap()).unwrap();
        std::fs::write(folder.join(path), text).unwrap();
    }
    folder
}

#[test]
fn each_rule_finds_its_bad_example_and_passes_its_good_one() {
    // Windows cannot hold the bad example of that rule.
    for rule in rules::all().filter(|rule| !cfg!(windows) || rule.name != "unportable-name") {
        for (parts, is_bad) in [(rule.bad, true), (rule.good, false)] {
            let root = tempfile::tempdir().unwrap();
            let (reports, _) = lint(&[write(root.path(), parts)], &Options::default()).unwrap();
            let found: Vec<&str> = reports[0].diagnostics.iter().map(|it| it.rule).collect();
            assert_eq!(found.contains(&rule.name), is_bad, "{}: {found:?}", rule.name);
        }
    }
}

#[test]
fn wording_rules_stay_quiet_in_other_languages() {
    for header in [
        "description: Ayuda con el código",
        "description: Erstellt Rechnungen für Kunden in der Buchhaltung.",
        "description: 請求書を作成する for PDF",
    ] {
        let root = tempfile::tempdir().unwrap();
        let (reports, _) =
            lint(&[write(root.path(), &[Example::Header(header)])], &Options::default()).unwrap();
        assert!(reports[0].diagnostics.is_empty(), "{reports:?}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: prop::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn fixes_keep_meaning_comments_and_line_ends_and_happen_once(
        description in "(Drafts|Use when:|été|\"a\"|\\[b\\]|`c`|d\\\\n|it's)\
            ( (when:|x|\"y\"|é|-|\\{z\\})){1,5}",
        start in "\u{feff}?\n?", indent in "\t|  ", end in "\r?\n",
    ) {
        let root = tempfile::tempdir().unwrap();
        let folder = write(root.path(), &[]);
        let text = format!(
            "{start}---\n# kept\nname: invoices\ndescription: {description}\n\
             metadata:\n{indent}version: 1.10\n---\nBody: é\n"
        )
        .replace('\n', &end);
        std::fs::write(folder.join("SKILL.md"), &text).unwrap();
        let options = Options { fix: true, ..Options::default() };
        let after = lint(std::slice::from_ref(&folder), &options).unwrap().1.remove(0).after;
        let [old, new] = [text.as_bytes(), &after].map(|it| Document::parse(it).unwrap());
        prop_assert_eq!(old.field("description"), new.field("description"));
        prop_assert_eq!((old.version_text(), old.body()), (new.version_text(), new.body()));
        prop_assert!(new.quirks.is_empty() && new.text.contains("# kept"));
        prop_assert_eq!(new.text.matches(&end).count(), 8);
        std::fs::write(folder.join("SKILL.md"), after).unwrap();
        prop_assert!(lint(&[folder], &options).unwrap().1.is_empty());
    }
}

fn texts_below(folder: &str) -> Vec<String> {
    let files = walkdir::WalkDir::new(format!("{}/{folder}", env!("CARGO_MANIFEST_DIR")));
    files.into_iter().filter_map(|file| std::fs::read_to_string(file.ok()?.path()).ok()).collect()
}

/// One group that holds every regular expression of `data/`.
fn listed_patterns() -> String {
    let mut lists = texts_below("data");
    lists.retain(|list| list.lines().next().unwrap().ends_with("One regular expression a line."));
    assert!(!lists.is_empty());
    format!("(?:{})", lists.iter().flat_map(|it| it.lines().skip(1)).collect::<Vec<_>>().join("|"))
}

/// Patterns are compiled on first use, so a faulty one could otherwise wait for a rare skill.
#[test]
fn every_pattern_compiles() {
    const LITERAL: &str = r##"r#"((?s).*?)"#|r?"([^"]*)""##;
    let literal = Regex::new(LITERAL).unwrap();
    let call = format!(r"pattern!\(((?:\s|,|//.*|concat!\(|&format!\(|{LITERAL})+)");
    let (sources, lists) = (texts_below("src").concat(), listed_patterns());
    let mut compiled = 0;
    for call in Regex::new(&call).unwrap().captures_iter(&sources) {
        let parts = literal.captures_iter(&call[1]).map(|part| part.extract::<1>().1[0]);
        let mut pattern: String = parts.collect();
        if call[1].starts_with("&format!") {
            pattern = pattern.replace("{{", "{").replace("}}", "}").replace("{}", &lists);
        }
        assert!(!pattern.is_empty(), "{}", &call[0]);
        Regex::new(&pattern).unwrap();
        compiled += 1;
    }
    assert_eq!(compiled, sources.matches("pattern!(").count());
}
