//! Uses the ground to guess which columns of a table with no header are X and Y. Surveyors export both orders.

use escarp_core::{Diagnostic, DiagnosticCode, Error, Progress};
use escarp_scene::{Layer, Role};
use glam::DVec2;

use super::OpenLayer;
use super::data_cache::DataCache;
use crate::source::{ColumnOrder, GeorefStatus, column_advice, column_orders, stated_crs, unnamed_column};
use crate::space::{Crs, Transform};

/// Opens each table that failed for lack of a header again, if just one order of its columns puts it on the ground.
pub fn guess_columns(layers: &mut [OpenLayer], data_cache: &mut DataCache, progress: &Progress) {
    for index in 0..layers.len() {
        let mut entry = layers[index].entry().clone();
        let needs_setting = layers[index].failure().is_some_and(|failure| failure.code == DiagnosticCode::NeedsSetting);
        if !needs_setting || entry.x_field.is_some() || entry.y_field.is_some() {
            continue;
        }
        let orders = column_orders(&entry, progress).unwrap_or_default();
        let ground = ground_layers(layers);
        if orders.is_empty() || ground.is_empty() {
            continue;
        }
        let key = entry.key();
        let cause = match &orders_on_ground(&orders, &entry, &ground)[..] {
            &[[x, y]] => {
                entry.x_field = Some(unnamed_column(x));
                entry.y_field = Some(unnamed_column(y));
                layers[index].set_data(data_cache.open(&entry));
                let message = format!(
                    "no header names its coordinates; column {x} was taken as X and column {y} as Y, since only that \
                     order puts its points on the ground; if wrong, set {key}.x_field and {key}.y_field"
                );
                let warning = Diagnostic::warning(DiagnosticCode::Contents, message).with_setting("x_field");
                layers[index].diagnostics.push(warning);
                continue;
            }
            [] => format!("no order of its columns puts its points on the ground; set {key}.crs if that differs, or"),
            several => {
                let choices: Vec<_> = several.iter().map(|[x, y]| format!("X in column {x} and Y in {y}")).collect();
                format!("their order is ambiguous: its points are on the ground with {};", choices.join(", or with "))
            }
        };
        let cause = format!("no header names its coordinates, and {cause} {}", column_advice(&entry));
        layers[index].fail(Diagnostic::from(Error::needs_setting(&entry.path, cause)).with_setting("x_field"));
    }
}

/// The DEMs that have a position or, if there are none, the local imagery and the vector layers.
fn ground_layers(layers: &[OpenLayer]) -> Vec<&OpenLayer> {
    let has_position = |layer: &&OpenLayer| {
        !escarp_core::location::is_web_map(&layer.layer.path)
            && layer.mosaic().map_or(layer.role() == Some(Role::Vector), |mosaic| mosaic.position != GeorefStatus::Bare)
    };
    let (dems, others): (Vec<_>, Vec<_>) = layers.iter().filter(has_position).partition(|layer| layer.dem().is_some());
    if dems.is_empty() { others } else { dems }
}

/// The column numbers of each order that puts points on the ground, and at least half as many as the best order does.
fn orders_on_ground(orders: &[ColumnOrder], table: &Layer, ground: &[&OpenLayer]) -> Vec<[usize; 2]> {
    let stated = stated_crs(table);
    let wgs84 = Crs::parse("EPSG:4326").ok();
    let mut counts = vec![0; orders.len()];
    for info in ground.iter().filter_map(|layer| layer.info()) {
        // As for any vector layer, coordinates with no CRS are in the ground's CRS or in degrees.
        let table_crss = if stated.is_some() { vec![&stated] } else { vec![&info.crs, &wgs84] };
        for table_crs in table_crss {
            let transform = table_crs.as_ref().zip(info.crs.as_ref()).map(|(from, to)| Transform::new(from, to));
            let Ok(transform) = transform.transpose() else { continue };
            let is_geographic = table_crs.as_ref().is_some_and(Crs::is_geographic);
            let is_on_ground = |&&point: &&DVec2| {
                (!is_geographic || Crs::may_be_degrees(point))
                    && info.extent.contains(transform.as_ref().map_or(point, |transform| transform.point(point)))
            };
            for (count, order) in counts.iter_mut().zip(orders) {
                *count = order.points.iter().filter(is_on_ground).count().max(*count);
            }
        }
    }
    let best = counts.iter().copied().max().unwrap_or(0);
    let landing = orders.iter().zip(counts).filter(|&(_, count)| count > 0 && 2 * count >= best);
    landing.map(|(order, _)| order.numbers).collect()
}
