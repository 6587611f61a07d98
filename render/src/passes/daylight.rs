//! Uploads the sun, the sky and the look's settings to the device. `shaders/light.wgsl` documents each field.

use bytemuck::{Pod, Zeroable};
use escarp_data::scene::{Preset, Sky};
use glam::{Mat4, Vec2, Vec3};
use half::f16;
use wgpu::{TextureFormat, TextureUsages};

use super::FrameRecorder;
use crate::light::{Daylight, SKY_TABLE_SIZE};
use crate::{FrameRequest, Gpu, materials};

/// The optical depth at the visibility distance, where 2% of the contrast is left. It is Koschmieder's constant,
/// -ln 0.02.
const OPTICAL_DEPTH_AT_VISIBILITY: f64 = 3.912;
/// Haze is scaled by this factor, because landscapes are photographed on days that are clearer than average.
const HAZE_SCALE: f64 = 0.6;
/// The water level when there is no water. It is below any terrain.
const NO_WATER_LEVEL_M: f64 = -1e6;

/// Mirrors `LightUniforms` in `shaders/light.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct LightUniforms {
    sky_irradiance: [Mat4; 3],
    sun_irradiance: Vec3,
    relight: f32,
    horizontal_irradiance: Vec3,
    haze: f32,
    fog_per_m: f32,
    valley_fog_per_m: f32,
    valley_fog_top: f32,
    water_level: f32,
    poleward: Vec2,
    snow_line: f32,
    detail_strength: f32,
    materials: materials::MaterialUniforms,
}

/// The uniform buffer, sky table and sampler that `shaders/light.wgsl` reads.
pub struct LightResources {
    buffer: wgpu::Buffer,
    sky_table: wgpu::TextureView,
    sampler: wgpu::Sampler,
    /// The daylight that was last computed, with the sky and the sun's direction that it is for.
    cached_daylight: Option<((Sky, Vec3), Daylight)>,
}

impl LightResources {
    pub fn new(gpu: &Gpu) -> Self {
        Self {
            buffer: gpu.create_uniform_buffer::<LightUniforms>(),
            sky_table: gpu.create_texture(
                "sky",
                TextureFormat::Rgba16Float,
                SKY_TABLE_SIZE.extend(1),
                1,
                TextureUsages::COPY_DST,
            ),
            sampler: gpu.create_trilinear_sampler(wgpu::AddressMode::ClampToEdge),
            cached_daylight: None,
        }
    }

    pub fn update(&mut self, gpu: &Gpu, request: &FrameRequest, materials: materials::MaterialUniforms) {
        let look = &request.scene.look;
        let frame = &request.site.frame;
        let mut uniforms = LightUniforms {
            water_level: look.water_level_m.unwrap_or(NO_WATER_LEVEL_M) as f32,
            materials,
            ..Zeroable::zeroed()
        };
        if look.preset == Preset::Natural {
            let toward_sun = request.toward_sun().as_vec3();
            let key = (look.sky, toward_sun);
            self.cached_daylight.take_if(|(cached_key, _)| *cached_key != key);
            let (_, daylight) = self.cached_daylight.get_or_insert_with(|| {
                let daylight = Daylight::new(look.sky, toward_sun);
                let texels: Vec<_> = daylight
                    .sky
                    .iter()
                    .map(|radiance| radiance.extend(1.0).to_array().map(|channel| f16::from_f32(channel).to_bits()))
                    .collect();
                gpu.write_texels(&self.sky_table, 0, 0, &texels);
                (key, daylight)
            });
            let extinction =
                |visibility_km: f64| (look.fog * OPTICAL_DEPTH_AT_VISIBILITY / (visibility_km * 1000.0)) as f32;
            let latitude = frame.place.map(|[_, latitude]| latitude);
            let north = Vec2::from_angle(-frame.true_north.to_radians() as f32).perp();
            uniforms = LightUniforms {
                sky_irradiance: daylight.sky_irradiance_matrices,
                sun_irradiance: daylight.sun,
                relight: look.relight as f32,
                horizontal_irradiance: daylight.horizontal_irradiance(),
                haze: (look.fog * HAZE_SCALE) as f32,
                fog_per_m: look.visibility_km.map_or(0.0, extinction),
                valley_fog_per_m: look.valley_fog_top_m.map_or(0.0, |_| extinction(look.valley_fog_visibility_km)),
                valley_fog_top: look.valley_fog_top_m.unwrap_or(0.0) as f32,
                poleward: north * (latitude.unwrap_or(30.0) / 30.0).clamp(-1.0, 1.0) as f32,
                snow_line: look.snow_line_m.unwrap_or_else(|| snow_line_m(latitude.unwrap_or(40.0))) as f32,
                detail_strength: look.detail as f32,
                ..uniforms
            };
        }
        gpu.queue.write_buffer(&self.buffer, 0, bytemuck::bytes_of(&uniforms));
    }

    pub fn register_resources<'a>(&'a self, recorder: &mut FrameRecorder<'a>) {
        recorder.register_buffers([("light", &self.buffer)]);
        recorder.register_textures([("sky_table", &self.sky_table)]);
        recorder.register_sampler("sky_sampler", &self.sampler);
    }
}

/// A rough height of the snow line in early summer. It is chosen for appearance, and is not a climate model.
fn snow_line_m(latitude: f64) -> f64 {
    const BY_TENS_OF_DEGREES: [f64; 10] = [4900.0, 5100.0, 5400.0, 5100.0, 3800.0, 2100.0, 1400.0, 800.0, 200.0, 0.0];
    let index = (latitude.abs() / 10.0).min(8.999);
    let equatorward = BY_TENS_OF_DEGREES[index as usize];
    let poleward = BY_TENS_OF_DEGREES[index as usize + 1];
    equatorward + (poleward - equatorward) * index.fract()
}
