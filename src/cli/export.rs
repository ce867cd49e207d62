use clap::Args;

use super::{flags, help::examples, session::Session};
use crate::{commands, error::Result, report};

/// Print the hub's clusters, pools and claims as a values file; it only reads
#[derive(Args)]
#[command(after_help = examples(&["export > values-hub.yaml", "export --fleet shop"]))]
pub struct Export {
    /// Those of this fleet [default: those of no named fleet]
    #[arg(long, value_name = "NAME", value_parser = flags::name)]
    fleet: Option<String>,
}

impl Export {
    pub async fn run(self, session: &Session) -> Result<()> {
        let hub = session.hub().await?;
        report::print([commands::export::values(&hub, self.fleet.as_deref()).await?])
    }
}
