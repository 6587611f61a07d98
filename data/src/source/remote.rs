//! Data at a URL. GDAL is kept off the network until one is opened.

use std::path::{Path, PathBuf};
use std::sync::Once;
use std::time::{Duration, Instant};

use gdal::config::{clear_config_option, set_config_option};
use parking_lot::Mutex;
use quick_xml::escape::partial_escape;

use super::driver;
use crate::scene::Layer;
use crate::{Error, Result};

/// The pauses before the second and third tries.
const PAUSES: [Duration; 2] = [Duration::from_millis(300), Duration::from_millis(1200)];
/// How long a server that has failed every try is left alone.
pub const RESPITE: Duration = Duration::from_secs(5);
const DEFAULT_ZOOM: u8 = 19;
/// Half the width of the world in Web Mercator.
const HALF_WORLD_M: f64 = 20_037_508.342_789_244;

/// The environment overrides these. A transfer may be slow, but not silent.
const OPTIONS: [(&str, &str); 7] = [
    ("GDAL_HTTP_CONNECTTIMEOUT", "8"),
    ("GDAL_HTTP_LOW_SPEED_TIME", "8"),
    ("GDAL_HTTP_LOW_SPEED_LIMIT", "100"),
    // A busy server may refuse the second request of every try, so each request is repeated by itself too.
    ("GDAL_HTTP_MAX_RETRY", "1"),
    ("GDAL_HTTP_RETRY_DELAY", "0.3"),
    ("GDAL_HTTP_USERAGENT", concat!("Escarp/", env!("CARGO_PKG_VERSION"))),
    ("GDAL_ENABLE_WMS_CACHE", "NO"),
];

pub fn is_url(path: &Path) -> bool {
    path.to_str().is_some_and(|text| ["http://", "https://", "s3://"].iter().any(|scheme| text.starts_with(scheme)))
}

/// Whether it names an XYZ or a WMS service, and not a file.
pub fn is_web_map(path: &Path) -> bool {
    is_url(path) && (is_xyz(path) || parameter(path, "service").is_some_and(|it| it.eq_ignore_ascii_case("wms")))
}

fn is_xyz(url: &Path) -> bool {
    url.to_string_lossy().contains("{z}")
}

fn parameter<'a>(url: &'a Path, name: &str) -> Option<&'a str> {
    let pairs = url.to_str()?.split_once('?')?.1.split('&').filter_map(|pair| pair.split_once('='));
    pairs.filter(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| value).next()
}

/// With no user name, password or port.
pub fn host(url: &Path) -> Option<&str> {
    url.to_str()?.split('/').nth(2)?.rsplit('@').next()?.split([':', '?']).next()
}

/// The name by which GDAL reads ranges of the file at a URL.
pub fn address(path: &Path) -> Option<PathBuf> {
    let url = path.to_str().filter(|_| is_url(path))?;
    go_online();
    Some(url.strip_prefix("s3://").map_or_else(|| format!("/vsicurl/{url}"), |key| format!("/vsis3/{key}")).into())
}

/// A description of the service, which GDAL opens as one raster.
pub fn web_map_address(layer: &Layer) -> PathBuf {
    go_online();
    let (url, zoom) = (layer.path.to_string_lossy(), layer.max_zoom.unwrap_or(DEFAULT_ZOOM));
    if !is_xyz(&layer.path) {
        let asks_what_there_is = parameter(&layer.path, "layers").is_none();
        let pixel_deg = (360.0 / 256.0 / f64::from(zoom).exp2()).to_string();
        let defaults =
            [("format", "image/png"), ("transparent", "TRUE"), ("tilesize", "512"), ("minresolution", &pixel_deg)];
        let lacking = defaults.iter().filter(|(name, _)| parameter(&layer.path, name).is_none() && !asks_what_there_is);
        return lacking.fold(format!("WMS:{url}"), |url, (name, value)| format!("{url}&{name}={value}")).into();
    }
    let origin = if url.contains("{-y}") { "bottom" } else { "top" };
    let url = url.replace("{-y}", "{y}").replace("{s}", "a").replace('{', "${");
    let url = partial_escape(url);
    let (low, high) = (-HALF_WORLD_M, HALF_WORLD_M);
    format!(
        "<GDAL_WMS><Service name=\"TMS\"><ServerUrl>{url}</ServerUrl></Service>\
         <DataWindow><UpperLeftX>{low}</UpperLeftX><UpperLeftY>{high}</UpperLeftY>\
         <LowerRightX>{high}</LowerRightX><LowerRightY>{low}</LowerRightY><TileLevel>{zoom}</TileLevel>\
         <TileCountX>1</TileCountX><TileCountY>1</TileCountY><YOrigin>{origin}</YOrigin></DataWindow>\
         <Projection>EPSG:3857</Projection><BlockSizeX>256</BlockSizeX><BlockSizeY>256</BlockSizeY>\
         <BandsCount>4</BandsCount><ZeroBlockHttpCodes>204,404</ZeroBlockHttpCodes></GDAL_WMS>"
    )
    .into()
}

fn go_online() {
    static ONCE: Once = Once::new();
    driver::initialise();
    ONCE.call_once(|| {
        let is_set = |key: &str| std::env::var_os(key).is_some();
        let has_file = directories::BaseDirs::new().is_some_and(|it| it.home_dir().join(".aws/credentials").exists());
        let has_credentials = has_file || ["AWS_ACCESS_KEY_ID", "AWS_PROFILE"].into_iter().any(is_set);
        // GDAL would otherwise look for credentials at a cloud machine's metadata address.
        let anonymous = (!has_credentials).then_some(("AWS_NO_SIGN_REQUEST", "YES"));
        for (key, value) in OPTIONS.into_iter().chain(anonymous).filter(|(key, _)| !is_set(key)) {
            set_config_option(key, value).expect("the options hold no NUL");
        }
        driver::PROXY_KEYS.into_iter().for_each(|key| clear_config_option(key).expect("the key holds no NUL"));
    });
}

/// The way to one URL, which remembers a failure so that the reads queued behind it fail at once.
pub struct Link {
    url: PathBuf,
    failure: Mutex<Option<(Instant, Error)>>,
}

impl Link {
    pub fn to(path: &Path) -> Option<Self> {
        is_url(path).then(|| Self { url: path.to_owned(), failure: Mutex::default() })
    }

    /// `attempt` fails with GDAL's words.
    pub fn with_retries<T>(&self, attempt: impl Fn() -> Result<T, String>) -> Result<T> {
        let mut pauses = PAUSES.into_iter();
        loop {
            if let Some((_, fault)) = self.failure.lock().as_ref().filter(|(at, _)| at.elapsed() < RESPITE) {
                return Err(fault.clone());
            }
            let cause = match attempt() {
                Ok(value) => return Ok(value),
                Err(cause) => cause,
            };
            // SAFETY: it takes no argument. GDAL would remember that the file was missing.
            unsafe { gdal_sys::VSICurlClearCache() };
            if cause.contains("Range downloading not supported") {
                return Err(Error::file(
                    &self.url,
                    "its server cannot send parts of a file; download it, and open that",
                ));
            }
            let Some(pause) = pauses.next() else {
                let cause = cause.lines().find(|line| line.contains("error")).or(cause.lines().next());
                // A server's own page of explanation is of no use here.
                let cause = cause.and_then(|line| line.split(", error: <").next());
                let fault =
                    Error::Offline { path: self.url.clone(), cause: cause.unwrap_or("no answer").trim().into() };
                *self.failure.lock() = Some((Instant::now(), fault.clone()));
                return Err(fault);
            };
            std::thread::sleep(pause);
        }
    }
}
