//! Makes the folder of a new skill.

use std::path::{Path, PathBuf};

use savoir_skill::text::{one_line, shorten, yaml_quoted};
use savoir_skill::tree::{File, Tree};
use savoir_skill::version::Version;
use savoir_skill::{Document, SKILL_FILE, files, limits, name, openai};
use savoir_system::{Error, Result};
use serde_json::{Value, json};

use crate::wording::{self, Language};

pub const LAYOUTS: [&str; 4] = ["workflow", "tasks", "reference", "capabilities"];
const TEMPLATE_FILE: &str = "SKILL.template.md";
/// Each part opens with a line `== NAME`.
const ENGLISH: &str = include_str!("../templates/en.txt");
const FRENCH: &str = include_str!("../templates/fr.txt");

#[derive(Debug, Default)]
pub struct Answers {
    /// A valid name, from [`name_for`].
    pub name: String,
    pub description: String,
    /// Requests, each with whether it should trigger the skill.
    pub requests: Vec<(String, bool)>,
    pub layout: String,
    /// Of `scripts`, `references` and `assets`.
    pub resources: Vec<&'static str>,
    pub openai: bool,
    pub manual: bool,
    pub template: Option<PathBuf>,
}

/// The valid name nearest to what the user typed.
pub fn name_for(typed: &str) -> Result<String> {
    let name = name::slug(&savoir_skill::text::fold(typed).replace('æ', "ae"));
    match name::fault(&name) {
        None => Ok(name),
        Some(_) => Err(Error::invalid(format!("`{}` makes no name", one_line(typed)))
            .with_hint("use letters, digits and hyphens")),
    }
}

/// The files of the new skill.
pub fn plan(answers: &Answers) -> Result<Tree> {
    let typed = one_line(&answers.description);
    let parts = if wording::language(&typed) == Some(Language::French) { FRENCH } else { ENGLISH };
    let part = |name: &str| {
        parts
            .split("== ")
            .find_map(|it| it.strip_prefix(name)?.strip_prefix('\n'))
            .unwrap_or_default()
    };
    let whole = if typed.is_empty() { part("description").trim() } else { &typed };
    // Uploads refuse angle brackets.
    let description = shorten(whole, limits::DESCRIPTION_CHARS).replace('<', "‹").replace('>', "›");
    let text = |text: &str| File::new(text.as_bytes(), text.starts_with("#!"));

    let mut tree = match &answers.template {
        Some(folder) => from_template(folder, &answers.name, &description)?,
        None => {
            let overflow = if whole.chars().count() > limits::DESCRIPTION_CHARS {
                format!("{whole}\n\n")
            } else {
                String::new()
            };
            let pointers: String =
                answers.resources.iter().map(|it| part(&format!("{it} pointer"))).collect();
            let resources = if pointers.is_empty() {
                String::new()
            } else {
                format!("\n{}{pointers}", part("resources"))
            };
            let page = format!(
                "---\nname: x\n---\n\n# {}\n\n{overflow}{}{resources}",
                answers.name,
                part(&answers.layout)
            );
            Tree([(SKILL_FILE.into(), text(&page))].into())
        }
    };
    for resource in &answers.resources {
        let (path, content) =
            part(&format!("{resource} file")).split_once('\n').unwrap_or_default();
        tree.0.entry(path.into()).or_insert(text(content));
    }
    let header = fill_header(&tree.0[SKILL_FILE].bytes, answers, &description);
    let header = header
        .map_err(|fault| Error::invalid(format!("the template's {TEMPLATE_FILE}: {fault}")))?;
    tree.0.insert(SKILL_FILE.into(), File::new(header, false));

    if answers.openai || answers.manual {
        let interface = format!(
            "interface:\n  display_name: {}\n  short_description: {}\n",
            yaml_quoted(&answers.name),
            yaml_quoted(&shorten(&description, 64))
        );
        let own = tree
            .0
            .get(openai::FILE)
            .and_then(File::text)
            .map_or(interface, |it| format!("{}\n", it.trim_end()));
        let switch = "allow_implicit_invocation: false";
        let settings = match answers.manual {
            false => own,
            true if own.contains("allow_implicit_invocation") => {
                crate::pattern!("allow_implicit_invocation:[^\r\n]*").replace(&own, switch).into()
            }
            true if own.contains("policy:") => {
                own.replacen("policy:", &format!("policy:\n  {switch}"), 1)
            }
            true => format!("{own}policy:\n  {switch}\n"),
        };
        tree.0.insert(openai::FILE.into(), text(&settings));
    }
    let requests: Value = answers
        .requests
        .iter()
        .map(|(query, fires)| json!({"query": query, "should_trigger": fires}))
        .collect();
    if !answers.requests.is_empty() || !tree.0.contains_key(savoir_skill::EVAL_QUERIES) {
        tree.0.insert(savoir_skill::EVAL_QUERIES.into(), text(&format!("{requests:#}\n")));
    }
    Ok(tree)
}

fn fill_header(
    bytes: &[u8],
    answers: &Answers,
    description: &str,
) -> Result<Vec<u8>, savoir_skill::Fault> {
    let mut bytes = Document::parse(bytes)?.with_key("name", &name::as_yaml(&answers.name));
    let mut document = Document::parse(&bytes)?;
    if !answers.description.trim().is_empty() || document.description().is_err() {
        document = Document::parse(&document.with_key("description", &yaml_quoted(description)))?;
    }
    bytes = document.with_version(Version::FIRST)?;
    Ok(if answers.manual {
        Document::parse(&bytes)?.with_key("disable-model-invocation", "true")
    } else {
        bytes
    })
}

fn from_template(folder: &Path, name: &str, description: &str) -> Result<Tree> {
    let mut tree = Tree::read(folder, |path| !files::is_secret(path))?;
    let page = tree.0.remove(TEMPLATE_FILE).or_else(|| tree.0.remove(SKILL_FILE));
    let page = page.ok_or_else(|| {
        Error::invalid(format!("`{}` has no {TEMPLATE_FILE}", folder.display()))
            .with_hint("name the template's folder")
    })?;
    let page = savoir_system::fs::decode(&page.bytes).text;
    // A description is text, so it goes only where it cannot become YAML or code.
    let (header, body) =
        page.split_at(Document::parse(page.as_bytes()).map_or(0, |it| it.body_start));
    tree.0.insert(
        SKILL_FILE.into(),
        File::new(
            [
                header,
                &body
                    .replace("{{ description }}", "{{description}}")
                    .replace("{{description}}", description),
            ]
            .concat()
            .as_bytes(),
            false,
        ),
    );
    for file in tree.0.values_mut() {
        if let Some(text) = file.text() {
            file.bytes =
                text.replace("{{name}}", name).replace("{{ name }}", name).as_bytes().into();
        }
    }
    Ok(tree)
}

/// Refuses a place that is taken.
pub fn check_free(folder: &Path) -> Result<()> {
    match folder.symlink_metadata() {
        Ok(_) => Err(Error::refused(format!("`{}` already exists", folder.display()))
            .with_hint("choose another name, or another `--path`")),
        Err(_) => Ok(()),
    }
}

/// Writes the whole folder, or nothing.
pub fn write(tree: &Tree, folder: &Path) -> Result<()> {
    check_free(folder)?;
    let write = || {
        let parent = folder.parent().unwrap_or(folder);
        std::fs::create_dir_all(parent)?;
        let draft = tempfile::Builder::new().prefix(".savoir-").tempdir_in(parent)?;
        tree.write(&draft.path().join("new"))?;
        std::fs::rename(draft.path().join("new"), folder)
    };
    write().map_err(|error| Error::io("write", folder, error))
}
