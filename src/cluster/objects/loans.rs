//! The Secrets that an entry names beside its credential, of which its cluster gets copies.

use itertools::Itertools;

use super::{
    blueprint::Blueprint,
    ids::{SecretRole, bmc_secret},
    secrets::{OPAQUE, Secrets},
};
use crate::{
    api::{Id, core::Secret, kinds},
    cluster::{parts::SecretName, spec::Entry},
};

pub struct Loan<'a> {
    pub source: &'a SecretName,
    /// The name of its copy.
    pub copy: String,
    pub purpose: Purpose,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// Only the install needs it.
    SigningKey,
    BmcLogin,
}

impl Entry {
    /// Every Secret on the hub that it names.
    pub fn sources(&self, working_namespace: &str) -> impl Iterator<Item = Id> {
        let loans = self.loans().map(|loan| loan.source.id(working_namespace));
        self.credential(working_namespace).into_iter().chain(loans)
    }

    pub fn loans(&self) -> impl Iterator<Item = Loan<'_>> {
        let key = self.signing_key.iter().map(|source| Loan {
            source,
            copy: SecretRole::SigningKey.name(self),
            purpose: Purpose::SigningKey,
        });
        let hosts = self.bare_metal().into_iter().flat_map(|site| &site.hosts);
        key.chain(hosts.map(|host| Loan {
            source: &host.login,
            copy: bmc_secret(&self.name, &host.name),
            purpose: Purpose::BmcLogin,
        }))
    }
}

impl Purpose {
    /// The values of the copy, or what the Secret lacks.
    pub fn values(self, source: &Secret) -> Result<Vec<(&'static str, String)>, &'static str> {
        const KEY: &str = "bound-service-account-signing-key.key";
        if self == Self::BmcLogin {
            let values = ["username", "password"].map(|key| Some((key, source.text(key)?)));
            return values
                .into_iter()
                .collect::<Option<_>>()
                .ok_or("needs a `username` and a `password`");
        }
        let usual = [KEY, "serviceaccount-signer.private", "key"]
            .into_iter()
            .find_map(|key| source.text(key));
        let only = || source.text(source.keys().exactly_one().ok()?);
        match usual.or_else(only) {
            None => Err("needs the private key under `bound-service-account-signing-key.key`"),
            Some(key) if key.contains("PUBLIC KEY") => {
                Err("holds the public key, and not the private one")
            }
            Some(key) => Ok(vec![(KEY, key)]),
        }
    }
}

impl Blueprint<'_> {
    pub(super) fn add_loans(&self, secrets: &mut Secrets) {
        for Loan {
            source,
            copy,
            purpose,
        } in self.entry.loans()
        {
            let (source, copy) = (
                source.id(self.working_namespace),
                kinds::SECRET.id(&self.id.namespace, copy),
            );
            let source = self.hub.get::<Secret>(&source.namespace, &source.name);
            match source.map(|it| purpose.values(it)) {
                _ if self.offline => secrets.withheld.push(copy),
                Some(Ok(values)) => secrets
                    .objects
                    .push(self.own(Secret::object(copy, OPAQUE, values))),
                Some(Err(_)) | None => {}
            }
        }
    }
}
