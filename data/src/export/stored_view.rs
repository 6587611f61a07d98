//! Stores the view that an image was rendered from in the image's XMP metadata, as JSON, and reads it back.

use std::path::Path;

use gdal::{Dataset, Metadata};
use glam::UVec2;
use quick_xml::escape::{partial_escape, unescape};
use quick_xml::events::Event;
use serde::{Deserialize, Serialize};

use crate::scene::{Bookmark, Edit, Scene, Sun, within_limits};
use crate::source::driver;
use crate::space::LocalFrame;
use crate::{Error, Result};

const VIEW_TAG: &str = "escarp:View";

/// The camera and sun of an exported image, with the frame that the camera's coordinates are in.
#[derive(Serialize, Deserialize)]
pub struct StoredView {
    pub frame: LocalFrame,
    pub view: Bookmark,
    pub sun: Sun,
    /// For a depth map, the distances that white and the darkest grey represent.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub depth_m: Option<[f64; 2]>,
}

impl StoredView {
    /// The scene's current view. `None` if the scene has no frame or no camera.
    pub fn of(scene: &Scene) -> Option<Self> {
        let view = Bookmark::of(scene, String::new())?;
        Some(Self { frame: scene.frame.clone()?, view, sun: scene.sun.clone(), depth_m: None })
    }

    /// The XMP packet. If `panorama` gives the image's size, the packet has the tags that panorama viewers look for.
    pub fn xmp(&self, panorama: Option<UVec2>) -> String {
        let panorama_tags = |UVec2 { x, y }| {
            let heading = (self.view.camera.heading - self.frame.true_north).rem_euclid(360.0);
            format!(
                " xmlns:GPano=\"http://ns.google.com/photos/1.0/panorama/\" GPano:ProjectionType=\"equirectangular\" \
                 GPano:UsePanoramaViewer=\"True\" GPano:PoseHeadingDegrees=\"{heading:.2}\" \
                 GPano:FullPanoWidthPixels=\"{x}\" GPano:FullPanoHeightPixels=\"{y}\" \
                 GPano:CroppedAreaImageWidthPixels=\"{x}\" GPano:CroppedAreaImageHeightPixels=\"{y}\" \
                 GPano:CroppedAreaLeftPixels=\"0\" GPano:CroppedAreaTopPixels=\"0\""
            )
        };
        let json = serde_json::to_string(self).expect("its keys are all text");
        format!(
            "<x:xmpmeta xmlns:x=\"adobe:ns:meta/\"><rdf:RDF xmlns:rdf=\"http://www.w3.org/1999/02/22-rdf-syntax-ns#\">\
             <rdf:Description rdf:about=\"\" xmlns:escarp=\"urn:escarp:view:1\"{}><{VIEW_TAG}>{}</{VIEW_TAG}></rdf:Description>\
             </rdf:RDF></x:xmpmeta>",
            panorama.map(panorama_tags).unwrap_or_default(),
            partial_escape(json),
        )
    }

    /// Reads and validates the view in an image that Escarp exported.
    pub fn read(path: &Path) -> Result<Self> {
        driver::initialise();
        std::fs::metadata(path).map_err(|error| Error::file(path, error))?;
        let xmp = Dataset::open(path).ok().and_then(|image| image.metadata_domain("xml:XMP")?.pop());
        let no_view = || Error::file(path, "it holds no view; only a picture that Escarp exported does");
        let json = xmp.as_deref().and_then(view_tag_text).ok_or_else(no_view)?;
        let invalid = |cause: String| Error::file(path, format!("its view is not sound: {cause}"));
        let stored: Self = serde_json::from_str(&json).map_err(|error| invalid(error.to_string()))?;
        let edits = [Edit::SetView(stored.view.view(Default::default())), Edit::SetSun(stored.sun.clone())];
        edits.into_iter().try_for_each(|edit| within_limits(edit).map(drop)).map_err(invalid)?;
        Ok(stored)
    }

    /// The view as a bookmark, with its camera converted to `frame`.
    pub fn bookmark_in(&self, frame: &LocalFrame) -> Bookmark {
        let mut scene = Scene { frame: Some(self.frame.clone()), camera: Some(self.view.camera), ..Scene::default() };
        scene.apply(Edit::SetFrame(Some(frame.clone())));
        Bookmark { camera: scene.camera.unwrap_or(self.view.camera), ..self.view.clone() }
    }
}

fn view_tag_text(xml: &str) -> Option<String> {
    let mut reader = quick_xml::Reader::from_str(xml);
    loop {
        match reader.read_event().ok()? {
            Event::Start(tag) if tag.name().as_ref() == VIEW_TAG.as_bytes() => {
                return Some(unescape(&reader.read_text(tag.name()).ok()?.decode().ok()?).ok()?.into());
            }
            Event::Eof => return None,
            _ => {}
        }
    }
}
