//! What a CEL expression costs. The library counts only the turns of loops, and a few turns can
//! double a value until it fills the memory. So the expression is rewritten to pay for each value
//! that it reads or makes.

use std::cell::Cell;

use cel::{
    Env, ExecutionError, IdedExpr,
    common::{
        ast::{CallExpr, EntryExpr, Expr, operators},
        types::{CelBytes, CelOptional, CelString, DYN_TYPE, Kind},
        value::{CowVal, Val},
    },
};

/// Kubernetes' limit for one expression, which OCM uses. As there, a value costs 1, and ten bytes
/// of text cost 1.
const LIMIT: u64 = 1_000_000;
/// No source can name these.
const PAY: &str = "@pay";
const PAY_SQUARED: &str = "@paySquared";
/// Functions whose time or result grows with the product of their operands.
const QUADRATIC: [&str; 2] = ["replace", "join"];

thread_local! {
    /// An evaluation stays on its thread, and the library gives a function no state.
    static SPENT: Cell<u64> = const { Cell::new(0) };
}

pub fn reset() {
    SPENT.set(0);
}

pub fn is_exceeded() -> bool {
    SPENT.get() > LIMIT
}

pub fn declare(env: &mut Env) {
    // They clash only with themselves.
    let _ = env.add_overload(PAY, PAY, vec![DYN_TYPE], |values| pay(values, |size| size));
    let _ = env.add_overload(PAY_SQUARED, PAY_SQUARED, vec![DYN_TYPE], |values| {
        pay(values, |size| size.saturating_mul(size) / 4)
    });
}

/// Hands its one argument on, if it can be paid for.
fn pay<'b, 'v>(
    mut values: Vec<CowVal<'b, 'v>>,
    price: fn(u64) -> u64,
) -> Result<CowVal<'b, 'v>, ExecutionError> {
    if let Some(value) = values.pop().filter(|_| !is_exceeded()) {
        SPENT.set(SPENT.get().saturating_add(price(size(value.as_ref()))));
        if !is_exceeded() {
            return Ok(value);
        }
    }
    Err(ExecutionError::function_error(PAY, "past the cost limit"))
}

fn size<'v>(value: &(dyn Val + 'v)) -> u64 {
    if let Some(text) = value.downcast_ref::<CelString>() {
        return 1 + text.inner().len() as u64 / 10;
    } else if let Some(bytes) = value.downcast_ref::<CelBytes>() {
        return 1 + bytes.inner().len() as u64 / 10;
    } else if let Some(optional) = value.downcast_ref::<CelOptional>() {
        return 1 + optional.option().map_or(0, size);
    }
    let Some(iterable) = value.as_iterable() else {
        return 1;
    };
    let map = value
        .as_indexer()
        .filter(|_| value.get_type().kind() == Kind::Map);
    let (mut total, mut items) = (1, iterable.iter());
    while let Some(item) = items.next() {
        total += size(item);
        if let Some(Ok(under_key)) = map.map(|map| map.get(item)) {
            total += size(under_key.as_ref());
        }
    }
    total
}

/// Makes `expression` pay for its literals, for what it reads of `variables`, and for the results
/// of functions. An operator yields no more than its operands, which have been paid for.
pub fn instrument(expression: &mut IdedExpr, variables: &mut Vec<String>) {
    if let Some(root) = root_name(&expression.expr) {
        // Any other name is that of a type, of a library or of a loop's result.
        if variables.iter().any(|variable| variable == root) {
            wrap(expression, PAY);
        }
        return;
    }
    match &mut expression.expr {
        Expr::Literal(_) => wrap(expression, PAY),
        Expr::List(list) if list.elements.is_empty() => wrap(expression, PAY),
        Expr::Map(map) if map.entries.is_empty() => wrap(expression, PAY),
        Expr::Select(select) => instrument(&mut select.operand, variables),
        Expr::Call(call) => {
            instrument_operands(call, variables);
            if call.func_name.starts_with(char::is_alphabetic) {
                wrap(expression, PAY);
            }
        }
        Expr::List(list) => {
            for element in &mut list.elements {
                instrument(element, variables);
            }
        }
        Expr::Map(map) => {
            for entry in &mut map.entries {
                if let EntryExpr::MapEntry(entry) = &mut entry.expr {
                    instrument(&mut entry.key, variables);
                    instrument(&mut entry.value, variables);
                }
            }
        }
        Expr::Comprehension(each) => {
            instrument(&mut each.iter_range, variables);
            // A macro such as `optMap` binds a variable as the result of a loop over nothing.
            let is_binding = !each.accu_var.starts_with(['@', '_']);
            if !matches!(&each.accu_init.expr, Expr::List(list) if list.elements.is_empty()) {
                instrument(&mut each.accu_init, variables);
            }
            let outer = variables.len();
            variables.extend(is_binding.then(|| each.accu_var.clone()));
            variables.push(each.iter_var.clone());
            variables.extend(each.iter_var2.clone());
            instrument(&mut each.loop_step, variables);
            instrument(&mut each.result, variables);
            variables.truncate(outer);
        }
        Expr::Ident(_) | Expr::Struct(_) | Expr::Unspecified => {}
    }
}

fn instrument_operands(call: &mut CallExpr, variables: &mut Vec<String>) {
    let name = call.func_name.as_str();
    if let Some(target) = &mut call.target {
        instrument(target, variables);
        if QUADRATIC.contains(&name) {
            wrap(target, PAY_SQUARED);
        }
    }
    // The second operand of `a.?b` is a name.
    let operands = if name == operators::OPT_SELECT {
        1
    } else {
        usize::MAX
    };
    for operand in call.args.iter_mut().take(operands) {
        instrument(operand, variables);
        if QUADRATIC.contains(&name) {
            wrap(operand, PAY_SQUARED);
        }
    }
}

/// The `a` of `a.b.c`.
fn root_name(expression: &Expr) -> Option<&str> {
    match expression {
        Expr::Ident(name) => Some(name),
        Expr::Select(select) => root_name(&select.operand.expr),
        _ => None,
    }
}

fn wrap(expression: &mut IdedExpr, function: &str) {
    let inner = std::mem::take(expression);
    expression.id = inner.id;
    expression.expr = Expr::Call(CallExpr {
        func_name: function.into(),
        target: None,
        args: vec![inner],
    });
}
