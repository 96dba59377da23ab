//! `-v` and `SAVOIR_LOG`: what savoir read and decided, on standard error.

use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::SubscriberExt;
use tracing_subscriber::util::SubscriberInitExt;

use crate::{environment, ui};

/// Every crate of savoir has a name that starts with this.
const OWN_CRATES: &str = "savoir";

/// `verbosity` counts the `-v` flags, which win over the variable.
pub(crate) fn start(verbosity: u8) {
    let Some(filter) = filter(verbosity) else { return };
    let lines = tracing_subscriber::fmt::layer()
        .with_writer(std::io::stderr)
        .with_timer(tracing_subscriber::fmt::time::uptime())
        // A closed standard error must not stop the hook.
        .log_internal_errors(false);
    let _ = tracing_subscriber::registry().with(lines).with(filter).try_init();
}

fn filter(verbosity: u8) -> Option<Targets> {
    match verbosity {
        0 => parse(&environment::text("SAVOIR_LOG")?),
        1 => Some(own_crates(Level::DEBUG)),
        _ => Some(own_crates(Level::TRACE)),
    }
}

/// A level alone is for savoir's own crates, since a library's traces may hold a key.
fn parse(written: &str) -> Option<Targets> {
    if let Ok(level) = written.parse() {
        return Some(own_crates(level));
    }
    let targets = written.parse().ok().filter(|_| written.contains('=') || written == "off");
    if targets.is_none() {
        ui::warning("SAVOIR_LOG is ignored: write `debug`, `trace` or `savoir_runtime=debug`");
    }
    targets
}

fn own_crates(level: Level) -> Targets {
    Targets::new().with_target(OWN_CRATES, level)
}
