//! What a machine type's name tells of its machines.

/// Each part is `None` where only the cloud can tell.
#[derive(Default)]
pub struct Size {
    pub cpus: Option<u32>,
    /// In MiB.
    pub memory: Option<u32>,
    pub architecture: Option<&'static str>,
}

impl Size {
    pub(super) fn of(cpus: Option<u32>, memory_per_cpu: Option<u32>, is_arm: bool) -> Self {
        Self {
            cpus,
            memory: cpus
                .zip(memory_per_cpu)
                .map(|(cpus, each)| cpus.saturating_mul(each)),
            architecture: Some(if is_arm { "arm64" } else { "amd64" }),
        }
    }
}
