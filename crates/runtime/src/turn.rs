//! What routing decides on: a request, and all that is known around it.

use std::fmt;
use std::path::PathBuf;

use crate::{Project, Skill};

/// One turn of a conversation, for [`Runtime::route`](crate::Runtime::route).
///
/// The request alone is enough. Each of the other parts makes the answer better.
#[derive(Clone, Copy)]
#[must_use]
pub struct Turn<'a> {
    pub(crate) kind: Kind,
    pub(crate) request: &'a str,
    pub(crate) earlier: &'a [Message],
    pub(crate) project: Option<&'a Project>,
    pub(crate) files: &'a [PathBuf],
    pub(crate) loaded: &'a [Skill<'a>],
    pub(crate) is_described: Option<&'a (dyn Fn(Skill<'_>) -> bool + Sync)>,
    pub(crate) declined: &'a [String],
    pub(crate) matches: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Request,
    Search,
    Opening,
}

/// Something that was said earlier in a conversation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Message {
    speaker: Speaker,
    text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Speaker {
    User,
    Assistant,
}

impl Message {
    /// What the user typed.
    pub fn user(text: impl Into<String>) -> Self {
        Self { speaker: Speaker::User, text: text.into() }
    }

    /// What the assistant wrote to the user, without its tool calls.
    pub fn assistant(text: impl Into<String>) -> Self {
        Self { speaker: Speaker::Assistant, text: text.into() }
    }
}

impl<'a> Turn<'a> {
    /// A user's prompt, as their client sends it.
    pub fn new(request: &'a str) -> Self {
        Self {
            kind: Kind::Request,
            request,
            earlier: &[],
            project: None,
            files: &[],
            loaded: &[],
            is_described: None,
            declined: &[],
            matches: 5,
        }
    }

    /// A model's own search. It has asked, so it is shown weaker matches than a prompt gets, and a
    /// `$name` in it is only a word.
    pub fn search(query: &'a str) -> Self {
        Self { kind: Kind::Search, ..Self::new(query) }
    }

    /// The start of a conversation: it gets the few skills that clearly fit the project.
    pub fn opening(project: &'a Project) -> Self {
        Self { kind: Kind::Opening, ..Self::new("").in_project(project) }
    }

    /// The messages before this one, oldest first. The last exchange gives "yes, do that" its
    /// subject, and any of the user's may have turned a skill down.
    pub fn after(self, earlier: &'a [Message]) -> Self {
        Self { earlier, ..self }
    }

    /// The project that the user works in.
    pub fn in_project(self, project: &'a Project) -> Self {
        Self { project: Some(project), ..self }
    }

    /// The files that were just read or edited, absolute or from the top of the project. With those
    /// that the request names, they call for the skills whose `paths` cover them.
    pub fn touching(self, files: &'a [PathBuf]) -> Self {
        Self { files, ..self }
    }

    /// The skills that the model already has, oldest first. They are not offered again, unless the
    /// user names them, and no runner-up takes their place.
    pub fn loaded(self, skills: &'a [Skill<'a>]) -> Self {
        Self { loaded: skills, ..self }
    }

    /// Says whether the model has a skill's description in view. Such a skill is offered only when
    /// it is the likely one. It is asked about a few skills at most.
    pub fn described(self, is_described: &'a (dyn Fn(Skill<'_>) -> bool + Sync)) -> Self {
        Self { is_described: Some(is_described), ..self }
    }

    /// The last [`Routing::declined`](crate::Routing::declined) of this conversation. It keeps a
    /// refusal alive when its message is no longer among the earlier ones.
    pub fn declined(self, names: &'a [String]) -> Self {
        Self { declined: names, ..self }
    }

    /// How many matches [`Routing::ranking`](crate::Routing::ranking) holds; five by default. The
    /// offers do not depend on it.
    pub fn matches(self, count: usize) -> Self {
        Self { matches: count, ..self }
    }

    /// What one side said, oldest first.
    pub(crate) fn said_by(&self, speaker: Speaker) -> impl DoubleEndedIterator<Item = &'a str> {
        let own = self.earlier.iter().filter(move |message| message.speaker == speaker);
        own.map(|message| message.text.as_str())
    }

    pub(crate) fn last(&self, speaker: Speaker) -> Option<&'a str> {
        self.said_by(speaker).rfind(|text| !text.trim().is_empty())
    }
}

impl fmt::Debug for Turn<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut debug = f.debug_struct("Turn");
        debug.field("kind", &self.kind).field("request", &self.request).finish_non_exhaustive()
    }
}
