//! Creating buffers on the device.

use std::marker::PhantomData;

use bytemuck::Pod;
use encase::ShaderType;
use encase::internal::WriteInto;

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

/// A uniform buffer that holds one `T`, laid out by WGSL's rules.
pub struct UniformBuffer<T> {
    pub buffer: wgpu::Buffer,
    /// The encoded value, kept to reuse its allocation.
    bytes: encase::UniformBuffer<Vec<u8>>,
    value: PhantomData<T>,
}

impl<T: ShaderType + WriteInto> UniformBuffer<T> {
    pub fn new(gpu: &Gpu) -> Self {
        let size = T::min_size().get() as usize;
        let buffer = gpu.create_buffer(size, wgpu::BufferUsages::UNIFORM);
        Self { buffer, bytes: vec![0; size].into(), value: PhantomData }
    }

    pub fn write(&mut self, gpu: &Gpu, value: &T) {
        self.bytes.write(value).expect("the bytes have the size of the value");
        gpu.queue.write_buffer(&self.buffer, 0, self.bytes.as_ref());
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
}
