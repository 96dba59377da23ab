//! The skills loaded in a conversation. They live in the system prompt and not in a turn, so each
//! is there once, follows its edits, and outlasts the trimming of old turns.

use std::path::PathBuf;

use savoir_runtime::{Result, Runtime, Skill, Trigger};
use savoir_skill::text::tokens;

use super::{Console, Event};

struct Entry {
    path: PathBuf,
    /// The skill's own name, which a refusal goes by.
    name: String,
    /// What the user is shown, which tells it from a namesake.
    id: String,
    /// Its instructions when it was loaded, to notice an edit.
    seen: Option<String>,
    text: String,
}

impl Entry {
    fn skill<'a>(&self, runtime: &'a Runtime) -> Result<Skill<'a>> {
        runtime.find(&self.path.to_string_lossy())
    }

    /// It was allowed once, so it stays if it has since become manual-only.
    fn reload(&self, runtime: &Runtime) -> Result<String> {
        Ok(runtime.activate(self.skill(runtime)?, Trigger::Explicit)?.text)
    }
}

#[derive(Default)]
pub(super) struct Loaded(Vec<Entry>);

impl Loaded {
    pub(super) fn texts(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|it| it.text.as_str())
    }

    /// Oldest first.
    pub(super) fn skills<'a>(&self, runtime: &'a Runtime) -> Vec<Skill<'a>> {
        self.0.iter().filter_map(|entry| entry.skill(runtime).ok()).collect()
    }

    pub(super) fn has(&self, skill: Skill<'_>) -> bool {
        self.0.iter().any(|it| it.path == skill.path())
    }

    pub(super) fn add(
        &mut self,
        skill: Skill<'_>,
        trigger: Trigger,
        text: &str,
        why: &str,
        console: &mut impl Console,
    ) {
        let (id, path) = (skill.id(), skill.path());
        if let Some(entry) = self.0.iter_mut().find(|it| it.path == path) {
            // Once the user names it, the model is no longer told that it may ignore it.
            if trigger == Trigger::Explicit {
                entry.text = text.into();
            }
            return console.show(Event::Loaded {
                name: &id,
                why: &format!("{why}; already loaded"),
                tokens: 0,
            });
        }
        console.show(Event::Loaded { name: &id, why, tokens: tokens(text.len()) });
        let seen = skill.instructions().ok();
        self.0.push(Entry { path, name: skill.name().into(), id, seen, text: text.into() });
    }

    /// Unloads the skills that the user has turned down.
    pub(super) fn drop_declined(&mut self, declined: &[String], console: &mut impl Console) {
        for entry in self.0.extract_if(.., |entry| declined.contains(&entry.name)) {
            let text = format!("`{}` was turned down, and is unloaded", entry.id);
            console.show(Event::Notice { text: &text });
        }
    }

    /// Takes in edits, and unloads what was removed or disabled.
    pub(super) fn refresh(&mut self, runtime: &Runtime, console: &mut impl Console) {
        self.0.retain_mut(|entry| {
            let Ok(now) = entry.reload(runtime) else {
                console.show(Event::Notice {
                    text: &format!("`{}` is gone, disabled or broken, and was unloaded", entry.id),
                });
                return false;
            };
            if entry.seen.as_ref() != Some(&now) {
                console.show(Event::Loaded {
                    name: &entry.id,
                    why: "it was edited",
                    tokens: tokens(now.len()),
                });
                (entry.seen, entry.text) = (Some(now.clone()), now);
            }
            true
        });
    }
}
