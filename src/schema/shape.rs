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
