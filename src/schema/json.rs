//! Shapes as a JSON Schema.

use serde_json::{Map, Value, json};

use super::shape::{Keys, Others, Shape};

/// The schema of a file that has these keys at its top, and may have others.
pub fn document(title: &str, keys: Keys) -> Value {
    let mut writer = Writer::default();
    let properties = writer.properties(keys);
    json!({
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": title,
        "type": "object",
        "properties": properties,
        "$defs": writer.definitions,
    })
}

#[derive(Default)]
struct Writer {
    definitions: Map<String, Value>,
}

impl Writer {
    fn schema(&mut self, shape: Shape) -> Value {
        match shape {
            Shape::Text => json!({"type": ["string", "number", "boolean", "null"]}),
            Shape::Count => {
                json!({"type": ["integer", "string", "null"], "minimum": 0, "pattern": "^[0-9]+$"})
            }
            Shape::Flag => json!({"type": ["boolean", "string", "null"]}),
            Shape::Choice(words) => json!({"enum": words}),
            Shape::Any => json!({}),
            Shape::ChartOnly => json!({"description": "Left to the Helm chart."}),
            Shape::List(item) => json!({"type": ["array", "null"], "items": self.schema(*item)}),
            Shape::Entries(item) => {
                let item = self.schema(*item);
                list_or_map(&item, &item)
            }
            Shape::Pairs => list_or_map(&json!({"type": "object"}), &self.schema(Shape::Text)),
            Shape::Record(keys) => self.object(&keys.concat(), false),
            Shape::Open(keys, others) => self.object(&keys.concat(), others != Others::Refused),
            Shape::PerCloud(clouds) => self.object(&clouds(), false),
            Shape::Hinted(_, shape) | Shape::Verbatim(shape) | Shape::Deferred(shape) => {
                self.schema(*shape)
            }
            Shape::TextOr(map) => json!({"anyOf": [self.schema(Shape::Text), self.schema(*map)]}),
            Shape::Doc(text, shape) => {
                let mut schema = self.schema(*shape);
                schema["description"] = text.into();
                schema
            }
            Shape::Named(name, shape) => {
                let definition = self.schema(*shape);
                self.definitions.insert(name.into(), definition);
                json!({"$ref": format!("#/$defs/{name}")})
            }
        }
    }

    fn properties(&mut self, keys: &[(&str, Shape)]) -> Map<String, Value> {
        let mut properties = Map::new();
        for (key, shape) in keys {
            properties.insert((*key).into(), self.schema(*shape));
        }
        properties
    }

    fn object(&mut self, keys: &[(&str, Shape)], is_open: bool) -> Value {
        json!({
            "type": ["object", "null"],
            "properties": self.properties(keys),
            "additionalProperties": is_open,
        })
    }
}

fn list_or_map(item: &Value, value: &Value) -> Value {
    json!({"type": ["array", "object", "null"], "items": item, "additionalProperties": value})
}
