//! Kubernetes' functions of lists.

use std::cmp::Ordering;

use cel::{Env, ExecutionError, Value};

use super::function::{Answer, Operands, declare, mistyped, no_answer};

pub fn add_to(env: &mut Env) {
    declare! { env;
        of_list "isSorted"/1 => is_sorted;
        of_list "sum"/1 => sum;
        of_list "min"/1 => |it| extreme(it, Ordering::Less);
        of_list "max"/1 => |it| extreme(it, Ordering::Greater);
        of_list "indexOf"/2 => |it| Ok(index(it.list(0)?.iter().position(|item| Some(item) == it.get(1))));
        of_list "lastIndexOf"/2 => |it| Ok(index(it.list(0)?.iter().rposition(|item| Some(item) == it.get(1))));
    }
}

fn index(found: Option<usize>) -> Value {
    Value::Int(found.map_or(-1, |index| index as i64))
}

fn order(a: &Value, b: &Value) -> Result<Ordering, ExecutionError> {
    a.partial_cmp(b)
        .ok_or_else(|| mistyped(Some(b), "a type that has an order"))
}

fn is_sorted(operands: &Operands) -> Answer {
    for pair in operands.list(0)?.windows(2) {
        if order(&pair[0], &pair[1])?.is_gt() {
            return Ok(false.into());
        }
    }
    Ok(true.into())
}

fn sum(operands: &Operands) -> Answer {
    let mut items = operands.list(0)?.iter().cloned();
    let first = items.next().unwrap_or(Value::Int(0));
    items.try_fold(first, |sum, item| sum + item)
}

fn extreme(operands: &Operands, side: Ordering) -> Answer {
    let mut items = operands.list(0)?.iter();
    let mut best = items.next().ok_or_else(|| no_answer("the list is empty"))?;
    for item in items {
        if order(item, best)? == side {
            best = item;
        }
    }
    Ok(best.clone())
}
