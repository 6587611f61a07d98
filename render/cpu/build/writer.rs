//! Writes the translated functions as Rust: the shaders' constants and structs, a method of `Shaders` for each
//! function, and `uniform_values`, which computes what those methods need of the uniforms.

use std::collections::{BTreeMap, BTreeSet};

use naga::{Function, Handle, Module, ScalarKind, Type, TypeInner};

use crate::graph::{Graph, NodeId, Operation, Symbolic};
use crate::interpreter::{Interpreter, name_of, value_of_type};

struct RustWriter<'a> {
    module: &'a Module,
    graph: Graph,
    /// The uniform nodes that the methods read, in their order in `Shaders::uniforms`.
    uniforms: Vec<NodeId>,
    /// The definition of each struct that a method takes or returns.
    structs: BTreeMap<&'a str, String>,
}

pub fn write_module<'a>(module: &Module, names: impl Iterator<Item = &'a str>) -> String {
    let mut writer = RustWriter { module, graph: Graph::default(), uniforms: Vec::new(), structs: BTreeMap::new() };
    let function = |name| {
        let found = module.functions.iter().find(|(_, function)| name_of(&function.name) == name);
        found.unwrap_or_else(|| panic!("the shaders have no function {name}")).1
    };
    let methods: String = names.map(|name| writer.method(function(name))).collect();
    let constants: String = module.constants.iter().filter_map(|(_, constant)| writer.constant(constant)).collect();
    let uniform_values = writer.uniform_values();
    let structs: String = writer.structs.into_values().collect();
    format!("{constants}{structs}{uniform_values}impl<S: Simd> Shaders<'_, S> {{\n{methods}}}\n")
}

impl<'a> RustWriter<'a> {
    /// `None` for a matrix. A constant whose type is left to its uses never comes here.
    fn constant(&mut self, constant: &naga::Constant) -> Option<String> {
        let value = Interpreter::constant(self.module, &mut self.graph, constant);
        let numbers: Vec<_> = value.scalars().into_iter().filter_map(|node| self.graph.as_number(node)).collect();
        let (ty, rust) = match self.module.types[constant.ty].inner {
            TypeInner::Scalar(_) => ("f32".into(), format!("{:?}", numbers[0])),
            TypeInner::Vector { size, .. } => (format!("[f32; {}]", size as u8), format!("{numbers:?}")),
            _ => return None,
        };
        Some(format!("#[allow(dead_code)]\npub const {}: {ty} = {rust};\n", name_of(&constant.name)))
    }

    fn method(&mut self, function: &'a Function) -> String {
        let mut parameters = String::new();
        let mut arguments = Vec::new();
        for argument in &function.arguments {
            let name = name_of(&argument.name);
            parameters += &format!(", {name}: {}", self.type_name(argument.ty));
            let mut scalar = |rust, is_boolean| self.graph.insert(Operation::Argument { rust, is_boolean });
            arguments.push(value_of_type(self.module, argument.ty, name, &mut scalar));
        }
        let value = Interpreter::call(self.module, &mut self.graph, function, arguments);
        let mut body = String::new();
        for node in self.needed_nodes(value.scalars(), true) {
            body += &format!("    let v{node} = {};\n", self.varying_expression(node));
        }
        let ty = function.result.as_ref().expect("a translated function returns a value").ty;
        let (name, result_type, result) = (name_of(&function.name), self.type_name(ty), self.construct(ty, &value));
        format!("#[inline(always)]\npub fn {name}(&self{parameters}) -> {result_type} {{\n{body}    {result}\n}}\n")
    }

    fn uniform_values(&self) -> String {
        let nodes = self.needed_nodes(self.uniforms.clone(), false).into_iter();
        let body: String =
            nodes.map(|node| format!("    let v{node} = {};\n", self.uniform_expression(node))).collect();
        let values: String = self.uniforms.iter().map(|node| format!("f32::from(v{node}), ")).collect();
        let signature = "pub fn uniform_values(globals: &Globals, light: &LightUniforms) -> UniformValues";
        let count = self.uniforms.len();
        format!("pub type UniformValues = [f32; {count}];\n{signature} {{\n{body}    [{values}]\n}}\n")
    }

    /// The varying or the uniform nodes that `pending` depends on, operands first.
    fn needed_nodes(&self, mut pending: Vec<NodeId>, is_varying: bool) -> BTreeSet<NodeId> {
        let mut needed = BTreeSet::new();
        while let Some(node) = pending.pop() {
            if self.graph.is_varying[node] == is_varying && needed.insert(node) {
                pending.extend(self.graph.operations[node].operands());
            }
        }
        needed
    }

