//! The ground as a closed solid for printing: its surface, four walls and a base, in millimetres.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;

use glam::{DVec2, DVec3};

use crate::analysis::Tin;
use crate::{Error, Result};

#[derive(Clone, Copy)]
pub struct Print {
    /// Of the longer side.
    pub width_mm: f64,
    /// Under the lowest ground.
    pub base_mm: f64,
    pub exaggeration: f64,
}

/// A void is as low as the lowest ground. Gives the solid's size.
pub fn write_stl(tin: &Tin, print: Print, path: &Path) -> Result<DVec3> {
    let (area, lowest_m) = (tin.area(), tin.lowest_m());
    let mm_per_m = print.width_mm / area.size().max_element();
    let printed = |at: &DVec3| {
        let rise_mm = (at.z - lowest_m).max(0.0) * print.exaggeration * mm_per_m;
        ((at.truncate() - area.min) * mm_per_m).extend(print.base_mm + rise_mm)
    };
    let tops: Vec<_> = tin.vertices.iter().map(printed).collect();

    let is_on_rim = |at: DVec2| (at.cmpeq(area.min) | at.cmpeq(area.max)).any();
    let on_rim = tin.vertices.iter().zip(&tops).filter(|(at, _)| is_on_rim(at.truncate()));
    let (mut rim, middle): (Vec<_>, _) = (on_rim.map(|(_, &top)| top).collect(), area.size() * mm_per_m / 2.0);
    rim.sort_by(|a, b| (a.truncate() - middle).to_angle().total_cmp(&(b.truncate() - middle).to_angle()));
    let under = |(&from, &to): (&DVec3, &DVec3)| {
        let [start, end] = [from, to].map(|top| top.with_z(0.0));
        [[start, end, to], [start, to, from], [middle.extend(0.0), end, start]]
    };
    let shell: Vec<_> = rim.iter().zip(rim.iter().cycle().skip(1)).flat_map(under).collect();

    let facet = |index: usize| {
        let top = tin.triangles.get(index).map(|corners| corners.map(|it| tops[it as usize]));
        let [a, b, c] = top.unwrap_or_else(|| shell[index - tin.triangles.len()]);
        let vector = |it: DVec3| stl_io::Vector::new(it.as_vec3().to_array());
        stl_io::Triangle { normal: vector((b - a).cross(c - a).normalize_or_zero()), vertices: [a, b, c].map(vector) }
    };
    let write = || {
        let mut file = BufWriter::new(File::create(path)?);
        stl_io::write_stl(&mut file, (0..tin.triangles.len() + shell.len()).map(facet)).and_then(|()| file.flush())
    };
    write().map_err(|error| Error::unwritten(path, error))?;
    Ok(tops.into_iter().fold(DVec3::ZERO, DVec3::max))
}
