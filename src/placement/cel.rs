//! CEL selectors, with OCM's two extra functions.

use std::sync::{Arc, LazyLock};

use cel::{Context, Env, ExecutionError, Program, Value, extensions, extractors::This};
use serde_json::json;

use crate::api::{
    Live, Snapshot,
    ocm::{ManagedCluster, PlacementScore},
};

static ENV: LazyLock<Arc<Env>> = LazyLock::new(|| {
    let mut env = Env::stdlib().with_optional_support(true);
    for extension in [extensions::strings, extensions::lists, extensions::sets] {
        // They clash only with themselves.
        let _ = env.add_extension(extension);
    }
    Arc::new(env)
});

pub struct Expressions(Vec<(String, Program)>);

impl Expressions {
    pub fn compile(sources: &[String]) -> Result<Self, String> {
        let compile = |source: &String| match ENV.compile(source) {
            Ok(program) => Ok((source.clone(), program)),
            Err(errors) => Err(format!(
                "`{source}` is not CEL: {}",
                errors.to_string().lines().next().unwrap_or_default()
            )),
        };
        sources
            .iter()
            .map(compile)
            .collect::<Result<_, _>>()
            .map(Self)
    }

    /// The first that is not true of the cluster. A run-time error is a miss; a name that we lack is an error.
    pub fn miss(&self, hub: &Snapshot, cluster: &ManagedCluster) -> Result<Option<String>, String> {
        if self.0.is_empty() {
            return Ok(None);
        }
        let context = context(hub, cluster).map_err(|error| error.to_string())?;
        for (source, program) in &self.0 {
            match program.execute(&context) {
                Ok(Value::Bool(true)) => {}
                Err(ExecutionError::UndeclaredReference(name)) => {
                    return Err(format!("`{source}` uses `{name}`, which is unknown here"));
                }
                _ => return Ok(Some(format!("`{source}` is not true of it"))),
            }
        }
        Ok(None)
    }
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

fn context(
    hub: &Snapshot,
    cluster: &ManagedCluster,
) -> Result<Context<'static, 'static>, Box<dyn std::error::Error>> {
    let mut context = Context::with_env(ENV.clone());
    context.add_variable_from_value(
        "managedCluster",
        from_json(
            &hub.live(&cluster.id())
                .map(Live::to_json)
                .unwrap_or_default(),
        ),
    );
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
        "scores",
        move |_: This<Value>, name: Arc<String>| -> Result<Value, ExecutionError> {
            scores
                .get(name.as_str())
                .map(from_json)
                .ok_or_else(|| ExecutionError::no_such_key(&name))
        },
    )?;
    context.add_function(
        "parseJSON",
        |This(text): This<Arc<String>>| -> Result<Value, ExecutionError> {
            serde_json::from_str(&text)
                .map(|json| from_json(&json))
                .map_err(|error| ExecutionError::function_error("parseJSON", error))
        },
    )?;
    Ok(context)
}
