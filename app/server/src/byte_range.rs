//! Reads the `Range` header of a request (RFC 9110, section 14).

use std::ops::Range;

/// The one range that a request asks for.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum RequestedRange {
    /// The end may be past that of the content.
    Bytes(Range<u64>),
    /// This many bytes at the end.
    Last(u64),
}

impl RequestedRange {
    /// `None` if the header is invalid or has several ranges. A server may then send the whole content.
    pub fn parse(header: &str) -> Option<Self> {
        let number = |text: &str| text.parse::<u64>().ok();
        Some(match header.strip_prefix("bytes=")?.trim().split_once('-')? {
            ("", count) => Self::Last(number(count)?),
            (first, "") => Self::Bytes(number(first)?..u64::MAX),
            (first, last) => {
                Self::Bytes(Some(number(first)?..number(last)?.saturating_add(1)).filter(|range| !range.is_empty())?)
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::RequestedRange::{Bytes, Last};
    use super::*;

    #[test]
    fn one_valid_range_is_read_and_anything_else_is_ignored() {
        let valid = ["bytes=0-0", "bytes=5-", "bytes=-7", "bytes=2-18446744073709551615"].map(RequestedRange::parse);
        assert_eq!(valid, [Bytes(0..1), Bytes(5..u64::MAX), Last(7), Bytes(2..u64::MAX)].map(Some));
        for header in ["", "bytes=", "bytes=-", "bytes=5-4", "bytes=0-1,4-5", "bytes=a-b", "rows=0-1", "bytes=--1"] {
            assert_eq!(RequestedRange::parse(header), None, "{header}");
        }
    }
}
