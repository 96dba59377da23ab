//! The flags that choose the ranker, and the progress of getting it ready.

use std::io::Read;
use std::process::Command;

use savoir_clients::Machine;
use savoir_install::hub;
use savoir_serve::loading::ranker::{Choice, Flags, Progress, Ranker};
use savoir_system::Result;

use crate::{environment, prompt, ui};

#[derive(Clone, Copy, clap::ValueEnum)]
enum RankerFlag {
    /// Words alone, with no model
    Lexical,
    /// Words and meaning, across languages, with a sentence model on the CPU
    Hybrid,
}

impl From<RankerFlag> for Ranker {
    fn from(flag: RankerFlag) -> Self {
        match flag {
            RankerFlag::Lexical => Self::Lexical,
            RankerFlag::Hybrid => Self::Hybrid,
        }
    }
}

#[derive(Clone, Default, clap::Args)]
pub(crate) struct RankerArgs {
    /// How to rank [default: the settings', or lexical]
    #[arg(long, value_enum)]
    ranker: Option<RankerFlag>,
    /// The hybrid ranker's model: a name on Hugging Face, or a folder
    #[arg(long, value_name = "MODEL")]
    sentence_model: Option<String>,
}

impl RankerArgs {
    pub(crate) fn flags(&self) -> Flags {
        Flags { ranker: self.ranker.map(Ranker::from), sentence_model: self.sentence_model.clone() }
    }

    pub(crate) fn choice(&self, machine: &Machine) -> Result<Choice> {
        Choice::new(&self.flags(), machine, environment::hub(&machine.locations))
    }

    /// The same choice, for another savoir process.
    pub(crate) fn pass_to(&self, command: &mut Command) {
        command.args(self.ranker.map(|it| match it {
            RankerFlag::Lexical => "--ranker=lexical",
            RankerFlag::Hybrid => "--ranker=hybrid",
        }));
        command.args(self.sentence_model.as_ref().map(|it| format!("--sentence-model={it}")));
    }
}

/// Shows progress on standard error, with bars on a terminal.
pub(crate) struct Bars;

impl Progress for Bars {
    fn message(&self, text: &str) {
        ui::message(text);
    }

    fn warning(&self, text: &str) {
        ui::warning(text);
    }

    fn download(&self, file: hub::Progress<'_>, stream: Box<dyn Read>) -> Box<dyn Read> {
        let bar = prompt::bar(file.file, file.total, "{bytes}/{total_bytes}");
        Box::new(bar.with_position(file.done).wrap_read(stream))
    }

    fn vectors(&self, total: usize) -> Box<dyn Fn(usize) + Sync> {
        let bar = prompt::bar("building vectors", total as u64, "{pos}/{len}");
        Box::new(move |done| bar.inc(done as u64))
    }
}
