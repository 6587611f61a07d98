//! What listeners are told.

use escarp_scene::Document;
use serde_json::{Value, json};

use super::{TestOwner, TestScript};

fn listener(owner: &TestOwner) -> TestScript {
    let mut listener = owner.connect();
    listener.call("subscribe", json!({ "events": ["changed"] }));
    listener
}

fn setting(key: &str, value: f64) -> Value {
    json!([{ "change": "set", "key": key, "value": value }])
}

#[test]
fn changes_within_one_frame_are_put_down_to_the_user_the_peers_and_the_script() {
    let owner = TestOwner::start();
    let mut listener = listener(&owner);
    owner.as_user(|session| {
        session.edit(|draft| draft.look.fog = 0.5).unwrap();
        let mut merged = Document::clone(session.committed_document());
        merged.sun.azimuth = 10.0;
        session.replace_with_merged(merged);
    });
    let mut script = owner.connect();
    script.call("hello", json!({ "client": "tide" }));
    script.set("view.exaggeration", 2);
    assert_eq!(listener.receive()["params"], json!({ "by": "peer", "changes": setting("sun.azimuth", 10.0) }));
    assert_eq!(listener.receive()["params"], json!({ "by": "user", "changes": setting("look.fog", 0.5) }));
    let by_script = json!({ "by": "script", "client": "tide", "changes": setting("view.exaggeration", 2.0) });
    assert_eq!(listener.receive()["params"], by_script);
}

#[test]
fn a_drag_is_reported_once_when_it_ends() {
    let owner = TestOwner::start();
    let mut listener = listener(&owner);
    for fog in [0.2, 0.3, 0.4] {
        owner.as_user(move |session| session.preview(&session.transaction(|draft| draft.look.fog = fog)?)).unwrap();
    }
    owner.as_user(|session| session.commit_preview());
    assert_eq!(listener.receive()["params"]["changes"], setting("look.fog", 0.4));
}

#[test]
fn a_listener_that_does_not_read_holds_nobody_back_and_is_told_how_much_it_missed() {
    const EDIT_COUNT: u64 = 120;
    let owner = TestOwner::start();
    let mut slow = listener(&owner);
    let mut script = owner.connect();
    // Each event is 50 KB, so they are several times what the queue and the socket hold.
    let text = |number: u64| format!("{number}{}", "-".repeat(50_000));
    (0..EDIT_COUNT).for_each(|number| script.set("look.materials", text(number)));
    let mut received_count = 0;
    let overflow = loop {
        let event = slow.receive();
        if event["method"] == "overflow" {
            break event;
        }
        assert!(event["params"]["changes"][0]["value"] == text(received_count));
        received_count += 1;
    };
    assert_eq!(overflow["params"]["dropped"], EDIT_COUNT - received_count);
    script.set("look.fog", 0.5);
    assert_eq!(slow.receive()["params"]["changes"], setting("look.fog", 0.5));
}
