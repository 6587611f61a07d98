//! Makes a model's billboard: small pictures of it from the four sides and from above, with transparent backgrounds.
//!
//! Each picture stands at the median depth of what it shows, so those of a house form its walls and those of a tree
//! cross. They hold unlit colours, and are lit like any mesh. They are drawn from a fixed number of points that are
//! spread evenly over the faces, so the work does not grow with the instances, and thin parts are not lost.

use std::sync::Arc;

use escarp_tiles::{Aabb, Material, Mesh, TextureImage, TextureWrap, Vertex};
use glam::{DAffine3, DVec2, DVec3, UVec2, Vec2, Vec3, Vec4};
use image::{Rgba, RgbaImage};
use itertools::Itertools;

use super::{ModelInventory, max_scale};
use crate::source::model::ModelPart;

/// The number of texels along the model's longest side.
const SIDE_TEXELS: f64 = 24.0;
const SAMPLE_COUNT: usize = 100_000;
/// A picture is left out if it shows less than this fraction of the largest one's area, as a side of a flat model does.
const MIN_AREA_FRACTION: f64 = 0.125;
/// Colours are rounded to multiples of this, which makes the pictures smaller.
const COLOR_STEP: f32 = 6.0;
/// For each picture, the axes along its rows, along its columns and toward its viewer, and the sign of the last.
const VIEWS: [([usize; 3], f64); 5] =
    [([0, 2, 1], 1.0), ([0, 2, 1], -1.0), ([1, 2, 0], 1.0), ([1, 2, 0], -1.0), ([0, 1, 2], 1.0)];

/// A point on a face, in the model's coordinates, and its sRGB colour from 0 to 255.
struct SurfaceSample {
    position: DVec3,
    color: Vec3,
}

struct BillboardPicture {
    part: ModelPart,
    /// The area of the opaque texels.
    area: f64,
    /// For each opaque texel, the point of the model that it shows, and where that point is in the picture.
    points: Vec<[DVec3; 2]>,
}

/// The pictures as parts of a model, and their error: the Hausdorff distance between them and what they show.
///
/// `None` if the model shows nothing from these directions.
pub fn make_billboard(inventory: &ModelInventory) -> Option<(Vec<ModelPart>, f64)> {
    let samples = sample_faces(inventory);
    let bounds = Aabb::around(samples.iter().map(|sample| sample.position));
    let texel_size = Some(bounds.size().max_element() / SIDE_TEXELS).filter(|size| size.is_normal() && *size > 0.0)?;
    let mut pictures: Vec<_> = VIEWS.iter().filter_map(|&view| draw(&samples, bounds, texel_size, view)).collect();
    let max_area = pictures.iter().map(|picture| picture.area).reduce(f64::max)?;
    let on_model: Vec<_> = pictures.iter().flat_map(|picture| &picture.points).map(|[point, _]| *point).collect();
    pictures.retain(|picture| picture.area >= MIN_AREA_FRACTION * max_area);
    let on_pictures: Vec<_> = pictures.iter().flat_map(|picture| &picture.points).map(|[_, point]| *point).collect();
    let distance = greatest_distance(&on_model, &on_pictures).max(greatest_distance(&on_pictures, &on_model));
    Some((pictures.into_iter().map(|picture| picture.part).collect(), distance.max(texel_size)))
}

/// The greatest distance from any of `points` to the nearest of `others`.
fn greatest_distance(points: &[DVec3], others: &[DVec3]) -> f64 {
    let to_nearest =
        |point: &DVec3| others.iter().map(|other| point.distance_squared(*other)).fold(f64::INFINITY, f64::min);
    points.iter().map(to_nearest).fold(0.0, f64::max).sqrt()
}

/// Spreads points over all the faces in proportion to their areas. Those on a hole in a texture are left out.
fn sample_faces(inventory: &ModelInventory) -> Vec<SurfaceSample> {
    let running_areas = |(mesh, _): &(&Mesh, f64)| {
        let areas = mesh.faces().map(|[a, b, c]| f64::from((b - a).cross(c - a).length()));
        running_sums(areas)
    };
    let triangle_areas: Vec<_> = inventory.meshes.iter().map(running_areas).collect();
    let areas_of = |part: &ModelPart| &triangle_areas[inventory.indices[&part.mesh.serial] as usize];
    let part_area = |part: &&ModelPart| total(areas_of(part)) * max_scale(part.model_from_mesh).powi(2);
    let part_areas = running_sums(inventory.parts.iter().map(part_area));
    let sample = |number: usize| {
        let fraction = (number as f64 + 0.5) / SAMPLE_COUNT as f64;
        let (part_index, fraction) = locate(&part_areas, fraction);
        let part = inventory.parts[part_index];
        let (triangle_index, _) = locate(areas_of(part), fraction);
        let triangle = part.mesh.triangles[triangle_index];
        let corners = [0, 1, 2].map(|corner| part.mesh.vertices[triangle[corner] as usize]);
        sample_triangle(part, corners, even_point_in_triangle(number))
    };
    (0..SAMPLE_COUNT).filter(|_| !part_areas.is_empty()).filter_map(sample).collect()
}

fn running_sums(values: impl Iterator<Item = f64>) -> Vec<f64> {
    let add = |sum: &mut f64, value: f64| {
        *sum += if value.is_finite() { value } else { 0.0 };
        Some(*sum)
    };
    values.scan(0.0, add).collect()
}

fn total(running_sums: &[f64]) -> f64 {
    running_sums.last().copied().unwrap_or(0.0)
}

