//! The surface area of a polygon, and its cut and fill volumes.
//!
//! Each is the polygon's exact plan area times a mean over the samples. A sample is weighted by the fraction of its
//! cell that is inside the polygon.

use glam::{DVec4, IVec2};

use super::map::OUTSIDE;
use super::net::{Net, neighbourhoods};
use super::outline::Outline;
use super::terrain::Terrain;
use super::{Map, Outcome, Study};
use crate::scene::Quantity;
use crate::{Result, in_parallel};

/// A polygon that covers fewer samples is sampled more finely than its DEM, because most would be on its edge.
const FEWEST_SAMPLES: f64 = 16_384.0;
const PARTLY_UNKNOWN: &str = "part of it is in a void or past the edge of the DEM";

/// Measures a polygon's plan area, surface area and perimeter.
pub fn area(analysis: Study) -> Result<Outcome> {
    let polygon = Outline::new(analysis.site()?.grid, &analysis.item.points);
    let plan_m2 = polygon.area_m2()?;
    let mut dem = Terrain::new(analysis, analysis.bounds())?.bounded()?;
    dem.net = refined(analysis, dem.net, plan_m2);
    let cell_m = dem.net.cell_m() as f32;
    // Surface area over plan area, averaged over the four right triangles around a sample. This covers both ways of
    // splitting the cells into triangles.
    let area_ratio = |[[_, north, _], [west, middle, east], [_, south, _]]: [[f32; 3]; 3]| {
        // A void neighbour is replaced by the opposite neighbour.
        let slope = |neighbour: f32, opposite: f32| {
            let height = if neighbour.is_nan() { opposite } else { neighbour };
            (height - middle) / cell_m
        };
        let slopes_x = [slope(west, east), slope(east, west)];
        let slopes_y = [slope(north, south), slope(south, north)];
        slopes_x.iter().flat_map(|x| slopes_y.map(|y| (1.0 + x * x + y * y).sqrt())).sum::<f32>() / 4.0
    };
    let mean = means(analysis, &polygon, dem.net, |block| {
        Ok(neighbourhoods(&dem.aproned(block, 1)?).map(area_ratio).collect())
    })?;
    let surface_m2 = if mean.is_whole { plan_m2 * mean.above } else { f64::NAN };
    Ok(Outcome::of(&dem)
        .with("plan_m2", "Plan area", Quantity::Area, plan_m2)
        .with("surface_m2", "Surface area", Quantity::Area, surface_m2)
        .with("outline_m", "Perimeter", Quantity::Distance, polygon.perimeter_m())
        .noting(!mean.is_whole, PARTLY_UNKNOWN))
}

/// Measures the volumes between the existing terrain and a design surface: the DEM named `design_name`, or else the
/// plane at `level_m`. The result's raster is the fill depth, which is negative where the terrain is cut.
pub fn cut_and_fill(analysis: Study, level_m: f64, design_name: Option<&str>) -> Result<Outcome> {
    let polygon = Outline::new(analysis.site()?.grid, &analysis.item.points);
    let plan_m2 = polygon.area_m2()?;
    let (mut existing, mut design) = match design_name {
        Some(name) => {
            let [existing, design] = Terrain::apart(analysis, name, analysis.bounds())?;
            (existing, Some(design))
        }
        None => (Terrain::new(analysis, analysis.bounds())?, None),
    };
    let finest_grid = match &design {
        Some(design) if design.net.level < existing.net.level => design.net,
        _ => existing.net,
    };
    let sample_grid = refined(analysis, finest_grid, plan_m2);
    design.iter_mut().chain([&mut existing]).for_each(|dem| dem.net = sample_grid);
    let existing = existing.bounded()?;
    let dem_names = match &design {
        Some(design) => format!("{}, against {}", existing.name, design.name),
        None => existing.name.clone(),
    };
    let depths = move |block: IVec2| {
        let design_heights = design.as_ref().map(|design| design.block(block)).transpose()?;
        let depth = |(index, height): (usize, &f32)| {
            design_heights.as_ref().map_or(level_m as f32, |heights| heights[index]) - height
        };
        Ok(existing.block(block)?.iter().enumerate().map(depth).collect::<Vec<_>>())
    };
    let mean = means(analysis, &polygon, sample_grid, &depths)?;
    let volume_m3 = |mean_depth_m: f64| if mean.is_whole { mean_depth_m * plan_m2 } else { f64::NAN };
    let cut_m3 = volume_m3(mean.below);
    let fill_m3 = volume_m3(mean.above);
    let depths_inside = move |block: IVec2| {
        let coverages = polygon.shares(sample_grid.lattice(block, 0));
        Ok(depths(block)?
            .into_iter()
            .zip(coverages)
            .map(|(depth, coverage)| if coverage < 128 { OUTSIDE } else { depth })
            .collect())
    };
    Ok(Outcome { dem: dem_names, ..Outcome::default() }
        .with("cut_m3", "Cut", Quantity::Volume, cut_m3)
        .with("fill_m3", "Fill", Quantity::Volume, fill_m3)
        .with("net_m3", "Fill less cut", Quantity::Volume, fill_m3 - cut_m3)
        .with("plan_m2", "Plan area", Quantity::Area, plan_m2)
        .with("deepest_m", "Deepest cut or fill", Quantity::Height, mean.greatest)
        .noting(!mean.is_whole, PARTLY_UNKNOWN)
        .mapped(Map::new(sample_grid, depths_inside)))
}

