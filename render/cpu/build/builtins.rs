//! WGSL's operators and built-in functions, in terms of the graph's operations.

use std::f32::consts::{LN_2, LOG2_E};

use naga::{BinaryOperator, MathFunction};

use crate::graph::{Graph, NodeId, Operation, Symbolic};

impl Graph {
    pub fn binary(&mut self, operator: BinaryOperator, left: &Symbolic, right: &Symbolic) -> Symbolic {
        let is_matrix = |value: &Symbolic| !value.element(0).elements().is_empty();
        let is_vector = |value: &Symbolic| !value.elements().is_empty() && !is_matrix(value);
        if is_vector(left) && is_matrix(right) {
            return Symbolic::vector(right.elements().iter().map(|column| self.dot(left, column)));
        }
        if is_matrix(left) && is_vector(right) {
            let row = |row| Symbolic::List(left.elements().iter().map(|column| column.element(row).clone()).collect());
            return Symbolic::vector((0..left.element(0).elements().len()).map(|index| self.dot(&row(index), right)));
        }
        Symbolic::zip(&[left, right], &mut |operands| self.scalar_binary(operator, operands[0], operands[1]))
    }

    fn scalar_binary(&mut self, operator: BinaryOperator, left: NodeId, right: NodeId) -> NodeId {
        let comparison = match operator {
            BinaryOperator::Add => return self.add(left, right),
            BinaryOperator::Subtract => return self.subtract(left, right),
            BinaryOperator::Multiply => return self.multiply(left, right),
            BinaryOperator::Divide => return self.divide(left, right),
            BinaryOperator::Modulo => {
                let quotient = self.insert(Operation::Operator("/", left, right));
                let whole = self.method("trunc", &[quotient]);
                let multiple = self.multiply(whole, right);
                return self.subtract(left, multiple);
            }
            BinaryOperator::ShiftLeft => {
                let power = self.method("exp2", &[right]);
                return self.multiply(left, power);
            }
            BinaryOperator::LogicalAnd => return self.and(left, right),
            BinaryOperator::LogicalOr => return self.insert(Operation::Operator("|", left, right)),
            BinaryOperator::Equal => "==",
            BinaryOperator::NotEqual => "!=",
            BinaryOperator::Less => "<",
            BinaryOperator::LessEqual => "<=",
            BinaryOperator::Greater => ">",
            BinaryOperator::GreaterEqual => ">=",
            _ => panic!("the operator {operator:?} cannot be translated"),
        };
        self.insert(Operation::Comparison(comparison, left, right))
    }

    pub fn builtin(&mut self, function: MathFunction, arguments: &[&Symbolic]) -> Symbolic {
        match (function, arguments) {
            (MathFunction::Dot, [a, b]) => Symbolic::Scalar(self.dot(a, b)),
            (MathFunction::Length, [vector]) => {
                let squared = self.dot(vector, vector);
                Symbolic::Scalar(self.method("sqrt", &[squared]))
            }
            (MathFunction::Distance, [a, b]) => {
                let difference = self.binary(BinaryOperator::Subtract, a, b);
                self.builtin(MathFunction::Length, &[&difference])
            }
            (MathFunction::Normalize, [vector]) => {
                let length = self.builtin(MathFunction::Length, arguments);
                self.binary(BinaryOperator::Divide, vector, &length)
            }
            (MathFunction::Cross, [a, b]) => {
                let [a, b] = [a, b].map(|vector| vector.scalars());
                Symbolic::vector([(1, 2), (2, 0), (0, 1)].map(|(i, j)| {
                    let [forward, backward] = [self.multiply(a[i], b[j]), self.multiply(a[j], b[i])];
                    self.subtract(forward, backward)
                }))
            }
            (MathFunction::Reflect, [direction, normal]) => {
                let along_normal = self.dot(direction, normal);
                let factor = Symbolic::Scalar(self.scale(along_normal, -2.0));
                let change = self.binary(BinaryOperator::Multiply, normal, &factor);
                self.binary(BinaryOperator::Add, &change, direction)
            }
            _ => Symbolic::zip(arguments, &mut |operands| self.scalar_builtin(function, operands)),
        }
    }

    fn scalar_builtin(&mut self, function: MathFunction, operands: &[NodeId]) -> NodeId {
        let method = match (function, operands) {
            (MathFunction::Abs, _) => "abs",
            (MathFunction::Asin, _) => "asin",
            (MathFunction::Ceil, _) => "ceil",
            (MathFunction::Cos, _) => "cos",
            (MathFunction::Exp2, _) => "exp2",
            (MathFunction::Floor, _) => "floor",
            (MathFunction::Log2, _) => "log2",
            (MathFunction::Max, _) => "max",
            (MathFunction::Min, _) => "min",
            (MathFunction::Round, _) => "round_ties_even",
            (MathFunction::Sign, _) => "signum",
            (MathFunction::Sin, _) => "sin",
            (MathFunction::Sqrt, _) => "sqrt",
            _ => return self.derived_builtin(function, operands),
        };
        self.method(method, operands)
    }

    /// The built-in functions that are made from others.
    fn derived_builtin(&mut self, function: MathFunction, operands: &[NodeId]) -> NodeId {
        match (function, operands) {
            (MathFunction::Clamp, &[x, low, high]) => {
                let raised = self.method("max", &[x, low]);
                self.method("min", &[raised, high])
            }
            (MathFunction::Saturate, &[x]) => {
                let [zero, one] = [0.0, 1.0].map(|limit| self.number(limit));
                self.derived_builtin(MathFunction::Clamp, &[x, zero, one])
            }
            (MathFunction::Fract, &[x]) => {
                let whole = self.method("floor", &[x]);
                self.subtract(x, whole)
            }
            (MathFunction::Exp, &[x]) => {
                let exponent = self.scale(x, LOG2_E);
                self.method("exp2", &[exponent])
            }
            (MathFunction::Log, &[x]) => {
                let logarithm = self.method("log2", &[x]);
                self.scale(logarithm, LN_2)
            }
            (MathFunction::InverseSqrt, &[x]) => {
                let root = self.method("sqrt", &[x]);
                self.method("recip", &[root])
            }
            (MathFunction::Pow, &[x, exponent]) => match self.as_number(exponent) {
                Some(count @ 1.0..=8.0) if count.fract() == 0.0 => {
                    (1..count as u32).fold(x, |power, _| self.multiply(power, x))
                }
                _ => {
                    let logarithm = self.method("log2", &[x]);
                    let scaled = self.multiply(logarithm, exponent);
                    self.method("exp2", &[scaled])
                }
            },
            (MathFunction::Mix, &[from, to, fraction]) => {
                let span = self.subtract(to, from);
                let change = self.multiply(span, fraction);
                self.add(change, from)
            }
            (MathFunction::SmoothStep, &[low, high, x]) => {
                let [from_low, span] = [self.subtract(x, low), self.subtract(high, low)];
                let unclamped = self.divide(from_low, span);
                let t = self.derived_builtin(MathFunction::Saturate, &[unclamped]);
                let [squared, falling, three] = [self.multiply(t, t), self.scale(t, -2.0), self.number(3.0)];
                let factor = self.add(falling, three);
                self.multiply(squared, factor)
            }
            _ => panic!("the function {function:?} cannot be translated"),
        }
    }

    fn dot(&mut self, a: &Symbolic, b: &Symbolic) -> NodeId {
        let zero = self.number(0.0);
        a.scalars().into_iter().zip(b.scalars()).rfold(zero, |sum, (a, b)| {
            let product = self.multiply(a, b);
            self.add(product, sum)
        })
    }
}
