//! The `savoir` binary, run as a user runs it, with a scratch home and an empty environment.

#![cfg(unix)]

mod disclosure;
mod discovery;
mod sandbox;
mod settings;
mod triggering;
mod validate;
