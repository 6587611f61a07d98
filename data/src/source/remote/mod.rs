//! Remote files, and retries of failed requests. GDAL's network access is disabled until the first URL is opened.

mod aws;

use std::path::{Path, PathBuf};
use std::sync::Once;
use std::time::{Duration, Instant};

use escarp_core::location::is_url;
use escarp_core::{Error, Progress, Result};
use gdal::config::{get_config_option, set_config_option};
use parking_lot::Mutex;

use crate::driver::{self, DriverError};

/// The delays before the second and the third attempt.
const RETRY_DELAYS: [Duration; 2] = [Duration::from_millis(300), Duration::from_millis(1200)];
/// How long no requests are sent to a server after every attempt has failed.
pub const RETRY_COOLDOWN: Duration = Duration::from_secs(5);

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

/// Sets the HTTP options that the user has not set, and lets GDAL use the network.
pub fn enable_network() {
    static ONCE: Once = Once::new();
    driver::initialise();
    ONCE.call_once(|| {
        let option = |key: &str| get_config_option(key, "").ok().filter(|value| !value.is_empty());
        let folders = directories::BaseDirs::new();
        let gdal_version = gdal::version::VersionInfo::version_num().parse().unwrap_or(0);
        let has_credentials = aws::has_credentials(option, folders.as_ref().map(|dirs| dirs.home_dir()), gdal_version);
        let anonymous = (!has_credentials).then_some(("AWS_NO_SIGN_REQUEST", "YES"));
        for (key, value) in HTTP_OPTIONS.into_iter().chain(anonymous).filter(|(key, _)| option(key).is_none()) {
            set_config_option(key, value).expect("the options hold no NUL");
        }
        driver::allow_network();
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
        self.with_cancellable_retries(attempt, &Progress::default())
    }

    /// Like [`Self::with_retries`], but `progress` can end the wait between two attempts.
    pub fn with_cancellable_retries<T>(
        &self,
        attempt: impl Fn() -> Result<T, DriverError>,
        progress: &Progress,
    ) -> Result<T> {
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
            progress.sleep(delay)?;
        }
    }
}
