//! A line layer's vertices, reprojected once and parked in a temporary file.
//!
//! Only each run's envelope and offset stay in memory, in an R-tree.

use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Seek, Write};

use glam::DVec2;
use parking_lot::Mutex;
use rstar::primitives::{GeomWithData, Rectangle};
use rstar::{AABB, RTree};

use super::Cache;
use crate::source::Shapes;
use crate::space::{Grid, MapCoords, Rect};
use crate::{Error, Result};

/// Long lines are cut into runs of this many segments, so that a small tile reads little.
const RUN_SEGMENTS: usize = 128;

#[derive(Clone, Copy)]
struct Run {
    start: u64,
    vertex_count: u32,
    /// The width of the whole line that this is a run of, in base cells.
    line_size: f32,
}

pub struct Spool {
    file: Mutex<BufReader<File>>,
    runs: RTree<GeomWithData<Rectangle<[f64; 2]>, Run>>,
}

impl Spool {
    pub fn fill(shapes: &Shapes, coords: &MapCoords, grid: &Grid, cache: &Cache) -> Result<Self> {
        // The system's temporary folder is often in memory.
        let file = std::fs::create_dir_all(cache.folder()).and_then(|()| tempfile::tempfile_in(cache.folder()));
        let mut file = BufWriter::new(file.map_err(Error::cache)?);
        let (mut runs, mut start) = (Vec::new(), 0);
        // Whether a place is inside a polygon depends on all the edges to its west.
        let all_tiles = grid.root().rect().grown(grid.root().span() / 32.0);
        let kept =
            if shapes.has_polygons { Rect { min: all_tiles.min.with_x(f64::MIN), ..all_tiles } } else { grid.rect() };
        shapes.for_each_part(|line| {
            coords.all_to_scene(line);
            line.retain(|point| point.is_finite());
            line.iter_mut().for_each(|point| *point = grid.to_grid(*point));
            let line_size = Rect::around(line.iter().copied()).size().max_element() as f32;
            for first in (0..line.len().saturating_sub(1)).step_by(RUN_SEGMENTS) {
                let vertices = &line[first..line.len().min(first + RUN_SEGMENTS + 1)];
                let envelope = Rect::around(vertices.iter().copied());
                if !envelope.intersection(kept).is_empty() {
                    let run = Run { start, vertex_count: vertices.len() as u32, line_size };
                    runs.push(GeomWithData::new(
                        Rectangle::from_corners(envelope.min.into(), envelope.max.into()),
                        run,
                    ));
                    file.write_all(bytemuck::cast_slice(vertices)).map_err(Error::cache)?;
                    start += size_of_val(vertices) as u64;
                }
            }
            Ok(())
        })?;
        let file = BufReader::new(file.into_inner().map_err(Error::cache)?);
        Ok(Self { file: Mutex::new(file), runs: RTree::bulk_load(runs) })
    }

    /// Visits, in the file's order and in grid coordinates, the runs near `area` that belong to
    /// lines at least `least_size` across.
    pub fn for_each_run(&self, area: Rect, least_size: f64, mut visit: impl FnMut(&[DVec2])) -> Result<()> {
        let near = self.runs.locate_in_envelope_intersecting(AABB::from_corners(area.min.into(), area.max.into()));
        let mut runs: Vec<Run> =
            near.map(|run| run.data).filter(|run| f64::from(run.line_size) >= least_size).collect();
        runs.sort_by_key(|run| run.start);
        let mut vertices = Vec::new();
        for run in runs {
            vertices.resize(run.vertex_count as usize, DVec2::ZERO);
            self.read(run.start, bytemuck::cast_slice_mut(&mut vertices)).map_err(Error::cache)?;
            visit(&vertices);
        }
        Ok(())
    }

    fn read(&self, start: u64, into: &mut [u8]) -> io::Result<()> {
        let mut file = self.file.lock();
        let here = file.stream_position()?;
        file.seek_relative(start as i64 - here as i64)?;
        file.read_exact(into)
    }
}
