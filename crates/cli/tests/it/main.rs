//! The `savoir` binary, run as a user runs it, with a scratch home and an empty environment.

mod accepting;
mod authoring;
mod batch;
mod confinement;
mod connect;
mod connect_model;
mod copies;
mod dependencies;
mod disclosure;
mod discovery;
#[cfg(unix)]
mod docs;
mod doctor;
mod evaluating;
mod file_systems;
mod find;
mod hook;
mod install;
mod install_model;
mod journeys;
mod layouts;
mod mcp;
mod more_agents;
mod moving;
mod output;
mod outputs;
mod picking;
mod plugins;
mod project;
mod project_switches;
mod publishing;
// Those releases never ran on Windows, and their files hold Unix paths and links.
#[cfg(unix)]
mod released;
mod repositories;
mod repository_defaults;
mod sandbox;
mod settings;
mod stats;
mod switching;
mod teaching;
mod triggering;
mod updating;
#[cfg(unix)]
mod updating_unix;
mod upstream;
mod validate;
#[cfg(windows)]
mod windows;
