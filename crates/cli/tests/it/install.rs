//! Each promise of `add`, `sync`, `update` and `remove`, over real git.

use std::process::Stdio;

use crate::sandbox::{Sandbox, column};
use crate::upstream::{PDF, skill_text};

fn with_pdf() -> (Sandbox, String) {
    let sandbox = Sandbox::new();
    let url = sandbox.upstream();
    sandbox.ok(&["add", &url, "--skill", "pdf", "-a", "claude-code", "-y"]).says("scripts/fill.sh");
    (sandbox, url)
}

#[test]
fn a_fresh_clone_gets_the_locked_bytes_and_links_after_upstream_moved() {
    let (first, _) = with_pdf();
    first.release("pdf", "3.0", "changed");
    let clone = Sandbox::new();
    ["savoir.toml", "savoir.lock"].iter().for_each(|file| clone.write(file, first.read(file)));
    clone.write("~/.gitconfig", "[core]\nautocrlf = true\n");
    clone.run(&["sync", "--check"]).exits(1).prints("is missing");
    clone.run(&["sync", "--offline"]).exits(2).says("not in the cache");
    clone.ok(&["sync", "--locked"]);
    assert_eq!(clone.read(PDF), skill_text("pdf", "2.1", "first", "last"));
    assert_eq!(clone.read(".claude/skills/pdf/SKILL.md"), clone.read(PDF));
    #[cfg(unix)]
    assert_eq!(
        clone.path(".claude/skills/pdf").read_link().unwrap().to_str(),
        Some("../../.agents/skills/pdf")
    );
    assert!(clone.is_executable(".agents/skills/pdf/scripts/fill.sh"));

    clone.remove(".agents");
    clone.ok(&["sync", "--offline"]);
    clone.ok(&["sync", "--check"]);
    assert_eq!(clone.read("savoir.lock"), first.read("savoir.lock"));
    clone.replace("savoir.toml", "skills/pdf", "skills/xlsx");
    clone.run(&["sync", "--locked"]).exits(1).says("disagree");
}

#[test]
fn edits_survive_sync_update_and_remove() {
    let (sandbox, _) = with_pdf();
    sandbox.replace(PDF, "last", "mine");
    sandbox.write(".agents/skills/pdf/notes.md", "notes");
    sandbox.ok(&["sync"]).says("was edited, and is kept");
    sandbox.release("pdf", "2.2", "better");
    sandbox.ok(&["outdated"]).prints("2.1 → 2.2, correction; edited here");
    sandbox.ok(&["update"]).says("merged");
    assert_eq!(sandbox.read(PDF), skill_text("pdf", "2.2", "better", "mine"));
    assert_eq!(sandbox.read(".agents/skills/pdf/notes.md"), "notes");
    #[cfg(unix)]
    assert_eq!(sandbox.read(".claude/skills/pdf/notes.md"), "notes");
    sandbox.run(&["remove", "pdf"]).exits(1).says("edits of yours");

    sandbox.replace(PDF, "better", "my way");
    sandbox.release("pdf", "3.0", "their way");
    let before = [sandbox.read(PDF), sandbox.read("savoir.lock")];
    sandbox.run(&["update"]).exits(1).says("conflict");
    assert_eq!([sandbox.read(PDF), sandbox.read("savoir.lock")], before);
    let notes = sandbox.json(&["update", "--force"])["notes"].clone();
    let backup = notes[0].as_str().unwrap().rsplit('`').nth(1).unwrap();
    assert_eq!(sandbox.read(&format!("{backup}/SKILL.md")), before[0]);
    assert!(sandbox.read(PDF).contains("their way"));
}

#[test]
fn only_a_new_correction_number_counts_as_a_correction() {
    let sandbox = Sandbox::new();
    let url = sandbox.upstream();
    sandbox.release("docx", "2.1", "first");
    sandbox.ok(&["add", &url, "--all"]);
    for (name, version) in [("docx", "2.1"), ("pdf", "2.10"), ("xlsx", "3.0")] {
        sandbox.release(name, version, "new");
    }
    assert_eq!(
        column(&sandbox.json(&["outdated"])["skills"], "change"),
        ["content", "correction", "evolution"]
    );
    assert_eq!(column(&sandbox.json(&["update", "--corrections"])["changes"], "name"), ["pdf"]);
}

