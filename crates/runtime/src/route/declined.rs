//! The skills that a user has turned down in a conversation. Asking for one again lifts that.

use crate::language::prompt::{Prompt, without_client_blocks};
use crate::mention::Mentions;
use crate::rank::{NamelessRefusal, Naming};
use crate::turn::{Kind, Speaker};
use crate::{Runtime, Skill, Turn};

/// The user's earlier messages that are read again for refusals. `Turn::declined` keeps older ones.
const MESSAGES: usize = 20;

/// Their names, once this turn is taken in. `requested` are the skills that it names with `$`.
pub(super) fn after_turn(
    runtime: &Runtime,
    turn: &Turn<'_>,
    naming: &Naming<'_>,
    requested: &[Skill<'_>],
) -> Vec<String> {
    let mut declined = turn.declined.to_vec();
    let recent: Vec<&str> = turn.said_by(Speaker::User).rev().take(MESSAGES).collect();
    for message in recent.into_iter().rev() {
        let mentions = Mentions::resolve(runtime, &without_client_blocks(message));
        let naming = Naming::read(runtime, &Prompt::split(message).written);
        update(&mut declined, &naming, &mentions.skills);
    }
    // A model's query can neither refuse a skill for the user nor lift their refusal.
    if turn.kind == Kind::Request {
        update(&mut declined, naming, requested);
        if naming.nameless_refusal == Some(NamelessRefusal::LastLoaded) {
            declined.extend(turn.loaded.last().map(|skill| skill.name().into()));
        }
    }
    declined.sort();
    declined.dedup();
    declined
}

fn update(declined: &mut Vec<String>, naming: &Naming<'_>, requested: &[Skill<'_>]) {
    let wanted: Vec<&str> = requested.iter().chain(&naming.asked).map(|it| it.name()).collect();
    declined.retain(|name| !wanted.contains(&name.as_str()));
    declined.extend(naming.refused.iter().map(|name| String::from(*name)));
}
