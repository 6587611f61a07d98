//! The view that a picture was taken from, kept in it as JSON within XMP.

use std::path::Path;

use gdal::{Dataset, Metadata};
use glam::UVec2;
use quick_xml::escape::{partial_escape, unescape};
use quick_xml::events::Event;
use serde::{Deserialize, Serialize};

use crate::scene::{Bookmark, Edit, Scene, Sun, within_limits};
use crate::source::driver;
use crate::space::Frame;
use crate::{Error, Result};

const TAG: &str = "escarp:View";

#[derive(Serialize, Deserialize)]
pub struct StoredView {
    pub frame: Frame,
    pub view: Bookmark,
    pub sun: Sun,
    /// How far off the white and the darkest grey of a depth map are.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub depth_m: Option<[f64; 2]>,
}

impl StoredView {
    /// `None` if the scene has no frame or no camera.
    pub fn of(scene: &Scene) -> Option<Self> {
        let view = Bookmark::of(scene, String::new())?;
        Some(Self { frame: scene.frame.clone()?, view, sun: scene.sun.clone(), depth_m: None })
    }

    /// With the size of a `panorama`, viewers know the picture for one.
    pub fn xmp(&self, panorama: Option<UVec2>) -> String {
        let sphere = |UVec2 { x, y }| {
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
             <rdf:Description rdf:about=\"\" xmlns:escarp=\"urn:escarp:view:1\"{}><{TAG}>{}</{TAG}></rdf:Description>\
             </rdf:RDF></x:xmpmeta>",
            panorama.map(sphere).unwrap_or_default(),
            partial_escape(json),
        )
    }

    pub fn read(path: &Path) -> Result<Self> {
        driver::initialise();
        std::fs::metadata(path).map_err(|error| Error::file(path, error))?;
        let xmp = Dataset::open(path).ok().and_then(|picture| picture.metadata_domain("xml:XMP")?.pop());
        let none = || Error::file(path, "it holds no view; only a picture that Escarp exported does");
        let json = xmp.as_deref().and_then(text_of_tag).ok_or_else(none)?;
        let unsound = |cause: String| Error::file(path, format!("its view is not sound: {cause}"));
        let stored: Self = serde_json::from_str(&json).map_err(|error| unsound(error.to_string()))?;
        let edits = [Edit::SetView(stored.view.view(Default::default())), Edit::SetSun(stored.sun.clone())];
        edits.into_iter().try_for_each(|edit| within_limits(edit).map(drop)).map_err(unsound)?;
        Ok(stored)
    }

    /// The view as a bookmark of a scene, which may be in another frame.
    pub fn bookmark_in(&self, frame: &Frame) -> Bookmark {
        let mut own = Scene { frame: Some(self.frame.clone()), camera: Some(self.view.camera), ..Scene::default() };
        own.apply(Edit::SetFrame(Some(frame.clone())));
        Bookmark { camera: own.camera.unwrap_or(self.view.camera), ..self.view.clone() }
    }
}

fn text_of_tag(xml: &str) -> Option<String> {
    let mut reader = quick_xml::Reader::from_str(xml);
    loop {
        match reader.read_event().ok()? {
            Event::Start(tag) if tag.name().as_ref() == TAG.as_bytes() => {
                return Some(unescape(&reader.read_text(tag.name()).ok()?.decode().ok()?).ok()?.into());
            }
            Event::Eof => return None,
            _ => {}
        }
    }
}
