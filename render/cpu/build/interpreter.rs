//! Runs a WGSL function on symbols. Both sides of an `if` run, and their effects are merged by selects.

use std::collections::HashMap;

use naga::{
    AddressSpace, ArraySize, Block, DerivativeAxis, Expression, Function, Handle, Literal, LocalVariable, Module,
    RelationalFunction, ScalarKind, Statement, Type, TypeInner, UnaryOperator,
};

use crate::PROVIDED;
use crate::graph::{Graph, NodeId, Operation, Symbolic};

/// One call of a function.
pub struct Interpreter<'a> {
    module: &'a Module,
    graph: &'a mut Graph,
    expressions: &'a naga::Arena<Expression>,
    arguments: Vec<Symbolic>,
    values: HashMap<Handle<Expression>, Symbolic>,
    locals: HashMap<Handle<LocalVariable>, Symbolic>,
    /// Each `return`, with the condition under which it is reached.
    returns: Vec<(NodeId, Symbolic)>,
}

/// A value of a type. `scalar` makes each scalar from a Rust expression for it, which starts with `rust`.
pub fn value_of_type(
    module: &Module,
    ty: Handle<Type>,
    rust: &str,
    scalar: &mut impl FnMut(String, bool) -> NodeId,
) -> Symbolic {
    let mut vector = |rust: String, size| Symbolic::vector((0..size).map(|i| scalar(format!("{rust}[{i}]"), false)));
    match &module.types[ty].inner {
        TypeInner::Vector { size, .. } => vector(rust.into(), *size as u8),
        TypeInner::Matrix { columns, rows, .. } => {
            Symbolic::List((0..*columns as u8).map(|i| vector(format!("{rust}.col({i})"), *rows as u8)).collect())
        }
        TypeInner::Scalar(kind) => Symbolic::Scalar(scalar(rust.into(), kind.kind == ScalarKind::Bool)),
        TypeInner::Array { base, size: ArraySize::Constant(size), .. } => Symbolic::List(
            (0..size.get()).map(|index| value_of_type(module, *base, &format!("{rust}[{index}]"), scalar)).collect(),
        ),
        TypeInner::Struct { members, .. } => {
            let member = |member: &naga::StructMember| {
                value_of_type(module, member.ty, &format!("{rust}.{}", name_of(&member.name)), scalar)
            };
            Symbolic::List(members.iter().map(member).collect())
        }
        other => panic!("the type {other:?} cannot be translated"),
    }
}

pub fn name_of(name: &Option<String>) -> &str {
    name.as_deref().unwrap_or_default()
}

impl<'a> Interpreter<'a> {
    fn new(module: &'a Module, graph: &'a mut Graph, expressions: &'a naga::Arena<Expression>) -> Self {
        let (arguments, values, locals, returns) = Default::default();
        Self { module, graph, expressions, arguments, values, locals, returns }
    }

    pub fn call(
        module: &'a Module,
        graph: &'a mut Graph,
        function: &'a Function,
        arguments: Vec<Symbolic>,
    ) -> Symbolic {
        let mut call = Self { arguments, ..Self::new(module, graph, &function.expressions) };
        for (handle, local) in function.local_variables.iter() {
            let initial = local.init.map(|init| call.value(init)).unwrap_or_else(|| call.zero(local.ty));
            call.locals.insert(handle, initial);
        }
        let always = call.graph.insert(Operation::Boolean(true));
        call.run(&function.body, always);
        let (_, last) = call.returns.pop().expect("a translated function returns a value");
        let earlier = std::mem::take(&mut call.returns);
        earlier.iter().rfold(last, |later, (condition, value)| call.select(*condition, value, &later))
    }

    pub fn constant(module: &'a Module, graph: &'a mut Graph, constant: &naga::Constant) -> Symbolic {
        Self::new(module, graph, &module.global_expressions).value(constant.init)
    }

    /// `reached` is the condition under which the block runs.
    fn run(&mut self, block: &Block, reached: NodeId) {
        for statement in block {
            match statement {
                Statement::Emit(expressions) => expressions.clone().for_each(|expression| _ = self.value(expression)),
                Statement::Block(inner) => self.run(inner, reached),
                Statement::If { condition, accept, reject } => {
                    let is_true = self.value(*condition).scalars()[0];
                    for (branch, condition) in [(accept, is_true), (reject, self.graph.insert(Operation::Not(is_true)))]
                    {
                        let reached = self.graph.and(reached, condition);
                        self.run(branch, reached);
                    }
                }
                Statement::Return { value: Some(value) } => {
                    let value = self.value(*value);
                    self.returns.push((reached, value));
                }
                Statement::Store { pointer, value } => {
                    let Expression::LocalVariable(local) = self.expressions[*pointer] else {
                        panic!("a translated function can assign only to a whole variable");
                    };
                    let [new, old] = [self.value(*value), self.locals[&local].clone()];
                    let merged = self.select(reached, &new, &old);
                    self.locals.insert(local, merged);
                }
                Statement::Call { function, arguments, result: Some(result) } => {
                    let function = &self.module.functions[*function];
                    let arguments: Vec<_> = arguments.iter().map(|&argument| self.value(argument)).collect();
                    let name = name_of(&function.name);
                    let value = if PROVIDED.contains(&name) {
                        let call = self.graph.insert(Operation::Call(name.into(), arguments[0].scalars()));
                        Symbolic::vector((0..3).map(|index| self.graph.insert(Operation::Component(call, index))))
                    } else {
                        Interpreter::call(self.module, self.graph, function, arguments)
                    };
                    self.values.insert(*result, value);
                }
                other => panic!("the statement {other:?} cannot be translated"),
            }
        }
    }

