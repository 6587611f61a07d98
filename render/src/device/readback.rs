//! Copies a texture from the device to main memory.

use std::marker::PhantomData;

use bytemuck::Pod;
use escarp_plan::RenderError;

use super::Gpu;

/// A copy in progress. `T` is the type of one texel.
pub struct Readback<T> {
    gpu: Gpu,
    buffer: wgpu::Buffer,
    row_bytes: u32,
    texel: PhantomData<T>,
}

impl<T: Pod> Readback<T> {
    pub fn start(gpu: &Gpu, texture: &wgpu::Texture) -> Self {
        let row_bytes = texture.width() * size_of::<T>() as u32;
        let buffer = gpu.device.create_buffer(&wgpu::BufferDescriptor {
            label: Some("read-back"),
            size: u64::from(padded_row_bytes(row_bytes)) * u64::from(texture.height()),
            usage: wgpu::BufferUsages::COPY_DST | wgpu::BufferUsages::MAP_READ,
            mapped_at_creation: false,
        });
        let layout = wgpu::TexelCopyBufferLayout {
            offset: 0,
            bytes_per_row: Some(padded_row_bytes(row_bytes)),
            rows_per_image: None,
        };
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        encoder.copy_texture_to_buffer(
            texture.as_image_copy(),
            wgpu::TexelCopyBufferInfo { buffer: &buffer, layout },
            texture.size(),
        );
        gpu.queue.submit([encoder.finish()]);
        Self { gpu: gpu.clone(), buffer, row_bytes, texel: PhantomData }
    }

    /// Waits for the device, and returns the texels row by row.
    pub fn wait(self) -> Result<Vec<T>, RenderError> {
        let (sender, receiver) = std::sync::mpsc::channel();
        self.buffer.map_async(wgpu::MapMode::Read, .., move |result| drop(sender.send(result)));
        self.gpu.finish()?;
        let device_error = |error: &dyn std::error::Error| RenderError::Device(error.to_string());
        let map_result = receiver.recv().map_err(|error| device_error(&error))?;
        map_result.map_err(|error| device_error(&error))?;
        let bytes = self.buffer.get_mapped_range(..).map_err(|error| device_error(&error))?;
        let rows = bytes.chunks_exact(padded_row_bytes(self.row_bytes) as usize);
        Ok(rows.flat_map(|row| bytemuck::cast_slice::<u8, T>(&row[..self.row_bytes as usize])).copied().collect())
    }
}

fn padded_row_bytes(row_bytes: u32) -> u32 {
    row_bytes.next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT)
}
