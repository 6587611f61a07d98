//! The embedded WGSL, joined into modules. Constants that Rust shares are written in from here.

use escarp_data::pyramid::{MIP_COUNT, SLOPE_SOFTNESS, TEXELS};
use escarp_data::scene::Preset;
use escarp_data::space::BLOCK_CELLS;

use crate::Canvas;
use crate::viewpoint::NEAR_M;

#[derive(Clone, Copy)]
pub struct Shader {
    pub name: &'static str,
    parts: &'static [&'static str],
}

macro_rules! shader {
    ($name:literal $(uses $($part:literal),+)?) => {
        Shader {
            name: $name,
            parts: &[
                include_str!("../../../shaders/globals.wgsl"),
                $($(include_str!(concat!("../../../shaders/", $part, ".wgsl")),)+)?
                include_str!(concat!("../../../shaders/", $name, ".wgsl")),
            ],
        }
    };
}

pub const TERRAIN: Shader = shader!("terrain" uses "g_buffer", "elevation_ramp", "overlay");
pub const WALLS: Shader = shader!("walls" uses "g_buffer");
pub const LINES: Shader = shader!("lines" uses "atmosphere");
pub const LIGHTING: Shader = shader!("lighting" uses "g_buffer", "atmosphere");

impl Shader {
    pub fn source(self) -> String {
        let constants = [
            ("BLOCK_CELLS", format!("{BLOCK_CELLS}u")),
            ("TEXELS", format!("{TEXELS}.0")),
            ("LAST_MIP", format!("{}.0", MIP_COUNT - 1)),
            ("SLOPE_SOFTNESS", format!("{SLOPE_SOFTNESS:?}")),
            ("NEAR_M", format!("{NEAR_M:?}")),
            ("GROUND_ID", format!("{}u", Canvas::GROUND_ID)),
            ("WALL_ID", format!("{}u", Canvas::WALL_ID)),
            ("NATURAL", format!("{}u", Preset::Natural as u32)),
            ("HILLSHADE", format!("{}u", Preset::Hillshade as u32)),
        ];
        let constants = constants.map(|(name, value)| format!("const {name} = {value};\n"));
        constants.concat() + &self.parts.concat()
    }
}

#[cfg(test)]
mod tests {
    use wgpu::naga;

    use super::*;

    #[test]
    fn every_shader_is_valid_with_no_optional_capability() {
        for shader in [TERRAIN, WALLS, LINES, LIGHTING] {
            let source = shader.source();
            let module = naga::front::wgsl::parse_str(&source).map_err(|error| error.emit_to_string(&source));
            let mut validator = naga::valid::Validator::new(naga::valid::ValidationFlags::all(), Default::default());
            let verdict =
                module.and_then(|module| validator.validate(&module).map_err(|error| error.emit_to_string(&source)));
            assert!(verdict.is_ok(), "{}: {}", shader.name, verdict.unwrap_err());
        }
    }
}
