//! Fetches URLs with GDAL's HTTP client, so that GDAL's options for proxies, certificates and timeouts apply.
//!
//! The `gdal-sys` crate has no bindings for `cpl_http.h`, so they are declared here.

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::sync::atomic::{AtomicUsize, Ordering};

use gdal::cpl::CslStringList;
use parking_lot::Mutex;

use super::DriverError;

/// The number of requests that one call has in progress at a time.
const MAX_CONNECTIONS: c_int = 4;
/// A longer response fails.
const MAX_BODY_BYTES: usize = 32 << 20;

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

/// Sends a GET request to each URL. A request fails only if no complete answer comes.
pub fn fetch_all(urls: &[String]) -> Result<Vec<Result<HttpResponse, DriverError>>, DriverError> {
    /// GDAL keeps connections open in named sessions. Only one thread at a time may use a session.
    static IDLE_SESSIONS: Mutex<Vec<usize>> = Mutex::new(Vec::new());
    static SESSION_COUNT: AtomicUsize = AtomicUsize::new(0);
    if urls.is_empty() {
        return Ok(Vec::new());
    }
    let urls = urls.iter().map(|url| CString::new(url.as_str())).collect::<Result<Vec<_>, _>>()?;
    let pointers: Vec<_> = urls.iter().map(|url| url.as_ptr()).collect();
    let count = urls.len() as c_int;
    let session = IDLE_SESSIONS.lock().pop().unwrap_or_else(|| SESSION_COUNT.fetch_add(1, Ordering::Relaxed));
    let mut options = CslStringList::new();
    options.set_name_value("PERSISTENT", &format!("escarp-{session}"))?;
    options.set_name_value("MAX_FILE_SIZE", &MAX_BODY_BYTES.to_string())?;
    // SAFETY: there are `count` C strings, and the options end in null. GDAL returns null, or `count` results, which
    // are copied before they are freed.
    let responses = unsafe {
        let results = CPLHTTPMultiFetch(pointers.as_ptr(), count, MAX_CONNECTIONS, options.as_ptr());
        let responses =
            (!results.is_null()).then(|| (0..urls.len()).map(|index| (**results.add(index)).to_response()).collect());
        CPLHTTPDestroyMultiResult(results, count);
        responses
    };
    IDLE_SESSIONS.lock().push(session);
    responses.ok_or_else(|| DriverError::Other("this GDAL was built without libcurl".into()))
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
