//! A [`Node`] as a struct. Its texts move, and its scalars mean what they do to kubectl.

use serde::{
    Deserializer,
    de::{
        DeserializeOwned, IntoDeserializer, Visitor,
        value::{MapDeserializer, SeqDeserializer},
    },
};
use serde_json::{Error, Result};

use super::{
    node::{Content, Field, Node},
    scalar,
};

impl Node {
    pub fn into_typed<T: DeserializeOwned>(self) -> Result<T> {
        T::deserialize(self)
    }
}

impl IntoDeserializer<'_, Error> for Node {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

impl<'de> Deserializer<'de> for Node {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.content {
            Content::Null => visitor.visit_unit(),
            Content::Bare(text) => scalar::resolve(&text).deserialize_any(visitor),
            Content::Text(text) => visitor.visit_string(text),
            Content::List(items) => visitor.visit_seq(SeqDeserializer::new(items.into_iter())),
            Content::Map(fields) => {
                visitor.visit_map(MapDeserializer::new(fields.into_iter().map(pair)))
            }
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        if self.is_null() {
            visitor.visit_none()
        } else {
            visitor.visit_some(self)
        }
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_unit()
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf
        unit unit_struct newtype_struct seq tuple tuple_struct map struct enum identifier
    }
}

fn pair(field: Field) -> (String, Node) {
    if field.bare_key {
        (field.json_key(), field.node)
    } else {
        (field.key, field.node)
    }
}
