//! A graph of scalar operations, in which equal operations are one node. Every number is an f32, integers too.

use std::collections::HashMap;

/// An index into [`Graph::operations`]. A node comes after its operands.
pub type NodeId = usize;

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Operation {
    /// The bits of an f32.
    Number(u32),
    Boolean(bool),
    /// A Rust expression for a number that is the same for a whole frame.
    Uniform(String),
    /// A Rust expression for a part of an argument.
    Argument {
        rust: String,
        is_boolean: bool,
    },
    /// A method that both `f32` and `Floats` have, with its receiver and its arguments.
    Method(&'static str, Vec<NodeId>),
    /// An operator on numbers or on booleans.
    Operator(&'static str, NodeId, NodeId),
    /// A Rust comparison operator.
    Comparison(&'static str, NodeId, NodeId),
    Not(NodeId),
    Select {
        condition: NodeId,
        if_true: NodeId,
        if_false: NodeId,
    },
    /// A call of a provided function, from one vector to another.
    Call(String, Vec<NodeId>),
    /// A component of a call's result.
    Component(NodeId, usize),
}

impl Operation {
    pub fn operands(&self) -> Vec<NodeId> {
        match self {
            Self::Number(_) | Self::Boolean(_) | Self::Uniform(_) | Self::Argument { .. } => Vec::new(),
            Self::Method(_, operands) | Self::Call(_, operands) => operands.clone(),
            Self::Operator(_, left, right) | Self::Comparison(_, left, right) => vec![*left, *right],
            Self::Not(operand) | Self::Component(operand, _) => vec![*operand],
            Self::Select { condition, if_true, if_false } => vec![*condition, *if_true, *if_false],
        }
    }
}

#[derive(Default)]
pub struct Graph {
    pub operations: Vec<Operation>,
    /// Whether each node can differ between lanes.
    pub is_varying: Vec<bool>,
    ids: HashMap<Operation, NodeId>,
}

impl Graph {
    pub fn insert(&mut self, operation: Operation) -> NodeId {
        *self.ids.entry(operation).or_insert_with_key(|operation| {
            let is_varying = matches!(operation, Operation::Argument { .. } | Operation::Call(..))
                || operation.operands().into_iter().any(|operand| self.is_varying[operand]);
            self.is_varying.push(is_varying);
            self.operations.push(operation.clone());
            self.operations.len() - 1
        })
    }

    pub fn is_boolean(&self, node: NodeId) -> bool {
        match self.operations[node] {
            Operation::Boolean(_) | Operation::Comparison(..) | Operation::Not(_) => true,
            Operation::Argument { is_boolean, .. } => is_boolean,
            Operation::Operator(_, operand, _) | Operation::Select { if_true: operand, .. } => self.is_boolean(operand),
            _ => false,
        }
    }

    pub fn number(&mut self, value: f32) -> NodeId {
        self.insert(Operation::Number(value.to_bits()))
    }

    pub fn as_number(&self, node: NodeId) -> Option<f32> {
        if let Operation::Number(bits) = self.operations[node] { Some(f32::from_bits(bits)) } else { None }
    }

    pub fn method(&mut self, name: &'static str, operands: &[NodeId]) -> NodeId {
        self.insert(Operation::Method(name, operands.to_vec()))
    }

    /// A sum with a product becomes a fused multiply-add.
    pub fn add(&mut self, left: NodeId, right: NodeId) -> NodeId {
        for (term, other) in [(left, right), (right, left)] {
            if self.as_number(term) == Some(0.0) {
                return other;
            }
        }
        for (term, other) in [(left, right), (right, left)] {
            if let (Operation::Operator("*", a, b), true) = (&self.operations[term], self.is_varying[term]) {
                return self.method("mul_add", &[*a, *b, other]);
            }
        }
        self.insert(Operation::Operator("+", left, right))
    }

    pub fn subtract(&mut self, left: NodeId, right: NodeId) -> NodeId {
        if self.is_varying[right] {
            return self.insert(Operation::Operator("-", left, right));
        }
        let negated = self.scale(right, -1.0);
        self.add(left, negated)
    }

    pub fn multiply(&mut self, left: NodeId, right: NodeId) -> NodeId {
        for (factor, other) in [(left, right), (right, left)] {
            match (self.as_number(factor), self.as_number(other), &self.operations[other]) {
                (Some(a), Some(b), _) => return self.number(a * b),
                (Some(0.0), ..) => return factor,
                (Some(1.0), ..) => return other,
                // Two uniform factors are multiplied once for a frame.
                (_, _, &Operation::Operator("*", varying, uniform))
                    if !self.is_varying[factor] && self.is_varying[varying] && !self.is_varying[uniform] =>
                {
                    let product = self.multiply(uniform, factor);
                    return self.multiply(varying, product);
                }
                _ => {}
            }
        }
        let (first, second) = if self.is_varying[left] { (left, right) } else { (right, left) };
        self.insert(Operation::Operator("*", first, second))
    }

    pub fn scale(&mut self, node: NodeId, factor: f32) -> NodeId {
        let factor = self.number(factor);
        self.multiply(node, factor)
    }

    /// Multiplies by the reciprocal, which the components of a vector then share.
    pub fn divide(&mut self, left: NodeId, right: NodeId) -> NodeId {
        let reciprocal = self.method("recip", &[right]);
        self.multiply(left, reciprocal)
    }

    pub fn select(&mut self, condition: NodeId, if_true: NodeId, if_false: NodeId) -> NodeId {
        match self.operations[condition] {
            Operation::Boolean(false) => if_false,
            Operation::Boolean(true) => if_true,
            _ if if_true == if_false => if_true,
            _ if self.is_boolean(if_true) => {
                let otherwise = self.insert(Operation::Not(condition));
                let [first, second] = [(condition, if_true), (otherwise, if_false)].map(|(a, b)| self.and(a, b));
                self.insert(Operation::Operator("|", first, second))
            }
            _ => self.insert(Operation::Select { condition, if_true, if_false }),
        }
    }

    pub fn and(&mut self, left: NodeId, right: NodeId) -> NodeId {
        match self.operations[left] {
            Operation::Boolean(true) => right,
            _ => self.insert(Operation::Operator("&", left, right)),
        }
    }
}

/// A WGSL value. A list is a vector, a matrix's columns, an array or a struct's members.
#[derive(Clone)]
pub enum Symbolic {
    Scalar(NodeId),
    List(Vec<Symbolic>),
}

impl Symbolic {
    pub fn vector(nodes: impl IntoIterator<Item = NodeId>) -> Self {
        Self::List(nodes.into_iter().map(Self::Scalar).collect())
    }

    /// One element of a list. A scalar stands for a list in which every element is that scalar.
    pub fn element(&self, index: usize) -> &Self {
        if let Self::List(elements) = self { &elements[index] } else { self }
    }

    pub fn elements(&self) -> &[Self] {
        if let Self::List(elements) = self { elements } else { &[] }
    }

    pub fn scalars(&self) -> Vec<NodeId> {
        match self {
            Self::Scalar(node) => vec![*node],
            Self::List(elements) => elements.iter().flat_map(Self::scalars).collect(),
        }
    }

    /// Applies an operation to the corresponding scalars of several values.
    pub fn zip(values: &[&Self], operation: &mut impl FnMut(&[NodeId]) -> NodeId) -> Self {
        match values.iter().map(|value| value.elements().len()).max() {
            Some(length @ 1..) => {
                let elements = |index| values.iter().map(|value| value.element(index)).collect::<Vec<_>>();
                Self::List((0..length).map(|index| Self::zip(&elements(index), operation)).collect())
            }
            _ => Self::Scalar(operation(&values.iter().flat_map(|value| value.scalars()).collect::<Vec<_>>())),
        }
    }
}
