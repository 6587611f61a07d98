//! The answer to a request that is not served: a status, and a sentence that says why and what to do.
//!
//! The sentence is plain text. For a browser that opens the URL, the guard puts it on a page.

use std::borrow::Cow;

use axum::http::StatusCode;
use axum::http::header::{CACHE_CONTROL, CONTENT_SECURITY_POLICY, CONTENT_TYPE, RETRY_AFTER};
use axum::response::{AppendHeaders, IntoResponse, Response};
use escarp_core::Error;

/// The page has no script, and loads nothing.
const PAGE_POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'";

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Refusal {
    pub status: StatusCode,
    /// It holds no path of this computer, and nothing that the request said.
    pub message: Cow<'static, str>,
}

impl Refusal {
    pub fn new(status: StatusCode, message: impl Into<Cow<'static, str>>) -> Self {
        Self { status, message: message.into() }
    }

    pub fn not_found() -> Self {
        Self::new(StatusCode::NOT_FOUND, "The served scene has nothing at this address.")
    }

    /// A refusal that will pass, so that the client should try again.
    pub fn unavailable(message: impl Into<Cow<'static, str>>) -> Self {
        Self::new(StatusCode::SERVICE_UNAVAILABLE, message)
    }

    fn should_retry(&self) -> bool {
        matches!(self.status, StatusCode::SERVICE_UNAVAILABLE | StatusCode::TOO_MANY_REQUESTS)
    }

    /// The refusal as a page for a person to read. If the refusal will pass, the page loads itself again.
    pub fn into_page(self) -> Response {
        let refresh = if self.should_retry() { r#"<meta http-equiv="refresh" content="10">"# } else { "" };
        let page = include_str!("refusal.html").replace("{refresh}", refresh);
        let page = page.replace("{message}", &escape_html(&self.message));
        let headers = [(CONTENT_TYPE, "text/html; charset=utf-8"), (CONTENT_SECURITY_POLICY, PAGE_POLICY)];
        self.with_body((headers, page))
    }

    fn with_body(&self, body: impl IntoResponse) -> Response {
        let retry_after = AppendHeaders(self.should_retry().then_some((RETRY_AFTER, "1")));
        (self.status, [(CACHE_CONTROL, "no-store")], retry_after, body).into_response()
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let mut response = self.with_body(format!("{}\n", self.message));
        response.extensions_mut().insert(self);
        response
    }
}

impl From<Error> for Refusal {
    /// An error's own text can hold a path or a credential, so it goes only to the log.
    fn from(error: Error) -> Self {
        match error {
            Error::Cancelled => Self::unavailable("The server is stopping, or its scene has changed."),
            Error::NoElevation => Self::unavailable("The served scene has nothing to show at present."),
            Error::Offline { .. } => {
                tracing::warn!("{error}");
                Self::new(StatusCode::BAD_GATEWAY, "The server cannot reach the source of this data at present.")
            }
            _ => {
                tracing::error!("{error}");
                Self::new(StatusCode::INTERNAL_SERVER_ERROR, "The server could not read this part of its scene.")
            }
        }
    }
}

/// Makes text safe to put in an HTML element or in a quoted attribute.
pub(crate) fn escape_html(text: &str) -> String {
    let entities = [('&', "&amp;"), ('<', "&lt;"), ('>', "&gt;"), ('"', "&quot;"), ('\'', "&#39;")];
    entities.into_iter().fold(text.to_owned(), |text, (character, entity)| text.replace(character, entity))
}
