//! Sums over a polygon: its surface area, and the volumes to cut and to fill.
//!
//! Each is the polygon's exact plan area times a mean over the samples, which count by their share of it.

use glam::{DVec4, IVec2};

use super::map::OUTSIDE;
use super::net::{Net, neighbourhoods};
use super::outline::Outline;
use super::terrain::Terrain;
use super::{Map, Outcome, Study};
use crate::scene::Quantity;
use crate::{Result, in_parallel};

/// A polygon that covers fewer is sampled more finely than its DEM, since most would be on its edge.
const FEWEST_SAMPLES: f64 = 16_384.0;
const PARTLY_UNKNOWN: &str = "part of it is in a void or past the edge of the DEM";

pub fn area(study: Study) -> Result<Outcome> {
    let outline = Outline::new(study.site()?.grid, &study.item.points);
    let (plan_m2, mut terrain) = (outline.area_m2()?, Terrain::new(study, study.bounds())?.bounded()?);
    terrain.net = refined(study, terrain.net, plan_m2);
    let cell_m = terrain.net.cell_m() as f32;
    // The four right triangles about a sample are those of both ways to split the cells.
    let stretch = |[[_, north, _], [west, middle, east], [_, south, _]]: [[f32; 3]; 3]| {
        let slopes = |a: f32, b: f32| [[a, b], [b, a]].map(|[own, other]| if own.is_nan() { other } else { own });
        let [across, down] = [slopes(west, east), slopes(north, south)].map(|it| it.map(|it| (it - middle) / cell_m));
        across.iter().flat_map(|x| down.map(|y| (1.0 + x * x + y * y).sqrt())).sum::<f32>() / 4.0
    };
    let mean = means(study, &outline, terrain.net, |block| {
        Ok(neighbourhoods(&terrain.aproned(block, 1)?).map(stretch).collect())
    })?;
    Ok(Outcome::of(&terrain)
        .with("plan_m2", "Plan area", Quantity::Area, plan_m2)
        .with("surface_m2", "Surface area", Quantity::Area, if mean.is_whole { plan_m2 * mean.above } else { f64::NAN })
        .with("outline_m", "Perimeter", Quantity::Distance, outline.perimeter_m())
        .noting(!mean.is_whole, PARTLY_UNKNOWN))
}

/// Its map is the depth to fill, which is negative where the ground is cut.
pub fn cut_and_fill(study: Study, level_m: f64, against: Option<&str>) -> Result<Outcome> {
    let outline = Outline::new(study.site()?.grid, &study.item.points);
    let plan_m2 = outline.area_m2()?;
    let (mut ground, mut design) = match against {
        Some(name) => Terrain::apart(study, name, study.bounds()).map(|[ground, design]| (ground, Some(design)))?,
        None => (Terrain::new(study, study.bounds())?, None),
    };
    let finest = design.iter().map(|it| it.net).fold(ground.net, |a, b| if b.level < a.level { b } else { a });
    let net = refined(study, finest, plan_m2);
    design.iter_mut().chain([&mut ground]).for_each(|terrain| terrain.net = net);
    let (ground, inside) = (ground.bounded()?, outline.clone());
    let dem = design.iter().fold(ground.name.clone(), |ground, design| format!("{ground}, against {}", design.name));
    let depths = move |block: IVec2| {
        let design = design.as_ref().map(|design| design.block(block)).transpose()?;
        let depth = |(at, height): (usize, &f32)| design.as_ref().map_or(level_m as f32, |it| it[at]) - height;
        Ok(ground.block(block)?.iter().enumerate().map(depth).collect::<Vec<_>>())
    };
    let mean = means(study, &outline, net, &depths)?;
    let [cut_m3, fill_m3] = [mean.below, mean.above].map(|it| if mean.is_whole { it * plan_m2 } else { f64::NAN });
    let masked = move |block: IVec2| {
        let shares = inside.shares(net.lattice(block, 0));
        Ok(depths(block)?
            .into_iter()
            .zip(shares)
            .map(|(depth, share)| if share < 128 { OUTSIDE } else { depth })
            .collect())
    };
    Ok(Outcome { dem, ..Outcome::default() }
        .with("cut_m3", "Cut", Quantity::Volume, cut_m3)
        .with("fill_m3", "Fill", Quantity::Volume, fill_m3)
        .with("net_m3", "Fill less cut", Quantity::Volume, fill_m3 - cut_m3)
        .with("plan_m2", "Plan area", Quantity::Area, plan_m2)
        .with("deepest_m", "Deepest cut or fill", Quantity::Height, mean.greatest)
        .noting(!mean.is_whole, PARTLY_UNKNOWN)
        .mapped(Map::new(net, masked)))
}

fn refined(study: Study, net: Net, plan_m2: f64) -> Net {
    // A sliver's bounds may be far larger than it is.
    let area_m2 = plan_m2.max(study.bounds().area() / 256.0);
    let halvings = (FEWEST_SAMPLES * net.cell_m2() / area_m2).log(4.0).ceil().clamp(0.0, 10.0) as i32;
    Net::over(net.grid, (net.level - halvings).max(net.grid.finest_level()), study.bounds())
}

struct Means {
    /// Of the values' parts above zero, and of the sizes of their parts below.
    above: f64,
    below: f64,
    /// The size of the largest.
    greatest: f64,
    is_whole: bool,
}

fn means(
    study: Study,
    outline: &Outline,
    net: Net,
    values: impl Fn(IVec2) -> Result<Vec<f32>> + Sync,
) -> Result<Means> {
    let of_block = |&block: &IVec2| {
        study.progress.step()?;
        let (shares, mut sums, mut greatest) = (outline.shares(net.lattice(block, 0)), DVec4::ZERO, f64::NAN);
        let values = if shares.iter().any(|&share| share > 0) { values(block)? } else { Vec::new() };
        for (value, share) in values.into_iter().map(f64::from).zip(shares).filter(|&(_, share)| share > 0) {
            let parts = if value.is_nan() { DVec4::W } else { DVec4::new(value.max(0.0), (-value).max(0.0), 1.0, 0.0) };
            (sums, greatest) = (sums + parts * f64::from(share), greatest.max(value.abs()));
        }
        Ok((sums, greatest))
    };
    let blocks = net.blocks();
    study.progress.begin(blocks.len());
    let parts = in_parallel(&blocks, of_block).into_iter().collect::<Result<Vec<_>>>()?;
    let [above, below, known, unknown] = parts.iter().map(|(sums, _)| sums).sum::<DVec4>().to_array();
    let greatest = parts.iter().map(|&(_, greatest)| greatest).fold(f64::NAN, f64::max);
    Ok(Means { above: above / known, below: below / known, greatest, is_whole: unknown == 0.0 && outline.is_on_grid() })
}
