//! Single writes. In a dry run none of them reaches the hub.

use std::sync::atomic::Ordering;

use http::Method;
use serde_json::{Value, json};

use super::{
    Hub,
    request::{JSON, Request, if_found},
};
use crate::{
    api::{Id, Live, Meta, Object, core::Secret, kinds},
    error::{Error, Result},
    plan::Deletion,
};

/// Owns the fields that commands patch. It is not the engine's name, so that the engine leaves
/// those fields.
const PATCHER: &str = "acm-provision-command";
const MERGE_PATCH: &str = "application/merge-patch+json";

/// How to send a server-side apply.
#[derive(Clone, Copy)]
pub(super) struct Applying<'a> {
    pub manager: &'a str,
    pub force: bool,
    /// The server works out the result and stores nothing.
    pub rehearse: bool,
}

impl Hub {
    /// Bad input promises that nothing was written. Where something was, it is a failure like any
    /// other.
    pub fn honest(&self, error: Error) -> Error {
        match self.link.written.load(Ordering::Relaxed) {
            true => error.into_refusal(),
            false => error,
        }
    }

    /// `None` in a dry run, which sends only rehearsals.
    async fn write(&self, request: Request, rehearse: bool) -> Result<Option<Live>> {
        if self.dry_run && !rehearse {
            return Ok(None);
        }
        self.link.written.fetch_or(!rehearse, Ordering::Relaxed);
        let request = request
            .with("fieldValidation", "Strict")
            .with("dryRun", if rehearse { "All" } else { "" });
        self.decode_object(&self.send(&request).await?).map(Some)
    }

    pub(super) async fn server_side_apply(
        &self,
        id: &Id,
        body: &Value,
        how: Applying<'_>,
    ) -> Result<Option<Live>> {
        let request = Request::object(Method::PATCH, id)?
            .with("fieldManager", how.manager)
            .with("force", if how.force { "true" } else { "" })
            .body("application/apply-patch+yaml", crate::yaml::to_json(body));
        self.write(request, how.rehearse)
            .await
            .map_err(|error| redacted(id, body, error))
    }

    /// Applies an object outside the engine, as a controller does: forced, and without our marks.
    pub async fn put(&self, manager: &str, object: &Object) -> Result<Option<Live>> {
        self.server_side_apply(
            &object.id,
            &object.body,
            Applying {
                manager,
                force: true,
                rehearse: false,
            },
        )
        .await
    }

    /// Fails with a conflict if the object exists.
    pub async fn create(&self, object: &Object) -> Result<Option<Live>> {
        let request = Request::collection(Method::POST, object.id.kind, &object.id.namespace);
        let request = request.with("fieldManager", PATCHER);
        self.write(request.body(JSON, object.body.to_string()), false)
            .await
            .map_err(|error| redacted(&object.id, &object.body, error))
    }

    /// A JSON merge patch. With `metadata.resourceVersion` in it, it fails with a conflict if the
    /// object has changed.
    pub async fn patch(&self, id: &Id, patch: Value) -> Result<Option<Live>> {
        self.merge_patch(id, &patch, false).await
    }

    pub async fn annotate(&self, id: &Id, key: &str, value: &str) -> Result<Option<Live>> {
        self.patch(id, json!({"metadata": {"annotations": {key: value}}}))
            .await
    }

    pub(super) async fn merge_patch(
        &self,
        id: &Id,
        patch: &Value,
        rehearse: bool,
    ) -> Result<Option<Live>> {
        let request = merging(Request::object(Method::PATCH, id)?, patch);
        let written = self.write(request, rehearse).await;
        written.map_err(|error| redacted(id, patch, error))
    }

    pub async fn patch_status(&self, id: &Id, status: Value) -> Result<Option<Live>> {
        let request = Request::object(Method::PATCH, id)?.below("status");
        self.write(merging(request, &json!({"status": status})), false)
            .await
    }

    /// Deletes the very object that `seen` describes. It is no error if that one is gone.
    pub async fn delete(&self, id: &Id, seen: &Meta) -> Result<()> {
        if seen.is_deleting() {
            return Ok(());
        }
        match self
            .delete_exactly(id, &seen.uid, None, Deletion::Background)
            .await
        {
            Err(error) if error.is_conflict() => Ok(()),
            answer => answer,
        }
    }

    /// Deletes the object only if it is exactly as it was `seen`. `false` if it has changed, or is
    /// gone.
    pub async fn delete_unchanged(&self, id: &Id, seen: &Meta) -> Result<bool> {
        if self.dry_run {
            return Ok(true);
        }
        let options =
            json!({"preconditions": {"uid": seen.uid, "resourceVersion": seen.resource_version}});
        let request = Request::object(Method::DELETE, id)?.body(JSON, options.to_string());
        match self.send(&request).await {
            Err(error) if error.is_conflict() || error.is_not_found() => Ok(false),
            deleted => deleted.map(|_| true),
        }
    }

    pub async fn delete_if_present(&self, id: &Id) -> Result<()> {
        match self.get_live(id).await? {
            Some(live) => self.delete(id, &live.meta).await,
            None => Ok(()),
        }
    }

    /// Fails with a conflict if the object has another uid or, where one is given, another version.
    pub(super) async fn delete_exactly(
        &self,
        id: &Id,
        uid: &str,
        version: Option<&str>,
        deletion: Deletion,
    ) -> Result<()> {
        if self.dry_run {
            return Ok(());
        }
        self.link.written.store(true, Ordering::Relaxed);
        let options = json!({
            "propagationPolicy": deletion.to_string(),
            "preconditions": {"uid": uid, "resourceVersion": version},
        });
        let request = Request::object(Method::DELETE, id)?.body(JSON, options.to_string());
        if_found(self.send(&request).await).map(drop)
    }
}

fn merging(request: Request, patch: &Value) -> Request {
    let request = request.with("fieldManager", PATCHER);
    request.body(MERGE_PATCH, patch.to_string())
}

fn redacted(id: &Id, body: &Value, mut error: Error) -> Error {
    match &mut error {
        _ if id.kind != kinds::SECRET => {}
        Error::Rejected { message, .. } => *message = Secret::redact(body, message),
        Error::TimedOut(finding) => finding.problem = Secret::redact(body, &finding.problem),
        Error::Input(_) | Error::Failed(_) => {}
    }
    error
}
