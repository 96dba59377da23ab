//! Serves skills to an agent for one turn.
//!
//! `cargo run --example embed -- FOLDER REQUEST [QUERY]`, where the query stands for a model's.

#![allow(clippy::print_stdout, clippy::print_stderr)]

use savoir_runtime::{Budget, Message, Options, Project, Runtime, Scope, Trigger, Turn};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut arguments = std::env::args().skip(1);
    let (folder, request) =
        arguments.next().zip(arguments.next()).ok_or("usage: embed FOLDER REQUEST [QUERY]")?;

    let options = Options::new()
        .root(folder, Scope::Project)
        .load_tool("load_skill")
        .search_hint("Before a task, call search_skills with the task in a few words.");
    let runtime = Runtime::load(&options);
    runtime.problems().iter().for_each(|problem| eprintln!("{problem}"));
    let project = Project::read(std::env::current_dir()?);

    // 1. Route the turn. With the earlier messages, "yes, do that" has a subject.
    let earlier = [
        Message::user("Version 2.0 is tagged."),
        Message::assistant("Shall I write the release notes and the changelog entry?"),
    ];
    let turn = Turn::new(&request).after(&earlier).in_project(&project);
    let context = runtime.context_for(&turn, Budget::for_context_window(200_000));
    println!("{}", context.catalog.text);
    for activation in &context.activated {
        println!("{}", activation.text);
    }
    context.notices.iter().for_each(|notice| eprintln!("{notice}"));

    // 2. The model calls `search_skills`, with words of its own.
    let Some(query) = arguments.next() else { return Ok(()) };
    let search = Turn::search(&query).in_project(&project).declined(&context.declined);
    let offers = runtime.route(&search).offers;
    for offer in &offers {
        println!("- {}: {}", offer.skill.id(), offer.skill.description());
    }

    // 3. It calls `load_skill` with one of those names.
    match offers.first().map(|offer| offer.skill.id()) {
        Some(name) => println!("{}", runtime.activate(runtime.find(&name)?, Trigger::Model)?.text),
        None => println!("No skill fits this task."),
    }
    Ok(())
}
