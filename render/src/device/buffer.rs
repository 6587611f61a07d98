//! Creating buffers on the device.

use bytemuck::Pod;

use super::Gpu;

/// A buffer that is refilled in every frame, and reallocated only when it must grow.
pub struct GrowingBuffer {
    pub buffer: wgpu::Buffer,
    /// The number of items that the buffer holds.
    pub count: u32,
}

impl GrowingBuffer {
    pub fn new(gpu: &Gpu, usage: wgpu::BufferUsages) -> Self {
        Self { buffer: gpu.create_buffer(1 << 16, usage), count: 0 }
    }

    pub fn fill<T: Pod>(&mut self, gpu: &Gpu, items: &[T]) {
        let bytes: &[u8] = bytemuck::cast_slice(items);
        if bytes.len() as u64 > self.buffer.size() {
            self.buffer = gpu.create_buffer(bytes.len().next_power_of_two(), self.buffer.usage());
        }
        gpu.queue.write_buffer(&self.buffer, 0, bytes);
        self.count = items.len() as u32;
    }
}

impl Gpu {
    /// Creates a buffer that has `usage`, and that can also be written and cleared.
    pub(crate) fn create_buffer(&self, bytes: usize, usage: wgpu::BufferUsages) -> wgpu::Buffer {
        let size = bytes as u64;
        let usage = usage | wgpu::BufferUsages::COPY_DST;
        self.device.create_buffer(&wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false })
    }

    pub(crate) fn create_index_buffer(&self, indices: impl Iterator<Item = u16>) -> wgpu::Buffer {
        let indices: Vec<_> = indices.collect();
        let buffer = self.create_buffer(size_of_val(&indices[..]), wgpu::BufferUsages::INDEX);
        self.queue.write_buffer(&buffer, 0, bytemuck::cast_slice(&indices));
        buffer
    }

    pub(crate) fn create_uniform_buffer<T: Pod>(&self) -> wgpu::Buffer {
        self.create_buffer(size_of::<T>(), wgpu::BufferUsages::UNIFORM)
    }
}
