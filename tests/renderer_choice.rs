//! Choosing the renderer by its key and by its variable, and working with no graphics driver.

use std::process::Output;

use serde_json::Value;

use crate::maintenance::{ESCARP, doctor_check};
use crate::test_dir::{TestDir, TestImage, UNLIT, camera_flags};

/// Variables that leave wgpu with no adapter. The last one is for systems that do not use Vulkan.
pub const NO_DRIVER: [(&str, &str); 3] =
    [("VK_DRIVER_FILES", "absent.json"), ("VK_ICD_FILENAMES", "absent.json"), ("WGPU_BACKEND", "vulkan")];

fn run_with(dir: &TestDir, args: &str, renderer: &str, variables: &[(&str, &str)]) -> Output {
    dir.escarp_command(args).env("ESCARP_RENDERER", renderer).envs(variables.iter().copied()).output().unwrap()
}

#[test]
fn a_picture_is_rendered_with_no_graphics_driver() {
    let dir = TestDir::with_flat_terrain(120);
    let camera = camera_flags([0.0, 0.0, 600.0], [0.0; 3]);
    let args = format!("render dem.tif photo.tif {UNLIT} {camera} --size 64x40 -o a.png");
    let output = run_with(&dir, &args, "auto", &NO_DRIVER);
    assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
    assert!(TestImage::open(&dir.path("a.png")).colors.iter().flatten().all(|value| value.abs_diff(120) <= 1));
}

#[test]
fn the_key_takes_precedence_over_the_variable() {
    let dir = TestDir::with_flat_terrain(0);
    let succeeds = |variable, key| {
        let args = format!("render dem.tif {UNLIT} --size 16x16 -o a.png --set view.renderer={key}");
        run_with(&dir, &args, variable, &NO_DRIVER).status.success()
    };
    assert!(succeeds("gpu", "cpu") && succeeds("cpu", "auto"));
    assert!(!succeeds("cpu", "gpu") && !succeeds("gpu", "auto"));
}

#[test]
fn a_bad_variable_is_a_usage_error_that_lists_the_renderers() {
    let output = run_with(&TestDir::new(), "render -o a.png", "vulkan", &[]);
    let message = String::from_utf8_lossy(&output.stderr);
    assert_eq!(output.status.code(), Some(2), "{message}");
    assert!(message.contains("ESCARP_RENDERER") && message.contains("auto, cpu or gpu"), "{message}");
}

#[test]
fn the_benchmark_names_its_renderer() {
    let dir = TestDir::with_flat_terrain(0);
    for renderer in ["cpu", "gpu"] {
        let output = run_with(&dir, &format!("bench dem.tif {UNLIT} --frames 1 --size 32x32 --json"), renderer, &[]);
        assert_eq!(serde_json::from_slice::<Value>(&output.stdout).unwrap()["renderer"], renderer);
    }
}

#[test]
fn doctor_needs_an_adapter_only_if_the_gpu_is_chosen() {
    let dir = TestDir::new();
    let check =
        |renderer, name| doctor_check(&dir, ESCARP, &[&NO_DRIVER[..], &[("ESCARP_RENDERER", renderer)]].concat(), name);
    for renderer in ["auto", "cpu"] {
        let (status, adapter) = check(renderer, "adapter");
        assert!(status == 0 && adapter["status"] == "ok", "{adapter}");
        assert!(check(renderer, "renderer").1["found"].as_str().unwrap().starts_with("CPU"));
    }
    let (status, adapter) = check("gpu", "adapter");
    assert!(status == 1 && adapter["status"] == "fault" && adapter.to_string().contains("WGPU_BACKEND"), "{adapter}");
}
