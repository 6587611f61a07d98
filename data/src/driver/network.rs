//! Keeps GDAL off the network until the user gives a URL, because a local file can refer to a server.
//!
//! GDAL has no one option for this. Each way in which it connects is closed separately, for the whole process:
//!
//! | GDAL connects through | Until the user gives a URL | After that |
//! |---|---|---|
//! | `CPLHTTPFetch`, as most drivers do | A callback refuses each request | Open |
//! | `/vsicurl/` and `/vsis3/` | No file name is allowed | Open |
//! | The WMS driver, which calls libcurl itself | It is not registered | Open |
//! | Other cloud file systems | They are replaced by one that has no files | Closed |
//! | The client library of a database | Its driver is not registered | Closed |
//!
//! The netCDF and FITS libraries fetch URLs themselves. [`super::vrt_sources`] stops a VRT from giving them one.

use std::ffi::{CStr, c_char, c_void};
use std::ptr::null_mut;
use std::sync::Once;

use gdal::DriverManager;
use gdal::config::{clear_config_option, get_config_option, set_config_option};
use parking_lot::Mutex;

use super::http::{self, HttpResult};

/// Every error that the guard causes contains this text.
pub(super) const BLOCKED_URL: &CStr = c"no-network://escarp";

/// The options that are set to [`BLOCKED_URL`]. The first is the only file that `/vsicurl/` and `/vsis3/` may open.
///
/// That option does not stop a folder from being listed, so the proxies are made invalid too. They are not enough alone,
/// because libcurl uses no proxy for the hosts in `no_proxy`.
const BLOCKING_OPTIONS: [&str; 3] = ["CPL_VSIL_CURL_ALLOWED_FILENAME", "GDAL_HTTP_PROXY", "GDAL_HTTPS_PROXY"];

/// GDAL's file systems that use the network, and for which Escarp accepts no URL.
const UNUSED_FILE_SYSTEMS: [&CStr; 13] = [
    c"/vsiadls/",
    c"/vsiaz/",
    c"/vsiaz_streaming/",
    c"/vsicurl_streaming/",
    c"/vsigs/",
    c"/vsigs_streaming/",
    c"/vsihdfs/",
    c"/vsioss/",
    c"/vsioss_streaming/",
    c"/vsis3_streaming/",
    c"/vsiswift/",
    c"/vsiswift_streaming/",
    c"/vsiwebhdfs/",
];

/// The drivers that connect to a server through a client library.
const CLIENT_DRIVERS: [&str; 15] = [
    "ADBC",
    "DODS",
    "GeoRaster",
    "GNMDatabase",
    "HANA",
    "IDB",
    "JPIPKAK",
    "MongoDBv3",
    "MSSQLSpatial",
    "MySQL",
    "OCI",
    "ODBC",
    "OGR_OGDI",
    "PostGISRaster",
    "PostgreSQL",
];

/// What [`allow_network`] restores. `None` once it has done so.
static SUSPENDED: Mutex<Option<Suspended>> = Mutex::new(None);

struct Suspended {
    /// The user's own value for each of [`BLOCKING_OPTIONS`]. It is empty if the option was not set.
    options: [String; BLOCKING_OPTIONS.len()],
    wms_driver: Option<UnregisteredDriver>,
}

struct UnregisteredDriver(gdal::Driver);

// SAFETY: a GDAL driver belongs to the process, and not to a thread.
unsafe impl Send for UnregisteredDriver {}

pub(super) fn block_network() {
    // This registers the drivers and reads GDAL's configuration file, either of which would undo what follows.
    DriverManager::count();
    let unregister = |name| DriverManager::get_driver_by_name(name).ok().inspect(DriverManager::deregister_driver);
    for name in CLIENT_DRIVERS {
        unregister(name);
    }
    let replace_option = |key| {
        let users_value = get_config_option(key, "").expect("the key holds no NUL");
        set_config_option(key, &BLOCKED_URL.to_string_lossy()).expect("the option holds no NUL");
        users_value
    };
    let wms_driver = unregister("WMS").map(UnregisteredDriver);
    *SUSPENDED.lock() = Some(Suspended { options: BLOCKING_OPTIONS.map(replace_option), wms_driver });
    // A `VirtualOGR` table in a SQLite file could otherwise open any other source.
    set_config_option("OGR_SQLITE_STATIC_VIRTUAL_OGR", "NO").expect("the option holds no NUL");
    // SAFETY: GDAL allocates the callbacks as null, and copies them. It keeps each prefix, and those are static.
    unsafe {
        http::CPLHTTPSetFetchCallback(refuse_request, null_mut());
        let callbacks = gdal_sys::VSIAllocFilesystemPluginCallbacksStruct();
        (*callbacks).open = Some(refuse_file);
        for prefix in UNUSED_FILE_SYSTEMS {
            gdal_sys::VSIInstallPluginHandler(prefix.as_ptr(), callbacks);
        }
        gdal_sys::VSIFreeFilesystemPluginCallbacksStruct(callbacks);
    }
}

/// Lets GDAL use HTTP and S3 from now on. Call this only for a URL that the user gave.
pub fn allow_network() {
    static ONCE: Once = Once::new();
    super::initialise();
    ONCE.call_once(|| {
        let Some(Suspended { options, wms_driver }) = SUSPENDED.lock().take() else { return };
        for (key, value) in BLOCKING_OPTIONS.into_iter().zip(options) {
            let outcome = if value.is_empty() { clear_config_option(key) } else { set_config_option(key, &value) };
            outcome.expect("the option came from a C string");
        }
        if let Some(UnregisteredDriver(driver)) = wms_driver {
            DriverManager::register_driver(&driver);
        }
    });
}

pub(super) fn is_network_blocked() -> bool {
    SUSPENDED.lock().is_some()
}

fn report_refusal() {
    let no_such_file = 4;
    // SAFETY: the message is a C string with no format specifier.
    unsafe { gdal_sys::CPLError(gdal_sys::CPLErr::CE_Failure, no_such_file, BLOCKED_URL.as_ptr()) };
}

/// The `open` callback of a file system that has no files.
extern "C" fn refuse_file(_: *mut c_void, _: *const c_char, _: *const c_char) -> *mut c_void {
    report_refusal();
    null_mut()
}

/// GDAL calls this before each `CPLHTTPFetch`. A null result lets GDAL send the request.
extern "C" fn refuse_request(
    _url: *const c_char,
    _options: *const *const c_char,
    _progress: *mut c_void,
    _progress_argument: *mut c_void,
    _write: *mut c_void,
    _write_argument: *mut c_void,
    _user_data: *mut c_void,
) -> *mut HttpResult {
    if !is_network_blocked() {
        return null_mut();
    }
    report_refusal();
    HttpResult::allocate_failure(BLOCKED_URL)
}
