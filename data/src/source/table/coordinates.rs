//! Parses coordinates with a decimal point or comma, with thousands separators, or in degrees, minutes and seconds.

/// The decimal mark that a number uses. `None` if the number has no mark, or is ambiguous like `1,234`.
pub fn decimal_mark(text: &str) -> Option<char> {
    let text = text.trim_start_matches(['-', '+', '−']);
    let index = text.rfind(['.', ','])?;
    let (last_mark, other_mark) = if text[index..].starts_with('.') { ('.', ',') } else { (',', '.') };
    let before = &text[..index];
    let after = &text[index + 1..];
    let may_separate_thousands = after.len() == 3
        && after.bytes().all(|byte| byte.is_ascii_digit())
        && (1..=3).contains(&before.len())
        && !before.starts_with('0');
    // A mark that appears twice must be the thousands separator.
    if before.contains(last_mark) { Some(other_mark) } else { (!may_separate_thousands).then_some(last_mark) }
}

/// Parses a number or an angle. `default_mark` is used as the decimal mark if the number is ambiguous.
pub fn parse_coordinate(text: &str, default_mark: char) -> Option<f64> {
    // Nearly every number is already in the form that Rust parses.
    let plain = (default_mark == '.').then(|| text.parse().ok()).flatten();
    let number = plain.or_else(|| normalise_number(text, default_mark)?.parse().ok());
    number.or_else(|| parse_angle(text)).filter(|value| value.is_finite())
}

/// Rewrites a number that contains a comma and uses this decimal mark, with a decimal point and no thousands
/// separators. Any other text is returned unchanged.
pub fn with_decimal_point(text: &str, mark: char) -> String {
    let has_mark = text.contains(mark) && text.contains(',') && decimal_mark(text).is_none_or(|used| used == mark);
    has_mark.then(|| normalise_number(text, mark)).flatten().unwrap_or_else(|| text.to_owned())
}

/// Rewrites a number in the form that Rust parses. Returns `None` if the text is not a number.
fn normalise_number(text: &str, default_mark: char) -> Option<String> {
    let mark = decimal_mark(text).unwrap_or(default_mark);
    let (integer_part, decimals) = text.split_once(mark).unwrap_or((text, ""));
    let is_group_separator = |character: char| character.is_whitespace() || ".,'’".contains(character);
    let groups: Vec<_> = integer_part.split(is_group_separator).collect();
    let are_thousands = groups[1..].iter().all(|group| group.len() == 3);
    let digits = groups.concat().replace('−', "-");
    let number = if decimals.is_empty() { digits } else { format!("{digits}.{decimals}") };
    (are_thousands && number.parse::<f64>().is_ok()).then_some(number)
}

/// Parses an angle such as `46°51'10.5"N`, `N 46 51.175` or `-121.76°` into decimal degrees.
fn parse_angle(text: &str) -> Option<f64> {
    let text = text.to_uppercase().replace(',', ".");
    let without_hemisphere = text.trim_matches(['N', 'S', 'E', 'W', ' ']);
    let is_negative = text.contains(['S', 'W', '-']);
    let is_separator = |character: char| "°º'′’\"″”: ".contains(character);
    let parts = without_hemisphere.trim_start_matches(['-', '+']).split(is_separator).filter(|part| !part.is_empty());
    let parts: Vec<f64> = parts.map(|part| part.parse().ok()).collect::<Option<_>>()?;
    let has_angle_notation = without_hemisphere != text || text.contains(['°', 'º', ':']);
    let is_valid = has_angle_notation
        && (1..=3).contains(&parts.len())
        && parts[1..].iter().all(|part| (0.0..60.0).contains(part));
    let degrees: f64 = parts.iter().zip([1.0, 60.0, 3600.0]).map(|(part, per_degree)| part / per_degree).sum();
    is_valid.then_some(if is_negative { -degrees } else { degrees })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn coordinates_parse_in_every_supported_notation() {
        for text in ["5190000.25", "5190000,25", "5,190,000.25", "5.190.000,25", "5 190 000,25", "5.19000025E+06"] {
            assert_eq!([parse_coordinate(text, '.'), parse_coordinate(text, ',')], [Some(5_190_000.25); 2], "{text}");
        }
        for text in ["121°45'36\"W", "W 121 45.6", "-121.76°", "121,76 W", "−121.76"] {
            assert!((parse_coordinate(text, '.').unwrap() + 121.76).abs() < 1e-12, "{text}");
        }
        assert_eq!([parse_coordinate("46,852", ','), parse_coordinate("46,852", '.')], [Some(46.852), Some(46_852.0)]);
        assert!(
            ["", "n/a", "Total", "12 km", "1.2.3", "46 51", "46°75'", "NaN"]
                .iter()
                .all(|text| parse_coordinate(text, '.').is_none())
        );
    }
}
