//! Chooses the stages in which a model is sent: for each, a level of detail of every mesh and a mip of every texture.
//!
//! The errors of meshes and textures are both lengths, so one limit chooses them all. That limit is doubled again and
//! again, and a stage is kept whenever it is several times smaller than the last one that was.

use escarp_tiles::Mesh;
use glam::DVec2;

use super::{ModelInventory, meshes};

/// A stage is at least this many times smaller than the next. A level of detail has a third of the triangles of the next.
const MIN_SIZE_RATIO: f64 = 2.5;
/// A stage smaller than this would arrive no sooner than the next.
const MIN_STAGE_BYTES: f64 = 1500.0;
/// The finest limit is the billboard's error, halved this many times.
const MAX_HALVINGS: i32 = 16;
/// Typical sizes once compressed, for comparing stages without coding them.
const TRIANGLE_BYTES: f64 = 6.0;
const TEXEL_BYTES: f64 = 0.3;
const PART_BYTES: f64 = 12.0;
/// A reduced texture's error, as a fraction of the side of its texels: the distance from their centre to a corner.
const ERROR_PER_TEXEL: f64 = std::f64::consts::FRAC_1_SQRT_2;

pub struct ModelStage {
    /// For each mesh, an index into its levels of detail.
    pub mesh_levels: Vec<usize>,
    pub texture_mips: Vec<usize>,
    /// Whether no texture may be sent as JPEG.
    pub is_lossless: bool,
    /// The greatest error of any mesh or texture.
    pub error: f64,
}

impl ModelStage {
    pub fn exact(inventory: &ModelInventory) -> Self {
        let mesh_levels = vec![0; inventory.meshes.len()];
        Self { mesh_levels, texture_mips: vec![0; inventory.textures.len()], is_lossless: true, error: 0.0 }
    }

    /// The smallest stage within `max_error`. `texel_sizes` has the side of each texture's finest texels.
    fn within(inventory: &ModelInventory, texel_sizes: &[f64], max_error: f64) -> Self {
        let mut error = 0.0_f64;
        let mut coarsest = |count: usize, error_of: &dyn Fn(usize) -> f64| {
            let index = (1..count).rfind(|&index| error_of(index) <= max_error);
            error = error.max(index.map_or(0.0, error_of));
            index.unwrap_or(0)
        };
        let mesh_level =
            |&(mesh, scale): &(&Mesh, f64)| coarsest(mesh.levels.len(), &|level| meshes::error(mesh, level) * scale);
        let mesh_levels = inventory.meshes.iter().map(mesh_level).collect();
        let textures = inventory.textures.iter().zip(texel_sizes);
        let texture_mips = textures
            .map(|(texture, size)| coarsest(texture.mips.len(), &|mip| ERROR_PER_TEXEL * size * (mip as f64).exp2()))
            .collect();
        Self { mesh_levels, texture_mips, is_lossless: false, error }
    }

    /// About how many bytes the stage would take by itself.
    fn estimated_bytes(&self, inventory: &ModelInventory) -> f64 {
        let meshes = inventory.meshes.iter().zip(&self.mesh_levels);
        let triangles: usize = meshes.map(|((mesh, _), &level)| mesh.levels[level].indices.len() / 3).sum();
        let textures = inventory.textures.iter().zip(&self.texture_mips);
        let texels: usize = textures.map(|(texture, &mip)| texture.mips[mip].len()).sum();
        TRIANGLE_BYTES * triangles as f64 + TEXEL_BYTES * texels as f64 + PART_BYTES * inventory.parts.len() as f64
    }
}

/// The stages whose errors are well under `billboard_error`, coarsest first.
pub fn choose_stages(inventory: &ModelInventory, billboard_error: f64) -> Vec<ModelStage> {
    let texel_sizes = texel_sizes(inventory);
    let mut stages =
        vec![ModelStage::exact(inventory), ModelStage { is_lossless: false, ..ModelStage::exact(inventory) }];
    let mut finer_bytes = stages[0].estimated_bytes(inventory);
    for halvings in (1..=MAX_HALVINGS).rev().filter(|_| billboard_error.is_finite()) {
        let stage = ModelStage::within(inventory, &texel_sizes, billboard_error / f64::from(halvings).exp2());
        let bytes = stage.estimated_bytes(inventory);
        if (MIN_STAGE_BYTES..=finer_bytes / MIN_SIZE_RATIO).contains(&bytes) {
            finer_bytes = bytes;
            stages.push(stage);
        }
    }
    stages.reverse();
    stages
}

/// The mean side of each texture's finest texels, on the model. It is infinite where the meshes only look up single
/// colours in the texture, which any reduction would mix.
fn texel_sizes(inventory: &ModelInventory) -> Vec<f64> {
    // For each texture, the area that it covers on the model, and the same in texture coordinates.
    let mut areas = vec![DVec2::ZERO; inventory.textures.len()];
    for &(mesh, scale) in &inventory.meshes {
        let Some(texture) = inventory.texture_of(mesh) else { continue };
        for triangle in &mesh.triangles {
            let [a, b, c] = [0, 1, 2].map(|corner| mesh.vertices[triangle[corner] as usize]);
            let on_mesh = (b.position - a.position).cross(c.position - a.position).length();
            let on_texture = (b.uv - a.uv).perp_dot(c.uv - a.uv).abs();
            areas[texture as usize] += DVec2::new(f64::from(on_mesh) * scale * scale, on_texture.into());
        }
    }
    let sizes = inventory.textures.iter().zip(areas);
    sizes.map(|(texture, area)| (area.x / (area.y * texture.mips[0].len() as f64)).sqrt()).collect()
}
