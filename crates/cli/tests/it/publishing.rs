//! `pack` and `site`. The tests with a browser and with real clients are in `tests/`.

use std::collections::BTreeMap;

use proptest::prelude::*;
use savoir_skill::tree::Tree;

use crate::sandbox::{Sandbox, column};
use crate::upstream::skill_text;

fn tree(sandbox: &Sandbox, folder: &str) -> Tree {
    Tree::read(&sandbox.path(folder), |_| true).unwrap()
}

fn entries(sandbox: &Sandbox, path: &str) -> Vec<String> {
    let mut zip = zip::ZipArchive::new(std::fs::File::open(sandbox.path(path)).unwrap()).unwrap();
    (0..zip.len())
        .map(|at| String::from_utf8_lossy(zip.by_index(at).unwrap().name_raw()).into())
        .collect()
}

#[test]
#[cfg_attr(windows, ignore = "needs links")]
fn a_zip_is_reproducible_and_holds_nothing_private() {
    let sandbox = Sandbox::new();
    sandbox.skill("pdf", "Fills forms.");
    for file in [".env", ".git/config", "evals/a.json", "__pycache__/a.pyc", "notes.log"] {
        sandbox.write(&format!("pdf/{file}"), "x");
    }
    sandbox.write("pdf/.gitignore", "*.log\n");
    sandbox.link("pdf/innocent.txt", ".env");
    sandbox.ok(&["pack", "pdf", "--out", "pdf/dist"]);
    let first = tree(&sandbox, "pdf/dist");
    sandbox.skill("pdf", "Fills forms.");
    sandbox.ok(&["pack", "pdf", "--out", "pdf/dist"]);
    assert_eq!(tree(&sandbox, "pdf/dist"), first);
    assert_eq!(entries(&sandbox, "pdf/dist/pdf.zip"), ["pdf/SKILL.md"]);
}

#[test]
fn nothing_is_packed_unless_every_skill_can_be_uploaded() {
    let sandbox = Sandbox::new();
    sandbox.skill("skills/fine", "Fills forms.");
    sandbox.skill("skills/claude-tool", "Fills <forms>.\nversion: 2.10\ncontext: fork");
    sandbox.run(&["pack"]).exits(1).says("angle-brackets").says("--strip-vendor-keys");
    assert!(!sandbox.has("dist"));
    sandbox.ok(&["pack", "--for", "openai", "--strip-vendor-keys", "--format", "skill"]);
    sandbox.ok(&["add", "dist/claude-tool.skill", "-y"]);
    sandbox.ok(&["validate", ".agents/skills"]);
    assert!(sandbox.read(".agents/skills/claude-tool/SKILL.md").contains("  version: \"2.10\""));
    sandbox.skill("skills/claude-tool", "Fills forms.");
    sandbox.run(&["pack", "skills"]).exits(1).says("refused by claude-ai, claude-api");
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 12,
        rng_seed: prop::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn pack_then_add_gives_the_same_files(files in prop::collection::btree_map(
        "(scripts/|a b/c/)?[a-z ]{0,5}[a-z]\\.(sh|md)",
        ("[a-zé\r\n\0]{0,50}", any::<bool>()),
        0..6,
    )) {
        let (sandbox, files): (_, BTreeMap<String, (String, bool)>) = (Sandbox::new(), files);
        sandbox.skill("../pdf", "Fills forms.");
        for (path, (text, is_executable)) in files {
            let path = format!("../pdf/{path}");
            if is_executable { sandbox.script(&path, &text) } else { sandbox.write(&path, text) }
        }
        sandbox.ok(&["pack", "../pdf"]);
        sandbox.ok(&["add", "dist/pdf.zip", "-y"]);
        prop_assert_eq!(tree(&sandbox, ".agents/skills/pdf"), tree(&sandbox, "../pdf"));
    }
}

#[test]
fn a_plugin_carries_its_servers_and_hides_no_other_skill_from_add() {
    let sandbox = Sandbox::new();
    sandbox.skill("../src/a", "Does a.");
    sandbox.write(
        "../src/a/agents/openai.yaml",
        "dependencies:\n  tools:\n    - {type: mcp, value: docs, url: 'https://mcp.example'}\n",
    );
    sandbox.skill("../out/skills/stray", "Is not declared.");
    let pack = ["pack", "../src", "--plugin=team", "--out", "../out"];
    sandbox.ok(&pack);
    sandbox.ok(&pack);
    assert!(sandbox.read("../out/plugins/team/.mcp.json").contains("https://mcp.example"));
    sandbox.ok(&["add", "../out", "--all"]);
    assert!(sandbox.has(".agents/skills/a") && sandbox.has(".agents/skills/stray"));
    assert!(!sandbox.ok(&["validate", "../out"]).stdout.contains("team"));
    sandbox.ok(&["validate", "../out/plugins"]).prints("team/skills/a");
    sandbox.write("../out/plugins/team/hooks/hooks.json", "{}");
    sandbox.run(&pack).exits(1).says("did not write");
}

