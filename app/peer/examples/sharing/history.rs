//! How the time to merge and to join grows with a scene's history.

use std::time::Instant;

use escarp_scene::{Item, Tool};
use glam::DVec2;

use crate::Outcome;
use crate::member::{BenchPeer, options, wait_for};

const ITEM_COUNT: usize = 50;

pub fn run() -> Outcome {
    println!("Two peers edit while apart, restart and merge. Then a third joins.");
    [1000, 10_000].into_iter().try_for_each(measure)
}

fn measure(edit_count: usize) -> Outcome {
    let mut first = BenchPeer::share(options(None)?)?;
    let invitation = first.invitation()?;
    let second_folder = BenchPeer::join(&first, options(None)?)?.stop();
    edit(&mut first, edit_count)?;
    let first_folder = first.stop();
    let mut second = BenchPeer::join_from(second_folder, invitation.clone(), options(None)?)?;
    edit(&mut second, edit_count)?;
    let second_folder = second.stop();

    let start = Instant::now();
    let mut peers = Vec::new();
    for folder in [first_folder, second_folder] {
        peers.push(BenchPeer::join_from(folder, invitation.clone(), options(None)?)?);
    }
    wait_for(|| {
        peers.iter_mut().for_each(BenchPeer::poll);
        let [first, second] = [0, 1].map(|index| peers[index].session.document());
        first.items.len() == 2 * ITEM_COUNT && first.has_same_content(second)
    })?;
    let merge_time = start.elapsed();
    let third = BenchPeer::join(&peers[0], options(None)?)?;
    println!(
        "  {edit_count} edits each: merged in {:.2} s; joined in {:.2} s and {} kB",
        merge_time.as_secs_f64(),
        (start.elapsed() - merge_time).as_secs_f64(),
        third.peer.traffic().received_bytes / 1000
    );
    Ok(())
}

/// Adds items, and then moves them in turn.
fn edit(peer: &mut BenchPeer, edit_count: usize) -> Outcome {
    for index in 0..edit_count {
        let points = vec![DVec2::splat(index as f64)];
        peer.session.edit(|draft| match draft.items.get_mut(index % ITEM_COUNT) {
            Some(item) => item.points = points,
            None => _ = draft.add_item(Item::new(Tool::Point, points)),
        })?;
        peer.poll();
    }
    Ok(())
}
