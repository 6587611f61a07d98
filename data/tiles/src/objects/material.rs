//! Materials and texture images for meshes. A material's colour is multiplied by the vertex colour and the instance's
//! tint.

use std::sync::Arc;

use glam::{UVec2, Vec2};
use image::imageops::{FilterType, resize};
use image::{DynamicImage, RgbaImage};

/// Texture images are scaled down to at most this width and height, in texels.
const MAX_TEXTURE_SIDE: u32 = 2048;

#[derive(Clone)]
pub enum Material {
    Plain,
    Textured {
        /// The colour texture.
        picture: Arc<TextureImage>,
        /// Whether transparent texels are holes in the surface (alpha testing).
        is_cut_out: bool,
    },
    /// A building surface, with windows on its vertical faces. Texture coordinates count bays and storeys.
    Facade {
        /// If true, texture coordinates run from 0 to 1 instead, and the instance's size gives the bays and storeys.
        is_stretched: bool,
    },
    /// A tree one unit tall, drawn as an impostor: a quad that shows a pre-rendered image.
    Foliage(Species),
}

/// The kind of tree that [`Material::Foliage`] draws.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Species {
    Broadleaf,
    Conifer,
}

/// What a texture shows outside the range from 0 to 1 of one texture coordinate.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum TextureWrap {
    #[default]
    Repeat,
    ClampToEdge,
    MirrorRepeat,
}

impl TextureWrap {
    /// In the order of their numbers.
    pub const ALL: [Self; 3] = [Self::Repeat, Self::ClampToEdge, Self::MirrorRepeat];

    /// The coordinate from 0 up to, but not including, 1 that has the same texel.
    fn apply(self, coordinate: f32) -> f32 {
        let wrapped = match self {
            Self::Repeat => coordinate.rem_euclid(1.0),
            Self::ClampToEdge => coordinate.max(0.0),
            Self::MirrorRepeat => 1.0 - (coordinate.rem_euclid(2.0) - 1.0).abs(),
        };
        wrapped.min(1.0_f32.next_down())
    }
}

/// A texture with its mip levels, in main memory.
pub struct TextureImage {
    /// A unique id, by which the renderer tracks what it has uploaded.
    pub serial: u64,
    pub size: UVec2,
    /// The mip levels from full size down to one texel. Each holds rows of sRGB texels with alpha.
    pub mips: Vec<Vec<[u8; 4]>>,
    /// Whether any texel is more than half transparent.
    pub has_holes: bool,
}

impl TextureImage {
    /// `None` if the image is empty.
    pub fn new(image: DynamicImage) -> Option<Self> {
        let original_size = UVec2::new(image.width(), image.height());
        let size = Some(original_size.min(UVec2::splat(MAX_TEXTURE_SIDE))).filter(|size| size.min_element() > 0)?;
        let first_mip = resize(&image.into_rgba8(), size.x, size.y, FilterType::Triangle);
        let next_mip = |mip: &RgbaImage| {
            let [width, height] = [mip.width(), mip.height()].map(|side| (side / 2).max(1));
            (mip.len() > 4).then(|| resize(mip, width, height, FilterType::Triangle))
        };
        let mips: Vec<Vec<[u8; 4]>> =
            std::iter::successors(Some(first_mip), next_mip).map(|mip| mip.as_chunks().0.to_vec()).collect();
        Some(Self { serial: super::next_serial(), size, has_holes: mips[0].iter().any(|texel| texel[3] < 128), mips })
    }

    /// Like [`Self::texel`], with a wrap mode for each texture coordinate.
    pub fn wrapped_texel(&self, uv: Vec2, [wrap_u, wrap_v]: [TextureWrap; 2]) -> [u8; 4] {
        self.texel(Vec2::new(wrap_u.apply(uv.x), wrap_v.apply(uv.y)))
    }

    /// The nearest texel of the full-size image. Texture coordinates wrap.
    pub fn texel(&self, uv: Vec2) -> [u8; 4] {
        let position = (uv.rem_euclid(Vec2::ONE) * self.size.as_vec2()).as_uvec2().min(self.size - 1);
        self.mips[0][(position.y * self.size.x + position.x) as usize]
    }
}
