//! How many machines a pool is to have.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Scale {
    Fixed(u32),
    /// The cluster's autoscaler decides, within these bounds.
    Auto {
        min: u32,
        max: u32,
    },
}

impl Scale {
    pub fn least(self) -> u32 {
        let (Self::Fixed(least) | Self::Auto { min: least, .. }) = self;
        least
    }

    pub fn most(self) -> u32 {
        let (Self::Fixed(most) | Self::Auto { max: most, .. }) = self;
        most
    }

    pub fn fixed(self) -> Option<u32> {
        match self {
            Self::Fixed(count) => Some(count),
            Self::Auto { .. } => None,
        }
    }

    pub fn bounds(self) -> Option<(u32, u32)> {
        self.fixed().is_none().then(|| (self.least(), self.most()))
    }

    /// What a pool that has `count` machines comes to.
    pub fn nearest_to(self, count: u32) -> u32 {
        count.max(self.least()).min(self.most())
    }
}

impl fmt::Display for Scale {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Fixed(count) => write!(f, "{count}"),
            Self::Auto { min, max } => write!(f, "autoscaling {min} to {max}"),
        }
    }
}
