//! Tests of the geometry buffer on a real device.

use std::collections::VecDeque;

use escarp_tiles::{Instance, TextureImage, Vertex};
use glam::{DAffine3, Vec3};

use super::*;

/// A group that holds one new, textured mesh of this many triangles.
fn new_group(triangle_count: u32) -> Arc<InstanceGroup> {
    let vertex = |index: u32| Vertex::new(Vec3::new(index as f32, (index % 2) as f32, (index % 3) as f32), [200; 3]);
    let indices: Vec<_> = (0..3 * triangle_count).collect();
    let picture = Arc::new(TextureImage::new(image::DynamicImage::new_rgb8(4, 4)).unwrap());
    let material = Material::Textured { picture, is_cut_out: false };
    let mesh = Mesh::new(indices.iter().copied().map(vertex).collect(), &indices, material).unwrap();
    Arc::new(InstanceGroup::new(vec![Instance::new(Arc::new(mesh), DAffine3::IDENTITY, [255; 3], 0).unwrap()]))
}

fn texture_of(group: &InstanceGroup) -> &Arc<TextureImage> {
    let Material::Textured { picture, .. } = &group.instances[0].mesh.material else { unreachable!() };
    picture
}

fn update<'a>(geometry: &mut GeometryBuffer, gpu: &Gpu, groups: impl IntoIterator<Item = &'a Arc<InstanceGroup>>) {
    let place = |group| RayGroup { group, offset_from_group: Affine3::IDENTITY, group_from_offset: Affine3::IDENTITY };
    let groups: Vec<_> = groups.into_iter().map(place).collect();
    assert!(geometry.update(gpu, &groups));
    groups.iter().for_each(|placed| geometry.textures.upload(gpu, texture_of(placed.group)));
}

#[test]
fn loading_and_evicting_meshes_neither_grows_nor_rewrites_the_buffer() {
    let gpu = Gpu::headless().unwrap();
    let mut geometry = GeometryBuffer::new(&gpu);
    let permanent = new_group(40);
    let mut temporary: VecDeque<_> = (0..4).map(|_| new_group(40)).collect();
    update(&mut geometry, &gpu, temporary.iter().chain([&permanent]));
    let buffer = geometry.buffer.clone();
    let used_bytes = geometry.used_bytes();
    let permanent_first_vertex = geometry.mesh(&permanent.instances[0].mesh).unwrap().first_vertex();
    assert!(20 * used_bytes > 2 * buffer.size() as usize, "the loop loads more than the buffer holds");
    for _ in 0..100 {
        let evicted_texture = texture_of(&temporary.pop_front().unwrap()).serial;
        temporary.push_back(new_group(40));
        update(&mut geometry, &gpu, temporary.iter().chain([&permanent]));
        assert!(geometry.buffer == buffer);
        assert_eq!(geometry.used_bytes(), used_bytes);
        assert!(geometry.textures.get(evicted_texture).is_none());
    }
    assert_eq!(geometry.mesh(&permanent.instances[0].mesh).unwrap().first_vertex(), permanent_first_vertex);
    assert!(geometry.textures.get(texture_of(&permanent).serial).is_some());
    gpu.finish().unwrap();
}

#[test]
fn the_buffer_grows_for_a_large_mesh_and_shrinks_when_the_mesh_is_evicted() {
    let gpu = Gpu::headless().unwrap();
    let mut geometry = GeometryBuffer::new(&gpu);
    let small = new_group(4);
    let large = new_group(5000);
    update(&mut geometry, &gpu, [&small, &large]);
    assert!(geometry.buffer.size() as usize > large.instances[0].mesh.bytes());

    update(&mut geometry, &gpu, [&small]);
    assert!(geometry.mesh(&large.instances[0].mesh).is_some(), "a mesh that is only out of view stays");

    drop(large);
    update(&mut geometry, &gpu, [&small]);
    assert_eq!(geometry.buffer.size() as usize, INITIAL_BYTES);
    assert!(geometry.mesh(&small.instances[0].mesh).is_some() && geometry.top_bvh_address() != 0);
    gpu.finish().unwrap();
}
