//! A sandbox's files as one text, so that no tool takes a fixture for this repository's settings.
//!
//! Each entry is a line `=== file|script|link PATH`, then the content and one more newline.

use std::fs;
use std::path::Path;

use savoir_system::digest;

use crate::sandbox::Sandbox;

const MARK: &str = "\n=== ";

/// What differs between sandboxes, by the placeholder that stands for it.
fn placeholders(sandbox: &Sandbox) -> [(&'static str, String); 3] {
    [
        ("{{scratch}}", sandbox.root().into()),
        ("{{project-id}}", state_folder_name(&sandbox.project)),
        ("{{user-id}}", state_folder_name(&sandbox.path("~/.config/savoir"))),
    ]
}

/// The name of the folder that holds the record of a project's installs.
fn state_folder_name(project: &Path) -> String {
    digest::short(project.as_os_str().as_encoded_bytes(), 16)
}

#[test]
fn a_projects_state_folder_keeps_its_name() {
    assert_eq!(state_folder_name(Path::new("")), "e3b0c44298fc1c14");
}

/// The home and the project, without the cache.
pub(super) fn pack(sandbox: &Sandbox) -> String {
    let mut text = String::new();
    pack_folder(sandbox, "~/", &mut text);
    pack_folder(sandbox, "", &mut text);
    placeholders(sandbox).iter().fold(text, |text, (name, value)| text.replace(value, name))
}

fn pack_folder(sandbox: &Sandbox, folder: &str, text: &mut String) {
    let mut entries: Vec<_> = fs::read_dir(sandbox.path(folder)).unwrap().flatten().collect();
    entries.sort_by_key(fs::DirEntry::file_name);
    for entry in entries.iter().filter(|entry| entry.file_name() != ".cache") {
        let path = format!("{folder}{}", entry.file_name().display());
        if let Ok(target) = fs::read_link(entry.path()) {
            *text += &format!("{MARK}link {path}\n{}", target.display());
        } else if entry.path().is_dir() {
            pack_folder(sandbox, &format!("{path}/"), text);
        } else {
            let kind = if sandbox.is_executable(&path) { "script" } else { "file" };
            *text += &format!("{MARK}{kind} {path}\n{}", sandbox.read(&path));
        }
    }
}

/// Writes the entries whose path is wanted, and returns those paths.
pub(super) fn unpack(sandbox: &Sandbox, text: &str, is_wanted: fn(&str) -> bool) -> Vec<String> {
    let text = placeholders(sandbox)
        .iter()
        .fold(text.to_owned(), |text, (name, value)| text.replace(name, value));
    let mut paths = Vec::new();
    for entry in text.split(MARK).skip(1) {
        let (header, content) = entry.split_once('\n').unwrap();
        let (kind, path) = header.split_once(' ').unwrap();
        if !is_wanted(path) {
            continue;
        }
        match kind {
            "link" => sandbox.link(path, content),
            "script" => sandbox.script(path, content),
            _ => sandbox.write(path, content),
        }
        paths.push(path.into());
    }
    paths
}
