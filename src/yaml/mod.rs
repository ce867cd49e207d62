//! The one place that knows the YAML library: text to [`Node`]s with their lines, and values back to text.

mod node;
mod scalar;
mod typed;
mod write;

use std::{borrow::Cow, collections::HashMap, fs::File, io::Read, path::Path};

pub use node::{Content, Field, Node};

use serde_saphyr::granit_parser::{Event, Parser, ScalarStyle, Span, StrInput};

pub use write::{to_json, to_string};

use crate::error::{Finding, Origin};

const MAX_FILE_BYTES: u64 = 64 << 20;
const MAX_DEPTH: usize = 100;
const MAX_ITEMS: usize = 250_000;
const MAX_NODES_PER_DOCUMENT: usize = 1_500_000;
/// What anchors and aliases may add to one file: a node counts 100, and text its length.
const MAX_ALIAS_WEIGHT: usize = 128 << 20;
const NODE_WEIGHT: usize = 100;
const BROKEN: &str = "broken YAML";

/// `-` is standard input.
fn read_bytes(path: &Path, origin: &Origin) -> Result<Vec<u8>, Finding> {
    let unreadable = |error| {
        origin.finding(
            format!("cannot be read: {error}"),
            "Check the path and its permissions.",
        )
    };
    let source: Box<dyn Read> = match path.to_str() {
        Some("-") => Box::new(std::io::stdin()),
        _ => Box::new(File::open(path).map_err(unreadable)?),
    };
    let mut bytes = Vec::with_capacity(
        path.metadata()
            .map_or(0, |file| file.len().min(MAX_FILE_BYTES) as usize + 1),
    );
    source
        .take(MAX_FILE_BYTES + 1)
        .read_to_end(&mut bytes)
        .map_err(unreadable)?;
    if bytes.len() as u64 > MAX_FILE_BYTES {
        return Err(origin.finding(
            "is larger than the limit of 64 MiB",
            "Split it into several files.",
        ));
    }
    Ok(bytes)
}

/// Text, whatever byte order mark it was saved with.
pub fn decode<'a>(bytes: &'a [u8], origin: &Origin) -> Result<Cow<'a, str>, Finding> {
    match encoding_rs::UTF_8.decode(bytes) {
        (text, _, false) => Ok(text),
        (text, _, true) => {
            let line = text
                .lines()
                .position(|line| line.contains(char::REPLACEMENT_CHARACTER))
                .unwrap_or(0)
                + 1;
            Err(origin
                .at(line)
                .finding("this is not UTF-8 text", "Save the file as UTF-8."))
        }
    }
}

pub fn read_text(path: &Path) -> Result<String, Finding> {
    let origin = Origin::whole(path.display());
    decode(&read_bytes(path, &origin)?, &origin).map(Cow::into_owned)
}

/// The documents of a file, without the empty ones.
pub fn read(path: &Path) -> Result<Vec<Node>, Finding> {
    let origin = Origin::whole(path.display());
    parse(&decode(&read_bytes(path, &origin)?, &origin)?, &origin)
}

/// The documents of YAML or JSON text, without the empty ones.
pub fn parse(text: &str, source: &Origin) -> Result<Vec<Node>, Finding> {
    let parser = Parser::new_from_str(text);
    let reader = Reader {
        parser,
        source,
        anchors: HashMap::new(),
        nodes: 0,
        alias_weight: 0,
    };
    let documents = reader
        .documents()
        .or_else(|finding| json_stream(text, source).ok_or_else(|| with_cause(finding, text)))?;
    match documents.get(MAX_ITEMS) {
        Some(extra) => Err(extra.origin.finding(
            "this file is past the limit of 250,000 documents",
            "Split it up.",
        )),
        None => Ok(documents),
    }
}

/// Text that was pasted from a page may hold what no editor shows.
fn with_cause(mut finding: Finding, text: &str) -> Finding {
    let causes = [
        (
            "\u{a0}",
            "a non-breaking space: replace it with a plain one",
        ),
        ("```", "a Markdown fence: remove it"),
    ];
    let found = causes.iter().find_map(|(mark, cause)| {
        Some((
            text.lines().position(|line| line.contains(mark))? + 1,
            cause,
        ))
    });
    if let Some((line, cause)) = found.filter(|_| finding.problem.starts_with(BROKEN)) {
        finding.remedy = format!("{} Line {line} has {cause}.", finding.remedy);
    }
    finding
}