#[test]
fn a_namesake_is_refused_and_an_authors_folder_is_never_removed() {
    let (sandbox, url) = with_pdf();
    sandbox.skill("../other/pdf", "Another.");
    sandbox.run(&["add", "../other/pdf", "-y"]).exits(1).says("--as");
    for own in [".agents/skills/xlsx", ".claude/skills/xlsx"] {
        sandbox.skill(own, "Mine.");
        sandbox.run(&["add", &url, "-s", "xlsx", "-a", "claude-code", "-y"]).exits(1).says("--as");
        sandbox.remove(own);
    }
    sandbox.ok(&["add", "../other/pdf", "--as", "pdf-two"]);
    sandbox.ok(&["validate", ".agents/skills"]);
    sandbox.skill("skills/pdf", "The author's source.");
    sandbox.ok(&["remove", "pdf"]);
    assert!(
        sandbox.has("skills/pdf/SKILL.md")
            && !sandbox.has(PDF)
            && !sandbox.has(".claude/skills/pdf")
    );
}

#[test]
fn commands_at_once_lose_no_entry() {
    let sandbox = Sandbox::new();
    let folders: Vec<String> = (0..8).map(|number| format!("../s/s{number}")).collect();
    folders.iter().for_each(|folder| sandbox.skill(folder, "A skill."));
    let start =
        |folder: &String| sandbox.command(&["add", folder]).stderr(Stdio::null()).spawn().unwrap();
    let running: Vec<_> = folders.iter().map(start).collect();
    assert!(running.into_iter().all(|mut child| child.wait().unwrap().success()));
    assert_eq!(sandbox.read("savoir.lock").matches("[skills.").count(), 8);
    sandbox.ok(&["sync", "--check"]);
}

#[test]
fn a_lockfile_that_cannot_be_trusted_is_refused_and_left_alone() {
    let (sandbox, url) = with_pdf();
    let sound = sandbox.read("savoir.lock");
    for (text, cause) in [
        (format!("{sound}<<<<<<< ours\n=======\n>>>>>>> theirs\n"), "conflict markers"),
        (sound.replace("version = 1", "version = 99"), "newer than this savoir"),
        (sound.replace("[skills.pdf]", "[skills.\"../../x\"]"), "../../x"),
        (sound.replace("skills/pdf", "../pdf"), "leaves the source"),
    ] {
        sandbox.write("savoir.lock", &text);
        for command in [&["sync"][..], &["add", &url, "--all"], &["remove", "pdf"]] {
            assert_ne!(sandbox.run(command).says(cause).code, Some(0));
        }
        assert_eq!(sandbox.read("savoir.lock"), text);
    }
}

#[test]
#[cfg_attr(windows, ignore = "needs links")]
fn links_work_within_the_source_and_are_refused_outside_it() {
    let sandbox = Sandbox::new();
    let url = sandbox.upstream();
    sandbox.write("../up/shared/terms.md", "terms");
    sandbox.link("../up/skills/pdf/references", "../../shared");
    sandbox.write("../secret", "secret");
    sandbox.link("../up/skills/xlsx/leak", "../../../secret");
    sandbox.commit("../up");
    for source in [&url[..], "../up"] {
        sandbox.run(&["add", source, "--all"]).exits(1).says("skills/xlsx/leak");
        assert!(!sandbox.has(".agents"));
    }
    sandbox.ok(&["add", &url, "-s", "pdf"]);
    assert_eq!(sandbox.read(".agents/skills/pdf/references/terms.md"), "terms");
}

#[test]
fn archives_keep_modes_and_stay_inside() {
    use std::io::Write;
    let sandbox = Sandbox::new();
    let pack = |extra: &str| {
        let mut zip = zip::ZipWriter::new(std::fs::File::create(sandbox.path("a.skill")).unwrap());
        for path in ["pdf/SKILL.md", extra] {
            zip.start_file(path, zip::write::SimpleFileOptions::default().unix_permissions(0o755))
                .unwrap();
            zip.write_all(skill_text("pdf", "1.0", "", "").as_bytes()).unwrap();
        }
        zip.finish().unwrap();
    };
    for path in ["pdf/../../evil", "/evil"] {
        pack(path);
        sandbox.run(&["add", "a.skill"]).exits(1).says(path);
    }
    pack("pdf/run.sh");
    sandbox.ok(&["add", "a.skill"]);
    assert!(sandbox.is_executable(".agents/skills/pdf/run.sh"));

    let mut header = tar::Header::new_gnu();
    header.set_path("big/data").unwrap();
    header.set_size(1 << 40);
    header.set_mode(0o644);
    header.set_cksum();
    sandbox.write("big.tar", header.as_bytes());
    sandbox.run(&["add", "big.tar"]).exits(1).says("past the limit");
}

