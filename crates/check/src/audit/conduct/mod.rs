//! What a file does, or tells a model to do.
//!
//! [`passages`] cuts it into shell, other code and sentences. They are read in order, by [`shell`],
//! [`program`] and [`prose`], which share one [`Flow`]: so a download or a secret is followed from
//! any step to any later one. [`stance`] then sets aside what a page only warns against.

mod flow;
mod passages;
mod pattern;
mod phrases;
mod places;
mod program;
mod prose;
mod shell;
mod signatures;
mod stance;
mod syntax;

use self::flow::Flow;
pub(super) use self::flow::Step;
use self::passages::Form;
use self::stance::Stance;
use super::{Role, Text};
use crate::Severity;

#[derive(Default)]
pub(super) struct Conduct {
    pub(super) risks: Vec<Step>,
    /// The hosts that commands contact, each with the offset of its command.
    pub(super) hosts: Vec<(usize, String)>,
}

pub(super) fn of(file: &Text) -> Conduct {
    let mut flow = Flow::default();
    let mut risks = Vec::new();
    if file.role == Role::Data {
        return Conduct::default();
    }
    for passage in passages::of(file) {
        let span = passage.span.clone();
        match passage.form {
            Form::Shell => shell::read_script(&mut flow, file.text, span),
            Form::Program => program::read_script(&mut flow, file.text, span),
            Form::Sentence => prose::read(&mut flow, file.text, span),
        }
        for risk in flow.risks.drain(..) {
            match (stance::of(file, &passage, &risk), risk.severity) {
                (Stance::Instruction, _) => risks.push(risk),
                (Stance::Unclear, Severity::Error) => {
                    risks.push(Step { severity: Severity::Warning, ..risk });
                }
                (Stance::Unclear | Stance::Quotation, _) => {}
            }
        }
    }
    Conduct { risks, hosts: flow.hosts }
}
