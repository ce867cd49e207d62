//! Declaring a function that works on plain values.

use std::{fmt::Display, sync::Arc};

use cel::{
    ExecutionError, Value,
    common::value::{CowVal, Val},
    objects::Opaque,
};

pub type Answer = Result<Value, ExecutionError>;

/// Declares functions by their names and how many operands they take. A `member` counts the value
/// that it is called on, and gets it first. Each clashes only with itself.
macro_rules! declare {
    ($env:ident; $($style:ident $name:literal / $count:literal => $function:expr;)*) => {$(
        let id = concat!(stringify!($style), $name, $count);
        let operands = |count| (0..count).map(|_| cel::common::types::DYN_TYPE).collect::<Vec<_>>();
        let _ = declare!(@$style $env, $name, id, operands, $count, |values| {
            super::function::call(values, $function)
        });
    )*};
    (@global $env:ident, $name:literal, $id:ident, $operands:ident, $count:literal, $call:expr) => {
        $env.add_overload($name, $id, $operands($count), $call)
    };
    (@member $env:ident, $name:literal, $id:ident, $operands:ident, $count:literal, $call:expr) => {
        $env.add_member_overload($name, $id, cel::common::types::DYN_TYPE, $operands($count - 1), $call)
    };
    (@of_list $env:ident, $name:literal, $id:ident, $operands:ident, $count:literal, $call:expr) => {
        $env.add_member_overload($name, $id, cel::common::types::LIST_TYPE, $operands($count - 1), $call)
    };
}
pub(super) use declare;

pub fn call<'b, 'v>(
    operands: Vec<CowVal<'b, 'v>>,
    function: fn(&Operands) -> Answer,
) -> Result<CowVal<'b, 'v>, ExecutionError> {
    let values = operands.iter().map(|it| Value::try_from(it.as_ref()));
    let answer: Box<dyn Val> =
        function(&Operands(values.collect::<Result<_, _>>()?))?.try_into()?;
    Ok(CowVal::Owned(answer))
}

pub struct Operands(Vec<Value>);

impl Operands {
    pub fn get(&self, index: usize) -> Option<&Value> {
        self.0.get(index)
    }

    pub fn text(&self, index: usize) -> Result<&str, ExecutionError> {
        match self.get(index) {
            Some(Value::String(text)) => Ok(text),
            other => Err(mistyped(other, "string")),
        }
    }

    pub fn list(&self, index: usize) -> Result<&[Value], ExecutionError> {
        match self.get(index) {
            Some(Value::List(items)) => Ok(items),
            other => Err(mistyped(other, "list")),
        }
    }

    pub fn opaque<T: Opaque>(&self, index: usize) -> Result<&T, ExecutionError> {
        let found = match self.get(index) {
            Some(Value::Opaque(value)) => value.downcast_ref(),
            _ => None,
        };
        found.ok_or_else(|| mistyped(self.get(index), "another type"))
    }
}

pub fn opaque(value: impl Opaque) -> Value {
    Value::Opaque(Arc::new(value))
}

pub fn mistyped(value: Option<&Value>, wanted: &str) -> ExecutionError {
    ExecutionError::UnexpectedType {
        got: value.map_or("nothing".into(), |it| it.type_of().to_string()),
        want: wanted.into(),
    }
}

/// The operands have the right types, and values for which there is no answer.
pub fn no_answer(why: impl Display) -> ExecutionError {
    ExecutionError::function_error("a function", why)
}
