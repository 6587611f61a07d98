//! Coordinates as people write them: with a decimal point or comma, in groups, or in degrees and minutes.

/// The decimal mark that a number shows itself to have. `1,234` shows none.
pub fn decimal_mark(text: &str) -> Option<char> {
    let text = text.trim_start_matches(['-', '+', '−']);
    let at = text.rfind(['.', ','])?;
    let (mark, other) = if text[at..].starts_with('.') { ('.', ',') } else { (',', '.') };
    let (whole, decimals) = (&text[..at], &text[at + 1..]);
    let may_be_a_group = decimals.len() == 3
        && decimals.bytes().all(|it| it.is_ascii_digit())
        && (1..=3).contains(&whole.len())
        && !whole.starts_with('0');
    if whole.contains(mark) { Some(other) } else { (!may_be_a_group).then_some(mark) }
}

/// `mark` is the decimal mark of a number that shows none.
pub fn coordinate(text: &str, mark: char) -> Option<f64> {
    plain(text, mark).and_then(|it| it.parse().ok()).or_else(|| angle(text)).filter(|it| it.is_finite())
}

/// A number that has this decimal mark, with a point and no groups. Anything else is left as it is.
pub fn with_decimal_point(text: &str, mark: char) -> String {
    let has_mark = text.contains(mark) && text.contains(',') && decimal_mark(text).is_none_or(|shown| shown == mark);
    has_mark.then(|| plain(text, mark)).flatten().unwrap_or_else(|| text.to_owned())
}

/// Text that parses as a number.
fn plain(text: &str, mark: char) -> Option<String> {
    let mark = decimal_mark(text).unwrap_or(mark);
    let (whole, decimals) = text.split_once(mark).unwrap_or((text, ""));
    let groups: Vec<_> = whole.split(|it: char| it.is_whitespace() || ".,'’".contains(it)).collect();
    let are_thousands = groups[1..].iter().all(|group| group.len() == 3);
    let digits = groups.concat().replace('−', "-");
    let number = if decimals.is_empty() { digits } else { format!("{digits}.{decimals}") };
    (are_thousands && number.parse::<f64>().is_ok()).then_some(number)
}

/// Like `46°51'10.5"N`, `N 46 51.175` or `-121.76°`.
fn angle(text: &str) -> Option<f64> {
    let text = text.to_uppercase().replace(',', ".");
    let bare = text.trim_matches(['N', 'S', 'E', 'W', ' ']);
    let is_negative = text.contains(['S', 'W', '-']);
    let parts =
        bare.trim_start_matches(['-', '+']).split(|it: char| "°º'′’\"″”: ".contains(it)).filter(|it| !it.is_empty());
    let parts: Vec<f64> = parts.map(|part| part.parse().ok()).collect::<Option<_>>()?;
    let is_marked = bare != text || text.contains(['°', 'º', ':']);
    let is_sound = is_marked && (1..=3).contains(&parts.len()) && parts[1..].iter().all(|it| (0.0..60.0).contains(it));
    let degrees: f64 = parts.iter().zip([1.0, 60.0, 3600.0]).map(|(part, per_degree)| part / per_degree).sum();
    is_sound.then_some(if is_negative { -degrees } else { degrees })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_spelling_gives_its_number() {
        for text in ["5190000.25", "5190000,25", "5,190,000.25", "5.190.000,25", "5 190 000,25", "5.19000025E+06"] {
            assert_eq!([coordinate(text, '.'), coordinate(text, ',')], [Some(5_190_000.25); 2], "{text}");
        }
        for text in ["121°45'36\"W", "W 121 45.6", "-121.76°", "121,76 W", "−121.76"] {
            assert!((coordinate(text, '.').unwrap() + 121.76).abs() < 1e-12, "{text}");
        }
        assert_eq!([coordinate("46,852", ','), coordinate("46,852", '.')], [Some(46.852), Some(46_852.0)]);
        assert!(
            ["", "n/a", "Total", "12 km", "1.2.3", "46 51", "46°75'", "NaN"]
                .iter()
                .all(|it| coordinate(it, '.').is_none())
        );
    }
}