/// JSON objects one after another, as `jq` prints them and kubectl reads them.
fn json_stream(text: &str, source: &Origin) -> Option<Vec<Node>> {
    let mut stream =
        serde_json::Deserializer::from_str(text).into_iter::<&serde_json::value::RawValue>();
    let (mut documents, mut line, mut counted) = (Vec::new(), 1, 0);
    while documents.len() <= MAX_ITEMS
        && let Some(raw) = stream.next()
    {
        let raw = raw.ok()?.get();
        if !raw.starts_with('{') || raw.len() > MAX_NODES_PER_DOCUMENT {
            return None;
        }
        let start = stream.byte_offset() - raw.len();
        line += text[counted..start].matches('\n').count();
        counted = start;
        let node = Node::from_json(&serde_json::from_str(raw).ok()?, &source.at(line));
        documents.push(Some(node).filter(|node| Extent::of(node).depth <= MAX_DEPTH)?);
    }
    Some(documents)
}

/// How much room a node takes once it is copied.
#[derive(Clone, Copy)]
struct Extent {
    weight: usize,
    depth: usize,
}

impl Extent {
    fn of(node: &Node) -> Self {
        let own = Self {
            weight: NODE_WEIGHT + node.as_text().map_or(0, str::len),
            depth: 1,
        };
        let fields = node
            .fields()
            .iter()
            .map(|field| (field.key.len(), &field.node));
        node.items()
            .iter()
            .map(|item| (0, item))
            .chain(fields)
            .fold(own, |sum, (key, child)| {
                let child = Self::of(child);
                Self {
                    weight: sum.weight + key + child.weight,
                    depth: sum.depth.max(child.depth + 1),
                }
            })
    }
}

struct Reader<'a> {
    parser: Parser<'a, StrInput<'a>>,
    source: &'a Origin,
    anchors: HashMap<usize, (Node, Extent)>,
    nodes: usize,
    alias_weight: usize,
}

impl<'a> Reader<'a> {
    fn documents(mut self) -> Result<Vec<Node>, Finding> {
        let mut documents = Vec::new();
        while documents.len() <= MAX_ITEMS
            && let Some(first) = self.next()?
        {
            self.nodes = 0;
            documents.extend(self.node(first, 1)?.filter(|document| !document.is_null()));
        }
        Ok(documents)
    }

    /// The next event that starts a node or ends a collection.
    fn next(&mut self) -> Result<Option<(Event<'a>, Span)>, Finding> {
        for step in self.parser.by_ref() {
            let (event, span) = step.map_err(|error| {
                // The parser looks far ahead in brackets, and so meets its own limit before we meet ours.
                if error.info().contains("recursion limit") {
                    return too_deep(&self.source.at(error.marker().line()));
                }
                let remedy = "Check the indentation (spaces, not tabs), quotes and brackets on this line and above it.";
                self.source.at(error.marker().line()).finding(format!("{BROKEN}: {}", error.info()), remedy)
            })?;
            if event.is_node()
                || event.is_alias()
                || matches!(event, Event::SequenceEnd { .. } | Event::MappingEnd { .. })
            {
                return Ok(Some((event, span)));
            }
        }
        Ok(None)
    }

    /// The next node of a collection that has `earlier` items so far, or `None` at its end.
    fn child(&mut self, depth: usize, earlier: usize) -> Result<Option<Node>, Finding> {
        match self
            .next()?
            .map_or(Ok(None), |first| self.node(first, depth + 1))?
        {
            Some(extra) if earlier >= MAX_ITEMS => Err(extra.origin.finding(
                "this list or map is past the limit of 250,000 items",
                "Split it up.",
            )),
            child => Ok(child),
        }
    }

