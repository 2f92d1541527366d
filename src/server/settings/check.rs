//! Refuses settings that cannot work, or that would open the server to strangers.

use std::net::IpAddr;

use http::{Uri, uri::Authority};

use super::{FOREVER, MIN_MEMORY_BUDGET, Settings};
use crate::server::error::ServeError;

const MAX_THREADS: usize = 4096;
/// For connections, streams and queued calls.
const MAX_COUNT: usize = 1 << 24;

impl Settings {
    /// Refuses values that no server could work with.
    pub(crate) fn check(&self) -> Result<(), ServeError> {
        let require = |holds: bool, message: &str| match holds {
            true => Ok(()),
            false => Err(ServeError::setting(message)),
        };
        require(!self.listen.is_empty(), "--listen needs an address")?;
        require(self.tls_cert.is_none() || self.tls_key.is_some(), "--tls-cert needs --tls-key")?;
        require(self.tls_key.is_none() || self.tls_cert.is_some(), "--tls-key needs --tls-cert")?;
        require(
            self.tls_client_ca.is_none() || self.tls_cert.is_some(),
            "--tls-client-ca needs --tls-cert and --tls-key",
        )?;
        require(
            self.memory_budget.is_none_or(|budget| budget >= MIN_MEMORY_BUDGET),
            "--memory-budget must be at least 1MiB",
        )?;
        self.check_exposure()?;
        for origin in &self.allow_origin {
            let message = format!("--allow-origin is {origin:?}, not one like https://example.org");
            require(is_origin(origin), &message)?;
        }
        for host in &self.allow_host {
            let is_name = host.parse::<Authority>().is_ok_and(|it| it.as_str() == it.host());
            let message = format!("--allow-host is {host:?}, not a name with no scheme or port");
            require(is_name || host.parse::<IpAddr>().is_ok(), &message)?;
        }

        // A gRPC message's length must fit in 32 bits.
        let message = 1..=u64::from(u32::MAX);
        for (flag, value, range) in [
            ("--threads", self.threads() as u64, 1..=MAX_THREADS as u64),
            ("--max-request-size", self.max_request_size, message.clone()),
            ("--max-json-size", self.max_json_size, message.clone()),
            ("--max-response-size", self.max_response_size, message),
            ("--max-queued-calls", self.max_queued_calls as u64, 0..=MAX_COUNT as u64),
            ("--max-connections", self.max_connections as u64, 1..=MAX_COUNT as u64),
            ("--max-streams", self.max_streams.into(), 1..=MAX_COUNT as u64),
        ] {
            let (least, most) = (range.start(), range.end());
            let message = format!("{flag} is {value}, but must be from {least} to {most}");
            require(range.contains(&value), &message)?;
        }

        for (flag, time, may_be_zero) in [
            ("--max-call-time", self.max_call_time, false),
            ("--queue-timeout", self.queue_timeout, true),
            ("--stall-timeout", self.stall_timeout, false),
            ("--handshake-timeout", self.handshake_timeout, false),
            ("--idle-timeout", self.idle_timeout, false),
            ("--keepalive-interval", self.keepalive_interval, false),
            ("--keepalive-timeout", self.keepalive_timeout, false),
            ("--drain-timeout", self.drain_timeout, true),
        ] {
            require(may_be_zero || !time.is_zero(), &format!("{flag} must be above 0"))?;
            require(time <= FOREVER, &format!("{flag} must be under 10 years"))?;
        }
        Ok(())
    }

    fn check_exposure(&self) -> Result<(), ServeError> {
        let Some(address) = self.listen.iter().find(|address| !address.is_local()) else {
            return Ok(());
        };
        let message = match (&self.token_file, &self.tls_cert) {
            (None, _) if self.tls_client_ca.is_none() && !self.allow_unauthenticated => format!(
                "anyone who can reach {address} could call; set --token-file or --tls-client-ca, \
                 or --allow-unauthenticated if that is meant"
            ),
            (Some(_), None) if !self.allow_plaintext_tokens => format!(
                "tokens would reach {address} in clear text; set --tls-cert and --tls-key, \
                 or --allow-plaintext-tokens if the network is private"
            ),
            _ => return Ok(()),
        };
        Err(ServeError::setting(message))
    }
}

/// As a browser sends it: a scheme, a host and perhaps a port. A page from a file has `null`.
fn is_origin(text: &str) -> bool {
    let is_bare = |uri: Uri| {
        uri.scheme()
            .zip(uri.authority())
            .is_some_and(|(scheme, host)| text == format!("{scheme}://{host}"))
    };
    text == "*" || text == "null" || text.parse().is_ok_and(is_bare)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_beyond_loopback_needs_a_guard_or_the_flag_for_what_it_lacks() {
        let refusal = |address: &str, set: &str| {
            let file = |name: &str| set.contains(name).then(|| name.into());
            let settings = Settings {
                listen: vec!["127.0.0.1:1".parse().unwrap(), address.parse().unwrap()],
                token_file: file("tokens"),
                tls_cert: file("tls"),
                tls_key: file("tls"),
                tls_client_ca: file("authority"),
                allow_unauthenticated: set.contains("anyone"),
                allow_plaintext_tokens: set.contains("plain"),
                ..Settings::default()
            };
            settings.check().err().map(|error| error.to_string()).unwrap_or_default()
        };
        for local in ["127.0.0.1:2", "[::1]:1", "[::ffff:127.0.0.1]:1", "unix:socket"] {
            assert_eq!([refusal(local, ""), refusal(local, "tokens")], ["", ""]);
        }
        for set in ["", "tls", "plain"] {
            assert!(refusal("0.0.0.0:1", set).contains("--allow-unauthenticated"), "{set}");
        }
        for set in ["tokens", "tokens anyone"] {
            assert!(refusal("[::]:1", set).contains("--allow-plaintext-tokens"), "{set}");
        }
        for set in ["anyone", "tokens tls", "tokens plain", "tls authority"] {
            assert_eq!(refusal("[::]:1", set), "", "{set}");
        }
    }
}
