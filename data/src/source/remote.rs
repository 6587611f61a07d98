//! Remote files and web map services. GDAL's network access is disabled until the first URL is opened.

use std::path::{Path, PathBuf};
use std::sync::Once;
use std::time::{Duration, Instant};

use escarp_core::location::{is_url, is_xyz, query_parameter};
use escarp_core::{Error, Result};
use escarp_scene::Layer;
use gdal::config::{clear_config_option, set_config_option};
use parking_lot::Mutex;
use quick_xml::escape::partial_escape;

use crate::driver::{self, DriverError};

/// The delays before the second and the third attempt.
const RETRY_DELAYS: [Duration; 2] = [Duration::from_millis(300), Duration::from_millis(1200)];
/// How long no requests are sent to a server after every attempt has failed.
pub const RETRY_COOLDOWN: Duration = Duration::from_secs(5);
/// The finest zoom level of a web map, unless the layer sets `max_zoom`.
const DEFAULT_MAX_ZOOM: u8 = 19;
/// Half the width of the world in Web Mercator.
const HALF_WORLD_M: f64 = 20_037_508.342_789_244;

/// GDAL's HTTP options. Environment variables override them. A slow transfer continues; a stalled transfer times out.
const HTTP_OPTIONS: [(&str, &str); 7] = [
    ("GDAL_HTTP_CONNECTTIMEOUT", "8"),
    ("GDAL_HTTP_LOW_SPEED_TIME", "8"),
    ("GDAL_HTTP_LOW_SPEED_LIMIT", "100"),
    // A busy server may refuse the second request of every attempt, so GDAL also retries each single request.
    ("GDAL_HTTP_MAX_RETRY", "1"),
    ("GDAL_HTTP_RETRY_DELAY", "0.3"),
    ("GDAL_HTTP_USERAGENT", concat!("Escarp/", env!("CARGO_PKG_VERSION"))),
    ("GDAL_ENABLE_WMS_CACHE", "NO"),
];

/// The GDAL path that reads a URL by range requests, or `None` for a local path. Enables network access.
pub fn url_to_gdal_path(path: &Path) -> Option<PathBuf> {
    let url = path.to_str().filter(|_| is_url(path))?;
    enable_network();
    Some(url.strip_prefix("s3://").map_or_else(|| format!("/vsicurl/{url}"), |key| format!("/vsis3/{key}")).into())
}

/// A service description that GDAL's WMS driver opens as one raster. Enables network access.
pub fn web_map_description(layer: &Layer) -> PathBuf {
    enable_network();
    let url = layer.path.to_string_lossy();
    let zoom = layer.max_zoom.unwrap_or(DEFAULT_MAX_ZOOM);
    if !is_xyz(&layer.path) {
        // Without a `layers` parameter, GDAL lists the service's layers, and no defaults are added.
        let lists_layers = query_parameter(&layer.path, "layers").is_none();
        let pixel_deg = (360.0 / 256.0 / f64::from(zoom).exp2()).to_string();
        let defaults =
            [("format", "image/png"), ("transparent", "TRUE"), ("tilesize", "512"), ("minresolution", &pixel_deg)];
        let missing = defaults.iter().filter(|(name, _)| query_parameter(&layer.path, name).is_none() && !lists_layers);
        return missing.fold(format!("WMS:{url}"), |url, (name, value)| format!("{url}&{name}={value}")).into();
    }
    let origin = if url.contains("{-y}") { "bottom" } else { "top" };
    let url = url.replace("{-y}", "{y}").replace("{s}", "a").replace('{', "${");
    let url = partial_escape(url);
    let low = -HALF_WORLD_M;
    let high = HALF_WORLD_M;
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

/// Sets the HTTP options, and removes the invalid proxy that blocks GDAL's network access.
fn enable_network() {
    static ONCE: Once = Once::new();
    driver::initialise();
    ONCE.call_once(|| {
        let is_set = |key: &str| std::env::var_os(key).is_some();
        let has_credentials_file =
            directories::BaseDirs::new().is_some_and(|dirs| dirs.home_dir().join(".aws/credentials").exists());
        let has_credentials = has_credentials_file || ["AWS_ACCESS_KEY_ID", "AWS_PROFILE"].into_iter().any(is_set);
        // Without this option, GDAL would ask the cloud instance metadata service for credentials.
        let anonymous = (!has_credentials).then_some(("AWS_NO_SIGN_REQUEST", "YES"));
        for (key, value) in HTTP_OPTIONS.into_iter().chain(anonymous).filter(|(key, _)| !is_set(key)) {
            set_config_option(key, value).expect("the options hold no NUL");
        }
        driver::PROXY_KEYS.into_iter().for_each(|key| clear_config_option(key).expect("the key holds no NUL"));
    });
}

/// Retries reads of one URL. It remembers a failure, so that reads that were queued behind it fail immediately.
pub struct RemoteEndpoint {
    url: PathBuf,
    /// The time and the error of the last read that failed on every attempt.
    last_failure: Mutex<Option<(Instant, Error)>>,
}

impl RemoteEndpoint {
    /// Returns `None` for a local path.
    pub fn for_url(path: &Path) -> Option<Self> {
        is_url(path).then(|| Self { url: path.to_owned(), last_failure: Mutex::default() })
    }

    /// Calls `attempt` up to three times, until it succeeds.
    pub fn with_retries<T>(&self, attempt: impl Fn() -> Result<T, DriverError>) -> Result<T> {
        let mut delays = RETRY_DELAYS.into_iter();
        loop {
            if let Some((_, error)) =
                self.last_failure.lock().as_ref().filter(|(time, _)| time.elapsed() < RETRY_COOLDOWN)
            {
                return Err(error.clone());
            }
            let cause = match attempt() {
                Ok(value) => return Ok(value),
                Err(cause) => cause,
            };
            // GDAL would otherwise remember that the file was missing, and not send the request again.
            // SAFETY: the function takes no arguments.
            unsafe { gdal_sys::VSICurlClearCache() };
            if cause == DriverError::NoRangeRequests {
                return Err(Error::file(&self.url, cause));
            }
            let Some(delay) = delays.next() else {
                let error = Error::Offline { path: self.url.clone(), cause: cause.http_cause() };
                *self.last_failure.lock() = Some((Instant::now(), error.clone()));
                return Err(error);
            };
            std::thread::sleep(delay);
        }
    }
}
