//! The kinds of the External Secrets operator.

use super::{
    Conditions, Live,
    resource::{resources, views},
};

resources! {
    ExternalSecret = EXTERNAL_SECRET(SourceSpec, Reported);
}

views! {
    SourceSpec { secret_store_ref: StoreRef, data: Vec<Item> }
    StoreRef { kind: String, name: String }
    Item { remote_ref: RemoteRef }
    RemoteRef { key: String }
    Reported { conditions: Conditions }
    Store { status: Reported }
}

impl SourceSpec {
    /// Where it takes its values from.
    pub fn place(&self) -> String {
        let StoreRef { kind, name } = &self.secret_store_ref;
        let path = self.data.first().map_or("?", |item| &item.remote_ref.key);
        format!("{path} in {kind} {name}")
    }
}

/// Whether the operator has said anything of a store or an ExternalSecret, and so is at work.
pub fn reports_a_state(live: &Live) -> bool {
    let read = live.read::<Store>();
    read.is_ok_and(|it| it.status.conditions.get("Ready").is_some())
}
