//! Rewrites the text of OBJ and MTL files into the plain form that tobj reads correctly.

use std::borrow::Cow;
use std::fmt::Write;

/// The part of an OBJ file that Escarp uses.
#[derive(Default)]
pub struct PlainObj {
    /// Each object has only faces or only line segments, and its vertices all have the same attributes.
    pub text: String,
    /// What follows each `mtllib`.
    pub libraries: Vec<String>,
    pub triangle_count: usize,
    pub segment_count: usize,
}

impl PlainObj {
    pub fn new(text: &str) -> Self {
        // tobj ignores a material that is used before its library is named, so all are loaded first, as one.
        let mut plain = Self { text: "mtllib all\n".into(), ..Self::default() };
        let mut previous_layout = None;
        for statement in statements(text) {
            let (keyword, rest) = split_keyword(&statement);
            let words: Vec<_> = rest.split_whitespace().take_while(|word| !word.starts_with('#')).collect();
            if let ("f" | "l", [first, ..]) = (keyword, &words[..]) {
                let layout = (keyword == "l", words.len() < 3, first.matches('/').count(), first.contains("//"));
                if previous_layout.replace(layout).is_some_and(|previous| previous != layout) {
                    plain.push("g", &[]);
                }
            }
            match (keyword, &words[..]) {
                // A position may be followed by a weight, or by a colour that may have an alpha.
                ("v", words) => plain.push("v", &words[..words.len().min(if words.len() < 6 { 3 } else { 6 })]),
                ("vt", &[u]) => plain.push("vt", &[u, "0"]),
                ("vt" | "vn", words) => plain.push(keyword, words),
                ("f", words @ [_, _, _, ..]) => {
                    plain.triangle_count += words.len() - 2;
                    plain.push("f", words);
                }
                ("l", words) => {
                    plain.segment_count += words.len().saturating_sub(1);
                    words.windows(2).for_each(|ends| plain.push("l", ends));
                }
                ("o" | "g", _) => plain.push("g", &[]),
                ("usemtl", _) => plain.push("usemtl", &[if rest.is_empty() { "(none)" } else { rest }]),
                ("mtllib", [_, ..]) => plain.libraries.push(rest.into()),
                _ => {}
            }
        }
        plain
    }

    fn push(&mut self, keyword: &str, words: &[&str]) {
        self.text.push_str(keyword);
        words.iter().for_each(|word| self.text.extend([" ", word]));
        self.text.push('\n');
    }
}

/// The names, diffuse colours and diffuse textures of an MTL file. Nothing else can then make it unreadable.
pub fn plain_mtl(text: &str) -> String {
    let mut plain = String::new();
    for statement in statements(text) {
        let (keyword, rest) = split_keyword(&statement);
        let numbers: Vec<f64> = rest.split_whitespace().map_while(|word| word.parse().ok()).collect();
        // Writing to a string cannot fail.
        _ = match (&*keyword.to_lowercase(), &numbers[..]) {
            _ if rest.is_empty() => Ok(()),
            ("newmtl", _) => writeln!(plain, "newmtl {rest}"),
            ("map_kd", _) => writeln!(plain, "map_Kd {rest}"),
            ("kd", [grey]) => writeln!(plain, "Kd {grey} {grey} {grey}"),
            ("kd", [red, green, blue, ..]) => writeln!(plain, "Kd {red} {green} {blue}"),
            _ => Ok(()),
        };
    }
    plain
}

/// The lines that are neither blank nor comments. A line that ends in a backslash is joined to the next.
fn statements(text: &str) -> impl Iterator<Item = Cow<'_, str>> {
    let mut lines = text.split(['\n', '\r']).map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
    std::iter::from_fn(move || {
        let mut statement = Cow::from(lines.next()?);
        while statement.ends_with('\\') {
            let joined = statement.to_mut();
            joined.pop();
            joined.extend([" ", lines.next().unwrap_or_default()]);
        }
        Some(statement)
    })
}

/// The first word, and the rest.
pub fn split_keyword(text: &str) -> (&str, &str) {
    text.split_once(char::is_whitespace).map_or((text, ""), |(keyword, rest)| (keyword, rest.trim()))
}
