//! Where a served or published scene is, and reading its files: from a web server, an S3 store or a local folder.

use std::io::Read;
use std::ops::Range;
use std::path::{Path, PathBuf};

use escarp_core::Progress;
use escarp_core::location::{is_url, is_web_map};
use url::Url;

use super::manifest::FORMAT_NAME;
use crate::driver::{self, DriverError};
use crate::source::archive::VsiReader;
use crate::source::remote::enable_network;

pub const MANIFEST_NAME: &str = "scene.json";
const MAX_MANIFEST_BYTES: usize = 16 << 20;
/// A server's error page may be this long, however short the range that was asked for.
const MAX_ERROR_PAGE_BYTES: usize = 64 << 10;

/// The folder that holds a scene's manifest. Only the user gives one: nothing that a server sends names a location.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum SceneLocation {
    /// Its path ends in a slash. Its query, if any, is sent with every request.
    Url(Url),
    Folder(PathBuf),
}

impl SceneLocation {
    /// The location of the scene at a path or a URL, which may also name the manifest. `None` if there can be none.
    ///
    /// A local path is checked. Whether a URL has a scene is known only from its server's answer.
    pub fn candidate(path: &Path) -> Option<Self> {
        if !is_url(path) {
            let manifest = if path.is_dir() { path.join(MANIFEST_NAME) } else { path.to_owned() };
            return is_manifest(&manifest).then(|| Self::of_layer(manifest.parent().unwrap_or(path)));
        }
        let url = Url::parse(path.to_str()?).ok()?;
        let name = url.path_segments().and_then(|mut segments| segments.next_back()).unwrap_or_default();
        let may_be_scene = (name == MANIFEST_NAME || !name.contains('.')) && !is_web_map(path);
        may_be_scene.then(|| Self::of_layer(path))
    }

    /// The location that a served layer's path gives.
    pub fn of_layer(path: &Path) -> Self {
        let Some(mut url) = path.to_str().filter(|_| is_url(path)).and_then(|text| Url::parse(text).ok()) else {
            return Self::Folder(std::path::absolute(Path::new(".").join(path)).unwrap_or(path.to_owned()));
        };
        let folder =
            url.path().strip_suffix(MANIFEST_NAME).filter(|folder| folder.ends_with('/')).unwrap_or(url.path());
        url.set_path(&format!("{}/", folder.trim_end_matches('/')));
        url.set_fragment(None);
        Self::Url(url)
    }

    pub fn to_path(&self) -> PathBuf {
        match self {
            Self::Url(url) => url.as_str().into(),
            Self::Folder(folder) => folder.clone(),
        }
    }

    pub(super) fn read_manifest(&self, progress: &Progress) -> Result<Vec<u8>, DriverError> {
        match self.http_url(MANIFEST_NAME) {
            Some(url) => {
                driver::fetch(url.as_str(), "Cache-Control: no-cache", MAX_MANIFEST_BYTES, progress)?.into_body()
            }
            None => self.read_file(MANIFEST_NAME, 0..MAX_MANIFEST_BYTES as u64),
        }
    }

    /// Reads part of a file or a route. The result is shorter than `range` if the file is.
    pub(super) fn read(&self, name: &str, range: Range<u64>, progress: &Progress) -> Result<Vec<u8>, DriverError> {
        let Some(url) = self.http_url(name) else { return self.read_file(name, range) };
        let length = range.end.saturating_sub(range.start) as usize;
        // A server that compresses a file ignores the range.
        let headers =
            format!("Range: bytes={}-{}\r\nAccept-Encoding: identity", range.start, range.end.saturating_sub(1));
        let response = match driver::fetch(url.as_str(), &headers, length.max(MAX_ERROR_PAGE_BYTES), progress) {
            Err(DriverError::ResponseTooLong) => return Err(DriverError::NoRangeRequests),
            response => response?,
        };
        let is_whole_file = response.header("Content-Range").is_none();
        let body = response.into_body()?;
        // HTTP lets a server answer with the whole file, which is of use if that is short.
        let start = if is_whole_file { range.start as usize } else { 0 };
        Ok(body.into_iter().skip(start).take(length).collect())
    }

    /// The URL of a file or a route, unless the location is a local folder or in S3.
    fn http_url(&self, name: &str) -> Option<Url> {
        let Self::Url(base) = self else { return None };
        enable_network();
        let mut url = base.join(name).ok().filter(|url| url.scheme() != "s3")?;
        url.set_query(base.query());
        Some(url)
    }

    fn read_file(&self, name: &str, range: Range<u64>) -> Result<Vec<u8>, DriverError> {
        let path = match self {
            Self::Url(base) => {
                let folder = percent_encoding::percent_decode_str(base.as_str()).decode_utf8_lossy();
                format!("{folder}{name}").into()
            }
            Self::Folder(folder) => folder.join(name),
        };
        let mut bytes = Vec::new();
        let read = VsiReader::open(&path).and_then(|mut file| {
            file.seek_to(range.start);
            file.take(range.end.saturating_sub(range.start)).read_to_end(&mut bytes)
        });
        if is_url(&path) && (read.is_err() || name == MANIFEST_NAME) {
            // GDAL would otherwise remember the failure, or a manifest that has since been replaced.
            // SAFETY: the function takes no arguments.
            unsafe { gdal_sys::VSICurlClearCache() };
        }
        read.map(|_| bytes).map_err(|error| DriverError::Other(format!("{name}: {error}")))
    }
}

/// Whether a local file is a manifest, and not other JSON of that name.
pub fn is_manifest(path: &Path) -> bool {
    const START_BYTES: u64 = 64;
    let mut start = Vec::new();
    path.ends_with(MANIFEST_NAME)
        && std::fs::File::open(path).and_then(|file| file.take(START_BYTES).read_to_end(&mut start)).is_ok()
        && String::from_utf8_lossy(&start).contains(FORMAT_NAME)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_form_of_a_scenes_url_gives_its_folder() {
        let folder_of = |url: &str| SceneLocation::candidate(url.as_ref()).map(|location| location.to_path());
        for url in
            ["http://a.example/k", "http://a.example/k/", "http://a.example/k/scene.json", "http://a.example/k/#v=1"]
        {
            assert_eq!(folder_of(url).unwrap().to_str(), Some("http://a.example/k/"), "{url}");
        }
        assert_eq!(folder_of("s3://bucket/v1.2/?a=b").unwrap().to_str(), Some("s3://bucket/v1.2/?a=b"));
        for url in ["http://a.example/dem.tif", "http://a.example/{z}/{x}/{y}", "http://a.example/wms?service=WMS"] {
            assert_eq!(folder_of(url), None, "{url}");
        }
    }
}
