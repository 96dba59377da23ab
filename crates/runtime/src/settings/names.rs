//! Lists of skills by name or by pattern, as people write them in switches and sets.

use rustc_hash::FxHashSet;
use unicode_normalization::UnicodeNormalization;
use wildmatch::WildMatch;

use crate::Scope;

/// Whether it stands for many names: `*` is any text, and `?` one character.
pub fn is_pattern(text: &str) -> bool {
    text.contains(['*', '?'])
}

/// In the form that the names of skills have. A keyboard may give an accent apart from its letter.
pub fn composed(text: &str) -> String {
    text.trim().nfc().collect()
}

/// Names and patterns, each of which may have a `scope:` before it.
#[derive(Clone, Debug, Default)]
pub struct Names {
    in_any_scope: Group,
    by_scope: Vec<(Scope, Group)>,
}

#[derive(Clone, Debug, Default)]
struct Group {
    exact: FxHashSet<String>,
    patterns: Vec<WildMatch>,
}

impl Names {
    pub fn new(written: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let mut names = Self::default();
        for text in written {
            let text = composed(text.as_ref());
            // A plugin may have the name of a scope, so the text counts whole too.
            names.in_any_scope.add(&text);
            if let Some((scope, name)) = split_scope(&text) {
                names.group_of(scope).add(name);
            }
        }
        names
    }

    pub fn cover(&self, name: &str, scope: Scope) -> bool {
        self.in_any_scope.covers(name)
            || self.by_scope.iter().any(|(only, group)| *only == scope && group.covers(name))
    }

    /// As [`Self::cover`], for a name with no skill behind it.
    pub fn cover_name(&self, name: &str) -> bool {
        self.in_any_scope.covers(name)
    }

    /// Whether they cover every skill that this name or pattern does, as far as its text shows.
    pub fn include(&self, written: &str) -> bool {
        let written = composed(written);
        let covers = |group: &Group, text: &str| match is_pattern(text) {
            true => group.includes_pattern(text),
            false => group.covers(text),
        };
        covers(&self.in_any_scope, &written)
            || split_scope(&written).is_some_and(|(_, name)| covers(&self.in_any_scope, name))
    }

    fn group_of(&mut self, scope: Scope) -> &mut Group {
        let position = self.by_scope.iter().position(|(it, _)| *it == scope).unwrap_or_else(|| {
            self.by_scope.push((scope, Group::default()));
            self.by_scope.len() - 1
        });
        &mut self.by_scope[position].1
    }
}

impl Group {
    fn add(&mut self, text: &str) {
        if is_pattern(text) {
            self.patterns.push(WildMatch::new(text));
        }
        self.exact.insert(text.into());
    }

    fn covers(&self, name: &str) -> bool {
        self.exact.contains(name) || self.patterns.iter().any(|pattern| pattern.matches(name))
    }

    /// A `?` would take the other's `*` for one character.
    fn includes_pattern(&self, text: &str) -> bool {
        let mut with_stars_only = self.patterns.iter().filter(|it| !it.to_string().contains('?'));
        self.exact.contains(text) || with_stars_only.any(|pattern| pattern.matches(text))
    }
}

fn split_scope(text: &str) -> Option<(Scope, &str)> {
    let (word, name) = text.split_once(':')?;
    let scopes = [Scope::Project, Scope::User, Scope::Admin, Scope::Library, Scope::Builtin];
    Some((scopes.into_iter().find(|scope| scope.as_str() == word)?, name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_scope_narrows_a_name_or_a_pattern() {
        let names = Names::new(["re\u{301}sume\u{301}", "user:deploy", "library:aws-*"]);
        assert!(names.cover("résumé", Scope::Project));
        assert!(names.cover("deploy", Scope::User) && !names.cover("deploy", Scope::Project));
        assert!(names.cover("aws-s3", Scope::Library) && !names.cover("aws-s3", Scope::User));
    }

    #[test]
    fn a_pattern_includes_only_narrower_ones() {
        let names = Names::new(["aws-*", "v?"]);
        assert!(["aws-s3", "aws-s3-*", "user:aws-s3", "v?"].iter().all(|it| names.include(it)));
        assert!(!["a*", "v*", "*"].iter().any(|it| names.include(it)));
    }
}
