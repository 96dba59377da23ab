//! Lets a web page call the server from a browser, if its origin is allowed.

use axum::body::Body;
use axum::extract::{Request, State};
use axum::http::{HeaderMap, HeaderValue, Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

use super::http::Service;

const REQUEST_HEADERS: &str = "Authorization, Content-Type, Last-Event-ID, MCP-Protocol-Version, \
    Mcp-Method, Mcp-Name, Mcp-Session-Id";
const PREFLIGHT_SECONDS: &str = "600";

/// It comes before the token's check: a preflight bears no token, and a page must be able to read
/// a refusal.
pub(super) async fn answer(
    State(service): State<Service>,
    request: Request,
    next: Next,
) -> Response {
    let Some(origin) = request.headers().get(header::ORIGIN).cloned() else {
        return next.run(request).await;
    };
    if let Some(refusal) = refusal(&service, request.headers().clone()).await {
        return refusal;
    }
    let mut response = match *request.method() {
        Method::OPTIONS => preflight(),
        _ => next.run(request).await,
    };
    let headers = response.headers_mut();
    headers.insert(header::ACCESS_CONTROL_ALLOW_ORIGIN, origin);
    headers.insert(header::ACCESS_CONTROL_EXPOSE_HEADERS, header::WWW_AUTHENTICATE.into());
    headers.append(header::VARY, HeaderValue::from(header::ORIGIN));
    response
}

/// The service alone decides on `Origin` and `Host`. It does so before it looks at the method, so
/// a method that it does nothing for gets its decision.
async fn refusal(service: &Service, headers: HeaderMap) -> Option<Response> {
    let mut question = Request::new(Body::empty());
    *question.method_mut() = Method::OPTIONS;
    *question.headers_mut() = headers;
    let response = service.handle(question).await;
    (response.status() != StatusCode::METHOD_NOT_ALLOWED).then(|| response.into_response())
}

fn preflight() -> Response {
    let headers = [
        (header::ACCESS_CONTROL_ALLOW_METHODS, "POST"),
        (header::ACCESS_CONTROL_ALLOW_HEADERS, REQUEST_HEADERS),
        (header::ACCESS_CONTROL_MAX_AGE, PREFLIGHT_SECONDS),
    ];
    (StatusCode::NO_CONTENT, headers).into_response()
}