/// Halves the cell size, up to ten times, until a polygon of area `plan_m2` covers about `MIN_SAMPLES` samples.
fn refined(analysis: Study, sample_grid: Net, plan_m2: f64) -> Net {
    // The bounds of a thin polygon can be far larger than its area, and the sample grid covers all of the bounds.
    let area_m2 = plan_m2.max(analysis.bounds().area() / 256.0);
    let halvings = (FEWEST_SAMPLES * sample_grid.cell_m2() / area_m2).log(4.0).ceil().clamp(0.0, 10.0) as i32;
    let level = (sample_grid.level - halvings).max(sample_grid.grid.finest_level());
    Net::over(sample_grid.grid, level, analysis.bounds())
}

/// Statistics of the values inside a polygon, weighted by coverage.
struct Means {
    /// The mean of `max(value, 0)`.
    above: f64,
    /// The mean of `max(-value, 0)`.
    below: f64,
    /// The largest absolute value.
    greatest: f64,
    /// False if part of the polygon is in a void or outside the DEM.
    is_whole: bool,
}

fn means(
    analysis: Study,
    polygon: &Outline,
    sample_grid: Net,
    block_values: impl Fn(IVec2) -> Result<Vec<f32>> + Sync,
) -> Result<Means> {
    let sum_block = |&block: &IVec2| {
        analysis.progress.step()?;
        let coverages = polygon.shares(sample_grid.lattice(block, 0));
        // The components are: positive values, negative values, known weight, unknown weight.
        let mut sums = DVec4::ZERO;
        let mut max_abs = f64::NAN;
        let values = if coverages.iter().any(|&coverage| coverage > 0) { block_values(block)? } else { Vec::new() };
        for (value, coverage) in values.into_iter().map(f64::from).zip(coverages).filter(|&(_, coverage)| coverage > 0)
        {
            let terms = if value.is_nan() { DVec4::W } else { DVec4::new(value.max(0.0), (-value).max(0.0), 1.0, 0.0) };
            sums += terms * f64::from(coverage);
            max_abs = max_abs.max(value.abs());
        }
        Ok((sums, max_abs))
    };
    let blocks = sample_grid.blocks();
    analysis.progress.begin(blocks.len());
    let block_sums = in_parallel(&blocks, sum_block).into_iter().collect::<Result<Vec<_>>>()?;
    let [positive, negative, known, unknown] = block_sums.iter().map(|(sums, _)| sums).sum::<DVec4>().to_array();
    Ok(Means {
        above: positive / known,
        below: negative / known,
        greatest: block_sums.iter().map(|&(_, max_abs)| max_abs).fold(f64::NAN, f64::max),
        is_whole: unknown == 0.0 && polygon.is_on_grid(),
    })
}
