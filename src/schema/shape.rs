//! What a part of the input may look like. One description checks the input, tidies it, and gives
//! the JSON Schema.

pub type Keys = &'static [(&'static str, Shape)];

/// Gives the remedy for a key that is real but belongs elsewhere. It gets the name of the map, and
/// the key.
pub type Hint = fn(&str, &str) -> Option<&'static str>;

#[derive(Clone, Copy)]
pub enum Shape {
    /// Any scalar, as typed.
    Text,
    Count,
    Flag,
    Choice(&'static [&'static str]),
    /// Passed on as kubectl would read it.
    Any,
    /// The Helm chart's business.
    ChartOnly,
    List(&'static Shape),
    /// A scalar, or a map of this shape.
    TextOr(&'static Shape),
    /// A list, or a map whose keys are the default names. It becomes a list.
    Entries(&'static Shape),
    /// Text by name: a map, or a list of name/value or one-key items. It becomes a map.
    Pairs,
    /// A map with only these keys.
    Record(&'static [Keys]),
    /// A map that may hold other keys too, unless they look like typos.
    Open(&'static [Keys], Others),
    /// A map from the name of a platform to its settings.
    PerCloud(fn() -> Vec<(&'static str, Shape)>),
    /// A shape with a line of documentation.
    Doc(&'static str, &'static Shape),
    /// A shape that the JSON Schema defines once, under this name.
    Named(&'static str, &'static Shape),
    /// A shape whose unknown keys, at any depth, are put to a hint first.
    Hinted(Hint, &'static Shape),
    /// A document that must be valid as it stands, so no lone value is taken for a list of one.
    Verbatim(&'static Shape),
    /// Left as it was written, nulls included. Its reader checks it, and this describes it.
    Deferred(&'static Shape),
}

impl Shape {
    /// Whether it is that of a map that names its keys.
    pub fn has_keys(self) -> bool {
        match self {
            Self::Doc(_, inner) | Self::Named(_, inner) => inner.has_keys(),
            _ => matches!(self, Self::Record(_) | Self::Open(..)),
        }
    }

    /// That of the value under `key`, if this is the shape of a map that knows the key.
    pub fn of(self, key: &str) -> Option<Self> {
        match self {
            Self::Record(keys) | Self::Open(keys, _) => shape_of(keys, key),
            Self::PerCloud(clouds) => shape_of(&[&clouds()], key),
            Self::Entries(entry) => Some(*entry),
            Self::Doc(_, inner)
            | Self::Named(_, inner)
            | Self::Hinted(_, inner)
            | Self::Verbatim(inner) => inner.of(key),
            _ => None,
        }
    }
}

pub(super) fn shape_of(keys: &[&[(&str, Shape)]], key: &str) -> Option<Shape> {
    let (_, shape) = keys
        .iter()
        .copied()
        .flatten()
        .find(|(known, _)| *known == key)?;
    Some(*shape)
}

/// What becomes of an unknown key. Like the installer, its maps ignore the case of their keys.
#[derive(Clone, Copy, PartialEq)]
pub enum Others {
    /// It goes to the installer, which may be newer than we are.
    Passed,
    /// The installer would ignore it.
    Refused,
    /// It belongs to some other chart.
    Ignored,
}

pub const TEXTS: Shape = Shape::List(&Shape::Text);

/// One of the installer's maps, and what becomes of keys beside these.
macro_rules! installer_map {
    ($others:ident; $($key:literal: $shape:expr),* $(,)?) => {
        $crate::schema::shape::Shape::Open(&[&[$(($key, $shape)),*]], $crate::schema::shape::Others::$others)
    };
}
pub(crate) use installer_map;
