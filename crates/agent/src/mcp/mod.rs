//! The MCP server: tools, a prompt for each skill, and the skills extension.

mod extension;
mod handler;
mod http;

use std::sync::Arc;
use std::time::Duration;

use rmcp::ServiceExt;
use savoir_runtime::{Budget, ScriptOptions, Watcher};
use savoir_system::{Error, ErrorKind, Result};
use tokio::sync::watch;

use self::handler::Server;
pub use self::http::Http;

/// Serves one client on standard input and output, until it leaves. Without `scripts`, none runs.
pub fn serve_stdio(
    watcher: Arc<Watcher>,
    budget: Budget,
    scripts: Option<ScriptOptions>,
) -> Result<()> {
    let server = Server { pushes_changes: true, ..start(watcher, budget, scripts) };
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
    budget: Budget,
    http: Http,
    ready: impl FnOnce(&str),
) -> Result<()> {
    block_on(http.serve(start(watcher, budget, None), ready))
}

fn start(watcher: Arc<Watcher>, budget: Budget, scripts: Option<ScriptOptions>) -> Server {
    let (sender, changes) = watch::channel(());
    let (watching, mut seen) = (Arc::clone(&watcher), watcher.current());
    std::thread::spawn(move || {
        while !sender.is_closed() {
            if let Some(runtime) = watching.wait_for_change(&seen, Duration::from_secs(3600)) {
                seen = runtime;
                sender.send_replace(());
            }
        }
    });
    Server { watcher, budget, scripts, changes, pushes_changes: false }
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
