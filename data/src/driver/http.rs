//! Fetches URLs with GDAL's HTTP client, so that GDAL's options for proxies, certificates and timeouts apply.
//!
//! The `gdal-sys` crate has no bindings for `cpl_http.h`, so they are declared here.

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::ptr::null_mut;
use std::sync::atomic::{AtomicUsize, Ordering};

use escarp_core::Progress;
use gdal::cpl::CslStringList;
use parking_lot::Mutex;

use super::DriverError;

/// The number of requests that one call has in progress at a time.
const MAX_CONNECTIONS: c_int = 4;
/// A longer response fails.
const MAX_BODY_BYTES: usize = 32 << 20;
/// libcurl's codes for a body that passed its limit as it arrived, and for one whose stated length is over it.
const CURL_TOO_LONG_CODES: [c_int; 2] = [23, 63];

/// GDAL's `CPLHTTPResult`.
#[repr(C)]
pub(super) struct HttpResult {
    curl_code: c_int,
    content_type: *mut c_char,
    error: *mut c_char,
    body_length: c_int,
    body_capacity: c_int,
    body: *mut u8,
    headers: *mut *mut c_char,
    mime_part_count: c_int,
    mime_parts: *mut c_void,
}

/// GDAL's `CPLHTTPFetchCallbackFunc`.
type FetchCallback = extern "C" fn(
    *const c_char,
    *const *const c_char,
    *mut c_void,
    *mut c_void,
    *mut c_void,
    *mut c_void,
    *mut c_void,
) -> *mut HttpResult;

unsafe extern "C" {
    pub(super) fn CPLHTTPSetFetchCallback(callback: FetchCallback, user_data: *mut c_void);
    fn CPLHTTPMultiFetch(
        urls: *const *const c_char,
        count: c_int,
        max_connections: c_int,
        options: *mut *mut c_char,
    ) -> *mut *mut HttpResult;
    fn CPLHTTPFetchEx(
        url: *const c_char,
        options: *mut *mut c_char,
        report_progress: extern "C" fn(f64, *const c_char, *mut c_void) -> c_int,
        progress_argument: *mut c_void,
        write: *mut c_void,
        write_argument: *mut c_void,
    ) -> *mut HttpResult;
    fn CPLHTTPDestroyResult(result: *mut HttpResult);
    fn CPLHTTPDestroyMultiResult(results: *mut *mut HttpResult, count: c_int);
}

/// A server's answer to one request.
#[derive(Default)]
pub struct HttpResponse {
    /// The status code, if it is 400 or above. GDAL does not report the others.
    pub error_status: Option<u16>,
    /// Each header's name and value.
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
}

impl HttpResponse {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| value.trim())
    }

    /// The body, unless the status is an error.
    pub fn into_body(self) -> Result<Vec<u8>, DriverError> {
        self.error_status.map_or(Ok(self.body), |status| Err(DriverError::HttpStatus(status)))
    }
}

/// GDAL keeps connections open in named sessions. Only one thread at a time may use a session.
struct SessionPool {
    name: &'static str,
    idle: Mutex<Vec<usize>>,
    count: AtomicUsize,
}

impl SessionPool {
    const fn new(name: &'static str) -> Self {
        Self { name, idle: Mutex::new(Vec::new()), count: AtomicUsize::new(0) }
    }

    /// Calls `fetch` with the name of a session that no other thread is using.
    fn with_session<T>(&self, fetch: impl FnOnce(&str) -> T) -> T {
        let number = self.idle.lock().pop().unwrap_or_else(|| self.count.fetch_add(1, Ordering::Relaxed));
        let result = fetch(&format!("{}-{number}", self.name));
        self.idle.lock().push(number);
        result
    }
}