/// The item at a fraction of the total, and how far through that item the fraction is.
fn locate(running_sums: &[f64], fraction: f64) -> (usize, f64) {
    let target = fraction * total(running_sums);
    let index = running_sums.partition_point(|&sum| sum <= target).min(running_sums.len() - 1);
    let start = total(&running_sums[..index]);
    (index, (target - start) / (running_sums[index] - start))
}

/// Barycentric coordinates from Roberts' R2 sequence, any run of which covers a triangle evenly.
fn even_point_in_triangle(number: usize) -> [f32; 3] {
    let in_square = (DVec2::new(0.754_877_666_246_692_7, 0.569_840_290_998_053_2) * number as f64).fract().as_vec2();
    let Vec2 { x, y } = if in_square.element_sum() > 1.0 { 1.0 - in_square } else { in_square };
    [1.0 - x - y, x, y]
}

fn sample_triangle(part: &ModelPart, corners: [Vertex; 3], weights: [f32; 3]) -> Option<SurfaceSample> {
    let to_color = |[red, green, blue]: [u8; 3]| Vec3::new(red.into(), green.into(), blue.into());
    let rgb = |[red, green, blue, _]: [u8; 4]| to_color([red, green, blue]);
    let weighted = || corners.iter().zip(weights);
    let position: Vec3 = weighted().map(|(corner, weight)| corner.position * weight).sum();
    let mut color: Vec3 = weighted().map(|(corner, weight)| rgb(corner.color) * weight).sum();
    if let Material::Textured { picture, is_cut_out } = &part.mesh.material {
        let uv = weighted().map(|(corner, weight)| corner.uv * weight).sum();
        let texel = picture.wrapped_texel(uv, part.mesh.texture_wrap());
        color *= Some(rgb(texel) / 255.0).filter(|_| !is_cut_out || texel[3] >= 128)?;
    }
    let position =
        Some(part.model_from_mesh.transform_point3(position.as_dvec3())).filter(|point| point.is_finite())?;
    Some(SurfaceSample { position, color: color * to_color(part.tint) / 255.0 })
}

fn draw(samples: &[SurfaceSample], bounds: Aabb, texel_size: f64, view: ([usize; 3], f64)) -> Option<BillboardPicture> {
    let ([across, up, toward], sign) = view;
    let in_plane = |point: DVec3| DVec2::new(point[across], point[up]);
    let extent = in_plane(bounds.size());
    let size = (extent / texel_size).round().as_uvec2().max(UVec2::ONE);
    let texel_index = |sample: &SurfaceSample| {
        let texel = (in_plane(sample.position - bounds.min) / extent * size.as_dvec2()).as_uvec2().min(size - 1);
        (texel.y * size.x + texel.x) as usize
    };
    let nearness = |point: DVec3| sign * point[toward];
    let mut nearest: Vec<Option<DVec3>> = vec![None; size.element_product() as usize];
    for sample in samples {
        let point = &mut nearest[texel_index(sample)];
        *point = point.filter(|&point| nearness(point) > nearness(sample.position)).or(Some(sample.position));
    }
    let is_on_nearest_surface = |sample: &&SurfaceSample| {
        nearest[texel_index(sample)].is_some_and(|point| nearness(point - sample.position) < texel_size / 2.0)
    };
    // For each texel, the sum of the colours that it shows, and their count.
    let mut sums = vec![Vec4::ZERO; nearest.len()];
    for sample in samples.iter().filter(is_on_nearest_surface) {
        sums[texel_index(sample)] += sample.color.extend(1.0);
    }
    let shown: Vec<_> = nearest.into_iter().flatten().collect();
    let median_depth = shown.iter().map(|point| point[toward]).sorted_by(f64::total_cmp).nth(shown.len() / 2)?;
    let onto_picture = |mut point: DVec3| {
        point[toward] = median_depth;
        point
    };

    let corner = |[u, v]: [f32; 2]| {
        let mut position = Vec3::ZERO;
        position[across] = (u - 0.5) * extent.x as f32;
        position[up] = (v - 0.5) * extent.y as f32;
        Vertex { uv: Vec2::new(u, v), ..Vertex::new(position, [255; 3]) }
            .with_texture_wrap([TextureWrap::ClampToEdge; 2])
    };
    let corners = [[0.0, 0.0], [1.0, 0.0], [1.0, 1.0], [0.0, 1.0]].map(corner);
    let material = Material::Textured { picture: Arc::new(to_texture(&sums, size)?), is_cut_out: true };
    let mesh = Mesh::new(corners.into(), &[0, 1, 2, 0, 2, 3], material)?;
    Some(BillboardPicture {
        part: ModelPart::new(Arc::new(mesh), DAffine3::from_translation(onto_picture(bounds.center()))),
        area: shown.len() as f64 * (extent / size.as_dvec2()).element_product(),
        points: shown.into_iter().map(|point| [point, onto_picture(point)]).collect(),
    })
}

/// Transparent texels get the mean colour, so that filtering does not darken the edges.
fn to_texture(sums: &[Vec4], size: UVec2) -> Option<TextureImage> {
    let whole_sum: Vec4 = sums.iter().sum();
    let texel = |x: u32, y: u32| {
        let sum = sums[(y * size.x + x) as usize];
        let (sum, alpha) = if sum.w > 0.0 { (sum, u8::MAX) } else { (whole_sum, 0) };
        let color = (sum.truncate() / sum.w / COLOR_STEP).round() * COLOR_STEP;
        Rgba([color.x as u8, color.y as u8, color.z as u8, alpha])
    };
    TextureImage::new(RgbaImage::from_fn(size.x, size.y, texel).into())
}
