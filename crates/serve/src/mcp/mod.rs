//! The MCP server: tools, a prompt for each skill, and the skills extension.

mod catalog;
mod cors;
mod extension;
mod handler;
mod http;
mod paging;
mod skills;

use std::sync::Arc;

use rmcp::ServiceExt;
use savoir_runtime::{Budget, ScriptOptions, Watcher};
use savoir_system::{Error, ErrorKind, Result};

pub use self::catalog::DESCRIPTION_CHARACTERS;
use self::handler::Server;
pub use self::http::Http;
use self::skills::Skills;
use crate::caller::Caller;

/// Serves one client on standard input and output, until it leaves. Without `scripts`, none runs.
pub fn serve_stdio(
    watcher: Arc<Watcher>,
    caller: Caller,
    budget: Budget,
    scripts: Option<ScriptOptions>,
) -> Result<()> {
    let (skills, caller) = (Skills::start(watcher), Arc::new(caller.logged()));
    let server = Server { skills, caller, budget, scripts, pushes_changes: true };
    block_on(async {
        match server.serve(rmcp::transport::stdio()).await {
            Ok(running) => running.waiting().await.map(drop).map_err(failure),
            Err(rmcp::service::ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(failure(error)),
        }
    })
}

/// Serves a team until the process ends. `ready` gets the URL.
pub fn serve_http(
    watcher: Arc<Watcher>,
    caller: Caller,
    budget: Budget,
    http: Http,
    ready: impl FnOnce(&str),
) -> Result<()> {
    let (skills, caller) =
        (Skills::start(watcher), Arc::new(Caller { is_in_project: false, ..caller }));
    let server = Server { skills, caller, budget, scripts: None, pushes_changes: false };
    block_on(http.serve(server, ready))
}

fn block_on(work: impl Future<Output = Result<()>>) -> Result<()> {
    let mut builder = tokio::runtime::Builder::new_current_thread();
    let runtime = builder.enable_all().max_blocking_threads(16).build().map_err(failure)?;
    let result = runtime.block_on(work);
    // A read of standard input cannot be cancelled, so it is not waited for.
    runtime.shutdown_background();
    result
}

fn failure(error: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Io, format!("the MCP server stopped: {error}"))
}
