//! Where content comes from when its owner is not a neighbour, or has gone.

use super::*;

#[test]
fn content_passes_along_a_chain_of_viewers_who_keep_what_they_pass_on() {
    let mut anna = TestMachine::new("Anna").share_site();
    let mut ben = TestMachine::without_copy("Ben").join_through(&anna, Access::View);
    let mut cleo = TestMachine::without_copy("Cleo").join_through(&ben, Access::View);
    let mut dan = TestMachine::without_copy("Dan").join_through(&cleo, Access::View);
    load(&mut [&mut anna, &mut ben, &mut cleo, &mut dan]);
    assert_eq!((dan.height(2000.0), dan.well_owners().len()), (Some(100.0), 3));
    drop((anna, cleo, dan));
    // Only Dan has asked for the one tile, and nobody for the other.
    assert_eq!([ben.height(2000.0), ben.height(20.0)], [Some(100.0), None]);
}

#[test]
fn a_joiner_gets_everything_from_a_copy_after_the_owner_has_gone() {
    let mut anna = TestMachine::new("Anna").share_site();
    let mut ben = TestMachine::new("Ben").join_through(&anna, Access::View);
    load_until(&mut [&mut anna, &mut ben], |peers| peers[1].has_copied(CopyState::Complete));
    assert_eq!(ben.peer.copy_status().fraction, 1.0);
    drop(anna);
    let mut cleo = TestMachine::without_copy("Cleo").join_through(&ben, Access::View);
    let mut dan = TestMachine::new("Dan").join_through(&cleo, Access::View);
    load_until(&mut [&mut ben, &mut cleo, &mut dan], |peers| peers[2].has_copied(CopyState::Complete));
    load(&mut [&mut dan]);
    assert_eq!(dan.peer.copy_status().copied_bytes, ben.peer.copy_status().copied_bytes);
    drop((ben, cleo));
    assert_eq!([dan.height(20.0), dan.height(2900.0)], [Some(100.0); 2]);
}

#[test]
fn a_copy_stops_at_its_limit_with_the_coarse_pieces() {
    let machine = TestMachine::new("Anna");
    let dem = machine.write_dem("dem", 300, 10.0, 100);
    let mut anna = machine.share_files(&[dem], &[]);
    let mut ben = TestMachine::with("Ben", |options| options.copy_limit_bytes = 1).join_through(&anna, Access::View);
    load_until(&mut [&mut anna, &mut ben], |peers| peers[1].has_copied(CopyState::AtLimit));
    assert_eq!(ben.peer.copy_status().fraction, 0.2);
    drop(anna);
    load(&mut [&mut ben]);
    let site = ben.session.site().unwrap();
    assert!(site.heights.tile(site.grid.root()).is_ok() && ben.height(20.0).is_none());
}

#[test]
fn layers_are_offline_while_nobody_has_them_and_open_when_their_owner_returns() {
    let anna = TestMachine::new("Anna").share_site();
    let annas_invitation = anna.invitation(Access::Edit);
    let mut ben = TestMachine::without_copy("Ben").join_through(&anna, Access::Edit);
    let machine = anna.stop();
    load_until(&mut [&mut ben], |peers| peers[0].is_offline("dem") && peers[0].is_offline("wells"));

    let mut anna = machine.join(&[annas_invitation, ben.invitation(Access::Edit)]);
    load_until(&mut [&mut anna, &mut ben], |peers| peers[1].has_all_ready());
    assert_eq!(ben.height(20.0), Some(100.0));
}

#[test]
fn a_peer_that_declines_content_still_edits_and_is_routed_around() {
    let mut anna = TestMachine::new("Anna").share_site();
    let mut ben = TestMachine::with("Ben", |options| options.takes_content = false).join_through(&anna, Access::Edit);
    ben.add_point("Gate");
    load_until(&mut [&mut anna, &mut ben], |peers| peers[0].item_names() == ["Gate"] && peers[1].is_offline("dem"));
    assert_eq!(ben.peer.copy_status().state, CopyState::Off);

    // The links form a square, with Ben and Cleo between Anna and Dan.
    let mut cleo = TestMachine::without_copy("Cleo").join_through(&anna, Access::View);
    let mut dan = TestMachine::without_copy("Dan").join(&[&ben, &cleo].map(|peer| peer.invitation(Access::View)));
    load_until(&mut [&mut anna, &mut ben, &mut cleo, &mut dan], |peers| peers[3].has_all_ready());
    assert_eq!(dan.height(20.0), Some(100.0));
    assert!(ben.is_offline("dem") && ben.is_offline("wells"));

    ben.peer.set_keeps_copy(false);
    ben.peer.set_takes_content(true);
    load_until(&mut [&mut anna, &mut ben], |peers| peers[1].has_all_ready());
    assert_eq!(ben.height(20.0), Some(100.0));
    ben.peer.set_takes_content(false);
    assert_eq!([ben.height(30.0), ben.height(2000.0)], [Some(100.0), None]);
}

#[test]
fn requests_are_spread_over_the_holders_and_a_failed_one_is_asked_last() {
    use std::collections::BTreeMap;
    use std::time::Duration;

    use super::super::routes::{RouteOutcome, RouteTable};

    let anna = TestMachine::new("Anna").share_site();
    let set = anna.peer.node.content.offers().sets().next().unwrap();
    let holder = anna.peer.node.roster.lock().own().clone();
    let mut records = [holder.clone(), holder.clone(), holder];
    let ids = [1, 2, 3].map(|seed| iroh::SecretKey::from_bytes(&[seed; 32]).public());
    for (record, id) in records.iter_mut().zip(ids) {
        (record.id, record.neighbours) = (id, ids.into_iter().filter(|&other| other != id).collect());
    }
    let mut table = RouteTable::default();
    table.set_members(&records[0], &records.iter().map(|record| (record.id, record)).collect::<BTreeMap<_, _>>());
    let start_best = |table: &mut RouteTable| {
        let route = table.choose(set).to_whole_sets[0].clone();
        table.start_request(&route);
        route
    };
    let (first, second) = (start_best(&mut table), start_best(&mut table));
    assert!(first != second && (first.len(), second.len()) == (1, 1));
    table.finish_request(&first, Duration::ZERO, RouteOutcome::Failed);
    let routes = table.choose(set).to_whole_sets;
    assert_eq!((routes.len(), &routes[0], &routes[3]), (4, &second, &first));
}
