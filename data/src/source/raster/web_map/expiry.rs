//! How long a fetched tile may be used again, by the rules of HTTP caching (RFC 9111).

use std::time::Duration;

use jiff::Timestamp;
use jiff::fmt::rfc2822::DateTimeParser;

use crate::driver::HttpResponse;

const DAY_S: u64 = 24 * 3600;
/// OpenStreetMap's tile usage policy asks for this lifetime if a tile's own is not known.
pub const OPENSTREETMAP_LIFETIME: Duration = Duration::from_secs(7 * DAY_S);
/// No tile is kept for longer than this.
const MAX_LIFETIME: Duration = Duration::from_secs(30 * DAY_S);

/// The time from `now` for which the response is fresh. `None` if its headers do not say.
pub fn lifetime(response: &HttpResponse, now: Timestamp) -> Option<Duration> {
    let cache_control = response.header("Cache-Control").unwrap_or_default().to_ascii_lowercase();
    let mut directives = cache_control.split(',').map(str::trim);
    if directives.clone().any(|directive| ["no-store", "no-cache"].contains(&directive)) {
        return Some(Duration::ZERO);
    }
    // A number or a date that is not valid means that the response has expired.
    let to_seconds = |text: &str| text.trim_matches('"').parse::<u64>().unwrap_or(0);
    let to_time = |text: &str| DateTimeParser::new().parse_timestamp(text).ok();
    let seconds = match directives.find_map(|directive| directive.strip_prefix("max-age=")) {
        Some(max_age) => to_seconds(max_age),
        None => {
            let sent = response.header("Date").and_then(to_time).unwrap_or(now);
            to_time(response.header("Expires")?).map_or(0, |end| (end.as_second() - sent.as_second()).max(0) as u64)
        }
    };
    let age = response.header("Age").map_or(0, to_seconds);
    Some(Duration::from_secs(seconds.saturating_sub(age)).min(MAX_LIFETIME))
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;

    /// The lifetime in seconds, at the start of 1970, for headers that are given one to a line.
    pub fn lifetime_s(headers: &str) -> Option<u64> {
        let pairs = headers.lines().filter_map(|line| line.split_once(':'));
        let headers = pairs.map(|(name, value)| (name.into(), value.into())).collect();
        let response = HttpResponse { headers, ..HttpResponse::default() };
        lifetime(&response, Timestamp::UNIX_EPOCH).map(|lifetime| lifetime.as_secs())
    }

    #[test]
    fn a_lifetime_follows_the_headers() {
        let expires = "Expires: Thu, 01 Jan 1970 02:00:00 GMT";
        assert_eq!(lifetime_s(expires), Some(7200));
        assert_eq!(lifetime_s(&format!("{expires}\nDate: Thu, 01 Jan 1970 01:30:00 GMT")), Some(1800));
        assert_eq!(lifetime_s(&format!("{expires}\ncache-control: public, Max-Age=600\nAge: 100")), Some(500));
        assert_eq!(lifetime_s("Cache-Control: max-age=600, no-cache"), Some(0));
        assert_eq!(lifetime_s("Expires: 0"), Some(0));
        assert_eq!(lifetime_s("Cache-Control: max-age=9999999999"), Some(30 * DAY_S));
        assert_eq!(lifetime_s("Cache-Control: public"), None);
    }
}
