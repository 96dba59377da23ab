//! Gathers a turn for routing from what is known of a conversation, and presents the result.

use std::path::PathBuf;

use savoir_clients::described::Described;
use savoir_clients::hook::Start;
use savoir_clients::transcript::{Activity, Transcript};
use savoir_runtime::internal::silence_of;
use savoir_runtime::{Project, Reason, Routing, Runtime, Skill, Turn};

use super::memory::{Context, Memory};
use super::offer::{Body, Offer, Receiver};
use super::text::Text;
use super::wording;
use crate::log::{Cause, Entry, Offered, Silence};
use crate::reference;

pub(super) struct Conversation<'a> {
    pub(super) runtime: &'a Runtime,
    pub(super) receiver: Receiver<'a>,
    pub(super) described: Described<'a>,
    pub(super) project: Project,
    pub(super) memory: &'a mut Memory,
    /// False when the memory is lost after this event, so that a note would come with every prompt.
    pub(super) is_remembered: bool,
}

impl<'a> Conversation<'a> {
    pub(super) fn start(mut self, start: Start) -> Option<String> {
        if start == Start::Session {
            self.memory.declined.clear();
        }
        let mut text = Text::default();
        self.open(&mut text, &[]);
        if !self.receiver.agent.keeps_start_reply() {
            self.memory.context = Context::default();
        }
        text.finish()
    }

    /// What is decided goes into `entry`.
    pub(super) fn prompt(
        mut self,
        prompt: &str,
        transcript: &Transcript,
        entry: &mut Entry,
    ) -> Option<String> {
        self.take_in(transcript);
        self.memory.context.next_prompt();
        let routing = self.route(prompt, transcript);
        self.memory.declined.clone_from(&routing.declined);
        entry.is_from_user &= routing.is_request || routing.has_mention;

        // The agent expands a leading `/name` itself, and the user has made their choice.
        let command = self.receiver.agent.command_in(prompt).and_then(|name| self.skill(name));
        let mut offers = if command.is_some() { Vec::new() } else { self.offers(&routing, prompt) };
        let mut text = Text::default();
        if self.is_remembered && routing.is_request && !self.memory.context.is_opened {
            self.open(&mut text, &offers);
        }
        if let Some(skill) = command {
            self.memory.context.load(skill.name());
            entry.silence = Some(Silence::about(Cause::Command, skill));
            entry.outcome.chosen.push(skill.name().into());
            return text.finish();
        }
        let notices = if routing.has_mention { &routing.notices[..] } else { &[] };
        let reminder = routing.is_worth_a_search.then(|| self.reminder()).flatten();
        text.add_shortlist(&mut offers, notices, reminder);
        text.add_bodies(self.runtime, self.receiver.caller, &mut offers);
        self.remember(&offers);
        entry.silence = offers.is_empty().then(|| self.silence(&routing));
        offers.iter().for_each(|offer| add_to_entry(offer, &routing, entry));
        text.finish()
    }

    /// Why the model is offered nothing.
    fn silence(&self, routing: &Routing<'a>) -> Silence {
        let mut silence = match (silence_of(routing), routing.offers.first()) {
            (Some(silence), _) => Silence::from(silence),
            (None, Some(offer)) => Silence::about(Cause::Repeat, offer.skill),
            (None, None) => Silence::new(Cause::NoMatch),
        };
        let mention = silence.skill.as_ref().and_then(|it| self.memory.context.recent_mention(it));
        if silence.cause == Cause::Listed && mention.is_some() {
            silence.cause = Cause::Repeat;
        }
        silence
    }

    fn take_in(&mut self, transcript: &Transcript) {
        for (position, activity) in &transcript.news {
            self.memory.context.position = *position;
            match activity {
                Activity::Loaded(name) | Activity::Received(name) => {
                    if let Some(skill) = self.skill(name) {
                        self.memory.context.load(skill.name());
                    }
                }
                Activity::Searched(_) => self.memory.context.bring_search_to_mind(),
                Activity::Prompted | Activity::Answered => {}
                // With no prompt since the last start, that start was for this very compaction.
                Activity::Compacted if self.memory.context.prompt == 0 => {
                    self.memory.context.loaded.clear();
                }
                Activity::Compacted => self.memory.context = Context::default(),
            }
        }
        self.memory.context.position = transcript.end;
    }