/// Sends one GET request with these headers, which CRLF separates. It fails if no complete answer comes, if the body
/// is longer than `max_bytes`, or if `progress` is cancelled.
pub fn fetch(url: &str, headers: &str, max_bytes: usize, progress: &Progress) -> Result<HttpResponse, DriverError> {
    static SESSIONS: SessionPool = SessionPool::new("escarp-single");
    extern "C" fn should_continue(_: f64, _: *const c_char, progress: *mut c_void) -> c_int {
        // SAFETY: the argument is the `Progress` that `fetch` borrows until the request ends.
        unsafe { &*progress.cast::<Progress>() }.check().is_ok().into()
    }
    let url = CString::new(url)?;
    SESSIONS.with_session(|session| {
        let mut options = CslStringList::new();
        options.set_name_value("PERSISTENT", session)?;
        // `set_name_value` refuses a line break.
        options.add_string(&format!("HEADERS={headers}"))?;
        options.set_name_value("MAX_FILE_SIZE", &max_bytes.to_string())?;
        options.set_name_value("MAX_RETRY", "0")?;
        let argument = std::ptr::from_ref(progress).cast_mut().cast();
        // SAFETY: the URL is a C string, and the options end in null. The result is copied before it is freed.
        unsafe {
            let result =
                CPLHTTPFetchEx(url.as_ptr(), options.as_ptr(), should_continue, argument, null_mut(), null_mut());
            let response = result.as_ref().map(|result| match result.curl_code {
                code if CURL_TOO_LONG_CODES.contains(&code) => Err(DriverError::ResponseTooLong),
                _ => result.to_response(),
            });
            CPLHTTPDestroyResult(result);
            gdal_sys::CPLErrorReset();
            response.unwrap_or_else(|| Err(no_curl()))
        }
    })
}

fn no_curl() -> DriverError {
    DriverError::Other("this GDAL was built without libcurl".into())
}

/// Sends a GET request to each URL. A request fails only if no complete answer comes.
pub fn fetch_all(urls: &[String]) -> Result<Vec<Result<HttpResponse, DriverError>>, DriverError> {
    static SESSIONS: SessionPool = SessionPool::new("escarp");
    if urls.is_empty() {
        return Ok(Vec::new());
    }
    let urls = urls.iter().map(|url| CString::new(url.as_str())).collect::<Result<Vec<_>, _>>()?;
    let pointers: Vec<_> = urls.iter().map(|url| url.as_ptr()).collect();
    let count = urls.len() as c_int;
    SESSIONS.with_session(|session| {
        let mut options = CslStringList::new();
        options.set_name_value("PERSISTENT", session)?;
        options.set_name_value("MAX_FILE_SIZE", &MAX_BODY_BYTES.to_string())?;
        // SAFETY: there are `count` C strings, and the options end in null. GDAL returns null, or `count` results, which
        // are copied before they are freed.
        let responses = unsafe {
            let results = CPLHTTPMultiFetch(pointers.as_ptr(), count, MAX_CONNECTIONS, options.as_ptr());
            let responses = (!results.is_null())
                .then(|| (0..urls.len()).map(|index| (**results.add(index)).to_response()).collect());
            CPLHTTPDestroyMultiResult(results, count);
            responses
        };
        responses.ok_or_else(no_curl)
    })
}

impl HttpResult {
    /// A failed result, which GDAL will free.
    pub(super) fn allocate_failure(message: &CStr) -> *mut Self {
        // SAFETY: `CPLCalloc` never returns null, and zeros are an empty result.
        unsafe {
            let result = gdal_sys::CPLCalloc(1, size_of::<Self>()).cast::<Self>();
            (*result).curl_code = 1;
            (*result).error = gdal_sys::CPLStrdup(message.as_ptr());
            result
        }
    }

    /// # Safety
    ///
    /// The result must be one that GDAL has filled.
    unsafe fn to_response(&self) -> Result<HttpResponse, DriverError> {
        // SAFETY: each pointer is null or valid, the body has `body_length` bytes, and the headers end in null.
        unsafe {
            let to_text = |text: *mut c_char| (!text.is_null()).then(|| CStr::from_ptr(text).to_string_lossy());
            let error_status = match to_text(self.error).map(|message| DriverError::from_message(message.into())) {
                None => None,
                Some(DriverError::HttpStatus(status)) => Some(status),
                Some(error) => return Err(error),
            };
            let mut response = HttpResponse { error_status, ..HttpResponse::default() };
            if !self.headers.is_null() {
                let lines = (0..).map_while(|index| to_text(*self.headers.add(index)));
                let split = |line: &str| line.split_once('=').map(|(name, value)| (name.into(), value.into()));
                response.headers = lines.filter_map(|line| split(&line)).collect();
            }
            if !self.body.is_null() {
                response.body = std::slice::from_raw_parts(self.body, self.body_length as usize).to_vec();
            }
            Ok(response)
        }
    }
}
