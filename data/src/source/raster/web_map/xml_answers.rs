//! Reads the little that Escarp needs from a map server's XML answers: layer names, and the text of an exception.

use quick_xml::Reader;
use quick_xml::events::Event;

/// The longest exception that is quoted, in characters.
const MAX_EXCEPTION_LENGTH: usize = 300;

/// The names of the layers in a WMS capabilities document.
pub fn layer_names(xml: &[u8]) -> Vec<String> {
    element_texts(xml, |parent, name| parent == b"Layer" && name == b"Name")
}

/// The message of a WMS or OWS exception report, on one line. `None` for any other answer.
pub fn exception(xml: &[u8]) -> Option<String> {
    let texts = element_texts(xml, |_, name| name == b"ServiceException" || name == b"ExceptionText");
    let words: Vec<_> = texts.first()?.split_whitespace().collect();
    Some(words.join(" ").chars().take(MAX_EXCEPTION_LENGTH).collect())
}

/// The text of each wanted element, up to any syntax error. `is_wanted` gets the local names of its parent and itself.
fn element_texts(xml: &[u8], is_wanted: impl Fn(&[u8], &[u8]) -> bool) -> Vec<String> {
    let xml = String::from_utf8_lossy(xml);
    let mut reader = Reader::from_str(&xml);
    let mut open_elements: Vec<Vec<u8>> = Vec::new();
    let mut texts = Vec::new();
    loop {
        match reader.read_event() {
            Ok(Event::Start(start)) => {
                let name = start.local_name();
                if !is_wanted(open_elements.last().map_or(&[], Vec::as_slice), name.as_ref()) {
                    open_elements.push(name.as_ref().to_vec());
                } else if let Ok(span) = reader.read_to_end(start.name()) {
                    texts.extend(xml.get(span.start as usize..span.end as usize).map(unescape));
                }
            }
            Ok(Event::End(_)) => _ = open_elements.pop(),
            Ok(Event::Eof) | Err(_) => return texts,
            Ok(_) => {}
        }
    }
}

fn unescape(content: &str) -> String {
    let content = content.trim();
    match content.strip_prefix("<![CDATA[").and_then(|rest| rest.strip_suffix("]]>")) {
        Some(text) => text.into(),
        None => quick_xml::escape::unescape(content).unwrap_or(content.into()).into_owned(),
    }
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;

    pub const CAPABILITIES: &str = "<?xml version='1.0'?><WMS_Capabilities><Service><Name>WMS</Name></Service>\
        <Layer><Title>All</Title><Layer><Name>soil &amp; rock</Name><Style><Name>plain</Name></Style></Layer>\
        <wms:Layer><wms:Name><![CDATA[a:roads]]></wms:Name></wms:Layer></Layer></WMS_Capabilities>";

    #[test]
    fn layers_are_listed_without_styles() {
        assert_eq!(layer_names(CAPABILITIES.as_bytes()), ["soil & rock", "a:roads"]);
    }

    #[test]
    fn an_exception_is_quoted_on_one_line() {
        let report = "<ServiceExceptionReport><ServiceException code='x'>\n No layer\n named x </ServiceException>";
        assert_eq!(exception(report.as_bytes()).as_deref(), Some("No layer named x"));
        assert_eq!(exception(b"<html><body>Forbidden</body></html>"), None);
    }
}
