//! Builds an agent's prompt for one request: `cargo run --example embed -- FOLDER REQUEST`.

#![allow(clippy::print_stdout, clippy::print_stderr)]

use savoir_runtime::{Budget, Options, Runtime, Scope};

fn main() -> Result<(), &'static str> {
    let mut arguments = std::env::args().skip(1);
    let (folder, request) =
        arguments.next().zip(arguments.next()).ok_or("usage: embed FOLDER REQUEST")?;

    let runtime = Runtime::load(&Options::new().root(folder, Scope::Project));
    runtime.problems().iter().for_each(|problem| eprintln!("{problem}"));
    let context = runtime.context(&request, Budget::for_context_window(200_000));
    println!("{}", context.catalog.text);
    for activation in &context.activated {
        println!("{}", activation.text);
    }
    context.notices.iter().for_each(|notice| eprintln!("{notice}"));
    Ok(())
}
