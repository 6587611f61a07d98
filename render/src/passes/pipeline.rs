//! A cache of render and compute pipelines. Each pipeline is compiled by its own task when it is first requested.

use std::sync::{Arc, OnceLock};

use escarp_core::{Error, Task, Wake};
use rustc_hash::FxHashMap;
use wgpu::naga;

use super::shaders::Shader;
use crate::{Gpu, RenderTarget};

/// The name of a task that compiles a pipeline.
const COMPILE_TASK_NAME: &str = "compiling a shader";

/// Describes a render pipeline. The shader's entry points must be named `vertex` and `fragment`.
#[derive(Clone, Copy)]
pub struct PipelineDesc {
    pub shader: Shader,
    /// The tightly packed attributes of an instance, in vertex buffer 0.
    pub instance_attributes: &'static [wgpu::VertexAttribute],
    /// The tightly packed attributes of a vertex, in vertex buffer 1.
    pub vertex_attributes: &'static [wgpu::VertexAttribute],
    pub topology: Topology,
    pub targets: &'static [Option<wgpu::ColorTargetState>],
    /// The depth buffer's format, if there is one. The depth test is `GreaterEqual`.
    pub depth_format: Option<wgpu::TextureFormat>,
}

/// A pipeline's primitive topology and face culling.
#[derive(Clone, Copy)]
pub enum Topology {
    /// One triangle strip for each instance, with back faces culled.
    Strip,
    /// A triangle list with back faces culled. A software driver draws a long list much faster than many strips.
    List,
    TwoSidedList,
}

pub const G_BUFFER_TARGETS: &[Option<wgpu::ColorTargetState>] =
    &[Some(opaque_target(RenderTarget::COLOR_FORMAT)), Some(opaque_target(RenderTarget::SURFACE_FORMAT))];

/// A colour target with no blending.
pub const fn opaque_target(format: wgpu::TextureFormat) -> wgpu::ColorTargetState {
    wgpu::ColorTargetState { format, blend: None, write_mask: wgpu::ColorWrites::ALL }
}

/// The name and the value of each of a shader's boolean `override` constants.
pub type Overrides<'a> = &'a [(&'static str, bool)];

pub struct CompiledPipeline<P> {
    pub pipeline: P,
    /// The binding number and the WGSL name of each resource that the pipeline uses.
    pub bindings: Vec<(u32, String)>,
}

/// A pipeline's name, and one bit for the value of each `override` constant.
type PipelineKey = (PipelineName, u32);
/// A render pipeline's shader name and colour targets, or a compute pipeline's entry point and no targets.
type PipelineName = (&'static str, &'static [Option<wgpu::ColorTargetState>]);
/// A pipeline's cell is empty while the pipeline is being compiled, and holds `None` if that failed.
type PipelineMap<P> = FxHashMap<PipelineKey, Arc<OnceLock<Option<CompiledPipeline<P>>>>>;

pub struct PipelineCache {
    render: PipelineMap<wgpu::RenderPipeline>,
    compute: PipelineMap<wgpu::ComputePipeline>,
    compilers: CompilerTasks,
}

struct CompilerTasks {
    gpu: Gpu,
    wake: Wake,
    /// Dropping a task waits for it. The driver must not be in use on another thread when the process exits.
    tasks: Vec<Task<()>>,
}

impl PipelineCache {
    pub fn new(gpu: Gpu, wake: Wake) -> Self {
        let compilers = CompilerTasks { gpu, wake, tasks: Vec::new() };
        Self { render: PipelineMap::default(), compute: PipelineMap::default(), compilers }
    }

    /// Returns `None` until the pipeline has been compiled.
    pub fn render(
        &mut self,
        desc: PipelineDesc,
        overrides: Overrides,
    ) -> Option<&CompiledPipeline<wgpu::RenderPipeline>> {
        let build = move |gpu: &Gpu, overrides: Overrides| {
            let entry_points = ["vertex", "fragment"];
            compile(gpu, desc.shader, &entry_points, overrides, |module, options| desc.build(gpu, module, options))
        };
        self.compilers.get_or_compile(&mut self.render, (desc.shader.name, desc.targets), overrides, build)
    }

    /// Returns `None` until the pipeline has been compiled. `entry_point` must be unique among all shaders.
    pub fn compute(
        &mut self,
        shader: Shader,
        entry_point: &'static str,
        overrides: Overrides,
    ) -> Option<&CompiledPipeline<wgpu::ComputePipeline>> {
        let build = move |gpu: &Gpu, overrides: Overrides| {
            compile(gpu, shader, &[entry_point], overrides, |module, compilation_options| {
                gpu.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                    label: Some(entry_point),
                    layout: None,
                    module,
                    entry_point: Some(entry_point),
                    compilation_options,
                    cache: None,
                })
            })
        };
        self.compilers.get_or_compile(&mut self.compute, (entry_point, &[]), overrides, build)
    }

    pub fn is_compiling(&self) -> bool {
        self.render.values().any(|cell| cell.get().is_none()) || self.compute.values().any(|cell| cell.get().is_none())
    }

    /// Blocks until every requested pipeline has been compiled.
    pub fn wait(&mut self) {
        // A task reports its own failure, as an error of the device.
        self.compilers.tasks.drain(..).for_each(|task| drop(task.wait()));
    }
}

