//! Which web pages may call.
//!
//! A browser asks before it sends JSON to another site, and only the allowed origins are told yes. A
//! page can get round that by pointing its own name at this machine (DNS rebinding), so a server
//! that relies on being local also looks at the name that it was called by.

use std::net::IpAddr;

use http::{
    HeaderMap, HeaderValue, Request,
    header::{
        ACCESS_CONTROL_ALLOW_HEADERS, ACCESS_CONTROL_ALLOW_METHODS, ACCESS_CONTROL_ALLOW_ORIGIN,
        ACCESS_CONTROL_EXPOSE_HEADERS, ACCESS_CONTROL_MAX_AGE, HOST, ORIGIN, VARY,
    },
    uri::Authority,
};

use crate::server::settings::Settings;

pub(crate) struct Browsers<'a>(pub(crate) &'a Settings);

impl Browsers<'_> {
    pub(crate) fn allows_host<B>(&self, request: &Request<B>) -> bool {
        let Settings { listen, token_file, tls_client_ca, allow_host, .. } = self.0;
        let is_guarded = token_file.is_some() || tls_client_ca.is_some();
        if allow_host.is_empty() && (is_guarded || !listen.iter().all(|it| it.is_local())) {
            return true;
        }
        let from_header = || request.headers().get(HOST)?.as_bytes().try_into().ok();
        let authority: Option<Authority> = request.uri().authority().cloned().or_else(from_header);
        authority.is_some_and(|authority| {
            let host = authority.host().trim_matches(['[', ']']);
            let is = |name: &str| name.eq_ignore_ascii_case(host);
            let is_loopback = |address: IpAddr| address.to_canonical().is_loopback();
            is("localhost")
                || host.parse().is_ok_and(is_loopback)
                || allow_host.iter().any(|it| is(it))
        })
    }

    /// The request's origin, if its pages may read the answer.
    pub(crate) fn allowed_origin(&self, headers: &HeaderMap) -> Option<HeaderValue> {
        let origin = headers.get(ORIGIN)?;
        let allows = |allowed: &String| {
            allowed == "*" || allowed.as_bytes().eq_ignore_ascii_case(origin.as_bytes())
        };
        self.0.allow_origin.iter().any(allows).then(|| origin.clone())
    }

    /// Tells the browser that a page of `origin` may send calls and read their answers.
    pub(crate) fn admit(origin: HeaderValue, headers: &mut HeaderMap) {
        headers.insert(ACCESS_CONTROL_ALLOW_ORIGIN, origin);
        for (name, value) in [
            (ACCESS_CONTROL_ALLOW_METHODS, "POST"),
            (
                ACCESS_CONTROL_ALLOW_HEADERS,
                "accept, authorization, content-type, grpc-timeout, traceparent, tracestate",
            ),
            (ACCESS_CONTROL_EXPOSE_HEADERS, "gridsolve-version, retry-after"),
            (ACCESS_CONTROL_MAX_AGE, "600"),
            (VARY, "origin"),
        ] {
            headers.insert(name, HeaderValue::from_static(value));
        }
    }
}
