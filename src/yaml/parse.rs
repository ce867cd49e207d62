//! Text to nodes. No message quotes the text, which may be a Secret's.

use std::collections::HashMap;

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::value::RawValue;
use serde_saphyr::granit_parser::{Event, Parser, ScalarStyle, Span, StrInput};

use super::{
    limits::{Budget, Extent, MAX_DEPTH, MAX_ITEMS, MAX_NODES_PER_DOCUMENT, Resource, own_memory},
    node::{Content, Field, Node},
};
use crate::error::{Finding, Origin};

const BROKEN: &str = "broken YAML";
/// How much memory a reader takes before it tells the budget, which all threads share.
const MOST_UNPAID: usize = 1 << 20;

/// The documents of YAML or JSON text, without the empty ones. The text has the limits to itself.
pub fn parse(text: &str, source: &Origin) -> Result<Vec<Node>, Finding> {
    parse_within(text, source, &Budget::new())
}

pub fn parse_within(text: &str, source: &Origin, budget: &Budget) -> Result<Vec<Node>, Finding> {
    let reader = Reader {
        parser: Parser::new_from_str(text),
        source,
        budget,
        anchors: HashMap::new(),
        nodes: 0,
        unpaid: 0,
    };
    match reader.documents() {
        Err(finding) if finding.problem.starts_with(BROKEN) => {
            json_stream(text, source, budget)?.ok_or_else(|| with_cause(finding, text))
        }
        other => other,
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
    for (mark, cause) in causes {
        if let Some(index) = text.lines().position(|line| line.contains(mark)) {
            finding.remedy = format!("{} Line {} has {cause}.", finding.remedy, index + 1);
            break;
        }
    }
    finding
}

/// JSON objects one after another, as `jq` prints them and kubectl reads them. `None` if the text
/// is something else.
fn json_stream(text: &str, source: &Origin, budget: &Budget) -> Result<Option<Vec<Node>>, Finding> {
    let mut stream = serde_json::Deserializer::from_str(text).into_iter::<&RawValue>();
    let (mut documents, mut line, mut counted) = (Vec::new(), 1, 0);
    while let Some(raw) = stream.next() {
        let json = raw.map_or("", RawValue::get);
        if !json.starts_with('{') || json.len() > MAX_NODES_PER_DOCUMENT {
            return Ok(None);
        }
        let Ok(value) = serde_json::from_str(json) else {
            return Ok(None);
        };
        let start = stream.byte_offset() - json.len();
        line += text[counted..start].matches('\n').count();
        counted = start;
        let node = Node::from_json(&value, &source.at(line));
        let extent = Extent::of(&node);
        if extent.depth > MAX_DEPTH {
            return Err(too_deep(&node.origin));
        }
        budget.spend(Resource::Documents, 1, &node.origin)?;
        budget.spend(Resource::Memory, extent.memory, &node.origin)?;
        documents.push(node);
    }
    Ok(Some(documents))
}

struct Reader<'a> {
    parser: Parser<'a, StrInput<'a>>,
    source: &'a Origin,
    budget: &'a Budget,
    anchors: HashMap<usize, (Node, Extent)>,
    /// In the current document.
    nodes: usize,
    unpaid: usize,
}

impl<'a> Reader<'a> {
    fn documents(mut self) -> Result<Vec<Node>, Finding> {
        let mut documents = Vec::new();
        while let Some(first) = self.next()? {
            self.nodes = 0;
            if let Some(document) = self.node(first, 1)?.filter(|node| !node.is_null()) {
                self.pay(&document.origin)?;
                self.budget
                    .spend(Resource::Documents, 1, &document.origin)?;
                documents.push(document);
            }
        }
        Ok(documents)
    }

    fn pay(&mut self, origin: &Origin) -> Result<(), Finding> {
        let amount = std::mem::take(&mut self.unpaid);
        self.budget.spend(Resource::Memory, amount, origin)
    }

