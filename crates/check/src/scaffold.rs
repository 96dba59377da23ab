//! Makes the folder of a new skill.

use std::path::{Path, PathBuf};

use savoir_clients::folders;
use savoir_skill::text::{fold, one_line, shorten, yaml_quoted};
use savoir_skill::tree::{File, Tree};
use savoir_skill::version::Version;
use savoir_skill::{Document, EVAL_QUERIES, Fault, SKILL_FILE, files, limits, name, openai};
use savoir_system::{Error, Result, fs, git};
use serde_json::{Value, json};

use crate::data::list;
use crate::wording::{self, Language};
use crate::{pattern, walk};

pub const LAYOUTS: [&str; 4] = ["workflow", "tasks", "reference", "capabilities"];
const TEMPLATE_FILE: &str = "SKILL.template.md";
const TEMPLATE_FOLDERS: [&str; 5] =
    ["template", "_template", "skill-template", "templates/skill", "skills/_template"];
const SHORT_DESCRIPTION_CHARS: usize = 64;

#[derive(Debug, Default)]
pub struct Answers {
    /// A valid name, from [`name_for`].
    pub name: String,
    pub description: String,
    pub should_trigger: Vec<String>,
    pub should_not_trigger: Vec<String>,
    pub layout: String,
    /// Of `scripts`, `references` and `assets`.
    pub resources: Vec<&'static str>,
    pub openai: bool,
    pub manual: bool,
    pub template: Option<PathBuf>,
}

/// The valid name nearest to what the user typed.
pub fn name_for(typed: &str) -> Result<String> {
    let name = name::slug(&fold(typed).replace('æ', "ae"));
    match name::fault(&name) {
        None => Ok(name),
        Some(_) => Err(Error::invalid(format!("`{}` makes no name", one_line(typed)))
            .with_hint("use letters, digits and hyphens")),
    }
}

/// Where a project's new skill goes: among the skills that it publishes, if it has a folder for
/// them. It is relative if that is below the working folder.
pub fn project_folder(cwd: &Path) -> PathBuf {
    let top = git::root(cwd).unwrap_or(cwd);
    let published = top.join("skills");
    let is_in_a_skill = |folder: &Path| folder.join(SKILL_FILE).exists();
    let mut above = cwd.ancestors().take_while(|folder| folder.starts_with(&published));
    let folder = if cwd.starts_with(&published) && !above.any(is_in_a_skill) {
        cwd.into()
    } else if holds_skills(&published) {
        published
    } else {
        top.join(folders::SHARED)
    };
    from_working_folder(folder, cwd)
}

/// A folder of that name may also be an application's own code.
fn holds_skills(folder: &Path) -> bool {
    let Ok(entries) = folder.read_dir() else { return false };
    let mut names = entries.flatten().map(|it| it.file_name().to_string_lossy().to_lowercase());
    names.all(|name| name.starts_with('.') || name == "readme.md")
        || walk::skills(&[folder.into()]).is_ok()
}

/// The folder that the repository around `cwd` keeps as the start of its new skills.
pub fn project_template(cwd: &Path) -> Option<PathBuf> {
    let top = git::root(cwd).unwrap_or(cwd);
    let mut folders = TEMPLATE_FOLDERS.iter().map(|folder| top.join(folder));
    let is_template =
        |it: &PathBuf| it.join(TEMPLATE_FILE).is_file() || it.join(SKILL_FILE).is_file();
    folders.find(is_template).map(|folder| from_working_folder(folder, cwd))
}

fn from_working_folder(folder: PathBuf, cwd: &Path) -> PathBuf {
    folder.strip_prefix(cwd).map(PathBuf::from).unwrap_or(folder)
}

/// savoir's own texts for a new skill, in one language. Each part opens with a line `== NAME`.
#[derive(Clone, Copy)]
struct Parts(&'static str);

impl Parts {
    fn in_language_of(description: &str) -> Self {
        match wording::language(description) {
            Some(Language::French) => Self(list!("fr", "new-skill")),
            _ => Self(list!("en", "new-skill")),
        }
    }

    fn get(self, name: &str) -> &'static str {
        let mut parts = self.0.split("== ");
        parts.find_map(|part| part.strip_prefix(name)?.strip_prefix('\n')).unwrap_or_default()
    }
}

/// The files of the new skill.
pub fn plan(answers: &Answers) -> Result<Tree> {
    let typed = one_line(&answers.description);
    let parts = Parts::in_language_of(&typed);
    let whole = if typed.is_empty() { parts.get("description").trim() } else { &typed };
    // Uploads refuse angle brackets.
    let description = shorten(whole, limits::DESCRIPTION_CHARS).replace('<', "‹").replace('>', "›");

    let mut tree = match &answers.template {
        Some(folder) => from_template(folder, &answers.name, &description)?,
        None => Tree([(SKILL_FILE.into(), text_file(&own_page(answers, parts, whole)))].into()),
    };
    for resource in &answers.resources {
        let (path, content) =
            parts.get(&format!("{resource} file")).split_once('\n').unwrap_or_default();
        tree.0.entry(path.into()).or_insert(text_file(content));
    }
    let page = fill_header(&tree.0[SKILL_FILE].bytes, answers, &description).map_err(|fault| {
        Error::invalid(format!("the template's {TEMPLATE_FILE}: {fault}")).with_cause(fault)
    })?;
    tree.0.insert(SKILL_FILE.into(), File::new(page, false));

    if answers.openai || answers.manual {
        let settings = openai_yaml(&tree, answers, &description);
        tree.0.insert(openai::FILE.into(), text_file(&settings));
    }
    // A template's own tests stay, unless the user gave some.
    let tests = trigger_tests(answers);
    if !tests.is_empty() || !tree.0.contains_key(EVAL_QUERIES) {
        tree.0.insert(EVAL_QUERIES.into(), text_file(&format!("{:#}\n", Value::from(tests))));
    }
    Ok(tree)
}

