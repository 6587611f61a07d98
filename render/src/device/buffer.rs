//! A buffer that is refilled every frame, and reallocated only when it must grow.

use bytemuck::Pod;

use super::Gpu;

pub struct GrowingBuffer {
    pub buffer: wgpu::Buffer,
    /// How many items it holds.
    pub count: u32,
}

impl GrowingBuffer {
    pub fn new(gpu: &Gpu, usage: wgpu::BufferUsages) -> Self {
        Self { buffer: allocate(gpu, 1 << 16, usage | wgpu::BufferUsages::COPY_DST), count: 0 }
    }

    pub fn fill<T: Pod>(&mut self, gpu: &Gpu, items: &[T]) {
        let bytes: &[u8] = bytemuck::cast_slice(items);
        if bytes.len() as u64 > self.buffer.size() {
            self.buffer = allocate(gpu, bytes.len().next_power_of_two() as u64, self.buffer.usage());
        }
        gpu.queue.write_buffer(&self.buffer, 0, bytes);
        self.count = items.len() as u32;
    }
}

fn allocate(gpu: &Gpu, size: u64, usage: wgpu::BufferUsages) -> wgpu::Buffer {
    gpu.device.create_buffer(&wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false })
}
