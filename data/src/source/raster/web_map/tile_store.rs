//! Gets a web map's tiles by URL: from memory, or else from the disk cache, or else from the server.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, SystemTime};

use escarp_core::CacheKey;
use gdal::Dataset;
use glam::UVec2;
use parking_lot::Mutex;
use serde::Serialize;

use super::{expiry, xml_answers};
use crate::cache::Cache;
use crate::driver::{self, DriverError, HttpResponse};

/// The size of the recent tiles that one map keeps in memory. Neighbouring reads share most of their tiles.
const MEMORY_BYTES: usize = 32 << 20;
/// An answer with no image counts as this size, which limits the number of answers in memory.
const MIN_ANSWER_BYTES: usize = 16 << 10;

pub struct TileImage {
    pub size: UVec2,
    /// An in-memory dataset with red, green, blue and alpha bands.
    pub rgba: Mutex<Dataset>,
}

#[derive(Clone)]
pub enum TileAnswer {
    Image(Arc<TileImage>),
    /// The server has no such tile.
    Missing,
    /// The server answered 400 or 403, for this reason. It may have no such tile, or it may refuse every request.
    Refused(String),
}

#[derive(Serialize)]
struct WebTileKey<'a>(&'a str);

impl CacheKey for WebTileKey<'_> {
    const KIND: &'static str = "web map tile";
    const VERSION: u32 = 1;
}

pub struct WebTileStore {
    cache: Cache,
    /// How long a tile is kept on disk if its server does not say.
    default_lifetime: Duration,
    /// The URL and the answer of each recent tile. The most recently used is last.
    recent: Mutex<VecDeque<(String, TileAnswer)>>,
    has_been_accepted: AtomicBool,
}

impl WebTileStore {
    pub fn new(cache: &Cache, is_openstreetmap: bool) -> Self {
        cache.trim();
        Self {
            cache: cache.clone(),
            default_lifetime: if is_openstreetmap { expiry::OPENSTREETMAP_LIFETIME } else { Duration::ZERO },
            recent: Mutex::default(),
            has_been_accepted: AtomicBool::new(false),
        }
    }

    /// Whether any answer so far was not a refusal.
    pub fn has_been_accepted(&self) -> bool {
        self.has_been_accepted.load(Ordering::Relaxed)
    }

    /// The answer for each URL. If a request fails, the other answers are still kept, for the next attempt.
    pub fn get_all(&self, urls: &[String]) -> Result<Vec<TileAnswer>, DriverError> {
        let stored: Vec<_> =
            urls.iter().map(|url| self.find_in_memory(url).or_else(|| self.find_on_disk(url))).collect();
        let mut lacking: Vec<_> =
            urls.iter().zip(&stored).filter(|(_, answer)| answer.is_none()).map(|(url, _)| url.clone()).collect();
        lacking.sort_unstable();
        lacking.dedup();
        let responses = lacking.iter().zip(driver::fetch_all(&lacking)?);
        let fetched: Vec<_> = responses.map(|(url, response)| self.receive(url, &response?)).collect();
        let find_fetched = |url: &String| fetched[lacking.partition_point(|other| other < url)].clone();
        urls.iter().zip(stored).map(|(url, answer)| answer.map_or_else(|| find_fetched(url), Ok)).collect()
    }

    fn receive(&self, url: &str, response: &HttpResponse) -> Result<TileAnswer, DriverError> {
        let answer = TileAnswer::from_response(response)?;
        let lifetime = expiry::lifetime(response, jiff::Timestamp::now()).unwrap_or(self.default_lifetime);
        if matches!(answer, TileAnswer::Image(_)) && !lifetime.is_zero() {
            // A full or read-only disk only means that the tile is fetched again in the next run.
            self.cache.write_until(WebTileKey(url).cache_id(), &response.body, SystemTime::now() + lifetime).ok();
        }
        Ok(self.remember(url, answer))
    }

    fn find_in_memory(&self, url: &str) -> Option<TileAnswer> {
        let mut recent = self.recent.lock();
        let index = recent.iter().rposition(|(recent_url, _)| recent_url == url)?;
        let (url, answer) = recent.remove(index)?;
        recent.push_back((url, answer.clone()));
        Some(answer)
    }

    fn find_on_disk(&self, url: &str) -> Option<TileAnswer> {
        let bytes = self.cache.read_unexpired(WebTileKey(url).cache_id())?;
        Some(self.remember(url, TileAnswer::decode(&bytes).ok()?))
    }

