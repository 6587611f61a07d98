//! Compares `docs/json-rpc.md` with the interface.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::TestOwner;
use crate::methods::{INTERFACE_VERSION, METHODS};

const REFERENCE: &str = include_str!("../../../../docs/json-rpc.md");

/// The cells of each row of the first table under a heading.
fn table(heading: &str) -> Vec<Vec<&'static str>> {
    let lines = REFERENCE.split_once(&format!("# {heading}\n")).unwrap().1.lines();
    let rows = lines.skip_while(|line| !line.starts_with('|')).take_while(|line| line.starts_with('|')).skip(2);
    rows.map(|row| row.split('|').skip(1).map(str::trim).collect()).collect()
}

fn quoted(text: &str) -> BTreeSet<&str> {
    text.split('`').skip(1).step_by(2).collect()
}

#[test]
fn it_lists_every_method_with_its_parameters() {
    assert!(REFERENCE.contains(&format!("This is version {INTERFACE_VERSION} ")));
    let rows = table("Methods");
    let names: BTreeSet<_> = rows.iter().flat_map(|row| quoted(row[0])).collect();
    assert_eq!(names, METHODS.iter().map(|(name, _)| *name).collect());
    let owner = TestOwner::start();
    let mut script = owner.connect();
    // The error for an unknown field lists the known ones.
    let mut known_fields = |method: &str, params: Value| {
        let message = script.response_to(method, params)["error"]["message"].as_str().unwrap().to_owned();
        quoted(message.split_once("unknown field `?`").unwrap().1).into_iter().map(String::from).collect::<Vec<_>>()
    };
    for row in rows {
        assert_eq!(
            known_fields(row[0].trim_matches('`'), json!({ "?": 0 })),
            Vec::from_iter(quoted(row[1])),
            "{}",
            row[0]
        );
    }
    let camera_fields: BTreeSet<_> = table("Cameras").iter().flat_map(|row| quoted(row[0])).collect();
    assert_eq!(known_fields("camera.set", json!({ "camera": { "?": 0 } })), Vec::from_iter(camera_fields));
}

#[test]
fn its_examples_get_their_answers_on_the_demo() {
    let owner = TestOwner::start();
    let mut script = owner.connect();
    script.call("open", json!({ "demo": true }));
    let marked = |mark| REFERENCE.lines().filter_map(move |line| line.trim_start().strip_prefix(mark));
    assert!(marked('→').count() > 0);
    for (call, answer) in marked('→').zip(marked('←')) {
        assert_eq!(script.exchange(call), serde_json::from_str::<Value>(answer).unwrap());
    }
}

#[test]
fn it_gives_the_limits() {
    let number = |row: &Vec<&str>| {
        let count: usize = row[1].split(' ').next().unwrap().replace(',', "").parse().unwrap();
        if row[1].ends_with("MiB") { count << 20 } else { count }
    };
    let limits = [
        crate::connection::MAX_MESSAGE_BYTES,
        crate::connection::MAX_CONNECTIONS,
        crate::rpc::MAX_BATCH_CALLS,
        crate::methods::editing::MAX_CHANGES,
        crate::methods::ground::MAX_POINTS,
        crate::methods::features::MAX_FEATURES,
        crate::methods::features::MAX_VERTICES,
        crate::methods::analysis::MAX_RASTER_CELLS as usize,
        escarp_engine::export::ImageOptions::MAX_IN_MEMORY_SIDE as usize,
        escarp_engine::Fleet::MAX_OBJECTS,
        crate::events::queue::MAX_QUEUED_BYTES,
    ];
    assert_eq!(table("Limits").iter().map(number).collect::<Vec<_>>(), limits);
}
