//! What only Windows has: drives and backslashes, reserved names, files in use, and no links.
//!
//! These tests read savoir's output as it is, backslashes included.

use std::fs::File;
use std::io::Write;
use std::os::windows::fs::OpenOptionsExt;

use savoir_system::path::native;
use serde_json::{Value, json};

use crate::sandbox::{Ran, Sandbox, column};
use crate::updating::with_pdf;
use crate::upstream::PDF;

/// A file or a folder that is opened with these can be read by others, and not renamed.
const SHARE_READ_AND_WRITE: u32 = 0x1 | 0x2;
/// The flag that lets a folder be opened.
const BACKUP_SEMANTICS: u32 = 0x0200_0000;

impl Sandbox {
    fn windows_path(&self, path: &str) -> String {
        native(self.path(path)).to_str().unwrap().into()
    }

    fn run_verbatim(&self, arguments: &[&str]) -> Ran {
        Ran::verbatim(&mut self.command(arguments), "")
    }

    /// As a terminal holds its working folder, or an editor its file.
    fn hold(&self, path: &str) -> File {
        let mut options = File::options();
        options.read(true).share_mode(SHARE_READ_AND_WRITE).custom_flags(BACKUP_SEMANTICS);
        options.open(self.path(path)).unwrap()
    }
}

#[test]
fn a_source_may_have_a_drive_or_backslashes_and_is_stored_with_slashes() {
    let sandbox = Sandbox::new();
    for name in ["a", "b", "c", "d"] {
        sandbox.skill(&format!("mes skills/{name}"), "Works.");
    }
    sandbox.skill("~/e", "Works.");
    let absolute = sandbox.windows_path("mes skills/a");
    for source in [&absolute, r".\mes skills\b", r"mes skills\c", r".\mes skills\d\", r"~\e"] {
        sandbox.ok(&["add", source, "-y"]);
    }
    let stored = sandbox.read("savoir.toml") + &sandbox.read("savoir.lock");
    assert!(stored.contains("\"./mes skills/a\"") && !stored.contains('\\'), "{stored}");
    sandbox.remove(".agents");
    sandbox.ok(&["sync", "--locked"]);
    assert!(sandbox.has(".agents/skills/c/SKILL.md"));
}

#[test]
fn a_source_on_another_drive_is_found_again() {
    let sandbox = Sandbox::new();
    let source = native(savoir_system::path::real(crate::sandbox::examples().as_ref()));
    sandbox.ok(&["add", source.to_str().unwrap(), "--skill", "git-workflow", "-y"]);
    sandbox.remove(".agents");
    sandbox.ok(&["update"]);
    sandbox.ok(&["sync", "--locked"]);
    assert!(sandbox.has(".agents/skills/git-workflow/SKILL.md"));
}

#[test]
fn a_folder_at_a_revision_goes_through_git() {
    let sandbox = Sandbox::new();
    sandbox.upstream();
    sandbox.ok(&["add", r"..\up#main", "--skill", "pdf", "-y"]);
    assert!(sandbox.has(PDF));
}

#[test]
fn the_home_is_the_agents_own_and_each_path_has_one_kind_of_separator() {
    let sandbox = Sandbox::new();
    sandbox.skill("~/.agents/skills/perso/a", "Works.");
    sandbox.skill(".claude/skills/b", "Works.");
    sandbox.ok(&["new", "c"]);
    for (arguments, expected) in [
        (&["list", "--json"][..], "~/.agents/skills/perso/a/SKILL.md"),
        (&["list", "--json"], ".claude/skills/b/SKILL.md"),
        (&["list", "--json", "--agent", "codex"], "~/.agents/skills/perso/a/SKILL.md"),
        (&["list", "--json", "--agent", "claude"], ".claude/skills/b/SKILL.md"),
        (&["connect", "opencode", "--json"], "~/.config/opencode/plugins/savoir.js"),
        (&["connect", "gemini", "--json"], "~/.gemini/policies/savoir.toml"),
        (&["connect", "copilot", "--json"], "~/.copilot/hooks/zz-savoir.json"),
    ] {
        let mut command = sandbox.command(arguments);
        command.env("HOME", sandbox.path("../network drive"));
        Ran::verbatim(&mut command, "").prints(&json!(sandbox.windows_path(expected)).to_string());
    }
}

#[test]
fn a_setting_names_a_skill_by_a_windows_path_in_any_case() {
    let sandbox = Sandbox::new();
    sandbox.skill("~/.agents/skills/a", "Works.");
    let file = sandbox.windows_path("~/.agents/skills/a/SKILL.md");
    let rule = |path: &str| format!("[[skills.config]]\npath = {path}\nenabled = false\n");
    for path in [&file, &file.replace("chez", "CHEZ"), r"~\.agents\skills\a\SKILL.md"] {
        sandbox.write("~/.codex/config.toml", rule(&format!("'{path}'")));
        sandbox.ok(&["context", "$a"]).says("is disabled");
    }
    sandbox.write("~/.config/savoir/config.toml", rule(&format!("\"{file}\"")));
    sandbox.run(&["list"]).says("between single quotes");
}

#[test]
fn a_working_folder_that_is_typed_in_another_case_is_still_the_project() {
    let sandbox = with_pdf();
    sandbox.commit(".");
    for arguments in [&["sync"][..], &["disable", "--project", "pdf"], &["lint", "."]] {
        let mut command = sandbox.command(arguments);
        let ran = Ran::of(command.current_dir(sandbox.path("../MON PROJET")), "");
        assert!(!ran.stderr.contains("outside") && !ran.stdout.contains("changed"), "{ran:?}");
    }
    assert_eq!(column(&sandbox.json(&["sync"])["changes"], "name"), [""; 0]);
}