#[test]
#[cfg_attr(windows, ignore = "needs links")]
fn a_dry_run_writes_nothing_and_a_personal_link_stays_out_of_the_teams_files() {
    let sandbox = Sandbox::new();
    let url = sandbox.upstream();
    sandbox.ok(&["add", &url, "--all", "--dry-run"]).says("nothing was written");
    assert_eq!([&sandbox.home, &sandbox.project].map(|it| it.read_dir().unwrap().count()), [0, 0]);
    sandbox.ok(&["add", "../up/skills/pdf", "--link"]);
    sandbox.ok(&["sync"]);
    assert!(sandbox.path(".agents/skills/pdf").is_symlink() && !sandbox.has("savoir.toml"));
    sandbox.ok(&["remove", "pdf"]);
    assert!(sandbox.has("../up/skills/pdf/SKILL.md") && !sandbox.has(PDF));
}

#[test]
fn the_users_pair_of_files_rebuilds_a_new_machine() {
    let sandbox = Sandbox::new();
    let url = sandbox.upstream();
    sandbox.ok(&["add", &url, "-s", "pdf", "-g"]);
    sandbox.ok(&["add", &url, "-s", "xlsx", "--library"]);
    let new = Sandbox::new();
    for file in ["~/.config/savoir/savoir.toml", "~/.config/savoir/savoir.lock"] {
        new.write(file, sandbox.read(file));
    }
    new.ok(&["sync", "-g"]);
    assert_eq!(column(&new.json(&["list"])["skills"], "scope")[..2], ["user", "library"]);
}

#[test]
fn a_bare_name_and_a_search_use_the_catalogues() {
    let sandbox = Sandbox::new();
    let url = sandbox.upstream();
    sandbox.write("~/.config/savoir/config.toml", format!("catalogues = [{url:?}]"));
    sandbox.ok(&["add", "pdf"]);
    sandbox.ok(&["search", "pdf", "files"]).prints("pdf (installed)");
    sandbox.run(&["add", "linear"]).exits(2).says("no catalogue has");
}

#[test]
fn version_1_of_the_manifest_and_the_lockfile_opens_whole() {
    let sandbox = Sandbox::new();
    let lockfile = include_str!("../fixtures/savoir-v1.lock");
    sandbox.write("savoir.toml", include_str!("../fixtures/savoir-v1.toml"));
    sandbox.write("savoir.lock", lockfile);
    sandbox.skill("vendor/notes", "Takes notes.");
    let differences = sandbox.run(&["sync", "--check"]).exits(1).stdout;
    assert_eq!(
        (differences.matches("is missing").count(), differences.lines().count()),
        (5, 5),
        "{differences}"
    );
    sandbox.ok(&["remove", "pdf", "forms"]);
    sandbox.ok(&["sync", "--locked", "--offline"]);
    assert!(
        sandbox.has(".claude/skills/notes/SKILL.md")
            && sandbox.read("savoir.toml").contains("# Kept.")
    );
    assert!(sandbox.read("savoir.lock").split("\n\n").all(|table| lockfile.contains(table.trim())));
}

#[test]
fn a_copy_for_another_agent_is_not_a_second_skill() {
    let sandbox = Sandbox::new();
    sandbox.ok(&[
        "add",
        &sandbox.upstream(),
        "--all",
        "--exclude",
        "xlsx",
        "--copy",
        "-a",
        "claude-code",
    ]);
    sandbox.ok(&["show", "pdf"]);
    let rows = sandbox.json(&["doctor", "-a", "claude-code"])["skills"].clone();
    assert_eq!(
        (rows.as_array().unwrap().len(), rows[0]["agents"]["claude-code"]["status"].as_str()),
        (1, Some("ok"))
    );
}

#[test]
fn a_skill_that_left_its_source_does_not_block_the_others() {
    let sandbox = Sandbox::new();
    sandbox.ok(&["add", &sandbox.upstream(), "--all"]);
    sandbox.remove("../up/skills/pdf");
    sandbox.release("xlsx", "2.2", "new");
    sandbox.run(&["update", "-y"]).exits(1).says("skills/pdf").says("2.1 → 2.2");
    assert!(sandbox.has(PDF) && sandbox.read(".agents/skills/xlsx/SKILL.md").contains("new"));
}

#[test]
fn every_clash_of_names_is_told_at_once() {
    let sandbox = Sandbox::new();
    sandbox.ok(&["add", &sandbox.upstream(), "--all"]);
    ["notes", "pdf", "xlsx"]
        .iter()
        .for_each(|it| sandbox.skill(&format!("../other/{it}"), "Works."));
    sandbox.run(&["add", "../other", "--all"]).exits(1).says("`--exclude pdf,xlsx`");
    sandbox.ok(&["add", "../other", "--all", "--exclude", "pdf,xlsx"]).says("1 skill changed");
}

