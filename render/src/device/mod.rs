//! The graphics device, and the memory on it.

mod arena;
mod atlas;
mod buffer;
mod canvas;
mod field;
mod readback;
mod texture;

pub(crate) use arena::{Arena, rows};
pub(crate) use atlas::Atlas;
pub(crate) use buffer::GrowingBuffer;
pub use canvas::Canvas;
pub(crate) use field::{Field, PAGES_ACROSS, VOID_HEIGHT};
pub(crate) use texture::first_layers;

use crate::Error;

#[derive(Clone)]
pub struct Gpu {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    pub adapter: wgpu::AdapterInfo,
}

impl Gpu {
    /// The best adapter that needs no window.
    pub fn headless() -> Result<Self, Error> {
        let instance = wgpu::Instance::new(Self::instance_descriptor());
        let power_preference = wgpu::PowerPreference::from_env().unwrap_or(wgpu::PowerPreference::HighPerformance);
        let adapter = instance.request_adapter(&wgpu::RequestAdapterOptions { power_preference, ..Default::default() });
        let adapter = pollster::block_on(adapter).map_err(|error| Error::NoAdapter(error.to_string()))?;
        let device = pollster::block_on(adapter.request_device(&Self::requirements(&adapter)));
        let (device, queue) = device.map_err(|error| Error::NoAdapter(error.to_string()))?;
        Ok(Self { device, queue, adapter: adapter.get_info() })
    }

    /// OpenGL is left out, since it has no storage buffers in vertex shaders on many drivers.
    pub fn instance_descriptor() -> wgpu::InstanceDescriptor {
        let backends = wgpu::Backends::PRIMARY;
        wgpu::InstanceDescriptor { backends, ..wgpu::InstanceDescriptor::new_without_display_handle() }.with_env()
    }

    /// What to ask of an adapter for a device that the renderer will share.
    pub fn requirements(adapter: &wgpu::Adapter) -> wgpu::DeviceDescriptor<'static> {
        let memory_hints = wgpu::MemoryHints::MemoryUsage;
        wgpu::DeviceDescriptor {
            label: Some("escarp"),
            required_limits: adapter.limits(),
            memory_hints,
            ..Default::default()
        }
    }

    pub fn is_software(&self) -> bool {
        self.adapter.device_type == wgpu::DeviceType::Cpu
    }

    /// Blocks until all submitted work is done.
    pub fn finish(&self) -> Result<(), Error> {
        self.device
            .poll(wgpu::PollType::wait_indefinitely())
            .map(drop)
            .map_err(|error| Error::Device(error.to_string()))
    }
}
