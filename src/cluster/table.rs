//! The table of the kinds of cluster, and what follows from it.

use itertools::Itertools;

use super::{
    Cluster, ClusterId, ClusterKind, Row, Verdict, bare_metal, claim,
    conduct::{Census, Conduct},
    deployment, hosted, imported, pool,
};
use crate::api::{Kind, Read, Snapshot};

impl ClusterKind {
    pub fn conduct(self) -> &'static Conduct {
        match self {
            Self::Deployment => &deployment::CONDUCT,
            Self::Hosted => &hosted::CONDUCT,
            Self::BareMetal => &bare_metal::CONDUCT,
            Self::Pool => &pool::CONDUCT,
            Self::Claim => &claim::CONDUCT,
            Self::Imported => &imported::CONDUCT,
        }
    }

    /// The kinds that the state of any cluster is read from.
    pub fn state_kinds() -> Vec<Kind> {
        let own = Self::ALL.map(Self::api).into_iter();
        let others = Self::ALL
            .into_iter()
            .flat_map(|it| it.conduct().state_kinds);
        own.chain(others.copied()).unique().collect()
    }

    /// The kinds of what any cluster may own.
    pub fn belonging_kinds() -> Vec<Kind> {
        let all = Self::ALL.into_iter().flat_map(|it| it.conduct().belongings);
        all.copied().unique().collect()
    }
}

impl ClusterId {
    pub fn state_reads(&self, hub: &Snapshot) -> Vec<Read> {
        let mut reads = (self.kind.conduct().state_reads)(hub, self);
        reads.push(self.object().into());
        reads
    }

    pub fn row(&self, census: &Census) -> Option<Row> {
        let meta = &self.live(census.hub)?.meta;
        Some((self.kind.conduct().row)(census, meta))
    }

    /// The running cluster: itself, or that of the claim. A pool has none.
    pub fn cluster<'a>(&self, hub: &'a Snapshot) -> Option<Cluster<'a>> {
        match self.kind {
            ClusterKind::Pool => None,
            ClusterKind::Claim => Cluster::of(hub, &claim::assigned(hub, self)?),
            _ => Cluster::of(hub, self),
        }
    }
}

impl Cluster<'_> {
    pub fn row(&self) -> Row {
        (self.kind.conduct().row)(&Census::new(self.hub), self.meta)
    }

    pub fn verdict(&self) -> Verdict {
        self.row().verdict
    }
}