impl CompilerTasks {
    /// Returns the pipeline if it is ready. The first request starts a task that runs `build`. If that panics, the
    /// device is given an error, since no frame that needs the pipeline can be drawn.
    fn get_or_compile<'a, P: Send + Sync + 'static>(
        &mut self,
        cache: &'a mut PipelineMap<P>,
        name: PipelineName,
        overrides: Overrides,
        build: impl FnOnce(&Gpu, Overrides) -> CompiledPipeline<P> + Send + 'static,
    ) -> Option<&'a CompiledPipeline<P>> {
        let override_bits = overrides.iter().fold(0, |bits, &(_, is_on)| bits << 1 | u32::from(is_on));
        let start_compiling = || {
            let cell = Arc::<OnceLock<_>>::default();
            let cell_to_fill = cell.clone();
            let gpu = self.gpu.clone();
            let overrides = overrides.to_vec();
            self.tasks.retain_mut(|task| task.poll().is_none());
            self.tasks.push(Task::spawn(COMPILE_TASK_NAME, self.wake.clone(), move |progress| {
                progress.check()?;
                let _span = tracing::debug_span!("pipeline", name = name.0).entered();
                let compiled = Error::catch_panic(COMPILE_TASK_NAME, || Ok(build(&gpu, &overrides)));
                cell_to_fill.get_or_init(|| compiled.inspect_err(|error| gpu.report_error(error)).ok());
                Ok(())
            }));
            cell
        };
        cache.entry((name, override_bits)).or_insert_with(start_compiling).get()?.as_ref()
    }
}

impl PipelineDesc {
    fn build(
        &self,
        gpu: &Gpu,
        module: &wgpu::ShaderModule,
        options: wgpu::PipelineCompilationOptions,
    ) -> wgpu::RenderPipeline {
        let layout = |attributes: &'static [wgpu::VertexAttribute], step_mode| {
            let array_stride = attributes.last().map(|last| last.offset + last.format.size())?;
            Some(wgpu::VertexBufferLayout { array_stride, step_mode, attributes })
        };
        let buffers = [
            layout(self.instance_attributes, wgpu::VertexStepMode::Instance),
            layout(self.vertex_attributes, wgpu::VertexStepMode::Vertex),
        ];
        let (topology, cull_mode) = match self.topology {
            Topology::Strip => (wgpu::PrimitiveTopology::TriangleStrip, Some(wgpu::Face::Back)),
            Topology::List => (wgpu::PrimitiveTopology::TriangleList, Some(wgpu::Face::Back)),
            Topology::TwoSidedList => (wgpu::PrimitiveTopology::TriangleList, None),
        };
        gpu.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: Some(self.shader.name),
            layout: None,
            vertex: wgpu::VertexState {
                module,
                entry_point: Some("vertex"),
                compilation_options: options.clone(),
                buffers: &buffers,
            },
            primitive: wgpu::PrimitiveState { topology, cull_mode, ..Default::default() },
            depth_stencil: self.depth_format.map(|format| wgpu::DepthStencilState {
                format,
                depth_write_enabled: Some(true),
                depth_compare: Some(wgpu::CompareFunction::GreaterEqual),
                stencil: Default::default(),
                bias: Default::default(),
            }),
            multisample: Default::default(),
            fragment: Some(wgpu::FragmentState {
                module,
                entry_point: Some("fragment"),
                compilation_options: options,
                targets: self.targets,
            }),
            multiview_mask: None,
            cache: None,
        })
    }
}

fn compile<P>(
    gpu: &Gpu,
    shader: Shader,
    entry_points: &[&str],
    overrides: Overrides,
    build: impl FnOnce(&wgpu::ShaderModule, wgpu::PipelineCompilationOptions) -> P,
) -> CompiledPipeline<P> {
    let source = shader.source();
    let bindings = used_bindings(&source, entry_points).unwrap_or_else(|error| panic!("{}: {error}", shader.name));
    let source = wgpu::ShaderSource::Wgsl(source.into());
    let module = gpu.device.create_shader_module(wgpu::ShaderModuleDescriptor { label: Some(shader.name), source });
    let constants: Vec<_> = overrides.iter().map(|&(name, is_on)| (name, is_on.into())).collect();
    CompiledPipeline {
        pipeline: build(&module, wgpu::PipelineCompilationOptions { constants: &constants, ..Default::default() }),
        bindings,
    }
}

/// Validates WGSL source, and returns the binding number and the name of each resource that the entry points use.
/// The error explains why the source is not valid on every adapter.
pub fn used_bindings(source: &str, entry_points: &[&str]) -> Result<Vec<(u32, String)>, String> {
    let module = naga::front::wgsl::parse_str(source).map_err(|error| error.emit_to_string(source))?;
    let mut validator =
        naga::valid::Validator::new(Default::default(), naga::valid::Capabilities::SHADER_FLOAT16_IN_FLOAT32);
    let info = validator.validate(&module).map_err(|error| error.emit_to_string(source))?;
    let entry_indices =
        || (0..module.entry_points.len()).filter(|&index| entry_points.contains(&&*module.entry_points[index].name));
    let used = module
        .global_variables
        .iter()
        .filter(|(handle, _)| entry_indices().any(|index| !info.get_entry_point(index)[*handle].is_empty()));
    Ok(used.filter_map(|(_, variable)| Some((variable.binding?.binding, variable.name.clone()?))).collect())
}
