//! The `savoir` binary, run as a user runs it, with a scratch home and an empty environment.

#![cfg(unix)]

mod connect;
mod disclosure;
mod discovery;
mod hook;
mod sandbox;
mod settings;
mod triggering;
mod validate;