fn text_file(text: &str) -> File {
    File::new(text.as_bytes(), text.starts_with("#!"))
}

/// A `SKILL.md` in the chosen layout, whose frontmatter is still to be filled.
fn own_page(answers: &Answers, parts: Parts, whole_description: &str) -> String {
    let mut page = format!("---\nname: x\n---\n\n# {}\n\n", answers.name);
    // The frontmatter will hold only the start of it.
    if whole_description.chars().count() > limits::DESCRIPTION_CHARS {
        page += &format!("{whole_description}\n\n");
    }
    page += parts.get(&answers.layout);
    if !answers.resources.is_empty() {
        page += &format!("\n{}", parts.get("resources"));
        page.extend(answers.resources.iter().map(|name| parts.get(&format!("{name} pointer"))));
    }
    page
}

fn fill_header(page: &[u8], answers: &Answers, description: &str) -> Result<Vec<u8>, Fault> {
    let named = Document::parse(page)?.with_key("name", &name::as_yaml(&answers.name));
    let mut document = Document::parse(&named)?;
    // A template's own description stays, unless the user gave one.
    if !answers.description.trim().is_empty() || document.description().is_err() {
        document = Document::parse(&document.with_key("description", &yaml_quoted(description)))?;
    }
    let page = document.with_version(Version::FIRST)?;
    if answers.manual {
        return Ok(Document::parse(&page)?.with_key("disable-model-invocation", "true"));
    }
    Ok(page)
}

/// The template's `agents/openai.yaml` if it has one, or else a new one.
fn openai_yaml(tree: &Tree, answers: &Answers, description: &str) -> String {
    const MANUAL: &str = "allow_implicit_invocation: false";
    let settings = match tree.0.get(openai::FILE).and_then(File::text) {
        Some(own) => format!("{}\n", own.trim_end()),
        None => format!(
            "interface:\n  display_name: {}\n  short_description: {}\n",
            yaml_quoted(&answers.name),
            yaml_quoted(&shorten(description, SHORT_DESCRIPTION_CHARS))
        ),
    };
    if !answers.manual {
        settings
    } else if settings.contains("allow_implicit_invocation") {
        pattern!("allow_implicit_invocation:[^\r\n]*").replace(&settings, MANUAL).into()
    } else if settings.contains("policy:") {
        settings.replacen("policy:", &format!("policy:\n  {MANUAL}"), 1)
    } else {
        format!("{settings}policy:\n  {MANUAL}\n")
    }
}

fn trigger_tests(answers: &Answers) -> Vec<Value> {
    let wanted = answers.should_trigger.iter().map(|query| (query, true));
    let unwanted = answers.should_not_trigger.iter().map(|query| (query, false));
    let tests = wanted.chain(unwanted);
    tests.map(|(query, triggers)| json!({"query": query, "should_trigger": triggers})).collect()
}

fn from_template(folder: &Path, name: &str, description: &str) -> Result<Tree> {
    let mut tree = Tree::read(folder, |path| !files::is_secret(path))?;
    let Some(page) = tree.0.remove(TEMPLATE_FILE).or_else(|| tree.0.remove(SKILL_FILE)) else {
        let message = format!("`{}` has no {TEMPLATE_FILE}", folder.display());
        return Err(Error::invalid(message).with_hint("name the template's folder"));
    };
    let page = fs::decode(&page.bytes).text;
    // A description is text, so it goes only where it cannot become YAML or code.
    let body_start = Document::parse(page.as_bytes()).map_or(0, |document| document.body_start);
    let (header, body) = page.split_at(body_start);
    let page = format!("{header}{}", fill_in(body, "description", description));
    tree.0.insert(SKILL_FILE.into(), File::new(page.as_bytes(), false));
    for file in tree.0.values_mut() {
        if let Some(text) = file.text() {
            file.bytes = fill_in(text, "name", name).as_bytes().into();
        }
    }
    Ok(tree)
}

/// Puts `value` in place of `{{key}}` and `{{ key }}`, without expanding what `value` holds.
fn fill_in(text: &str, key: &str, value: &str) -> String {
    let (tight, spaced) = (["{{", key, "}}"].concat(), ["{{ ", key, " }}"].concat());
    text.replace(&spaced, &tight).replace(&tight, value)
}

/// Refuses a place that is taken.
pub fn check_free(folder: &Path) -> Result<()> {
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    if let Some(fault) = savoir_skill::windows_names::fault(&name).filter(|_| cfg!(windows)) {
        return Err(Error::refused(fault).with_hint("choose another name"));
    }
    match folder.symlink_metadata() {
        Ok(_) => Err(Error::refused(format!("`{}` already exists", folder.display()))
            .with_hint("choose another name, or another `--path`")),
        Err(_) => Ok(()),
    }
}

/// Writes the whole folder, or nothing.
pub fn write(tree: &Tree, folder: &Path) -> Result<()> {
    check_free(folder)?;
    write_beside_and_rename(tree, folder).map_err(|error| Error::io("write", folder, error))
}

fn write_beside_and_rename(tree: &Tree, folder: &Path) -> std::io::Result<()> {
    let parent = folder.parent().unwrap_or(folder);
    std::fs::create_dir_all(parent)?;
    let scratch = tempfile::Builder::new().prefix(".savoir-").tempdir_in(parent)?;
    let draft = scratch.path().join("new");
    tree.write(&draft)?;
    fs::rename(draft, folder)
}
