//! Stateless Streamable HTTP, for a team.

use std::net::SocketAddr;
use std::sync::Arc;

use axum::extract::Request;
use axum::http::{StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::IntoResponse;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use savoir_system::{Error, ErrorKind, Result};
use subtle::ConstantTimeEq;

use super::cors;
use super::handler::Server;

pub(super) type Service = StreamableHttpService<Server, NeverSessionManager>;

const REQUEST_BYTES: usize = 1 << 20;

#[derive(Debug)]
pub struct Http {
    address: SocketAddr,
    token: Option<String>,
    origins: Vec<String>,
}

impl Http {
    /// `origins` are the web pages that may call the server, beside those on loopback.
    pub fn new(address: SocketAddr, token: Option<String>, origins: Vec<String>) -> Result<Self> {
        if token.is_none() && !address.ip().is_loopback() {
            return Err(Error::invalid(format!("serving on {address} needs a bearer token"))
                .with_hint("set SAVOIR_MCP_TOKEN to a long secret, or serve on 127.0.0.1"));
        }
        Ok(Self { address, token, origins })
    }

    pub(super) async fn serve(self, server: Server, ready: impl FnOnce(&str)) -> Result<()> {
        let local = ["localhost", "127.0.0.1", "[::1]"].map(|host| format!("http://{host}:*"));
        let mut config = StreamableHttpServerConfig::default()
            .with_legacy_session_mode(false)
            .with_json_response(true)
            .with_max_request_body_bytes(REQUEST_BYTES)
            .with_allowed_origins(self.origins.into_iter().chain(local));
        // The host check stops DNS rebinding. A token does too, and lets the server have any name.
        if self.token.is_some() {
            config = config.disable_allowed_hosts();
        }
        let service = StreamableHttpService::new(
            move || Ok(server.clone()),
            Arc::new(NeverSessionManager::default()),
            config,
        );
        let token = self.token;
        let guard = middleware::from_fn(move |request: Request, next: Next| {
            let is_allowed = token.as_ref().is_none_or(|token| bears(&request, token));
            async move {
                match is_allowed {
                    true => next.run(request).await,
                    false => (StatusCode::UNAUTHORIZED, [(header::WWW_AUTHENTICATE, "Bearer")])
                        .into_response(),
                }
            }
        });
        let listener = tokio::net::TcpListener::bind(self.address).await.map_err(|error| {
            Error::new(ErrorKind::Io, format!("cannot listen on {}: {error}", self.address))
                .with_hint("choose another address or port")
        })?;
        ready(&format!("http://{}/mcp", listener.local_addr().unwrap_or(self.address)));
        let cors = middleware::from_fn_with_state(service.clone(), cors::answer);
        let router = axum::Router::new().route_service("/mcp", service).layer(guard).layer(cors);
        axum::serve(listener, router).await.map_err(super::failure)
    }
}

fn bears(request: &Request, token: &str) -> bool {
    let sent = request
        .headers()
        .get(header::AUTHORIZATION)
        .and_then(|it| it.to_str().ok()?.split_once(' '));
    sent.is_some_and(|(scheme, sent)| {
        scheme.eq_ignore_ascii_case("bearer") && bool::from(sent.as_bytes().ct_eq(token.as_bytes()))
    })
}
