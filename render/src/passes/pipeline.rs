//! Pipelines, each compiled when it is first used.

use rustc_hash::FxHashMap;
use wgpu::naga;

use super::shaders::Shader;
use crate::{Canvas, Gpu};

/// A pipeline that draws, from the entry points `vertex` and `fragment`.
pub struct Recipe {
    pub shader: Shader,
    /// The tightly packed attributes of an instance.
    pub instance: &'static [wgpu::VertexAttribute],
    /// Those of a vertex, for lists of two-sided triangles. With none, it draws one-sided strips.
    pub vertex: &'static [wgpu::VertexAttribute],
    pub targets: &'static [Option<wgpu::ColorTargetState>],
    /// The greater value wins, and the later of two equal ones.
    pub depth: Option<wgpu::TextureFormat>,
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

/// A shader or an entry point, and its switches.
type Variant = (&'static str, Vec<(&'static str, bool)>);

#[derive(Default)]
pub struct Pipelines {
    render: FxHashMap<Variant, Compiled<wgpu::RenderPipeline>>,
    compute: FxHashMap<Variant, Compiled<wgpu::ComputePipeline>>,
}

impl Pipelines {
    pub fn render(&mut self, gpu: &Gpu, recipe: &Recipe, switches: Switches) -> &Compiled<wgpu::RenderPipeline> {
        let build = |module: &wgpu::ShaderModule, options: wgpu::PipelineCompilationOptions| {
            let layout = |attributes: &'static [wgpu::VertexAttribute], step_mode| {
                let array_stride = attributes.last().map(|last| last.offset + last.format.size())?;
                Some(wgpu::VertexBufferLayout { array_stride, step_mode, attributes })
            };
            let buffers = [
                layout(recipe.instance, wgpu::VertexStepMode::Instance),
                layout(recipe.vertex, wgpu::VertexStepMode::Vertex),
            ];
            let strips = wgpu::PrimitiveState {
                topology: wgpu::PrimitiveTopology::TriangleStrip,
                strip_index_format: Some(wgpu::IndexFormat::Uint16),
                cull_mode: Some(wgpu::Face::Back),
                ..Default::default()
            };
            gpu.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
                label: Some(recipe.shader.name),
                layout: None,
                vertex: wgpu::VertexState {
                    module,
                    entry_point: Some("vertex"),
                    compilation_options: options.clone(),
                    buffers: &buffers,
                },
                primitive: if recipe.vertex.is_empty() { strips } else { Default::default() },
                depth_stencil: recipe.depth.map(|format| wgpu::DepthStencilState {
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
                    targets: recipe.targets,
                }),
                multiview_mask: None,
                cache: None,
            })
        };
        let compile = || compile(gpu, recipe.shader, &["vertex", "fragment"], switches, build);
        self.render.entry((recipe.shader.name, switches.to_vec())).or_insert_with(compile)
    }

    pub fn compute(
        &mut self,
        gpu: &Gpu,
        shader: Shader,
        entry: &'static str,
        switches: Switches,
    ) -> &Compiled<wgpu::ComputePipeline> {
        let build = |module: &wgpu::ShaderModule, compilation_options: wgpu::PipelineCompilationOptions| {
            gpu.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label: Some(entry),
                layout: None,
                module,
                entry_point: Some(entry),
                compilation_options,
                cache: None,
            })
        };
        self.compute
            .entry((entry, switches.to_vec()))
            .or_insert_with(|| compile(gpu, shader, &[entry], switches, build))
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
