use std::path::{Path, PathBuf};

use clap::{Args, Subcommand};

use super::{
    flags,
    flags::{Reporting, Writing},
    help::examples,
    session::Session,
};
use crate::{
    api::kinds,
    commands::credentials,
    error::{Error, Finding, Origin, Result},
    formats::clouds_yaml,
    platform::Cloud,
    text::suggest,
    values::{credential, credential::Draft},
    yaml,
};

/// Create or list ACM credentials
#[derive(Subcommand)]
#[command(after_help = examples(&["credentials list -A"]))]
pub enum Credentials {
    Create(Box<Create>),
    /// List the credentials of the working namespace, and the keys that each lacks
    #[command(after_help = examples(&["credentials list -A"]))]
    List {
        /// Those of every namespace
        #[arg(short = 'A', long)]
        all_namespaces: bool,
        #[command(flatten)]
        report: Reporting,
    },
}

/// Store a cloud's login and a pull secret, from local files, as an ACM credential in the working
/// namespace
#[derive(Args)]
#[command(after_help = examples(&[
    "credentials create aws-prod --provider aws --login-file ~/.aws/credentials --pull-secret-file pull-secret.json",
    "credentials create stack --provider openstack --login-file clouds.yaml --pull-secret-file pull-secret.json",
    "credentials create lab --provider vsphere --pull-secret-file pull-secret.json --from-literal username=admin --from-file password=password.txt --from-file cacertificate=ca.pem",
]))]
pub struct Create {
    #[arg(value_parser = flags::name)]
    name: String,
    /// The cloud that it is for
    #[arg(long, visible_alias = "platform", value_parser = flags::cloud())]
    provider: &'static Cloud,
    /// AWS's credentials file, Azure's osServicePrincipal.json, a Google service account's key,
    /// OpenStack's clouds.yaml, or an IBM Cloud API key
    #[arg(long, value_name = "FILE")]
    login_file: Option<PathBuf>,
    /// The profile to take from AWS's credentials file
    #[arg(
        long,
        default_value = "default",
        env = "AWS_PROFILE",
        hide_env_values = true
    )]
    profile: String,
    /// The cloud to take from OpenStack's clouds.yaml, if it has several
    #[arg(long, value_name = "NAME", env = "OS_CLOUD", hide_env_values = true)]
    cloud: Option<String>,
    /// The pull secret from the Red Hat console
    #[arg(long, value_name = "FILE")]
    pull_secret_file: Option<PathBuf>,
    /// A public key for the nodes
    #[arg(long, value_name = "FILE")]
    ssh_public_key_file: Option<PathBuf>,
    /// Its private key, with which Hive gathers the logs of a failed install
    #[arg(long, value_name = "FILE")]
    ssh_private_key_file: Option<PathBuf>,
    /// The default domain for `cluster create` and e2e
    #[arg(long, value_name = "DOMAIN")]
    base_domain: Option<String>,
    /// Any key of the credential, from a file; may repeat
    #[arg(long, value_name = "KEY=FILE", value_parser = flags::pair)]
    from_file: Vec<(String, String)>,
    /// Any key of the credential that is no secret; may repeat
    #[arg(long, value_name = "KEY=VALUE", value_parser = flags::pair)]
    from_literal: Vec<(String, String)>,
    /// Replace a credential that another tool owns
    #[arg(long)]
    force_conflicts: bool,
    #[command(flatten)]
    writing: Writing,
}

impl Credentials {
    pub async fn run(self, session: &Session) -> Result<()> {
        match self {
            Self::Create(create) => {
                let draft = create.draft()?;
                let hub = session.hub_for(&create.writing).await?;
                let credential = draft.into_object(
                    kinds::SECRET.id(&hub.namespace, &create.name),
                    create.provider,
                );
                session.changes(
                    &create.writing,
                    credentials::store(&hub, credential, create.force_conflicts).await?,
                )
            }
            Self::List {
                all_namespaces,
                report,
            } => {
                let hub = session.hub().await?;
                let listed =
                    credentials::list(&hub, if all_namespaces { "" } else { &hub.namespace })
                        .await?;
                let place = if all_namespaces {
                    format!("on {}", hub.name)
                } else {
                    format!("in namespace {}", hub.namespace)
                };
                session.list(report.output, &listed, &format!("No credentials {place}"))
            }
        }
    }
}

impl Create {
    fn read_login(&self, file: &Path, draft: &mut Draft) -> Result<()> {
        let (text, origin) = (yaml::read_text(file)?, Origin::whole(file.display()));
        if !credential::required_keys(self.provider).contains(&clouds_yaml::KEY) {
            return Ok(draft.set_login(self.provider, &text, &self.profile, &origin)?);
        }
        let is_ca_given = self
            .from_file
            .iter()
            .any(|(key, _)| key == clouds_yaml::CA_KEY);
        let ca_file = draft.set_cloud(&text, self.cloud.as_deref(), &origin)?;
        if let Some(ca_file) = ca_file.filter(|_| !is_ca_given) {
            let ca_file = file.with_file_name("").join(ca_file);
            draft.set(
                clouds_yaml::CA_KEY,
                &yaml::read_text(&ca_file)?,
                &Origin::of_path(&ca_file),
            );
        }
        Ok(())
    }

    fn draft(&self) -> Result<Draft> {
        let mut draft = Draft::default();
        if let Some(file) = &self.login_file {
            self.read_login(file, &mut draft)?;
        }
        let named = [
            (credential::PULL_SECRET, &self.pull_secret_file),
            (credential::PUBLIC_KEY, &self.ssh_public_key_file),
            (credential::PRIVATE_KEY, &self.ssh_private_key_file),
        ];
        let named = named
            .into_iter()
            .filter_map(|(key, file)| Some((key, file.clone()?)));
        for (key, file) in named.chain(
            self.from_file
                .iter()
                .map(|(key, file)| (key.as_str(), file.into())),
        ) {
            draft.set(
                key,
                &yaml::read_text(&file)?,
                &Origin::whole(file.display()),
            );
        }
        self.from_literal
            .iter()
            .for_each(|(key, value)| draft.set(key, value, &Origin::whole("--from-literal")));
        self.base_domain.iter().for_each(|domain| {
            draft.set(
                credential::BASE_DOMAIN,
                domain,
                &Origin::whole("--base-domain"),
            )
        });

        let required = credential::required_keys(self.provider);
        let known = [required.clone(), credential::optional_keys(self.provider)].concat();
        let unknown = self
            .from_file
            .iter()
            .chain(&self.from_literal)
            .filter(|(key, _)| !known.contains(&key.as_str()));
        let unknown = unknown.map(|(key, _)| {
            Finding::new(
                format!("a credential for {} has no such key", self.provider.name),
                suggest(key, known.iter().copied()),
            )
        });
        let missing = required.iter().filter(|key| !draft.has(key)).map(|key| {
            let flag = if *key == credential::PULL_SECRET {
                "--pull-secret-file"
            } else {
                "--login-file"
            };
            Finding::new(
                format!("{key} is missing or empty"),
                format!("Pass {flag} FILE, or --from-file {key}=FILE."),
            )
        });
        Error::unless_sound(unknown.chain(missing).chain(draft.check()).collect()).map(|()| draft)
    }
}
