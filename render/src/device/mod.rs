//! The graphics device, and the memory on it.

mod arena;
mod atlas;
mod buffer;
mod canvas;
mod field;
mod readback;
mod texture;

use std::sync::atomic::AtomicUsize;
use std::sync::{Arc, OnceLock};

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
    fault: Arc<OnceLock<String>>,
    /// How many bytes of texels have been written.
    written: Arc<AtomicUsize>,
}

impl Gpu {
    /// From here on, a failure of the device is a [`Self::fault`] and not a panic.
    pub fn new(device: wgpu::Device, queue: wgpu::Queue, adapter: wgpu::AdapterInfo) -> Self {
        let fault = Arc::<OnceLock<String>>::default();
        let (lost, failed) = (fault.clone(), fault.clone());
        device.set_device_lost_callback(move |_, cause| _ = lost.set(format!("it was lost. {cause}")));
        device.on_uncaptured_error(Arc::new(move |error: wgpu::Error| _ = failed.set(error.to_string())));
        Self { device, queue, adapter, fault, written: Arc::default() }
    }

    /// Nothing drawn after the first can be trusted.
    pub fn fault(&self) -> Option<Error> {
        self.fault.get().map(|cause| Error::Device(cause.trim().into()))
    }

    /// The best adapter that needs no window.
    pub fn headless() -> Result<Self, Error> {
        let instance = wgpu::Instance::new(Self::instance_descriptor());
        let power_preference = wgpu::PowerPreference::from_env().unwrap_or(wgpu::PowerPreference::HighPerformance);
        let adapter = instance.request_adapter(&wgpu::RequestAdapterOptions { power_preference, ..Default::default() });
        let adapter = pollster::block_on(adapter).map_err(|error| Error::NoAdapter(error.to_string()))?;
        let device = pollster::block_on(adapter.request_device(&Self::requirements(&adapter)));
        let (device, queue) = device.map_err(|error| Error::NoAdapter(error.to_string()))?;
        Ok(Self::new(device, queue, adapter.get_info()))
    }

    /// OpenGL is left out, since it has no storage buffers in vertex shaders on many drivers.
    pub fn instance_descriptor() -> wgpu::InstanceDescriptor {
        let backends = wgpu::Backends::PRIMARY;
        wgpu::InstanceDescriptor { backends, ..wgpu::InstanceDescriptor::new_without_display_handle() }.with_env()
    }

    /// What to ask of an adapter for a device that the renderer will share.
    pub fn requirements(adapter: &wgpu::Adapter) -> wgpu::DeviceDescriptor<'static> {
        // A software device's memory is the process's, and only whole blocks of it are ever handed back.
        let memory_hints = match adapter.get_info().device_type {
            wgpu::DeviceType::Cpu => {
                wgpu::MemoryHints::Manual { suballocated_device_memory_block_size: 4 << 20..8 << 20 }
            }
            _ => wgpu::MemoryHints::MemoryUsage,
        };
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
        // wgpu panics if the device is lost during the wait.
        let wait = std::panic::AssertUnwindSafe(|| self.device.poll(wgpu::PollType::wait_indefinitely()));
        let outcome = self.fault.get().is_none().then(|| std::panic::catch_unwind(wait).ok()).flatten();
        match (self.fault(), outcome) {
            (Some(fault), _) => Err(fault),
            (None, Some(Ok(_))) => Ok(()),
            (None, Some(Err(error))) => Err(Error::Device(error.to_string())),
            (None, None) => Err(Error::Device("it stopped answering".into())),
        }
    }
}
