//! How much input a run takes. The limits hold for all of it together, however it is spread over
//! files.

use std::sync::{
    OnceLock,
    atomic::{AtomicUsize, Ordering},
};

use super::node::{Content, Node};
use crate::error::{Finding, Origin};

pub const MAX_FILE_BYTES: usize = 64 << 20;
pub const MAX_DEPTH: usize = 100;
pub const MAX_ITEMS: usize = 250_000;
pub const MAX_NODES_PER_DOCUMENT: usize = 1_500_000;

/// About what a node takes in memory beside its text, and what a map takes on top once it is JSON.
const NODE_MEMORY: usize = 48;
const MAP_MEMORY: usize = 640;
/// What a node counts beside its text when an alias copies it.
const NODE_WEIGHT: usize = 100;

#[derive(Clone, Copy)]
pub enum Resource {
    Bytes,
    Documents,
    /// What anchors and aliases add.
    Aliases,
    Memory,
}

impl Resource {
    const fn limit(self) -> usize {
        match self {
            Self::Bytes | Self::Aliases => 128 << 20,
            Self::Documents => MAX_ITEMS,
            Self::Memory => 768 << 20,
        }
    }

    fn exceeded(self, origin: &Origin) -> Finding {
        let (problem, remedy) = match self {
            Self::Bytes => (
                "is past the limit of 128 MiB",
                "Split it over several runs.",
            ),
            Self::Documents => (
                "is past the limit of 250,000 documents",
                "Split it over several runs.",
            ),
            Self::Aliases => (
                "has aliases that expand past the limit of 128 MiB",
                "Use fewer aliases inside anchors.",
            ),
            Self::Memory => (
                "takes more than the limit of 768 MiB once it is read",
                "Split it over several runs.",
            ),
        };
        origin.finding(format!("all input together {problem}"), remedy)
    }
}

/// What has been used of each resource. Whether it runs out depends on the sums alone, not on which
/// thread is first.
pub struct Budget {
    spent: [AtomicUsize; 4],
    refusal: OnceLock<Finding>,
}

impl Budget {
    pub const fn new() -> Self {
        Self {
            spent: [const { AtomicUsize::new(0) }; 4],
            refusal: OnceLock::new(),
        }
    }

    /// Once one resource has run out, all spending fails in the same words, so that every reader
    /// stops soon.
    pub fn spend(&self, resource: Resource, amount: usize, origin: &Origin) -> Result<(), Finding> {
        let before = self.spent[resource as usize].fetch_add(amount, Ordering::Relaxed);
        if before.saturating_add(amount) > resource.limit() {
            self.refusal.get_or_init(|| resource.exceeded(origin));
        }
        self.refusal().cloned().map_or(Ok(()), Err)
    }

    pub fn refusal(&self) -> Option<&Finding> {
        self.refusal.get()
    }
}

/// The memory of a node without its children.
pub fn own_memory(content: &Content) -> usize {
    match content {
        Content::Bare(text) | Content::Text(text) => NODE_MEMORY + text.len(),
        Content::Map(_) => NODE_MEMORY + MAP_MEMORY,
        Content::Null | Content::List(_) => NODE_MEMORY,
    }
}

/// How much room a node takes, with all that is in it.
#[derive(Clone, Copy)]
pub struct Extent {
    /// As [`Resource::Aliases`] counts.
    pub weight: usize,
    pub memory: usize,
    pub depth: usize,
}

impl Extent {
    pub fn of(node: &Node) -> Self {
        let mut extent = Self {
            weight: NODE_WEIGHT + node.as_text().map_or(0, str::len),
            memory: own_memory(&node.content),
            depth: 1,
        };
        for item in node.items() {
            extent.include(Self::of(item));
        }
        for field in node.fields() {
            extent.include(Self::of(&field.node));
            extent.weight += field.key.len();
            extent.memory += NODE_MEMORY + field.key.len();
        }
        extent
    }

    fn include(&mut self, child: Self) {
        self.weight += child.weight;
        self.memory += child.memory;
        self.depth = self.depth.max(child.depth + 1);
    }
}