#[test]
fn keep_mine_settles_a_conflict_and_takes_the_other_changes() {
    let (sandbox, _) = with_pdf();
    let mine = "<<<<<<< ours\nmy way\n=======";
    sandbox.replace(PDF, "first", mine);
    sandbox.write(".agents/skills/pdf/notes.md", "my notes");
    sandbox.write("../up/skills/pdf/notes.md", "their notes");
    sandbox.release("pdf", "3.0", "their way");
    sandbox.run(&["update"]).exits(1).says("--keep-mine");
    sandbox.ok(&["update", "--diff", "--dry-run", "--keep-mine"]).prints("+their way");
    sandbox.ok(&["update", "--keep-mine"]).says("`SKILL.md`, `notes.md`, and your side is kept");
    assert_eq!(sandbox.read(PDF), skill_text("pdf", "3.0", mine, "last"));
    assert_eq!(sandbox.read(".agents/skills/pdf/notes.md"), "my notes");
    sandbox.ok(&["update"]).says("nothing to change");
}

#[test]
#[cfg_attr(windows, ignore = "needs links")]
fn an_edited_skill_becomes_the_projects_own_when_its_entry_goes() {
    let (sandbox, _) = with_pdf();
    sandbox.replace(PDF, "last", "mine");
    sandbox.ok(&["sync"]).says("delete its entry");
    sandbox.write("savoir.toml", "version = 1\n");
    sandbox.ok(&["sync"]).says("kept as your own");
    sandbox.ok(&["sync", "--check"]);
    assert!(sandbox.read(".claude/skills/pdf/SKILL.md").contains("mine"));
}

#[test]
fn an_edit_to_one_of_two_copies_is_pointed_out() {
    let sandbox = Sandbox::new();
    sandbox.ok(&["add", &sandbox.upstream(), "-s", "pdf", "-a", "claude-code", "--copy"]);
    for copy in [PDF, ".claude/skills/pdf/SKILL.md"] {
        sandbox.replace(copy, "last", "mine");
        sandbox.ok(&["sync"]).says("the copies of `pdf` differ");
        sandbox.replace(copy, "mine", "last");
    }
}

#[test]
fn autocrlf_is_no_edit_to_a_skill_that_mixes_line_ends() {
    let sandbox = Sandbox::new();
    sandbox.write("../s/pdf/SKILL.md", skill_text("pdf", "1.0", "a", "b").replace('\n', "\r\n"));
    sandbox.write("../s/pdf/notes.md", "a\nb\n");
    sandbox.ok(&["add", "../s/pdf"]);
    let check_out = || sandbox.write(".agents/skills/pdf/notes.md", "a\r\nb\r\n");
    check_out();
    sandbox.remove("~/.cache");
    assert!(!sandbox.ok(&["sync"]).stderr.contains("edited"));
    assert_eq!(sandbox.read(".agents/skills/pdf/notes.md"), "a\r\nb\r\n");
    sandbox.ok(&["sync", "--force"]);
    assert_eq!(sandbox.read(".agents/skills/pdf/notes.md"), "a\nb\n");
    check_out();
    sandbox.ok(&["remove", "pdf"]);
}

#[test]
fn a_skill_that_moved_upstream_is_followed_with_its_edits() {
    let (sandbox, _) = with_pdf();
    sandbox.replace(PDF, "last", "mine");
    sandbox.git("../up", &["mv", "skills/pdf", "pdf"]);
    sandbox.commit("../up");
    sandbox.ok(&["update"]).says("moved to `pdf`");
    assert!(sandbox.read(PDF).contains("mine"));
    sandbox.ok(&["outdated", "--check"]);
}

#[test]
fn import_leaves_out_what_is_excluded() {
    let sandbox = Sandbox::new();
    let url = sandbox.upstream();
    let entry = |name| {
        let tree = sandbox.git("../up", &["rev-parse", &format!("HEAD:skills/{name}")]);
        serde_json::json!({"source": url, "sourceType": "git", "skillFolderHash": tree})
    };
    let lock = serde_json::json!({"skills": {"pdf": entry("pdf"), "xlsx": entry("xlsx")}});
    sandbox.write("skills-lock.json", lock.to_string());
    sandbox.run(&["import", "--exclude", "docx"]).exits(2).says("no skill named `docx`");
    assert_eq!(column(&sandbox.json(&["import", "--exclude", "pdf"])["changes"], "name"), ["xlsx"]);
}

#[test]
fn doctor_knows_a_skill_that_is_locked_and_not_installed() {
    let (sandbox, _) = with_pdf();
    [".agents", ".claude"].iter().for_each(|it| sandbox.remove(it));
    sandbox.run(&["doctor", "pdf"]).exits(2).says("run `savoir sync`");
}