    fn node(
        &mut self,
        (event, span): (Event<'a>, Span),
        depth: usize,
    ) -> Result<Option<Node>, Finding> {
        let origin = self.source.at(span.start.line());
        self.nodes += 1;
        if self.nodes > MAX_NODES_PER_DOCUMENT {
            return Err(origin.finding(
                "this document is past the limit of 1,500,000 keys and values",
                "Split it up.",
            ));
        }
        let anchor = event.anchor_id();
        let content = match event {
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => return Ok(None),
            _ if depth > MAX_DEPTH => return Err(too_deep(&origin)),
            Event::Alias { anchor_id, .. } => self.alias(anchor_id, depth, &origin)?,
            Event::Scalar {
                value, style, tag, ..
            } => {
                let bare = matches!(style, ScalarStyle::Plain { .. });
                scalar::content(
                    value.into_owned(),
                    bare,
                    tag.as_ref().map(|tag| tag.suffix()),
                )
                .map_err(|problem| origin.finding(problem, "Correct the value or drop its tag."))?
            }
            Event::SequenceStart { .. } => Content::List(
                (0..)
                    .map_while(|earlier| self.child(depth, earlier).transpose())
                    .collect::<Result<_, _>>()?,
            ),
            _ => self.map(depth)?,
        };
        let node = Node { origin, content };
        if let Some(id) = anchor {
            let extent = Extent::of(&node);
            self.spend(extent, &node.origin)?;
            self.anchors.insert(id, (node.clone(), extent));
        }
        Ok(Some(node))
    }

    fn alias(&mut self, id: usize, depth: usize, origin: &Origin) -> Result<Content, Finding> {
        let cyclic = || {
            origin.finding(
                "this alias is inside the value that it names",
                "Move the anchor out of it.",
            )
        };
        let extent = self.anchors.get(&id).ok_or_else(cyclic)?.1;
        if depth + extent.depth - 1 > MAX_DEPTH {
            return Err(too_deep(origin));
        }
        self.spend(extent, origin)?;
        Ok(self.anchors[&id].0.content.clone())
    }

    fn spend(&mut self, extent: Extent, origin: &Origin) -> Result<(), Finding> {
        self.alias_weight += extent.weight;
        if self.alias_weight > MAX_ALIAS_WEIGHT {
            return Err(origin.finding(
                "aliases expand past the limit of 128 MiB",
                "Use fewer aliases inside anchors.",
            ));
        }
        Ok(())
    }

    fn map(&mut self, depth: usize) -> Result<Content, Finding> {
        // Each field, and whether a merge key brought it.
        let mut fields = Vec::new();
        while let Some(key) = self.child(depth, fields.len())? {
            let Some(Node { content, .. }) = self.child(depth, fields.len())? else {
                break;
            };
            let node = Node {
                origin: key.origin,
                content,
            };
            match key.content {
                Content::Bare(key) if key == "<<" => {
                    fields.extend(merged(node)?.map(|field| (field, true)))
                }
                Content::Bare(key) => fields.push((
                    Field {
                        key,
                        bare_key: true,
                        repeats: None,
                        node,
                    },
                    false,
                )),
                Content::Text(key) => fields.push((
                    Field {
                        key,
                        bare_key: false,
                        repeats: None,
                        node,
                    },
                    false,
                )),
                _ => {
                    let problem = "a key must be text; this one is empty, a list or an unexpanded `{{ }}` template";
                    return Err(node.origin.finding(
                        problem,
                        "Write the real value, and quote it if it has braces.",
                    ));
                }
            }
        }
        // As in kubectl and Helm, the last mention of a key wins, even if it comes through `<<`.
        fields.sort_by(|(a, _), (b, _)| a.key.cmp(&b.key));
        fields.dedup_by(|later, kept| {
            let same = later.0.key == kept.0.key;
            if same {
                later.0.repeats = if kept.1 {
                    kept.0.repeats
                } else {
                    Some(kept.0.node.origin.line)
                };
                std::mem::swap(later, kept);
            }
            same
        });
        let mut fields: Vec<_> = fields.into_iter().map(|(field, _)| field).collect();
        fields.shrink_to_fit();
        Ok(Content::Map(fields))
    }
}

/// The fields that a merge key brings, those that win last.
fn merged(node: Node) -> Result<impl Iterator<Item = Field>, Finding> {
    let sources = match node.content {
        Content::List(items) => items,
        _ => vec![node],
    };
    let maps = sources
        .into_iter()
        .rev()
        .map(|source| match source.content {
            Content::Map(fields) => Ok(fields),
            _ => Err(source
                .origin
                .finding("`<<` merges only maps", "Point it at the anchor of a map.")),
        });
    Ok(maps.collect::<Result<Vec<_>, _>>()?.into_iter().flatten())
}

fn too_deep(origin: &Origin) -> Finding {
    origin.finding(
        format!("nesting is past the limit of {MAX_DEPTH} levels"),
        "Flatten it.",
    )
}

#[cfg(test)]
mod tests;
