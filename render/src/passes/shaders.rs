//! The embedded WGSL, joined into modules. Constants that Rust shares are written in from here.

use escarp_data::objects::{BAY_M, STOREY_M};
use escarp_data::pyramid::{BORDER, MIP_COUNT, SLOPE_SOFTNESS, TEXELS};
use escarp_data::scene::Preset;
use escarp_data::space::{BLOCK_CELLS, TILE_CELLS};

use super::surfels;
use crate::viewpoint::NEAR_M;
use crate::{Canvas, device, light, materials};

#[derive(Clone, Copy)]
pub struct Shader {
    pub name: &'static str,
    parts: &'static [&'static str],
}

macro_rules! shader {
    ($name:literal uses $($part:literal)+) => {
        Shader {
            name: $name,
            parts: &[
                include_str!("../../../shaders/globals.wgsl"),
                $(include_str!(concat!("../../../shaders/", $part, ".wgsl")),)+
                include_str!(concat!("../../../shaders/", $name, ".wgsl")),
            ],
        }
    };
}

pub const TERRAIN: Shader = shader!("terrain" uses "g_buffer" "atlas" "elevation_ramp" "overlay");
pub const WALLS: Shader = shader!("walls" uses "g_buffer");
pub const OBJECTS: Shader = shader!("objects" uses "g_buffer" "instance" "facade");
pub const TREES: Shader = shader!("trees" uses "g_buffer" "instance" "tree_views");
pub const LABELS: Shader = shader!("labels" uses "light" "air");
pub const LINES: Shader = shader!("lines" uses "light" "air");
pub const PLAIN: Shader = shader!("plain" uses "g_buffer" "pixels" "picture" "light" "elevation_ramp");
pub const SHADOWS: Shader = shader!("shadows" uses "g_buffer" "pixels" "atlas" "field" "light" "tree_views" "trace");
pub const SURFEL_UPKEEP: Shader = shader!("surfel_upkeep" uses "g_buffer" "pixels" "color" "light" "elevation_ramp" "cover" "surfel_grid" "surfel_pool");
pub const SURFEL_RAYS: Shader = shader!("surfel_rays" uses
    "g_buffer" "atlas" "field" "color" "light" "elevation_ramp" "cover" "tree_views" "trace" "surfel_grid" "surfel_pool");
pub const AMBIENT: Shader = shader!("ambient" uses "g_buffer" "pixels" "light" "surfel_grid");
pub const LIGHTING: Shader = shader!("lighting" uses
    "g_buffer" "pixels" "picture" "atlas" "field" "color" "light" "air" "elevation_ramp" "cover" "detail" "tree_views" "trace" "water");

impl Shader {
    pub fn source(self) -> String {
        let floats = [
            ("TEXELS", TEXELS as f64),
            ("BORDER", BORDER as f64),
            ("LAST_MIP", (MIP_COUNT - 1) as f64),
            ("SLOPE_SOFTNESS", SLOPE_SOFTNESS.into()),
            ("NEAR_M", NEAR_M),
            ("VOID_HEIGHT", device::VOID_HEIGHT.into()),
            ("RAY_REACH", light::RAY_REACH),
            ("SHADOW_CELL_PX", light::SHADOW_CELL_PX),
            ("MIRROR_CELL_PX", light::MIRROR_CELL_PX),
            ("CELLS_PER_TILE", light::CELLS_PER_TILE),
            ("RAYLEIGH_HEIGHT_M", light::RAYLEIGH_HEIGHT_M.into()),
            ("MIE_PER_M", light::MIE_PER_M.into()),
            ("MIE_HEIGHT_M", light::MIE_HEIGHT_M.into()),
            ("DETAIL_SIDE", materials::SIDE as f64),
            ("STEEPEST_DETAIL", materials::STEEPEST_DETAIL.into()),
            ("BAY_M", BAY_M),
            ("STOREY_M", STOREY_M),
            ("TREE_REACH", materials::trees::REACH.into()),
            ("TREE_SIDE", materials::trees::SIZE.x.into()),
            ("TREE_VIEWS", materials::trees::VIEWS.into()),
            ("BAND_RATIO", materials::BAND_RATIO),
            ("BAND_PERIOD", materials::BAND_PERIOD),
        ];
        let counts = [
            ("BLOCK_CELLS", BLOCK_CELLS as u32),
            ("TILE_TIERS", TILE_CELLS.ilog2()),
            ("GROUND", Canvas::GROUND),
            ("WALL", Canvas::WALL),
            ("OBJECT", Canvas::OBJECT),
            ("FOLIAGE", Canvas::FOLIAGE),
            ("HILLSHADE", Preset::Hillshade as u32),
            ("PAGES_ACROSS", device::PAGES_ACROSS),
            ("MATERIAL_COUNT", materials::MATERIALS.len() as u32),
            ("BAND_COUNT", materials::BAND_COUNT as u32),
            ("SURFEL_COUNT", surfels::SURFEL_COUNT),
            ("JOB_ROWS", surfels::JOB_ROWS),
            ("MOST_TILES", surfels::MOST_TILES),
            ("GRID_LISTS", surfels::GRID_LISTS),
            ("CELLS_PER_SURFEL", surfels::CELLS_PER_SURFEL),
        ];
        let mut constants = vec![
            format!("TILE_CELLS = {TILE_CELLS}i"),
            format!("RAYLEIGH_PER_M = vec3{:?}", <(_, _, _)>::from(light::RAYLEIGH_PER_M)),
            format!("SKY_TABLE_SIZE = vec2{:?}", <(_, _)>::from(light::SKY_TABLE_SIZE.as_vec2())),
        ];
        constants.extend(floats.map(|(name, value)| format!("{name} = {value:?}")));
        constants.extend(counts.map(|(name, value)| format!("{name} = {value}u")));
        constants.extend(
            (0..).zip(materials::MATERIALS).map(|(index, (name, _))| format!("{} = {index}u", name.to_uppercase())),
        );
        let constants: String = constants.iter().map(|constant| format!("const {constant};\n")).collect();
        constants + &self.parts.concat()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const ALL: [Shader; 12] =
        [TERRAIN, WALLS, OBJECTS, TREES, LABELS, LINES, PLAIN, SHADOWS, SURFEL_UPKEEP, SURFEL_RAYS, AMBIENT, LIGHTING];

    #[test]
    fn every_shader_is_valid() {
        let faults: String =
            ALL.iter().filter_map(|it| super::super::pipeline::bindings(&it.source(), &[]).err()).collect();
        assert!(faults.is_empty(), "{faults}");
    }

    /// Lavapipe in Mesa 22.3 can crash on a shader that reads a fourth.
    #[test]
    fn no_shader_has_more_than_three_uniform_buffers() {
        assert!(ALL.iter().all(|shader| shader.source().matches("var<uniform>").count() <= 3));
    }
}
