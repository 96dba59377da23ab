//! The top-level help, with the commands grouped by job.

use clap::CommandFactory;

use crate::commands::{Arguments, GROUPS};
use crate::ui::BOLD;

pub(crate) fn command() -> clap::Command {
    let command = Arguments::command();
    let mut listing = String::new();
    for (title, names) in GROUPS {
        listing += &format!("{BOLD}{title}:{BOLD:#}\n");
        for name in *names {
            let about = command.find_subcommand(name).and_then(clap::Command::get_about);
            listing +=
                &format!("  {BOLD}{name:<16}{BOLD:#} {}\n", about.cloned().unwrap_or_default());
        }
        listing += "\n";
    }
    command.help_template(format!(
        "{{about}}\n\n{{usage-heading}} {{usage}}\n\n{listing}{BOLD}Options:{BOLD:#}\n{{options}}"
    ))
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use super::*;

    #[test]
    fn every_command_is_in_one_group() {
        command().debug_assert();
        let mut grouped: Vec<&str> =
            GROUPS.iter().flat_map(|(_, names)| names.iter().copied()).collect();
        let command = command();
        let visible = command.get_subcommands().filter(|it| !it.is_hide_set());
        let mut defined: Vec<&str> = visible.map(clap::Command::get_name).collect();
        grouped.sort_unstable();
        defined.sort_unstable();
        assert_eq!(grouped, defined);
    }

    #[test]
    fn a_flag_is_spelled_alike_in_every_command() {
        let command = command();
        let flags = command.get_subcommands().flat_map(clap::Command::get_arguments);
        let (mut shorts, mut longs) = (HashMap::new(), HashMap::new());
        for flag in flags.filter(|it| !it.is_positional()) {
            let (long, short) = (flag.get_long().unwrap(), flag.get_short());
            assert_eq!(*shorts.entry(long).or_insert(short), short, "--{long}");
            assert!(short.is_none() || *longs.entry(short).or_insert(long) == long, "--{long}");
        }
    }
}
