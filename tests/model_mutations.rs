//! Seeded mutations of LandXML, OBJ, glTF, DXF and DWG files. Each must open or be refused, with no panic, and within
//! a cap on processor time and memory.
#![cfg(target_os = "linux")]

use fastrand::Rng;

use crate::dxf::{FACE, block, dxf_text, to_dwg};
use crate::gltf_files::{draco_square, meshopt_square, sparse_instanced_square, textured_square};
use crate::test_dir::TestDir;

const MUTANTS_PER_FILE: usize = 60;
/// These are far above what any run needs, and end only one that hangs or allocates without bound.
const CAPS: &str = "--cpu=120 --data=4000000000";
const EXTREME_NUMBERS: [&str; 12] =
    ["0", "-1", "1", "3", "255", "65536", "4294967295", "99999999999999999999", "1e-9", "1e30", "-1e308", "NaN"];

/// Makes from one to four changes: to a number, to a byte, or to the order or the length of the bytes.
fn mutate(original: &[u8], random: &mut Rng) -> Vec<u8> {
    let mut bytes = original.to_vec();
    for _ in 0..random.usize(1..=4) {
        let start = random.usize(..bytes.len());
        let end = bytes.len().min(start + random.usize(1..40));
        match random.u8(..10) {
            0 if start > 0 => bytes.truncate(start),
            1 if start > 0 => _ = bytes.drain(start..end),
            2 => _ = bytes.splice(start..start, bytes[start..end].to_vec()),
            3 | 4 => bytes[start] = random.u8(..),
            _ => {
                let Some(first) = (start..bytes.len()).find(|&index| bytes[index].is_ascii_digit()) else { continue };
                let length = bytes[first..].iter().take_while(|byte| byte.is_ascii_digit() || **byte == b'.').count();
                bytes.splice(first..first + length, random.choice(EXTREME_NUMBERS).unwrap().bytes());
            }
        }
    }
    bytes
}

/// Opens the mutants of one file in one run. `write` writes a mutant under a stem, and returns the files to open.
pub fn check_mutants(dir: &TestDir, original: &[u8], write: impl Fn(&str, &[u8]) -> String) {
    dir.run_ok(&format!("info {}", write("original", original)));
    let mut random = Rng::with_seed(original.len() as u64);
    let names: Vec<_> =
        (0..MUTANTS_PER_FILE).map(|index| write(&format!("mutant{index}"), &mutate(original, &mut random))).collect();
    let mut command = dir.isolated_command("prlimit");
    let output = command
        .args(CAPS.split(' '))
        .args([env!("CARGO_BIN_EXE_escarp"), "info"])
        .args(names.iter().flat_map(|names| names.split(' ')))
        .output()
        .unwrap();
    let messages = String::from_utf8_lossy(&output.stderr);
    assert!(
        matches!(output.status.code(), Some(0 | 1)) && !messages.contains("panicked"),
        "{}: {messages}",
        output.status
    );
}

pub fn check_mutants_of_file(dir: &TestDir, extension: &str, original: impl AsRef<[u8]>) {
    check_mutants(dir, original.as_ref(), |stem, bytes| {
        let name = format!("{stem}.{extension}");
        dir.write(&name, bytes);
        name
    });
}

#[test]
fn mutated_landxml_opens_or_is_refused() {
    let text = r#"<?xml version="1.0" encoding="UTF-8"?><LandXML><Units><Metric linearUnit="meter"/></Units>
        <CgPoints><CgPoint name="9">50 50 12</CgPoint></CgPoints><Surfaces><Surface name="A&amp;B"><Definition>
        <Pnts><P id="1">0 0 10</P><P id="2">0 90.5 11</P><P id="3">80 0 12</P><P id="4" pntRef="9"/></Pnts>
        <Faces><F>1 2 4</F><F i="1">2 3 4</F><F>1 4 3</F></Faces></Definition></Surface></Surfaces></LandXML>"#;
    check_mutants_of_file(&TestDir::new(), "xml", text);
}

#[test]
fn mutated_obj_opens_or_is_refused() {
    let dir = TestDir::new();
    let mtl = "newmtl wall\nKd 0.5 0.2 1\nmap_Kd -s 2 2 1 -clamp on wall.png\nnewmtl wire\nKd 1\n";
    let obj = "mtllib wall.mtl\nv 3 0 0\nv 3 1 0\nv 1 1 0\nv 1 3 0\nv 0 3 0\nv 0 0 2\nvt 0 1\nvn 0 0 1\nusemtl wall
        f 1/1/1 2/1/1 3/1/1 \\\n4/1/1 5/1/1 6/1/1\ng roof\nf -1 -2 -3\nusemtl wire\nl 1 2 6\n";
    dir.write_png("wall.png", &[[9; 4]; 2]);
    dir.write("wall.mtl", mtl);
    check_mutants_of_file(&dir, "obj", obj);
    check_mutants(&dir, mtl.as_bytes(), |stem, bytes| {
        dir.write(&format!("{stem}.mtl"), bytes);
        dir.write(&format!("{stem}.obj"), obj.replace("wall.mtl", &format!("{stem}.mtl")));
        format!("{stem}.obj")
    });
}

#[test]
fn mutated_gltf_opens_or_is_refused() {
    let dir = TestDir::new();
    dir.write_png("image.JPG", &[[9; 4]; 2]);
    for file in [textured_square(), meshopt_square(), draco_square(), sparse_instanced_square()] {
        file.write(&dir);
        let text = file.json.to_string();
        check_mutants_of_file(&dir, "gltf", &text);
        check_mutants(&dir, &file.bytes, |stem, bytes| {
            dir.write(&format!("{stem}.bin"), bytes);
            dir.write(&format!("{stem}.gltf"), text.replace("the%20data", stem));
            format!("{stem}.gltf")
        });
    }
}

#[test]
fn mutated_dxf_and_dwg_open_or_are_refused() {
    let dir = TestDir::new();
    let entities = "0 INSERT 8 iced 2 TILE 10 3 20 0 30 0 41 2 70 3 44 4
        0 ARC 8 fence 10 0 20 0 40 50 50 10 51 170 0 CIRCLE 39 5 10 9 20 9 40 4
        0 ELLIPSE 10 0 20 0 11 50 21 0 40 0.5 41 0 42 3 0 LWPOLYLINE 90 2 43 2 10 50 20 0 42 1 10 -50 20 0
        0 SPLINE 70 8 71 2 72 6 73 3 40 0 40 0 40 0 40 1 40 1 40 1 10 0 20 0 10 5 20 9 10 9 20 0
        0 SPLINE 70 9 71 3 74 3 11 0 21 0 11 5 21 9 11 9 21 0 0 TEXT 10 1 20 1 40 2 1 Well
        0 HATCH 10 0 20 0 30 0 2 LINES 70 0 71 0 91 1 92 3 72 1 73 1 93 2 10 9 20 0 42 1 10 -9 20 0 42 0 97 0
        75 0 76 1 52 0 41 1 77 0 78 1 53 0 43 0 44 0 45 0 46 2 79 2 49 3 49 -1 98 0";
    let text = dxf_text("9 $ACADVER 1 AC1015 9 $INSUNITS 70 6 9 $LTSCALE 40 2", &block("TILE", FACE), entities, "");
    check_mutants_of_file(&dir, "dxf", &text);
    check_mutants_of_file(&dir, "dwg", to_dwg(&dir, "original.dxf"));
}
