//! Pipelines. Each is compiled on a thread of its own when it is first asked for.

use std::sync::{Arc, OnceLock};
use std::thread::JoinHandle;

use escarp_data::paging::Wake;
use rustc_hash::FxHashMap;
use wgpu::naga;

use super::shaders::Shader;
use crate::{Canvas, Gpu};

/// A pipeline that draws, from the entry points `vertex` and `fragment`.
#[derive(Clone, Copy)]
pub struct Recipe {
    pub shader: Shader,
    /// The tightly packed attributes of an instance.
    pub instance: &'static [wgpu::VertexAttribute],
    pub vertex: &'static [wgpu::VertexAttribute],
    pub faces: Faces,
    pub targets: &'static [Option<wgpu::ColorTargetState>],
    /// The greater value wins, and the later of two equal ones.
    pub depth: Option<wgpu::TextureFormat>,
}

#[derive(Clone, Copy)]
pub enum Faces {
    /// One to an instance, seen from the front.
    Strip,
    /// Seen from the front. A software driver does a long list much faster than many strips.
    List,
    TwoSidedList,
}

pub const G_BUFFER: &[Option<wgpu::ColorTargetState>] = &[Some(opaque(Canvas::COLOR)), Some(opaque(Canvas::SURFACE))];

pub const fn opaque(format: wgpu::TextureFormat) -> wgpu::ColorTargetState {
    wgpu::ColorTargetState { format, blend: None, write_mask: wgpu::ColorWrites::ALL }
}

/// Each of a shader's `override` switches, and whether it is on.
pub type Switches<'a> = &'a [(&'static str, bool)];

pub struct Compiled<P> {
    pub pipeline: P,
    /// The number and the name of each resource that it uses.
    pub bindings: Vec<(u32, String)>,
}

/// A shader and its targets, or an entry point; and a bit for each of its switches.
type Variant = (Name, u32);
type Name = (&'static str, &'static [Option<wgpu::ColorTargetState>]);
type Shelf<P> = FxHashMap<Variant, Arc<OnceLock<Compiled<P>>>>;

pub struct Pipelines {
    render: Shelf<wgpu::RenderPipeline>,
    compute: Shelf<wgpu::ComputePipeline>,
    compilers: Compilers,
}

struct Compilers {
    gpu: Gpu,
    wake: Wake,
    threads: Vec<JoinHandle<()>>,
}

impl Pipelines {
    pub fn new(gpu: Gpu, wake: Wake) -> Self {
        let compilers = Compilers { gpu, wake, threads: Vec::new() };
        Self { render: Shelf::default(), compute: Shelf::default(), compilers }
    }

    /// `None` until it is compiled.
    pub fn render(&mut self, recipe: Recipe, switches: Switches) -> Option<&Compiled<wgpu::RenderPipeline>> {
        let build = move |gpu: &Gpu, switches: Switches| {
            let entries = ["vertex", "fragment"];
            compile(gpu, recipe.shader, &entries, switches, |module, options| recipe.build(gpu, module, options))
        };
        self.compilers.fetch(&mut self.render, (recipe.shader.name, recipe.targets), switches, build)
    }

    pub fn compute(
        &mut self,
        shader: Shader,
        entry: &'static str,
        switches: Switches,
    ) -> Option<&Compiled<wgpu::ComputePipeline>> {
        let build = move |gpu: &Gpu, switches: Switches| {
            compile(gpu, shader, &[entry], switches, |module, compilation_options| {
                gpu.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                    label: Some(entry),
                    layout: None,
                    module,
                    entry_point: Some(entry),
                    compilation_options,
                    cache: None,
                })
            })
        };
        self.compilers.fetch(&mut self.compute, (entry, &[]), switches, build)
    }

    pub fn is_compiling(&self) -> bool {
        let lacks_render = self.render.values().any(|it| it.get().is_none());
        lacks_render || self.compute.values().any(|it| it.get().is_none())
    }

    /// Waits for all that have been asked for.
    pub fn wait(&mut self) {
        let threads = self.compilers.threads.drain(..);
        threads.for_each(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
    }
}

impl Drop for Compilers {
    /// The driver must not be in use on another thread when the process ends.
    fn drop(&mut self) {
        self.threads.drain(..).for_each(|thread| drop(thread.join()));
    }
}

impl Compilers {
    fn fetch<'a, P: Send + Sync + 'static>(
        &mut self,
        shelf: &'a mut Shelf<P>,
        name: Name,
        switches: Switches,
        build: impl FnOnce(&Gpu, Switches) -> Compiled<P> + Send + 'static,
    ) -> Option<&'a Compiled<P>> {
        let bits = switches.iter().fold(0, |bits, &(_, is_on)| bits << 1 | u32::from(is_on));
        let start = || {
            let place = Arc::<OnceLock<_>>::default();
            let (filled, gpu, wake, switches) = (place.clone(), self.gpu.clone(), self.wake.clone(), switches.to_vec());
            self.threads.push(std::thread::spawn(move || {
                filled.get_or_init(|| build(&gpu, &switches));
                wake();
            }));
            place
        };
        shelf.entry((name, bits)).or_insert_with(start).get()
    }
}

impl Recipe {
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
        let buffers =
            [layout(self.instance, wgpu::VertexStepMode::Instance), layout(self.vertex, wgpu::VertexStepMode::Vertex)];
        let (topology, cull_mode) = match self.faces {
            Faces::Strip => (wgpu::PrimitiveTopology::TriangleStrip, Some(wgpu::Face::Back)),
            Faces::List => (wgpu::PrimitiveTopology::TriangleList, Some(wgpu::Face::Back)),
            Faces::TwoSidedList => (wgpu::PrimitiveTopology::TriangleList, None),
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
            depth_stencil: self.depth.map(|format| wgpu::DepthStencilState {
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
    entries: &[&str],
    switches: Switches,
    build: impl FnOnce(&wgpu::ShaderModule, wgpu::PipelineCompilationOptions) -> P,
) -> Compiled<P> {
    let source = shader.source();
    let bindings = bindings(&source, entries).unwrap_or_else(|fault| panic!("{}: {fault}", shader.name));
    let source = wgpu::ShaderSource::Wgsl(source.into());
    let module = gpu.device.create_shader_module(wgpu::ShaderModuleDescriptor { label: Some(shader.name), source });
    let constants: Vec<_> = switches.iter().map(|&(name, is_on)| (name, is_on.into())).collect();
    Compiled {
        pipeline: build(&module, wgpu::PipelineCompilationOptions { constants: &constants, ..Default::default() }),
        bindings,
    }
}

/// The resources that some entry points use; or why the source is not valid WGSL on every adapter.
pub fn bindings(source: &str, entries: &[&str]) -> Result<Vec<(u32, String)>, String> {
    let module = naga::front::wgsl::parse_str(source).map_err(|error| error.emit_to_string(source))?;
    let mut validator =
        naga::valid::Validator::new(Default::default(), naga::valid::Capabilities::SHADER_FLOAT16_IN_FLOAT32);
    let facts = validator.validate(&module).map_err(|error| error.emit_to_string(source))?;
    let chosen =
        || (0..module.entry_points.len()).filter(|&index| entries.contains(&&*module.entry_points[index].name));
    let used = module
        .global_variables
        .iter()
        .filter(|(it, _)| chosen().any(|index| !facts.get_entry_point(index)[*it].is_empty()));
    Ok(used.filter_map(|(_, variable)| Some((variable.binding?.binding, variable.name.clone()?))).collect())
}
