//! Keeps a trace from the machine's other users, and from the other pages in the user's browser.
//!
//! The token stops whoever was not given the URL. `Host` stops a site that has pointed its own name at loopback, and
//! `Origin` one that has learnt the token. Any port will do, since an SSH tunnel may end on another.

use std::{fmt, io};

use axum::extract::{Request, State};
use axum::http::{HeaderMap, HeaderName, HeaderValue, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
    base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'";

const REPLY_HEADERS: [(HeaderName, &str); 5] = [
    (header::CONTENT_SECURITY_POLICY, POLICY),
    (header::REFERRER_POLICY, "no-referrer"),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (header::CACHE_CONTROL, "no-store"),
    (HeaderName::from_static("cross-origin-resource-policy"), "same-origin"),
];

/// The secret first segment of every path.
#[derive(Clone, Copy)]
pub(crate) struct Token(u128);

impl Token {
    pub(crate) fn random() -> io::Result<Token> {
        let mut bytes = [0; 16];
        getrandom::fill(&mut bytes).map_err(|error| io::Error::other(format!("no random token: {error}")))?;
        Ok(Token(u128::from_le_bytes(bytes)))
    }

    /// Compares in a time that does not tell how much of a guess was right.
    fn matches(self, guess: &str) -> bool {
        let token = self.to_string();
        token.len() == guess.len() && token.bytes().zip(guess.bytes()).fold(0, |sum, (a, b)| sum | (a ^ b)) == 0
    }
}

impl fmt::Display for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:032x}", self.0)
    }
}

pub(crate) async fn admit(State(token): State<Token>, request: Request, next: Next) -> Response {
    let mut response = match check(token, request.uri().path(), request.headers()) {
        Ok(()) => next.run(request).await,
        Err(reason) => (StatusCode::FORBIDDEN, reason).into_response(),
    };
    response.headers_mut().extend(REPLY_HEADERS.map(|(name, value)| (name, HeaderValue::from_static(value))));
    response
}

fn check(token: Token, path: &str, headers: &HeaderMap) -> Result<(), &'static str> {
    let host = headers.get(header::HOST).and_then(|host| host.to_str().ok()).filter(|host| is_loopback(host));
    let host = host.ok_or("kymo answers only at 127.0.0.1, localhost or [::1].")?;
    if headers.get(header::ORIGIN).is_some_and(|origin| *origin != format!("http://{host}")) {
        return Err("kymo does not answer other sites' pages.");
    }
    if !token.matches(path.split('/').nth(1).unwrap_or_default()) {
        return Err("This address lacks the right token. Open the one that kymo printed when it last started.");
    }
    Ok(())
}

fn is_loopback(host: &str) -> bool {
    let name = host.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok()).map_or(host, |(name, _)| name);
    ["127.0.0.1", "localhost", "[::1]"].iter().any(|loopback| name.eq_ignore_ascii_case(loopback))
}