    fn remember(&self, url: &str, answer: TileAnswer) -> TileAnswer {
        self.has_been_accepted.fetch_or(!matches!(answer, TileAnswer::Refused(_)), Ordering::Relaxed);
        let mut recent = self.recent.lock();
        recent.push_back((url.into(), answer.clone()));
        while recent.iter().map(|(_, answer)| answer.size_bytes()).sum::<usize>() > MEMORY_BYTES {
            recent.pop_front();
        }
        answer
    }
}

impl TileAnswer {
    fn from_response(response: &HttpResponse) -> Result<Self, DriverError> {
        let exception = || xml_answers::exception(&response.body);
        match response.error_status {
            None if response.body.is_empty() => Ok(Self::Missing),
            None => Self::decode(&response.body).map_err(|cause| {
                DriverError::Other(exception().unwrap_or_else(|| format!("a tile cannot be read: {cause}")))
            }),
            Some(404 | 410) => Ok(Self::Missing),
            Some(status @ (400 | 403)) => {
                Ok(Self::Refused(exception().unwrap_or_else(|| DriverError::HttpStatus(status).to_string())))
            }
            Some(status) => Err(DriverError::HttpStatus(status)),
        }
    }

    fn decode(bytes: &[u8]) -> Result<Self, DriverError> {
        let rgba = driver::decode_rgba(bytes)?;
        let (width, height) = rgba.raster_size();
        Ok(Self::Image(Arc::new(TileImage { size: UVec2::new(width as u32, height as u32), rgba: Mutex::new(rgba) })))
    }

    fn size_bytes(&self) -> usize {
        let pixel_count = if let Self::Image(image) = self { image.size.element_product() as usize } else { 0 };
        (4 * pixel_count).max(MIN_ANSWER_BYTES)
    }
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;

    /// A PNG file of 4 x 4 equal pixels.
    pub fn png(color_type: png::ColorType, pixel: &[u8], transparency: &[u8]) -> Vec<u8> {
        let mut bytes = Vec::new();
        let mut encoder = png::Encoder::new(&mut bytes, 4, 4);
        encoder.set_color(color_type);
        if color_type == png::ColorType::Indexed {
            encoder.set_palette(&[0, 0, 0, 10, 20, 30][..]);
        }
        if !transparency.is_empty() {
            encoder.set_trns(transparency);
        }
        encoder.write_header().unwrap().write_image_data(&pixel.repeat(16)).unwrap();
        bytes
    }

    #[test]
    fn every_type_of_png_gives_its_colour_and_its_opacity() {
        use png::ColorType::{Grayscale, GrayscaleAlpha, Indexed, Rgb, Rgba};
        driver::initialise();
        for (file, expected) in [
            (png(Grayscale, &[70], &[]), [70, 70, 70, 255]),
            (png(GrayscaleAlpha, &[70, 9], &[]), [70, 70, 70, 9]),
            (png(Indexed, &[1], &[255, 40]), [10, 20, 30, 40]),
            (png(Rgb, &[1, 2, 3], &[]), [1, 2, 3, 255]),
            (png(Rgb, &[1, 2, 3], &[0, 1, 0, 2, 0, 3]), [1, 2, 3, 0]),
            (png(Rgba, &[1, 2, 3, 4], &[]), [1, 2, 3, 4]),
        ] {
            let rgba = driver::decode_rgba(&file).unwrap();
            let first_value = |band| rgba.rasterband(band).unwrap().read_band_as::<u8>().unwrap().data()[0];
            assert_eq!([1, 2, 3, 4].map(first_value), expected);
        }
    }

    #[test]
    fn only_openstreetmap_tiles_are_kept_on_disk_if_the_server_gives_no_expiry_time() {
        driver::initialise();
        let response = HttpResponse { body: png(png::ColorType::Rgb, &[1, 2, 3], &[]), ..HttpResponse::default() };
        for is_openstreetmap in [false, true] {
            let folder = tempfile::tempdir().unwrap();
            let new_store = || WebTileStore::new(&Cache::at(folder.path()), is_openstreetmap);
            new_store().receive("a tile", &response).unwrap();
            assert_eq!(new_store().find_on_disk("a tile").is_some(), is_openstreetmap);
        }
    }
}