    fn type_name(&mut self, ty: Handle<Type>) -> String {
        let ty = &self.module.types[ty];
        match &ty.inner {
            TypeInner::Scalar(scalar) if scalar.kind == ScalarKind::Bool => "Mask<S>".into(),
            TypeInner::Vector { size, .. } => format!("Vector<S, {}>", *size as u8),
            TypeInner::Matrix { columns, rows, .. } => format!("Matrix<S, {}, {}>", *columns as u8, *rows as u8),
            TypeInner::Struct { members, .. } => {
                let name = name_of(&ty.name);
                let field = |member: &naga::StructMember| {
                    format!("pub {}: {}, ", name_of(&member.name), self.type_name(member.ty))
                };
                let fields: String = members.iter().map(field).collect();
                self.structs
                    .insert(name, format!("#[derive(Clone, Copy)]\npub struct {name}<S: Simd> {{ {fields}}}\n"));
                format!("{name}<S>")
            }
            _ => "Floats<S>".into(),
        }
    }

    fn construct(&mut self, ty: Handle<Type>, value: &Symbolic) -> String {
        let ty = &self.module.types[ty];
        match &ty.inner {
            TypeInner::Vector { .. } => self.vector(&value.scalars()),
            TypeInner::Matrix { .. } => {
                let columns: Vec<_> = value.elements().iter().map(|column| self.vector(&column.scalars())).collect();
                format!("Matrix([{}])", columns.join(", "))
            }
            TypeInner::Struct { members, .. } => {
                let field = |(member, value): (&naga::StructMember, _)| {
                    format!("{}: {}, ", name_of(&member.name), self.construct(member.ty, value))
                };
                format!(
                    "{} {{ {}}}",
                    name_of(&ty.name),
                    members.iter().zip(value.elements()).map(field).collect::<String>()
                )
            }
            _ => self.lanes(value.scalars()[0]),
        }
    }

    fn vector(&mut self, nodes: &[NodeId]) -> String {
        format!("Vector([{}])", self.list(nodes))
    }

    fn list(&mut self, nodes: &[NodeId]) -> String {
        nodes.iter().map(|&node| self.lanes(node)).collect::<Vec<_>>().join(", ")
    }

    /// A method's expression for a node's value in every lane.
    fn lanes(&mut self, node: NodeId) -> String {
        match (self.graph.is_varying[node], self.graph.is_boolean(node)) {
            (true, _) => format!("v{node}"),
            (false, true) => format!("Mask::splat(self.simd, {})", self.uniform(node)),
            (false, false) => format!("Floats::splat(self.simd, {})", self.uniform(node)),
        }
    }

    /// A method's expression for a uniform node, as an `f32` or a `bool`.
    fn uniform(&mut self, node: NodeId) -> String {
        if let Operation::Number(_) | Operation::Boolean(_) = self.graph.operations[node] {
            return self.uniform_expression(node);
        }
        let index = self.uniforms.iter().position(|&known| known == node).unwrap_or_else(|| {
            self.uniforms.push(node);
            self.uniforms.len() - 1
        });
        format!("self.uniforms[{index}]{}", if self.graph.is_boolean(node) { " != 0.0" } else { "" })
    }

    fn varying_expression(&mut self, node: NodeId) -> String {
        match self.graph.operations[node].clone() {
            Operation::Argument { rust, .. } => rust,
            Operation::Method(name, nodes) => format!("{}.{name}({})", self.lanes(nodes[0]), self.list(&nodes[1..])),
            Operation::Operator(operator, a, b) => format!("{} {operator} {}", self.lanes(a), self.lanes(b)),
            Operation::Comparison(operator, a, b) => {
                let methods = [("==", "eq"), ("!=", "ne"), ("<", "lt"), ("<=", "le"), (">", "gt"), (">=", "ge")];
                format!("{}.simd_{}({})", self.lanes(a), BTreeMap::from(methods)[operator], self.lanes(b))
            }
            Operation::Not(operand) => format!("!v{operand}"),
            Operation::Select { condition, if_true: a, if_false: b } if !self.graph.is_varying[condition] => {
                format!("if {} {{ {} }} else {{ {} }}", self.uniform(condition), self.lanes(a), self.lanes(b))
            }
            Operation::Select { condition, if_true, if_false } => {
                format!("v{condition}.select({})", self.list(&[if_true, if_false]))
            }
            Operation::Call(name, operands) => format!("self.{name}({})", self.vector(&operands)),
            Operation::Component(call, index) => format!("v{call}[{index}]"),
            Operation::Number(_) | Operation::Boolean(_) | Operation::Uniform(_) => unreachable!("these are uniform"),
        }
    }

    fn uniform_expression(&self, node: NodeId) -> String {
        match &self.graph.operations[node] {
            Operation::Number(bits) => format!("{:?}_f32", f32::from_bits(*bits)),
            Operation::Boolean(value) => value.to_string(),
            Operation::Uniform(rust) => format!("{rust} as f32"),
            Operation::Method(name, operands) => {
                format!("f32::{name}({})", operands.iter().map(|node| format!("v{node}, ")).collect::<String>())
            }
            Operation::Operator(operator, a, b) | Operation::Comparison(operator, a, b) => {
                format!("v{a} {operator} v{b}")
            }
            Operation::Not(operand) => format!("!v{operand}"),
            Operation::Select { condition, if_true, if_false } => {
                format!("if v{condition} {{ v{if_true} }} else {{ v{if_false} }}")
            }
            Operation::Argument { .. } | Operation::Call(..) | Operation::Component(..) => unreachable!("these vary"),
        }
    }
}