#[test]
fn a_name_that_windows_cannot_hold_is_refused_before_anything_is_written() {
    let sandbox = Sandbox::new();
    for (name, file, cause) in [
        ("a", "references/aux.md", "keeps the name `aux` for a device"),
        ("a", "SKILL.md:hidden", "allows no `:`"),
        ("a", "notes.", "drops the dot"),
        ("con", "notes.md", "give it another name with `--as`"),
    ] {
        let mut zip = zip::ZipWriter::new(File::create(sandbox.path("a.zip")).unwrap());
        for path in ["SKILL.md", file] {
            zip.start_file(format!("a/{path}"), zip::write::SimpleFileOptions::default()).unwrap();
            write!(zip, "---\nname: {name}\ndescription: Works.\n---\nSteps.\n").unwrap();
        }
        zip.finish().unwrap();
        sandbox.run(&["add", "a.zip", "-y"]).exits(1).says(cause);
        assert!(!sandbox.has(".agents") && !sandbox.has("savoir.lock"));
    }
    sandbox.run(&["new", "nul"]).exits(1).says("for a device");
}

#[test]
fn a_skill_in_use_stays_whole_and_is_updated_once_it_is_free() {
    let sandbox = with_pdf();
    sandbox.release("pdf", "2.2", "second");
    let held = sandbox.hold(".agents/skills/pdf");
    sandbox.run(&["update", "-y"]).exits(2).says("that has it open").says("`savoir sync`");
    assert!(sandbox.read(PDF).contains("first"));
    drop(held);
    sandbox.ok(&["sync", "--locked"]);
    assert!(sandbox.read(PDF).contains("second"));
}

#[test]
fn a_settings_file_in_use_is_left_whole_and_the_cause_is_named() {
    let sandbox = Sandbox::new();
    sandbox.write("~/.claude/settings.json", "{}");
    let _held = sandbox.hold("~/.claude/settings.json");
    sandbox.run(&["connect", "claude"]).exits(2).says("close the program that has it open");
    assert_eq!(sandbox.read("~/.claude/settings.json"), "{}");
}

#[test]
fn another_agents_link_or_its_copy_follows_the_skill() {
    let sandbox = Sandbox::new();
    let for_claude = ".claude/skills/pdf/SKILL.md";
    sandbox.ok(&["add", &sandbox.upstream(), "--skill", "pdf", "-a", "claude-code", "-y"]);
    assert_eq!(column(&sandbox.json(&["sync"])["changes"], "name"), [""; 0]);
    sandbox.release("pdf", "2.2", "second");
    sandbox.ok(&["update", "-y"]);
    assert!(sandbox.read(for_claude).contains("second"));
    assert_eq!(sandbox.ok(&["list"]).stdout.matches("Handles pdf").count(), 1);
    sandbox.ok(&["remove", "pdf"]);
    assert!(!sandbox.has(for_claude));
}

#[test]
fn a_script_runs_here_and_is_executable_wherever_it_goes() {
    let sandbox = Sandbox::new();
    sandbox.skill("own/a", "Works. Use when asked.");
    sandbox.write("own/a/scripts/unix.sh", "#!/bin/sh\necho hello\n");
    sandbox.write("own/a/scripts/hello.cmd", "@echo hello %1\r\n");
    sandbox.ok(&["add", "./own/a", "-y"]);
    assert!(sandbox.read("savoir.lock").contains("executable = [\"scripts/unix.sh\"]"));
    sandbox.run_verbatim(&["run", "a", r"scripts\hello.cmd", "Zoe"]).exits(0).prints("hello Zoe");

    sandbox.ok(&["pack", "own/a"]);
    let mut zip = zip::ZipArchive::new(File::open(sandbox.path("dist/a.zip")).unwrap()).unwrap();
    assert_eq!(zip.by_name("a/scripts/unix.sh").unwrap().unix_mode().unwrap() & 0o100, 0o100);
}

#[test]
fn each_agent_gets_its_own_form_of_hook_once_and_loses_it_again() {
    let sandbox = Sandbox::new();
    let program = native(sandbox.install_savoir("~/bin"));
    let path = program.to_str().unwrap();
    let any_shell = path.replace('\\', "/").replace("chez Zoé", "\"chez Zoé\"");
    let savoir = |arguments: &[&str]| Ran::of(sandbox.program(path).args(arguments), "");
    for (agent, file, key, start) in [
        ("claude-code", "~/.claude/settings.json", "command", path),
        ("codex", "~/.codex/hooks.json", "commandWindows", &any_shell),
        ("gemini-cli", "~/.gemini/settings.json", "command", &format!("& '{path}'")),
        ("github-copilot", "~/.copilot/hooks/zz-savoir.json", "powershell", &format!("& '{path}'")),
    ] {
        savoir(&["connect", agent]).exits(0);
        let written = sandbox.read(file);
        let settings: Value = serde_json::from_str(&written).unwrap();
        let groups = settings["hooks"].as_object().unwrap().values().next().unwrap();
        let entry = &groups[0]["hooks"][0];
        match entry.get("args") {
            Some(words) => {
                assert!(entry[key] == start && *words == json!(["hook", "--agent", agent]))
            }
            None => assert_eq!(entry[key], format!("{start} hook --agent {agent}")),
        }
        savoir(&["connect", agent]).exits(0);
        assert_eq!(sandbox.read(file), written);
        let report = savoir(&["doctor", "--json", "--agent", agent]).stdout;
        assert!(!report.contains("not-connected") && !report.contains("command-gone"), "{report}");
        savoir(&["disconnect", agent]).exits(0);
        assert!(!sandbox.has(file));
    }
}