    /// The next event that starts a node or ends a collection.
    fn next(&mut self) -> Result<Option<(Event<'a>, Span)>, Finding> {
        for step in self.parser.by_ref() {
            let (event, span) = step
                .map_err(|error| broken(&self.source.at(error.marker().line()), &error.info()))?;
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
        let Some(first) = self.next()? else {
            return Ok(None);
        };
        match self.node(first, depth + 1)? {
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
                let tag = tag.as_ref().map(|tag| tag.suffix());
                scalar(value.into_owned(), bare, tag).map_err(|problem| {
                    origin.finding(problem, "Correct the value or drop its tag.")
                })?
            }
            Event::SequenceStart { .. } => self.list(depth)?,
            _ => self.map(depth)?,
        };
        self.unpaid += own_memory(&content);
        if self.unpaid > MOST_UNPAID {
            self.pay(&origin)?;
        }
        let node = Node { origin, content };
        if let Some(id) = anchor {
            let extent = Extent::of(&node);
            self.pay_for_copy(extent, &node.origin)?;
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
        self.pay_for_copy(extent, origin)?;
        Ok(self.anchors[&id].0.content.clone())
    }

    fn pay_for_copy(&mut self, extent: Extent, origin: &Origin) -> Result<(), Finding> {
        self.unpaid += extent.memory;
        self.budget.spend(Resource::Aliases, extent.weight, origin)
    }

    fn list(&mut self, depth: usize) -> Result<Content, Finding> {
        let mut items = Vec::new();
        while let Some(item) = self.child(depth, items.len())? {
            items.push(item);
        }
        Ok(Content::List(items))
    }

    fn map(&mut self, depth: usize) -> Result<Content, Finding> {
        let mut mentions = Vec::new();
        while let Some(key) = self.child(depth, mentions.len())? {
            let Some(Node { content, .. }) = self.child(depth, mentions.len())? else {
                break;
            };
            let node = Node {
                origin: key.origin,
                content,
            };
            let (key, bare_key) = match key.content {
                Content::Bare(key) if key == "<<" => {
                    merge(node, &mut mentions)?;
                    continue;
                }
                Content::Bare(key) => (key, true),
                Content::Text(key) => (key, false),
                _ => {
                    return Err(node.origin.finding(
                        "a key must be text; this one is empty, a list or an unexpanded `{{ }}` template",
                        "Write the real value, and quote it if it has braces.",
                    ));
                }
            };
            let field = Field {
                key,
                bare_key,
                repeats: None,
                node,
            };
            mentions.push(Mention {
                field,
                is_merged: false,
            });
        }
        Ok(Content::Map(last_mentions(mentions)))
    }
}

/// One mention of a key in a map.
struct Mention {
    field: Field,
    /// Whether a merge key brought it. To override such a one is no repetition.
    is_merged: bool,
}

/// Adds the fields that a merge key brings, those that win last.
fn merge(value: Node, mentions: &mut Vec<Mention>) -> Result<(), Finding> {
    let sources = match value.content {
        Content::List(items) => items,
        _ => vec![value],
    };
    for Node { origin, content } in sources.into_iter().rev() {
        let Content::Map(fields) = content else {
            return Err(origin.finding("`<<` merges only maps", "Point it at the anchor of a map."));
        };
        mentions.extend(fields.into_iter().map(|field| Mention {
            field,
            is_merged: true,
        }));
    }
    Ok(())
}

/// As in kubectl and Helm, the last mention of a key wins, even if it comes through `<<`.
fn last_mentions(mut mentions: Vec<Mention>) -> Vec<Field> {
    mentions.sort_by(|a, b| a.field.key.cmp(&b.field.key));
    mentions.dedup_by(|later, kept| {
        let same = later.field.key == kept.field.key;
        if same {
            later.field.repeats = match kept.is_merged {
                true => kept.field.repeats,
                false => Some(kept.field.node.origin.line),
            };
            std::mem::swap(later, kept);
        }
        same
    });
    let mut fields: Vec<_> = mentions.into_iter().map(|mention| mention.field).collect();
    fields.shrink_to_fit();
    fields
}

fn scalar(text: String, bare: bool, tag: Option<&str>) -> Result<Content, &'static str> {
    let typed = match tag {
        Some("binary") => {
            let bytes = BASE64_STANDARD.decode(text.split_whitespace().collect::<String>());
            return Ok(Content::Text(
                String::from_utf8_lossy(&bytes.or(Err("`!!binary` needs base64"))?).into_owned(),
            ));
        }
        Some("int" | "float" | "bool" | "null") => true,
        Some(_) => false,
        None => bare,
    };
    Ok(match text.as_str() {
        "" | "~" | "null" | "Null" | "NULL" if typed => Content::Null,
        _ if typed => Content::Bare(text),
        _ => Content::Text(text),
    })
}

fn broken(origin: &Origin, cause: &str) -> Finding {
    // The parser looks far ahead in brackets, and so meets its own limit before we meet ours.
    if cause.contains("recursion limit") {
        return too_deep(origin);
    }
    // The character may be the first of a password.
    let cause = match cause.starts_with("unexpected character") {
        true => "a character that needs quotes, or that YAML does not allow",
        false => cause,
    };
    origin.finding(
        format!("{BROKEN}: {cause}"),
        "Check the indentation (spaces, not tabs), quotes and brackets on this line and above it.",
    )
}

fn too_deep(origin: &Origin) -> Finding {
    origin.finding(
        format!("nesting is past the limit of {MAX_DEPTH} levels"),
        "Flatten it.",
    )
}
