//! Writes the terrain as a closed STL solid for 3D printing: its surface, four walls and a base, in millimetres.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;

use escarp_core::{Error, Result};
use glam::{DVec2, DVec3};

use crate::analysis::Tin;

/// The dimensions of a 3D print.
#[derive(Clone, Copy)]
pub struct StlOptions {
    /// The length of the longer side.
    pub width_mm: f64,
    /// The thickness of the base under the lowest terrain.
    pub base_mm: f64,
    /// The vertical exaggeration.
    pub exaggeration: f64,
}

/// Writes the solid and returns its size in millimetres. Voids are set to the lowest terrain height.
pub fn write_stl(tin: &Tin, options: StlOptions, path: &Path) -> Result<DVec3> {
    let area = tin.area();
    let lowest_m = tin.lowest_m();
    let mm_per_m = options.width_mm / area.size().max_element();
    let to_mm = |vertex: &DVec3| {
        let rise_mm = (vertex.z - lowest_m).max(0.0) * options.exaggeration * mm_per_m;
        ((vertex.truncate() - area.min) * mm_per_m).extend(options.base_mm + rise_mm)
    };
    let surface: Vec<_> = tin.vertices.iter().map(to_mm).collect();

    let is_on_boundary = |point: DVec2| (point.cmpeq(area.min) | point.cmpeq(area.max)).any();
    let on_boundary = tin.vertices.iter().zip(&surface).filter(|(vertex, _)| is_on_boundary(vertex.truncate()));
    let mut boundary: Vec<_> = on_boundary.map(|(_, &top)| top).collect();
    let center = area.size() * mm_per_m / 2.0;
    boundary.sort_by(|a, b| (a.truncate() - center).to_angle().total_cmp(&(b.truncate() - center).to_angle()));
    // Each boundary edge adds two triangles of wall and one triangle of base.
    let triangles_under = |(&from, &to): (&DVec3, &DVec3)| {
        let from_base = from.with_z(0.0);
        let to_base = to.with_z(0.0);
        [[from_base, to_base, to], [from_base, to, from], [center.extend(0.0), to_base, from_base]]
    };
    let walls_and_base: Vec<_> =
        boundary.iter().zip(boundary.iter().cycle().skip(1)).flat_map(triangles_under).collect();

    let facet = |index: usize| {
        let top = tin.triangles.get(index).map(|corners| corners.map(|corner| surface[corner as usize]));
        let [a, b, c] = top.unwrap_or_else(|| walls_and_base[index - tin.triangles.len()]);
        let to_stl = |vector: DVec3| stl_io::Vector::new(vector.as_vec3().to_array());
        stl_io::Triangle { normal: to_stl((b - a).cross(c - a).normalize_or_zero()), vertices: [a, b, c].map(to_stl) }
    };
    let write = || {
        let mut file = BufWriter::new(File::create(path)?);
        let facet_count = tin.triangles.len() + walls_and_base.len();
        stl_io::write_stl(&mut file, (0..facet_count).map(facet)).and_then(|()| file.flush())
    };
    write().map_err(|error| Error::write_failed(path, error))?;
    Ok(surface.into_iter().fold(DVec3::ZERO, DVec3::max))
}
