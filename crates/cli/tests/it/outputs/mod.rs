//! Snapshots of whole outputs: each command's usual run and its usual error.
//!
//! A scenario is played twice, for text and for JSON. `INSTA_UPDATE=always` writes the snapshots.
//! The test of the released JSON keys plays the same scenarios, so a run is never removed.

mod authoring;
mod installing;
mod routing;
pub(crate) mod serving;
pub(crate) mod session;
mod using;

use self::session::{Format, Session};

pub(crate) type Scenario = fn(&mut Session);

/// Gives each scenario a test, and lists them all in `SCENARIOS`.
macro_rules! scenarios {
    ($($module:ident::$name:ident),* $(,)?) => {
        #[cfg(unix)]
        pub(crate) const SCENARIOS: &[Scenario] = &[$($module::$name),*];
        $(
            #[test]
            #[cfg_attr(windows, ignore = "the snapshots hold Unix paths")]
            fn $name() {
                check(concat!(stringify!($module), "-", stringify!($name)), $module::$name);
            }
        )*
    };
}

scenarios![
    authoring::audit,
    authoring::bump,
    authoring::lint,
    authoring::new,
    authoring::pack,
    authoring::site,
    authoring::validate,
    installing::add_and_remove,
    installing::import,
    installing::moving,
    installing::sync_and_update,
    routing::context,
    routing::eval,
    routing::find,
    routing::hook,
    routing::matching,
    routing::overlap,
    routing::search,
    serving::chat,
    serving::mcp,
    using::connect,
    using::disclose,
    using::doctor,
    using::list,
    using::shell,
    using::stats,
    using::switch,
];

fn check(name: &str, scenario: Scenario) {
    let mut settings = insta::Settings::clone_current();
    settings.set_prepend_module_to_snapshot(false);
    settings.set_omit_expression(true);
    let transcripts = [Format::Text, Format::Json].map(|it| Session::play(scenario, it).transcript);
    settings.bind(|| insta::assert_snapshot!(name, transcripts.concat()));
}