    fn skill(&self, name: &str) -> Option<Skill<'a>> {
        reference::skill_called(self.runtime, name)
    }

    fn route(&self, prompt: &str, transcript: &Transcript) -> Routing<'a> {
        let (context, described) = (&self.memory.context, &self.described);
        let cwd = &self.receiver.caller.machine.locations.cwd;
        let files: Vec<PathBuf> = transcript.files.iter().map(|file| cwd.join(file)).collect();
        let loaded = self.loaded();
        let is_described = |skill: Skill<'_>| {
            context.recent_mention(skill.name()).is_some() || described.includes(skill)
        };
        let turn = Turn::new(prompt)
            .after(&transcript.messages)
            .in_project(&self.project)
            .touching(&files)
            .loaded(&loaded)
            .described(&is_described)
            .declined(&self.memory.declined);
        self.runtime.route(&turn)
    }

    fn loaded(&self) -> Vec<Skill<'a>> {
        let mut loaded = Vec::new();
        for name in &self.memory.context.loaded {
            loaded.extend(self.runtime.skills().filter(|skill| skill.name() == name));
        }
        loaded
    }

    /// Routing's offers, without what the model has just been told.
    fn offers(&self, routing: &Routing<'a>, prompt: &str) -> Vec<Offer<'a>> {
        let context = &self.memory.context;
        let mut offers = Vec::new();
        for offer in &routing.offers {
            let name = offer.skill.name();
            let was_likely = context.recent_mention(name).is_some_and(|it| it.is_likely);
            match offer.reason {
                // Its runners-up add nothing either.
                Reason::Likely if was_likely => break,
                Reason::Files if context.offered_for_files.contains(name) => {}
                reason => offers.push(self.receiver.offer(offer.skill, reason, prompt)),
            }
        }
        offers
    }

    /// Adds the note, if the model needs one. `others` are offered in the same reply.
    fn open(&mut self, text: &mut Text, others: &[Offer<'a>]) {
        self.memory.context.open();
        let count = self.described.count_others();
        if count == 0 {
            return;
        }
        let mut in_view = self.loaded();
        in_view.extend(others.iter().map(|offer| offer.skill));
        let described = &self.described;
        let is_described = |skill: Skill<'_>| described.includes(skill);
        let turn = Turn::opening(&self.project)
            .loaded(&in_view)
            .described(&is_described)
            .declined(&self.memory.declined);
        let fitting = self.runtime.route(&turn).offers.into_iter();
        let mut offers = fitting.map(|it| self.receiver.offer(it.skill, it.reason, "")).collect();
        text.add_note(&wording::note(count, self.receiver.caller), &mut offers);
        self.remember(&offers);
        self.memory.context.bring_search_to_mind();
    }

    fn reminder(&mut self) -> Option<String> {
        let is_due = self.is_remembered && !self.memory.context.has_search_in_mind();
        if !is_due || self.described.count_others() == 0 {
            return None;
        }
        self.memory.context.bring_search_to_mind();
        Some(wording::reminder(self.receiver.caller))
    }

    fn remember(&mut self, offers: &[Offer<'_>]) {
        let context = &mut self.memory.context;
        for offer in offers {
            let name = offer.skill.name();
            context.mention(name, offer.reason >= Reason::Likely);
            if offer.reason == Reason::Files {
                context.offer_for_files(name);
            }
            if matches!(offer.body, Body::Added | Body::Injected) {
                context.load(name);
            }
        }
    }
}

fn add_to_entry(offer: &Offer<'_>, routing: &Routing<'_>, entry: &mut Entry) {
    let name = offer.skill.name();
    let routed = routing.offers.iter().find(|it| it.skill == offer.skill);
    entry.offers.push(Offered::new(name, Some(offer.reason), routed.map(|it| it.probability)));
    if offer.reason == Reason::Requested {
        entry.outcome.chosen.push(name.into());
    } else if offer.body == Body::Added {
        entry.outcome.given.push(name.into());
    }
}
