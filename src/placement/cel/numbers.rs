//! Kubernetes' functions of quantities and of semantic versions.

use std::cmp::Ordering;

use cel::{Env, ExecutionError, Value, objects::Opaque};
use semver::Version;

use super::function::{Answer, Operands, declare, no_answer, opaque};
use crate::api::core::quantity;

const BILLION: i128 = 1_000_000_000;

pub fn add_to(env: &mut Env) {
    declare! { env;
        global "quantity"/1 => |it| Quantity::parse(it.text(0)?).map(opaque);
        global "isQuantity"/1 => |it| Ok(Quantity::parse(it.text(0)?).is_ok().into());
        global "sign"/1 => |it| Ok(Value::Int(it.opaque::<Quantity>(0)?.0.signum() as i64));
        member "asApproximateFloat"/1 => |it| Ok((it.opaque::<Quantity>(0)?.0 as f64 / BILLION as f64).into());
        member "asInteger"/1 => |it| it.opaque::<Quantity>(0)?.whole().map(Value::Int);
        member "isInteger"/1 => |it| Ok(it.opaque::<Quantity>(0)?.whole().is_ok().into());
        member "add"/2 => |it| combine(it, i128::checked_add);
        member "sub"/2 => |it| combine(it, i128::checked_sub);

        global "semver"/1 => |it| Semver::parse(it.text(0)?).map(opaque);
        global "isSemver"/1 => |it| Ok(Semver::parse(it.text(0)?).is_ok().into());
        member "major"/1 => |it| Ok(Value::Int(it.opaque::<Semver>(0)?.0.major as i64));
        member "minor"/1 => |it| Ok(Value::Int(it.opaque::<Semver>(0)?.0.minor as i64));
        member "patch"/1 => |it| Ok(Value::Int(it.opaque::<Semver>(0)?.0.patch as i64));

        member "isGreaterThan"/2 => |it| Ok(compare(it)?.is_gt().into());
        member "isLessThan"/2 => |it| Ok(compare(it)?.is_lt().into());
        member "compareTo"/2 => |it| Ok(Value::Int(compare(it)? as i64));
    }
}

fn compare(operands: &Operands) -> Result<Ordering, ExecutionError> {
    match operands.opaque::<Quantity>(0) {
        Ok(own) => Ok(own.0.cmp(&operands.opaque::<Quantity>(1)?.0)),
        Err(_) => Ok(operands
            .opaque::<Semver>(0)?
            .0
            .cmp(&operands.opaque::<Semver>(1)?.0)),
    }
}

/// In billionths, which is as exact as Kubernetes is.
#[derive(Debug, PartialEq, Eq)]
struct Quantity(i128);

impl Opaque for Quantity {
    fn runtime_type_name(&self) -> &str {
        "kubernetes.Quantity"
    }
}

impl Quantity {
    fn parse(text: &str) -> Result<Self, ExecutionError> {
        let amount = quantity(text).ok_or_else(|| no_answer("it is not a quantity"))?;
        let fraction = (amount.fract() * BILLION as f64).round() as i128;
        Ok(Self(
            (amount as i128)
                .saturating_mul(BILLION)
                .saturating_add(fraction),
        ))
    }

    fn whole(&self) -> Result<i64, ExecutionError> {
        let whole = i64::try_from(self.0 / BILLION)
            .ok()
            .filter(|_| self.0 % BILLION == 0);
        whole.ok_or_else(|| no_answer("it is not an integer"))
    }
}

fn combine(operands: &Operands, how: fn(i128, i128) -> Option<i128>) -> Answer {
    let other = match operands.get(1) {
        Some(Value::Int(whole)) => i128::from(*whole) * BILLION,
        _ => operands.opaque::<Quantity>(1)?.0,
    };
    let result = how(operands.opaque::<Quantity>(0)?.0, other);
    Ok(opaque(Quantity(
        result.ok_or_else(|| no_answer("it overflows"))?,
    )))
}

/// Without its build, which counts for nothing.
#[derive(Debug, PartialEq, Eq)]
struct Semver(Version);

impl Opaque for Semver {
    fn runtime_type_name(&self) -> &str {
        "kubernetes.Semver"
    }
}

impl Semver {
    fn parse(text: &str) -> Result<Self, ExecutionError> {
        Ok(Self(Version {
            build: semver::BuildMetadata::EMPTY,
            ..text.parse().map_err(no_answer)?
        }))
    }
}
