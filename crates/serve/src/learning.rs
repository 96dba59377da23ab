//! Keeps the record of which skills were really loaded, or ignored, for which requests.

use savoir_clients::Machine;
use savoir_runtime::internal::experience::Experience;
pub use savoir_runtime::internal::experience::Outcome;
use savoir_system::fs::{self, Lock};
use savoir_system::{Error, Result};

/// Learns what became of skills after one request, unless the settings say not to. Give only what
/// the user or the model chose: a skill that savoir put in by itself would confirm its own guess.
pub fn record(machine: &Machine, request: &str, outcomes: &[(Outcome, &str)]) -> Result<()> {
    if outcomes.is_empty() || !machine.learns() {
        return Ok(());
    }
    change(machine, |known| {
        outcomes.iter().fold(known, |known, (outcome, skill)| known.with(*outcome, skill, request))
    })
}

pub fn read(machine: &Machine) -> Result<Experience> {
    Experience::read(&machine.experience_file())
}

/// Returns how many examples of the skill there were.
pub fn forget(machine: &Machine, skill: &str) -> Result<usize> {
    let count = read(machine)?.examples().filter(|example| example.skill == skill).count();
    if count > 0 {
        change(machine, |known| known.without(skill))?;
    }
    Ok(count)
}

fn change(machine: &Machine, edit: impl FnOnce(Experience) -> Experience) -> Result<()> {
    let file = machine.experience_file();
    let _lock = Lock::acquire(&file.with_extension("lock"))?;
    let after = edit(Experience::read(&file)?);
    fs::write_private(&file, after.text().as_bytes()).map_err(|it| Error::io("write", &file, it))
}