#[test]
fn a_site_is_reproducible_shows_versions_and_survives_a_failed_build() {
    let sandbox = Sandbox::new();
    for (folder, version) in [("old", "2.9"), ("old", "2.10"), ("skills/pdf", "3.0")] {
        sandbox.write(&format!("{folder}/SKILL.md"), skill_text("pdf", version, "first", "last"));
        if version == "3.0" {
            sandbox.remove("old");
        }
        sandbox.commit(".");
    }
    sandbox.write("skills/pdf/.env", "KEY=hunter2");
    let build = ["site", "--out", "_site", "--lang", "fr"];
    sandbox.ok(&build);
    let page = sandbox.read("_site/skills/pdf/index.html");
    assert!(
        ["3.0</b> évolution", "2.10</b> correction", "2.9</b> première"]
            .iter()
            .all(|it| page.contains(it)),
        "{page}"
    );
    assert_eq!(entries(&sandbox, "_site/.well-known/agent-skills/pdf.zip"), ["SKILL.md"]);
    sandbox.write("_site/CNAME", "skills.example");
    let first = tree(&sandbox, "_site");
    assert!(first.0.values().all(|file| !file.text().is_some_and(|it| it.contains("hunter2"))));
    sandbox.ok(&build);
    sandbox.skill("skills/odd", "Has a key.\nauthor: x");
    sandbox.run(&[&build[..], &["--strict"]].concat()).exits(1);
    sandbox.write("skills/odd/SKILL.md", "no frontmatter");
    sandbox.run(&build).exits(1).says("`skills/odd` cannot be published");
    assert_eq!(tree(&sandbox, "_site"), first);
    sandbox.remove("skills/odd");
    sandbox.run(&["site", "--out", "skills"]).exits(1).says("did not make");
}

#[test]
fn the_readme_table_stays_between_its_markers() {
    let sandbox = Sandbox::new();
    sandbox.skill("skills/a", "Does a | <b>.");
    sandbox.write(
        "README.md",
        "Hi\r\n\r\n<!-- savoir:skills:start -->\r\nold\r\n<!-- savoir:skills:end -->\r\nBye\r\n",
    );
    sandbox.run(&["site", "--readme", "--check"]).exits(1).says("stale");
    sandbox.ok(&["site", "--readme"]);
    sandbox.ok(&["site", "skills", "--readme", "--check"]);
    let end = "| [a](skills/a/SKILL.md) |  | Does a \\| &lt;b&gt;. |\r\n\r\n\
        <!-- savoir:skills:end -->\r\nBye\r\n";
    assert!(sandbox.read("README.md").ends_with(end));
}

#[test]
fn names_past_the_limit_stay_apart_on_a_site() {
    let sandbox = Sandbox::new();
    for end in ["1", "2"] {
        sandbox.skill(&format!("skills/{}{end}", "long-".repeat(14)), "Has a long name.");
    }
    sandbox.ok(&["site", "--out", "_site"]).says("site of 2 skills");
}

#[test]
fn each_limit_of_the_standard_stops_the_zip_one_past_it() {
    for (name, description, compatibility, rule) in [
        (64, 1024, 500, ""),
        (65, 9, 9, "name"),
        (9, 1025, 9, "description"),
        (9, 9, 501, "compatibility"),
    ] {
        let (sandbox, [name, description, compatibility]) =
            (Sandbox::new(), [name, description, compatibility].map(|it| "a".repeat(it)));
        sandbox.skill(&name, &format!("{description}\ncompatibility: {compatibility}"));
        assert_eq!(
            column(&sandbox.json(&["pack"])["skills"][0]["diagnostics"], "rule").concat(),
            rule
        );
        assert_eq!(sandbox.has("dist"), rule.is_empty());
    }
    let sandbox = Sandbox::new();
    sandbox
        .write("pdf-tool/SKILL.md", "---\nname: pdf-processor\ndescription: Fills forms.\n---\n");
    sandbox.run(&["pack"]).exits(1).says("its folder is `pdf-tool`");
    sandbox.run(&["lint", "--fix"]);
    sandbox.ok(&["pack"]).prints("dist/pdf-tool.zip");
}

#[test]
fn a_site_says_what_it_leaves_out_and_what_cannot_be_uploaded() {
    let sandbox = Sandbox::new();
    sandbox.skill(".agents/skills/tool", "Helps the authors.");
    sandbox.skill("skills/plain", "Drafts invoices.");
    sandbox.skill("skills/manual", "Deploys.\ndisable-model-invocation: true");
    sandbox.ok(&["site", "--out", "out"]).says("left out").says(".agents/skills/tool");
    assert!(sandbox.read("out/skills/plain/index.html").contains("upload the zip"));
    assert!(sandbox.read("out/skills/manual/index.html").contains("may refuse this zip"));
}
