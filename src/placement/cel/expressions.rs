//! Compiling a selector's expressions, and holding a cluster against them.

use std::{
    sync::{Arc, LazyLock},
    time::Instant,
};

use cel::{Context, Env, ExecutionError, IdedExpr, Value, extensions, extractors::This};
use serde_json::json;

use super::{cost, formats, lists, numbers, text};
use crate::api::{
    Live, Snapshot,
    ocm::{ManagedCluster, PlacementScore},
};
use crate::placement::outcome::Undecided;

const CLUSTER: &str = "managedCluster";
/// OCM's own functions.
const SCORES: &str = "scores";
const PARSE_JSON: &str = "parseJSON";

static ENV: LazyLock<Arc<Env>> = LazyLock::new(|| {
    let mut env = Env::stdlib().with_optional_support(true);
    for extension in [extensions::strings, extensions::network] {
        // They clash only with themselves.
        let _ = env.add_extension(extension);
    }
    for library in [
        lists::add_to,
        text::add_to,
        numbers::add_to,
        formats::add_to,
    ] {
        library(&mut env);
    }
    cost::declare(&mut env);
    Arc::new(env)
});

/// The parser's limit in Kubernetes.
const LONGEST_SOURCE: usize = 100_000;

pub struct Expressions(Vec<(String, IdedExpr)>);

impl Expressions {
    pub fn compile(sources: &[String]) -> Result<Self, Undecided> {
        let mut compiled = Vec::new();
        for source in sources {
            if source.chars().count() > LONGEST_SOURCE {
                return Err(unevaluable(
                    source,
                    "is past CEL's limit of 100,000 characters",
                ));
            }
            let mut expression = ENV.parser().parse(source).map_err(|errors| {
                let errors = errors.to_string();
                let first = errors.lines().next().unwrap_or_default();
                unevaluable(source, format!("is not CEL: {first}"))
            })?;
            if let Some(name) = expression
                .references()
                .functions()
                .into_iter()
                .find(|it| !is_known(it))
            {
                return Err(unevaluable(
                    source,
                    format!("calls `{name}`, which OCM does not have"),
                ));
            }
            cost::instrument(&mut expression, &mut vec![CLUSTER.into()]);
            compiled.push((source.clone(), expression));
        }
        Ok(Self(compiled))
    }

    /// The first that is not true of the cluster. As on a hub, a value that is missing or has no
    /// answer is a miss. Any other error may be a lack of ours, and is never taken for one.
    pub fn miss(
        &self,
        hub: &Snapshot,
        cluster: &ManagedCluster,
        deadline: Option<Instant>,
    ) -> Result<Option<String>, Undecided> {
        if self.0.is_empty() {
            return Ok(None);
        }
        let is_late = || deadline.is_some_and(|deadline| Instant::now() >= deadline);
        let must_stop = || cost::is_exceeded() || is_late();
        let mut context =
            context(hub, cluster).map_err(|error| Undecided::Misconfigured(error.to_string()))?;
        context.set_interrupt(&must_stop);
        for (source, expression) in &self.0 {
            cost::reset();
            match context.resolve(expression) {
                _ if cost::is_exceeded() => return Err(Undecided::TooCostly(source.clone())),
                _ if is_late() => return Err(Undecided::TimedOut),
                Ok(Value::Bool(true)) => {}
                Err(error) if !is_about_a_value(&error) => {
                    return Err(unevaluable(source, format!("cannot be evaluated: {error}")));
                }
                _ => return Ok(Some(format!("`{source}` is not true of it"))),
            }
        }
        Ok(None)
    }
}

fn unevaluable(source: &str, why: impl std::fmt::Display) -> Undecided {
    Undecided::Unevaluable(format!("`{source:.80}` {why}"))
}

fn is_known(function: &str) -> bool {
    let is_operator = !function.starts_with(char::is_alphabetic);
    let mut names = ["", "format.", "ip.", "optional.", "strings."].into_iter();
    is_operator
        || [SCORES, PARSE_JSON].contains(&function)
        || names.any(|library| ENV.function(&format!("{library}{function}")).is_some())
}

fn is_about_a_value(error: &ExecutionError) -> bool {
    use ExecutionError::*;
    matches!(
        error,
        NoSuchKey(_)
            | IndexOutOfBounds(_)
            | FunctionError { .. }
            | DivisionByZero(_)
            | RemainderByZero(_)
            | Overflow(..)
    )
}

/// Whole numbers must be CEL's `int`, not its `uint`.
fn from_json(json: &serde_json::Value) -> Value {
    match json {
        serde_json::Value::Null => Value::Null,
        serde_json::Value::Bool(flag) => (*flag).into(),
        serde_json::Value::Number(number) => number
            .as_i64()
            .map_or_else(|| number.as_f64().unwrap_or_default().into(), Value::Int),
        serde_json::Value::String(text) => text.clone().into(),
        serde_json::Value::Array(items) => items.iter().map(from_json).collect::<Vec<_>>().into(),
        serde_json::Value::Object(map) => map
            .iter()
            .map(|(key, value)| (key.clone(), from_json(value)))
            .collect::<std::collections::HashMap<_, _>>()
            .into(),
    }
}

fn context<'a>(
    hub: &Snapshot,
    cluster: &ManagedCluster,
) -> Result<Context<'a, 'a>, Box<dyn std::error::Error>> {
    let mut context = Context::with_env(ENV.clone());
    let object = hub.live(&cluster.id()).map(Live::to_json);
    context.add_variable_from_value(CLUSTER, from_json(&object.unwrap_or_default()));
    let items = |score: &PlacementScore| -> serde_json::Value {
        score
            .status
            .scores
            .iter()
            .map(|item| json!({"name": item.name, "value": item.value}))
            .collect()
    };
    let scores: serde_json::Value = hub
        .all_in::<PlacementScore>(cluster.name())
        .map(|score| (score.name(), items(score)))
        .collect();
    context.add_function(
        SCORES,
        move |_: This<Value>, name: Arc<String>| -> Result<Value, ExecutionError> {
            scores
                .get(name.as_str())
                .map(from_json)
                .ok_or_else(|| ExecutionError::no_such_key(&name))
        },
    )?;
    context.add_function(
        PARSE_JSON,
        |This(text): This<Arc<String>>| -> Result<Value, ExecutionError> {
            serde_json::from_str(&text)
                .map(|json| from_json(&json))
                .map_err(|error| ExecutionError::function_error(PARSE_JSON, error))
        },
    )?;
    Ok(context)
}
