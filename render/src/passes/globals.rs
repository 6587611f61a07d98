//! Uploads the uniforms of one sample of one frame.

use escarp_plan::FramePlan;
use escarp_plan::uniforms::Globals;
use glam::DVec2;

use crate::Gpu;
use crate::device::UniformBuffer;

/// The globals on the device, with a copy of their values.
pub struct GlobalsBuffer {
    uniforms: UniformBuffer<Globals>,
    values: Globals,
}

impl GlobalsBuffer {
    pub fn new(gpu: &Gpu) -> Self {
        Self { uniforms: UniformBuffer::new(gpu), values: Globals::default() }
    }

    pub fn buffer(&self) -> &wgpu::Buffer {
        &self.uniforms.buffer
    }

    /// `jitter` is the sample's offset from each pixel's centre, in pixels.
    pub fn update(&mut self, gpu: &Gpu, plan: &FramePlan, jitter: DVec2, top_bvh_address: u32) {
        self.values = Globals::new(plan, jitter);
        self.values.top_bvh_address = top_bvh_address;
        self.uniforms.write(gpu, &self.values);
    }

    /// Updates the one field that changes between the slices of a compute pass.
    pub fn set_first_workgroup_row(&mut self, gpu: &Gpu, row: u32) {
        self.values.first_workgroup_row = row;
        self.uniforms.write(gpu, &self.values);
    }
}
