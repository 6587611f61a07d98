//! Classifies and parses the location of a layer's data: a file path or a URL, both held as a `Path`.

use std::borrow::Cow;
use std::path::Path;

use url::Url;

/// Whether the location is a URL of a kind that Escarp fetches. It may still be malformed.
pub fn is_url(location: &Path) -> bool {
    let schemes = ["http://", "https://", "s3://"];
    location.to_str().is_some_and(|text| schemes.iter().any(|scheme| text.starts_with(scheme)))
}

/// Whether the location is that of a layer whose file is on a peer's machine. It names nothing that GDAL could open.
pub fn is_peer_location(location: &Path) -> bool {
    location.to_str().is_some_and(|text| text.starts_with("escarp://"))
}

/// Whether the location is an XYZ or a WMS service, and not a file.
pub fn is_web_map(location: &Path) -> bool {
    is_xyz(location) || query_parameter(location, "service").is_some_and(|service| service.eq_ignore_ascii_case("wms"))
}

/// Whether the location is a URL template for XYZ tiles.
pub fn is_xyz(location: &Path) -> bool {
    is_url(location) && location.to_string_lossy().contains("{z}")
}

/// The value of a URL's query parameter. As in WMS, the case of its name does not matter.
pub fn query_parameter(location: &Path, name: &str) -> Option<String> {
    let url = parse_url(location)?;
    url.query_pairs().find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| value.into_owned())
}

/// A URL's host, without any user name, password or port.
pub fn host(location: &Path) -> Option<String> {
    parse_url(location)?.host_str().map(str::to_owned)
}

/// A URL up to its query, exactly as it was written. A file path is returned whole.
pub fn without_query(location: &Path) -> &Path {
    let url = location.to_str().filter(|_| is_url(location));
    url.and_then(|url| url.split_once('?')).map_or(location, |(file, _)| file.as_ref())
}

/// Whether the file name ends in one of these extensions, in upper or lower case.
pub fn has_extension(location: &Path, any_of: &[&str]) -> bool {
    let extension = without_query(location).extension();
    extension.is_some_and(|extension| any_of.iter().any(|wanted| extension.eq_ignore_ascii_case(wanted)))
}

/// Like [`has_extension`], but the extension may be followed by `.gz`.
pub fn has_format(location: &Path, any_of: &[&str]) -> bool {
    has_extension(&without_gzip(location), any_of)
}

/// The path that a local gzip file would have when decompressed. Any other location is returned unchanged.
pub fn without_gzip(location: &Path) -> Cow<'_, Path> {
    if has_extension(location, &["gz"]) && !is_url(location) {
        location.with_extension("").into()
    } else {
        location.into()
    }
}

fn parse_url(location: &Path) -> Option<Url> {
    Url::parse(location.to_str().filter(|_| is_url(location))?).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_host_has_no_credentials_and_no_port() {
        let host_of = |url: &str| host(url.as_ref());
        assert_eq!(host_of("https://me:secret@maps.example:8443/wms?a=b").as_deref(), Some("maps.example"));
        assert_eq!(host_of("https://{s}.tiles.example/{z}/{x}/{y}.png").as_deref(), Some("{s}.tiles.example"));
        assert_eq!(host_of("http://[::1]:8080/dem.tif").as_deref(), Some("[::1]"));
        assert_eq!(host_of("maps/dem.tif"), None);
    }

    #[test]
    fn web_maps_are_distinguished_from_files() {
        let locations = ["https://a.example/{z}/{x}/{y}", "http://a.example/?SERVICE=WMS", "s3://a/b.tif", "{z}.tif"];
        assert_eq!(locations.map(|location| is_web_map(location.as_ref())), [true, true, false, false]);
    }

    #[test]
    fn a_query_is_not_part_of_the_extension() {
        assert!(has_extension("https://a.example/DEM.TIF?key=a.b".as_ref(), &["tif"]));
        assert!(has_extension("what?.tif".as_ref(), &["tif"]));
    }
}