    /// A pointer has the value that it points to.
    fn value(&mut self, handle: Handle<Expression>) -> Symbolic {
        if let Expression::LocalVariable(local) = self.expressions[handle] {
            return self.locals[&local].clone();
        }
        if !self.values.contains_key(&handle) {
            let value = self.evaluate(&self.expressions[handle]);
            self.values.insert(handle, value);
        }
        self.values[&handle].clone()
    }

    fn evaluate(&mut self, expression: &Expression) -> Symbolic {
        match *expression {
            Expression::Literal(literal) => Symbolic::Scalar(match literal {
                Literal::Bool(value) => self.graph.insert(Operation::Boolean(value)),
                Literal::F32(value) => self.graph.number(value),
                Literal::AbstractFloat(value) => self.graph.number(value as f32),
                Literal::U32(value) => self.graph.number(value as f32),
                Literal::I32(value) => self.graph.number(value as f32),
                other => panic!("the literal {other:?} cannot be translated"),
            }),
            Expression::Constant(constant) => {
                Interpreter::constant(self.module, self.graph, &self.module.constants[constant])
            }
            Expression::ZeroValue(ty) => self.zero(ty),
            Expression::FunctionArgument(index) => self.arguments[index as usize].clone(),
            Expression::GlobalVariable(global) => {
                let global = &self.module.global_variables[global];
                let module_path = if global.space == AddressSpace::Private { "constants::" } else { "" };
                let rust = format!("{module_path}{}", name_of(&global.name));
                value_of_type(self.module, global.ty, &rust, &mut |rust, _| self.graph.insert(Operation::Uniform(rust)))
            }
            Expression::Load { pointer } => self.value(pointer),
            Expression::Compose { ty, ref components } => {
                let list = Symbolic::List(components.iter().map(|&component| self.value(component)).collect());
                let is_vector = matches!(self.module.types[ty].inner, TypeInner::Vector { .. });
                if is_vector { Symbolic::vector(list.scalars()) } else { list }
            }
            Expression::Splat { size, value } => Symbolic::List(vec![self.value(value); size as usize]),
            Expression::Swizzle { size, vector, pattern } => {
                let scalars = self.value(vector).scalars();
                Symbolic::vector(pattern[..size as usize].iter().map(|&component| scalars[component as usize]))
            }
            Expression::AccessIndex { base, index } => self.value(base).element(index as usize).clone(),
            Expression::Access { base, index } => {
                let (list, index) = (self.value(base), self.value(index).scalars()[0]);
                list.elements().iter().zip(0_u8..).skip(1).fold(
                    list.element(0).clone(),
                    |earlier, (element, position)| {
                        let position = self.graph.number(position.into());
                        let is_chosen = self.graph.insert(Operation::Comparison("==", index, position));
                        self.select(is_chosen, element, &earlier)
                    },
                )
            }
            Expression::Unary { op: UnaryOperator::Negate, expr } => self.map(expr, |graph, x| graph.scale(x, -1.0)),
            Expression::Unary { op: UnaryOperator::LogicalNot, expr } => {
                self.map(expr, |graph, x| graph.insert(Operation::Not(x)))
            }
            Expression::Binary { op, left, right } => {
                let [left, right] = [left, right].map(|operand| self.value(operand));
                self.graph.binary(op, &left, &right)
            }
            Expression::Select { condition, accept, reject } => {
                let operands = [condition, accept, reject].map(|operand| self.value(operand));
                Symbolic::zip(&operands.each_ref(), &mut |nodes| self.graph.select(nodes[0], nodes[1], nodes[2]))
            }
            Expression::Relational { fun: RelationalFunction::All, argument } => {
                let always = self.graph.insert(Operation::Boolean(true));
                Symbolic::Scalar(
                    self.value(argument).scalars().into_iter().fold(always, |all, x| self.graph.and(all, x)),
                )
            }
            Expression::Math { fun, arg, arg1, arg2, .. } => {
                let values: Vec<_> = [Some(arg), arg1, arg2].into_iter().flatten().map(|arg| self.value(arg)).collect();
                self.graph.builtin(fun, &values.iter().collect::<Vec<_>>())
            }
            Expression::Derivative { axis: DerivativeAxis::Width, expr, .. } => {
                self.map(expr, |graph, x| graph.method("fwidth", &[x]))
            }
            Expression::As { expr, kind: ScalarKind::Float, convert: Some(_) } => self.map(expr, |graph, x| {
                let [one, zero] = [1.0, 0.0].map(|value| graph.number(value));
                if graph.is_boolean(x) { graph.select(x, one, zero) } else { x }
            }),
            ref other => panic!("the expression {other:?} cannot be translated"),
        }
    }

    fn map(&mut self, operand: Handle<Expression>, operation: fn(&mut Graph, NodeId) -> NodeId) -> Symbolic {
        Symbolic::zip(&[&self.value(operand)], &mut |nodes| operation(self.graph, nodes[0]))
    }

    fn select(&mut self, condition: NodeId, if_true: &Symbolic, if_false: &Symbolic) -> Symbolic {
        Symbolic::zip(&[if_true, if_false], &mut |nodes| self.graph.select(condition, nodes[0], nodes[1]))
    }

    fn zero(&mut self, ty: Handle<Type>) -> Symbolic {
        value_of_type(self.module, ty, "", &mut |_, is_boolean| {
            self.graph.insert(if is_boolean { Operation::Boolean(false) } else { Operation::Number(0) })
        })
    }
}
