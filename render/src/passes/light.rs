//! Uploads the sun, the sky and the look's settings to the device. `shaders/light.wgsl` documents each field.

use std::sync::Arc;

use encase::ShaderType;
use escarp_plan::FramePlan;
use escarp_plan::light::{Daylight, SKY_TABLE_SIZE};
use escarp_plan::materials::{BAND_COUNT, MATERIAL_COUNT, eye_in_bands};
use glam::{Mat4, Vec2, Vec3, Vec4};
use half::f16;
use wgpu::{TextureFormat, TextureUsages};

use super::FrameRecorder;
use crate::Gpu;
use crate::device::UniformBuffer;

/// The water level when there is no water. It is below any terrain.
const NO_WATER_LEVEL_M: f64 = -1e6;

/// Mirrors `LightUniforms` in `shaders/light.wgsl`.
#[derive(ShaderType)]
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
    materials: MaterialUniforms,
}

/// Mirrors `MaterialUniforms` in `shaders/light.wgsl`.
#[derive(ShaderType)]
struct MaterialUniforms {
    albedos: [Vec4; MATERIAL_COUNT],
    blue_weights: [Vec4; 2 * MATERIAL_COUNT],
    bands: [Vec4; BAND_COUNT],
}

/// The uniform buffer, sky table and sampler that `shaders/light.wgsl` reads.
pub struct LightResources {
    uniforms: UniformBuffer<LightUniforms>,
    sky_table: wgpu::TextureView,
    sampler: wgpu::Sampler,
    /// The daylight whose sky is in `sky_table`.
    uploaded_daylight: Option<Arc<Daylight>>,
}

impl LightResources {
    pub fn new(gpu: &Gpu) -> Self {
        Self {
            uniforms: UniformBuffer::new(gpu),
            sky_table: gpu.create_texture(
                "sky",
                TextureFormat::Rgba16Float,
                SKY_TABLE_SIZE.extend(1),
                1,
                TextureUsages::COPY_DST,
            ),
            sampler: gpu.create_trilinear_sampler(wgpu::AddressMode::ClampToEdge),
            uploaded_daylight: None,
        }
    }

    pub fn update(&mut self, gpu: &Gpu, plan: &FramePlan) {
        let light = &plan.light;
        let daylight = light.daylight.as_ref();
        daylight.into_iter().for_each(|daylight| self.upload_sky(gpu, daylight));
        let materials = MaterialUniforms {
            albedos: light.materials.albedos.map(|albedo| albedo.extend(0.0)),
            blue_weights: light.materials.blue_weights.map(|weights| weights.extend(0.0).extend(0.0)),
            bands: eye_in_bands(&plan.viewpoint),
        };
        let uniforms = LightUniforms {
            sky_irradiance: daylight.map_or([Mat4::ZERO; 3], |daylight| daylight.sky_irradiance_matrices),
            sun_irradiance: daylight.map_or(Vec3::ZERO, |daylight| daylight.sun),
            relight: light.relight,
            horizontal_irradiance: daylight.map_or(Vec3::ZERO, |daylight| daylight.horizontal_irradiance()),
            haze: light.haze,
            fog_per_m: light.fog_per_m,
            valley_fog_per_m: light.valley_fog_per_m,
            valley_fog_top: light.valley_fog_top_m,
            water_level: light.water_level_m.unwrap_or(NO_WATER_LEVEL_M) as f32,
            poleward: light.poleward,
            snow_line: light.snow_line_m,
            detail_strength: light.detail_strength,
            materials,
        };
        self.uniforms.write(gpu, &uniforms);
    }

    /// Writes the sky table, unless it holds this daylight's sky already.
    fn upload_sky(&mut self, gpu: &Gpu, daylight: &Arc<Daylight>) {
        if self.uploaded_daylight.replace(daylight.clone()).is_none_or(|previous| !Arc::ptr_eq(&previous, daylight)) {
            let to_texel =
                |radiance: &Vec3| radiance.extend(1.0).to_array().map(|value| f16::from_f32(value).to_bits());
            gpu.write_texels(&self.sky_table, 0, 0, &daylight.sky.iter().map(to_texel).collect::<Vec<_>>());
        }
    }

    pub fn register_resources<'a>(&'a self, recorder: &mut FrameRecorder<'a>) {
        recorder.register_buffers([("light", &self.uniforms.buffer)]);
        recorder.register_textures([("sky_table", &self.sky_table)]);
        recorder.register_sampler("sky_sampler", &self.sampler);
    }
}
