//! Reads the elements of a glTF accessor, whatever their component type: floats, or quantized integers.

use std::collections::HashMap;

use glam::Vec4;
use gltf::json::accessor::sparse::Sparse;
use gltf::json::accessor::{ComponentType, GenericComponentType, IndexComponentType};
use gltf::json::validation::Checked::Valid;
use gltf::json::{self, Index, Root};

use super::super::ModelReadError;
use super::{BufferViews, damaged, get};

pub struct Accessor<'a> {
    pub count: usize,
    /// From the first element on. `None` if the accessor has no buffer view, so that its elements are zero.
    bytes: Option<&'a [u8]>,
    stride: usize,
    format: ElementFormat,
    /// The elements that a sparse accessor replaces, by index.
    replaced: HashMap<usize, &'a [u8]>,
}

#[derive(Clone, Copy)]
pub struct ElementFormat {
    component_type: ComponentType,
    component_count: usize,
    is_normalized: bool,
}

impl<'a> Accessor<'a> {
    pub fn new(root: &Root, views: &'a BufferViews, index: Index<json::Accessor>) -> Result<Self, ModelReadError> {
        let accessor = get(root, index)?;
        let format = ElementFormat::of(accessor)?;
        let count = accessor.count.0 as usize;
        let view = accessor.buffer_view.map(|view| get(root, view)).transpose()?;
        let stride = view.and_then(|view| view.byte_stride).map_or(0, |stride| stride.0).max(format.size());
        let length = count.checked_sub(1).map_or(0, |last| last.saturating_mul(stride).saturating_add(format.size()));
        let offset = accessor.byte_offset.map_or(0, |offset| offset.0);
        let bytes = accessor.buffer_view.map(|view| slice(views.bytes(view)?, offset, length)).transpose()?;
        let replaced = accessor.sparse.as_ref().map(|sparse| replaced_elements(sparse, format, views)).transpose()?;
        Ok(Self { count, bytes, stride, format, replaced: replaced.unwrap_or_default() })
    }

    /// An element's components, padded with zeros. `None` if the index is out of range.
    pub fn vector(&self, index: usize) -> Option<Vec4> {
        Some(self.format.normalize(self.components(index)?.map(|component| component as f32).into()))
    }

    /// An element of an accessor of vertex indices.
    pub fn integer(&self, index: usize) -> Option<usize> {
        Some(self.components(index)?[0] as usize)
    }

    fn components(&self, index: usize) -> Option<[f64; 4]> {
        (index < self.count).then(|| {
            let element = self.replaced.get(&index).copied().or_else(|| Some(&self.bytes?[index * self.stride..]));
            element.map_or([0.0; 4], |bytes| self.format.parse(bytes))
        })
    }
}

impl ElementFormat {
    pub fn of(accessor: &json::Accessor) -> Result<Self, ModelReadError> {
        let (Valid(GenericComponentType(component_type)), Valid(shape)) = (accessor.component_type, accessor.type_)
        else {
            return Err(damaged("an accessor has an unknown type"));
        };
        Ok(Self { component_type, component_count: shape.multiplicity(), is_normalized: accessor.normalized })
    }

    /// Scales normalized integers to the range from 0, or from -1, to 1.
    pub fn normalize(self, components: Vec4) -> Vec4 {
        let max = match self.component_type {
            _ if !self.is_normalized => return components,
            ComponentType::I8 => 127.0,
            ComponentType::U8 => 255.0,
            ComponentType::I16 => 32_767.0,
            ComponentType::U16 => 65_535.0,
            ComponentType::U32 | ComponentType::F32 => return components,
        };
        (components / max).max(Vec4::NEG_ONE)
    }

    fn size(self) -> usize {
        self.component_type.size() * self.component_count
    }

    /// Parses the element at the start of `bytes`.
    fn parse(self, bytes: &[u8]) -> [f64; 4] {
        let mut components = [0.0; 4];
        for (component, bytes) in components.iter_mut().zip(bytes[..self.size()].chunks(self.component_type.size())) {
            let bits = bytes.iter().rfold(0, |bits, &byte| bits << 8 | u32::from(byte));
            *component = match self.component_type {
                ComponentType::I8 => (bits as i8).into(),
                ComponentType::I16 => (bits as i16).into(),
                ComponentType::U8 | ComponentType::U16 | ComponentType::U32 => bits.into(),
                ComponentType::F32 => f32::from_bits(bits).into(),
            };
        }
        components
    }
}

fn replaced_elements<'a>(
    Sparse { count, indices, values, .. }: &Sparse,
    format: ElementFormat,
    views: &'a BufferViews,
) -> Result<HashMap<usize, &'a [u8]>, ModelReadError> {
    let Valid(IndexComponentType(component_type)) = indices.component_type else {
        return Err(damaged("an accessor has an unknown type"));
    };
    let index_format = ElementFormat { component_type, component_count: 1, is_normalized: false };
    let elements = |view, offset: u64, size: usize| {
        slice(views.bytes(view)?, offset, (count.0 as usize).saturating_mul(size)).map(|bytes| bytes.chunks(size))
    };
    let indices = elements(indices.buffer_view, indices.byte_offset.0, index_format.size())?;
    let values = elements(values.buffer_view, values.byte_offset.0, format.size())?;
    Ok(indices.map(|bytes| index_format.parse(bytes)[0] as usize).zip(values).collect())
}

fn slice(bytes: &[u8], offset: u64, length: usize) -> Result<&[u8], ModelReadError> {
    let sliced = bytes.get(offset as usize..).and_then(|rest| rest.get(..length));
    sliced.ok_or_else(|| damaged("an accessor runs past the end of its buffer view"))
}
