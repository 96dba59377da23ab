//! The names of the dependencies in a manifest. A file that does not parse has none.

use serde_json::Value;

const LONGEST_NAME: usize = 80;

#[derive(Clone, Copy)]
pub(super) enum Manifest {
    Json,
    Toml,
    /// A name follows this text, on a line of its own. That is all that is needed of XML, YAML and
    /// the languages of build scripts.
    After(&'static str),
    /// `go.mod`.
    Modules,
}

impl Manifest {
    pub(super) fn named(file: &str) -> Option<Self> {
        Some(match file {
            "package.json" | "composer.json" => Self::Json,
            "pyproject.toml" | "Cargo.toml" | "Pipfile" => Self::Toml,
            "go.mod" => Self::Modules,
            "Gemfile" => Self::After("gem "),
            "pom.xml" => Self::After("<artifactId>"),
            "build.gradle" | "build.gradle.kts" => Self::After("mplementation"),
            "environment.yml" | "environment.yaml" => Self::After("- "),
            "main.tf" | "providers.tf" => Self::After("provider "),
            _ if file.ends_with(".csproj") => Self::After("<PackageReference Include="),
            _ if file.starts_with("requirements") && file.ends_with(".txt") => Self::After(""),
            _ if file.ends_with("compose.yml") || file.ends_with("compose.yaml") => {
                Self::After("image:")
            }
            _ => return None,
        })
    }

    pub(super) fn dependencies(self, text: &str) -> Vec<String> {
        let mut written: Vec<&str> = Vec::new();
        let parsed = match self {
            Self::Json => serde_json::from_str(text).unwrap_or_default(),
            Self::Toml => toml_edit::de::from_str(text).unwrap_or_default(),
            Self::After(_) | Self::Modules => Value::Null,
        };
        collect(&parsed, &mut written);
        for line in text.lines() {
            written.extend(match self {
                Self::After(marker) => line.split_once(marker).map(|(_, rest)| rest),
                Self::Modules => module_of(line),
                Self::Json | Self::Toml => None,
            });
        }
        written.into_iter().filter_map(name_of).collect()
    }
}

/// Finds the tables of dependencies at any depth: each tool has a place of its own for them.
fn collect<'a>(value: &'a Value, written: &mut Vec<&'a str>) {
    for (key, inner) in value.as_object().into_iter().flatten() {
        let key = key.to_ascii_lowercase();
        let holds_dependencies = key.contains("dependenc")
            || matches!(&*key, "require" | "require-dev" | "packages" | "dev-packages");
        if !holds_dependencies {
            collect(inner, written);
            continue;
        }
        written.extend(texts(inner));
        for (name, entry) in inner.as_object().into_iter().flatten() {
            // A list is a group such as `dev = ["pytest"]`; anything else is a version.
            if entry.is_array() {
                written.extend(texts(entry));
            } else {
                written.push(name);
            }
        }
    }
}

fn texts(list: &Value) -> impl Iterator<Item = &str> {
    list.as_array().into_iter().flatten().filter_map(Value::as_str)
}

/// `gin-gonic/gin` of `github.com/gin-gonic/gin v1.9.1`.
fn module_of(line: &str) -> Option<&str> {
    let is_direct = line.contains(" v") && !line.contains("// indirect");
    Some(line.split_once('/').filter(|_| is_direct)?.1)
}

/// `fastapi` of `"fastapi[all]>=0.1"`.
fn name_of(written: &str) -> Option<String> {
    let start = written.trim_start_matches([' ', '\t', '"', '\'', '(']);
    let name = start.split(|c: char| !c.is_ascii_alphanumeric() && !"@/._-".contains(c)).next()?;
    let is_name = name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '@');
    (is_name && name.len() <= LONGEST_NAME).then(|| name.to_ascii_lowercase())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_of_manifest_gives_its_names() {
        for (file, text, expected) in [
            ("package.json", r#"{"name": "a", "devDependencies": {"@x/y": "1"}}"#, "@x/y"),
            ("pyproject.toml", "[project]\ndependencies = [\"Flask[async]>=3\"]", "flask"),
            ("pyproject.toml", "[dependency-groups]\ndev = [\"pytest\"]", "pytest"),
            ("Cargo.toml", "[workspace.dependencies]\naxum = { version = \"1\" }", "axum"),
            ("requirements-dev.txt", "# tools\r\n-r base.txt\r\nruff==1\r\n", "ruff"),
            ("go.mod", "module a.org/b\nrequire a.org/gin/gin v1.9\n", "gin/gin"),
            ("A.csproj", "<PackageReference Include=\"xunit\" Version=\"2\" />", "xunit"),
            ("compose.yaml", "services:\n  db:\n    image: postgres:16", "postgres"),
            ("package.json", "{ broken", ""),
        ] {
            assert_eq!(Manifest::named(file).unwrap().dependencies(text).join(" "), expected);
        }
    }
}
