//! What a mesh's surface is made of. Vertices' colours and an instance's tint multiply it.

use std::sync::Arc;

use glam::{UVec2, Vec2};
use image::imageops::{FilterType, resize};
use image::{DynamicImage, RgbaImage};

const LARGEST_SIDE: u32 = 2048;

#[derive(Clone)]
pub enum Material {
    Plain,
    Textured {
        picture: Arc<Picture>,
        /// Whether the clear parts of the picture are holes.
        is_cut_out: bool,
    },
    /// Windows on whatever is upright. Texture coordinates count bays and storeys; if `is_stretched`,
    /// they run from 0 to 1, and the instance's size says how many that is.
    Facade {
        is_stretched: bool,
    },
    /// A tree one unit tall, drawn from pictures of it.
    Foliage(Species),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Species {
    Broadleaf,
    Conifer,
}

pub struct Picture {
    pub serial: u64,
    pub size: UVec2,
    /// Rows of sRGB with alpha, at each size down to one texel.
    pub mips: Vec<Vec<[u8; 4]>>,
    pub has_holes: bool,
}

impl Picture {
    /// `None` if it is empty.
    pub fn new(image: DynamicImage) -> Option<Self> {
        let whole = UVec2::new(image.width(), image.height());
        let size = Some(whole.min(UVec2::splat(LARGEST_SIDE))).filter(|size| size.min_element() > 0)?;
        let first = resize(&image.into_rgba8(), size.x, size.y, FilterType::Triangle);
        let halved = |mip: &RgbaImage| {
            let [width, height] = [mip.width(), mip.height()].map(|side| (side / 2).max(1));
            (mip.len() > 4).then(|| resize(mip, width, height, FilterType::Triangle))
        };
        let mips: Vec<Vec<[u8; 4]>> =
            std::iter::successors(Some(first), halved).map(|mip| mip.as_chunks().0.to_vec()).collect();
        Some(Self { serial: super::serial(), size, has_holes: mips[0].iter().any(|texel| texel[3] < 128), mips })
    }

    pub fn texel(&self, uv: Vec2) -> [u8; 4] {
        let at = (uv.rem_euclid(Vec2::ONE) * self.size.as_vec2()).as_uvec2().min(self.size - 1);
        self.mips[0][(at.y * self.size.x + at.x) as usize]
    }
}
