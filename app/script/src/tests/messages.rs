//! JSON-RPC 2.0 itself, and what bad messages do.

use std::net::Shutdown;

use serde_json::{Value, json};

use super::{TestOwner, request};
use crate::connection::MAX_MESSAGE_BYTES;
use crate::rpc::MAX_BATCH_CALLS;

#[test]
fn each_kind_of_bad_message_gets_its_error_and_the_connection_goes_on() {
    let owner = TestOwner::start();
    let mut script = owner.connect();
    script.set("look.fog", 0.25);
    let deep = "[".repeat(100_000);
    let long_batch = json!(vec![0; MAX_BATCH_CALLS + 1]).to_string();
    let too_long = vec![b'7'; 2 * MAX_MESSAGE_BYTES + 5];
    let cases: [(&[u8], i32, Value); 15] = [
        (b"{", -32700, Value::Null),
        (b"\"\xff\"", -32700, Value::Null),
        (deep.as_bytes(), -32700, Value::Null),
        (b"[]", -32600, Value::Null),
        (b"7", -32600, Value::Null),
        (br#"{"id": 5, "method": "undo"}"#, -32600, json!(5)),
        (br#"{"jsonrpc": "2.0", "method": 1}"#, -32600, Value::Null),
        (br#"{"jsonrpc": "2.0", "id": [], "method": "undo"}"#, -32600, Value::Null),
        (br#"{"jsonrpc": "2.0", "id": 1, "method": "undo", "params": 3}"#, -32600, json!(1)),
        (br#"{"jsonrpc": "2.0", "id": "a", "method": "undone"}"#, -32601, json!("a")),
        (br#"{"jsonrpc": "2.0", "id": null, "method": "get"}"#, -32602, Value::Null),
        (br#"{"jsonrpc": "2.0", "id": 1, "method": "get", "params": ["look"]}"#, -32602, json!(1)),
        (br#"{"jsonrpc": "2.0", "id": 1, "method": "hello", "params": {"version": 2}}"#, 9, json!(1)),
        (long_batch.as_bytes(), 8, Value::Null),
        (&too_long, 8, Value::Null),
    ];
    for (line, code, id) in cases {
        let response = script.exchange(line);
        assert_eq!((&response["error"]["code"], &response["id"]), (&json!(code), &id), "{response}");
        assert_eq!(script.get("look.fog"), 0.25);
    }
}

#[test]
fn a_batch_runs_in_order_and_notifications_get_no_answer_even_if_they_fail() {
    let owner = TestOwner::start();
    let mut script = owner.connect();
    let notification =
        |fog: f64| json!({ "jsonrpc": "2.0", "method": "set", "params": { "values": { "look.fog": fog } } });
    script.send(notification(-1.0).to_string());
    script.send(json!([notification(0.1), notification(0.2)]).to_string());
    script.send(" \r");
    let get = request("get", json!({ "key": "look.fog" }));
    let responses = script.exchange(json!([get, notification(0.3), 1, get]).to_string());
    assert_eq!(responses.as_array().unwrap().len(), 3);
    assert_eq!([&responses[0]["result"], &responses[2]["result"]], [0.2, 0.3]);
    assert_eq!(responses[1]["error"]["code"], -32600);
}

#[test]
fn a_script_that_has_stopped_sending_still_gets_its_answers() {
    let owner = TestOwner::start();
    let mut script = owner.connect();
    let waiting = owner.user_actions.send(Box::new(|_| std::thread::sleep(std::time::Duration::from_millis(200))));
    waiting.unwrap();
    script.send(json!([request("status", json!({})), request("wait", json!({}))]).to_string());
    script.0.get_ref().shutdown(Shutdown::Write).unwrap();
    assert_eq!(script.receive()[1]["result"], json!({ "failures": [] }));
    assert_eq!(script.receive(), Value::Null);
}

#[test]
fn an_edit_with_one_invalid_change_changes_nothing() {
    let owner = TestOwner::start();
    let mut script = owner.connect();
    for (key, value, code) in
        [("view.fov", json!(900), 2), ("sun.azimuth", json!("east"), 2), ("sun.size", json!(1), 1)]
    {
        let values = json!({ "look.fog": 0.5, "view.exaggeration": 2, key: value });
        assert_eq!(script.response_to("set", json!({ "values": values }))["error"]["code"], code);
        assert_eq!([script.get("look.fog"), script.get("view.exaggeration")], [1.0, 1.0]);
    }
    assert_eq!(script.call("undo", json!({})), false);
}

#[test]
fn a_script_cannot_discard_the_users_unsaved_work_by_accident() {
    let owner = TestOwner::start();
    let mut script = owner.connect();
    owner.as_user(|session| session.edit(|draft| draft.look.fog = 0.5)).unwrap();
    assert_eq!(script.response_to("open", json!({}))["error"]["code"], 3);
    assert_eq!(script.get("look.fog"), 0.5);
    script.call("open", json!({ "discard_changes": true }));
    assert_eq!(script.get("look.fog"), 1.0);
}

#[test]
fn no_mutation_of_a_valid_call_is_a_fault_or_goes_unanswered() {
    let owner = TestOwner::start();
    let mut script = owner.connect();
    script.call("open", json!({ "demo": true }));
    let at = json!([-107.06, 38.95]);
    let camera = json!({ "eye": [-107.06, 38.95, 4000], "target": [-107.07, 38.96, 3000], "fov": 40, "roll": 1 });
    let add = |list: &str, value: Value| json!({ "change": "add", "key": list, "value": value });
    let calls = [
        request("get", json!({ "key": "layers[0].opacity", "crs": "scene" })),
        request("keys", json!({ "key": "layers.summits" })),
        request("set", json!({ "values": { "view.off_axis": [-1, 1, -1, 1], "sun.time": "2026-06-21 10:00" } })),
        request("edit", json!({ "changes": [add("items", json!({ "tool": "mast", "points": [at], "height_m": 3 }))] })),
        request("edit", json!({ "changes": [add("bookmarks", json!({ "name": "a", "camera": camera }))] })),
        request(
            "edit",
            json!({ "changes": [add("keyframes", json!({ "secs": 1 })), add("comments", json!({ "text": "a", "place": at }))] }),
        ),
        request("edit", json!({ "changes": [{ "change": "move", "key": "layers[0]", "value": 0 }] })),
        request("camera.set", json!({ "camera": camera })),
        request("heights", json!({ "points": [at, at], "crs": "scene" })),
        request("heights", json!({ "points": { "float64": "AAAAAAAA+H8AAAAAAAD4fw==" } })),
        request("features", json!({ "layer": "layers.summits", "bounds": [-108, 38, -107, 39], "limit": 2 })),
        request("analyze", json!({ "item": { "tool": "profile", "points": [at, [-107.061, 38.95]] }, "step_m": 10 })),
        request("fleet.create", json!({ "name": "a", "shape": "box", "min_size_px": 3 })),
        request(
            "fleet.move",
            json!({ "name": "a", "positions": [at, at], "ids": [1, 2], "colors": 255, "scales": [1, 2] }),
        ),
        request("overrides.set", json!({ "values": { "look.fog": 2 } })),
    ];
    let odd_values =
        json!([null, true, -1, 0, 1e-300, 1e300, -1e39, 4_294_967_296u64, "", "a.\"", "items[", [], [[]], [1], {}]);
    let odd_values = odd_values.as_array().unwrap();
    let mut random = fastrand::Rng::with_seed(7);
    for call in &calls {
        assert!(script.exchange(call.to_string()).get("result").is_some(), "{call}");
        for _ in 0..60 {
            let mut mutated = call.clone();
            *random_part(&mut mutated["params"], &mut random) = random.choice(odd_values).unwrap().clone();
            let response = script.exchange(mutated.to_string());
            assert!(response["id"] == 1 && response["error"]["code"] != -32603, "{mutated} gave {response}");
        }
    }
}

fn random_part<'a>(value: &'a mut Value, random: &mut fastrand::Rng) -> &'a mut Value {
    let count = value.as_array().map(Vec::len).or(value.as_object().map(|members| members.len())).unwrap_or(0);
    if count == 0 || random.u8(..10) == 0 {
        return value;
    }
    let index = random.usize(..count);
    let part = match value {
        Value::Object(members) => members.values_mut().nth(index).unwrap(),
        list => &mut list[index],
    };
    random_part(part, random)
}
