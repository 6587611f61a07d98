//! The switch that allows scripts.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::UnixStream;

use super::*;

#[test]
fn a_script_can_edit_only_while_the_switch_is_on() {
    let folder = create_site_folder();
    let sockets = folder.path().join("scripts");
    let mut app = TestApp::open(folder.path(), &["dem.tif"]);
    app.harness.state_mut().as_mut().unwrap().panels.scripting.options.folder = sockets.clone();
    assert!(app.window().panels.scripting.server.is_none());
    let switch = |app: &mut TestApp| ["File", "Allow scripts"].into_iter().for_each(|label| app.press(label));
    switch(&mut app);
    let address = sockets.read_dir().unwrap().next().unwrap().unwrap().path();
    let mut script = UnixStream::connect(&address).unwrap();
    writeln!(script, r#"{{"jsonrpc": "2.0", "method": "set", "params": {{"values": {{"look.fog": 0.5}}}}}}"#).unwrap();
    app.wait_until(|app| app.document().look.fog == 0.5);
    app.wait_until(|app| app.shows("Script connected"));
    app.press("Undo");
    assert_eq!(app.document().look.fog, 1.0);

    switch(&mut app);
    assert_eq!(BufReader::new(script).lines().count(), 0);
    app.wait_until(|_| !address.exists());
}
