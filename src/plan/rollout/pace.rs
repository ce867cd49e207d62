//! How fast a rollout goes, and how much may fail.

use std::{str::FromStr, time::Duration};

/// A number of clusters, or a share of a wave.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Amount {
    Count(usize),
    Percent(usize),
}

impl Amount {
    pub fn of(self, clusters: usize) -> usize {
        match self {
            Self::Count(count) => count,
            Self::Percent(percent) => (clusters * percent).div_ceil(100),
        }
    }
}

impl FromStr for Amount {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let percent = text
            .strip_suffix('%')
            .and_then(|number| number.parse().ok())
            .filter(|percent| *percent <= 100);
        percent
            .map(Self::Percent)
            .or(text.parse().ok().map(Self::Count))
            .ok_or("write a number, or a percentage such as 25%")
    }
}

#[derive(Clone, Copy)]
pub struct Pace {
    pub max_concurrency: Amount,
    /// For each unnamed wave.
    pub max_failures: Amount,
    /// How long a wave must stay healthy before the next starts.
    pub soak: Duration,
    /// How long a cluster may take over one step.
    pub cluster_timeout: Duration,
}

impl Default for Pace {
    fn default() -> Self {
        let cluster_timeout = Duration::from_secs(3 * 3600);
        Self {
            max_concurrency: Amount::Percent(100),
            max_failures: Amount::Count(0),
            soak: Duration::ZERO,
            cluster_timeout,
        }
    }
}
