//! The top-level help, with the commands grouped by job.

use clap::CommandFactory;

use crate::commands::{Arguments, GROUPS};
use crate::ui::BOLD;

/// `-h` fits on one screen: it describes the first group, and only names the other commands.
pub(crate) fn command() -> clap::Command {
    let command = Arguments::command();
    let described: Vec<String> =
        GROUPS.iter().map(|(title, names)| describe(&command, title, names)).collect();
    let mut short = format!("{}\n{BOLD}More:{BOLD:#}\n", described[0]);
    for (title, names) in &GROUPS[1..] {
        short += &format!("  {title:<16} {}\n", names.join(", "));
    }
    short += "\n`savoir --help` describes them all, and `savoir COMMAND --help` one.";
    let template = format!(
        "{{about}}\n\n{{usage-heading}} {{usage}}\n\n{{before-help}}{BOLD}Options:{BOLD:#}\n\
         {{options}}"
    );
    let long = described.join("\n").trim_end().to_owned();
    command.before_help(short).before_long_help(long).help_template(template)
}

fn describe(command: &clap::Command, title: &str, names: &[&str]) -> String {
    let mut listing = format!("{BOLD}{title}:{BOLD:#}\n");
    for name in names {
        let about = command.find_subcommand(name).and_then(clap::Command::get_about);
        listing += &format!("  {BOLD}{name:<16}{BOLD:#} {}\n", about.cloned().unwrap_or_default());
    }
    listing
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
