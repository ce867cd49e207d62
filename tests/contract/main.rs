//! The contract suite: scenarios that drive the binary, and assert what a hub's API then shows.
//!
//! They run on a local hub or, with `ACM_PROVISION_CONTRACT_KUBECONFIG`, on that throw-away hub.
//! The expected values are the same for both. `docs/upstream.md` has the rest.

#[cfg(unix)]
mod suite;

fn main() -> std::process::ExitCode {
    #[cfg(unix)]
    return suite::run();
    #[cfg(not(unix))]
    std::process::ExitCode::SUCCESS
}
