//! What can go wrong, and the exit code of each.

use std::{
    fmt,
    path::Path,
    sync::{PoisonError, RwLock},
};

use itertools::Itertools;

/// How the docs spell the command.
pub const KUBECTL_COMMAND: &str = "kubectl acm-provision";
/// Starts a hint: the command as the user called it, with the flags that picked the hub, so that
/// the hint can be pasted.
pub const COMMAND: Invocation = Invocation { with_hub: true };
/// Starts a hint that picks its own hub.
pub const PROGRAM: Invocation = Invocation { with_hub: false };

/// Hints are spelt as they are written, since afterwards nothing tells ours from a user's text that
/// looks alike.
pub struct Invocation {
    with_hub: bool,
}

static CALLED_AS: RwLock<Option<(String, String)>> = RwLock::new(None);

impl Invocation {
    /// Each of `hub_flags` has a space before it.
    pub fn record(program: String, hub_flags: String) {
        *CALLED_AS.write().unwrap_or_else(PoisonError::into_inner) = Some((program, hub_flags));
    }
}

impl fmt::Display for Invocation {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &*CALLED_AS.read().unwrap_or_else(PoisonError::into_inner) {
            Some((program, hub_flags)) if self.with_hub => write!(f, "{program}{hub_flags}"),
            Some((program, _)) => f.write_str(program),
            None => f.write_str(KUBECTL_COMMAND),
        }
    }
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Where in the input something was written. Line 0 stands for the source as a whole.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Origin {
    /// A run reads few files, so their names may live as long as it does.
    pub file: &'static str,
    pub line: u32,
}

impl Origin {
    pub fn whole(source: impl fmt::Display) -> Self {
        Self {
            file: source.to_string().leak(),
            line: 0,
        }
    }

    /// A file by its path, unless that is a file's content, given where its path belongs: that may
    /// be a credential.
    pub fn of_path(path: &Path) -> Self {
        let text = path.to_string_lossy();
        let is_content =
            text.contains(['\n', '{', '=']) || text.contains("-----") || text.len() > 255;
        if is_content && !path.exists() {
            return Self::whole("(text in place of a file's path)");
        }
        Self::whole(text)
    }

    pub fn at(&self, line: usize) -> Self {
        Self {
            file: self.file,
            line: line.try_into().unwrap_or(u32::MAX),
        }
    }

    pub fn finding(&self, problem: impl Into<String>, remedy: impl Into<String>) -> Finding {
        Finding {
            origin: Some(self.clone()),
            problem: problem.into(),
            remedy: remedy.into(),
        }
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.line {
            0 => write!(f, "{}", self.file),
            line => write!(f, "{}:{line}", self.file),
        }
    }
}

/// One problem, with its place and its cure.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Finding {
    pub origin: Option<Origin>,
    pub problem: String,
    pub remedy: String,
}

impl Finding {
    /// As the hub's "no", where `into` would make it bad input.
    pub fn refusal(self) -> Error {
        Error::Failed(vec![self])
    }

    pub fn new(problem: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self {
            origin: None,
            problem: problem.into(),
            remedy: remedy.into(),
        }
    }
}

impl From<String> for Finding {
    fn from(problem: String) -> Self {
        Self::new(problem, "")
    }
}

impl From<&str> for Finding {
    fn from(problem: &str) -> Self {
        Self::new(problem, "")
    }
}

impl From<&String> for Finding {
    fn from(problem: &String) -> Self {
        Self::new(problem, "")
    }
}

impl From<&Finding> for Finding {
    fn from(finding: &Finding) -> Self {
        finding.clone()
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if let Some(origin) = &self.origin {
            write!(f, "{origin}: ")?;
        }
        write!(f, "{}", self.problem)?;
        match self.remedy.as_str() {
            "" => Ok(()),
            remedy => write!(f, "\n  {remedy}"),
        }
    }
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// Bad usage or input. Nothing was written.
    #[error("{}", .0.iter().join("\n"))]
    Input(Vec<Finding>),
    /// Refused or failed.
    #[error("{}", .0.iter().join("\n"))]
    Failed(Vec<Finding>),
    #[error("{0}")]
    TimedOut(Finding),
    /// The API server's own "no".
    #[error("{message}")]
    Rejected { code: u16, message: String },
}

impl Error {
    pub fn usage(problem: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self::Input(vec![Finding::new(problem, remedy)])
    }

    pub fn failed(problem: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self::Failed(vec![Finding::new(problem, remedy)])
    }

    pub fn timed_out(problem: impl Into<String>) -> Self {
        Self::TimedOut(Finding::new(
            problem,
            "Run the same command again to go on, with a longer --timeout if need be.",
        ))
    }

    /// Turns an I/O error into one that names `path`.
    pub fn io(path: &Path) -> impl FnOnce(std::io::Error) -> Self {
        move |error| {
            Self::failed(
                format!("{}: {error}", path.display()),
                "Check its permissions and the free disk space.",
            )
        }
    }

    /// Fails with all the findings as bad input, if there are any.
    pub fn unless_sound(findings: Vec<Finding>) -> Result<()> {
        Self::unless_empty(findings, Self::Input)
    }

    /// Fails with all the findings as a refusal, if there are any.
    pub fn unless_allowed(findings: Vec<Finding>) -> Result<()> {
        Self::unless_empty(findings, Self::Failed)
    }

    fn unless_empty(mut findings: Vec<Finding>, error: fn(Vec<Finding>) -> Self) -> Result<()> {
        findings.sort();
        findings.dedup();
        if findings.is_empty() {
            Ok(())
        } else {
            Err(error(findings))
        }
    }

    pub fn has_status(&self, status: http::StatusCode) -> bool {
        matches!(self, Self::Rejected { code, .. } if *code == status.as_u16())
    }

    pub fn is_forbidden(&self) -> bool {
        self.has_status(http::StatusCode::FORBIDDEN)
    }

    pub fn is_not_found(&self) -> bool {
        self.has_status(http::StatusCode::NOT_FOUND)
    }

    pub fn is_conflict(&self) -> bool {
        self.has_status(http::StatusCode::CONFLICT)
    }

    /// The same problems as a failure, for when "nothing was written" may not be true.
    pub fn into_refusal(self) -> Self {
        match self {
            Self::Input(findings) => Self::Failed(findings),
            other => other,
        }
    }

    pub fn into_findings(self) -> Vec<Finding> {
        match self {
            Self::Input(findings) | Self::Failed(findings) => findings,
            Self::TimedOut(finding) => vec![finding],
            Self::Rejected { code, message } => {
                let remedy = match code {
                    401 => "Log in to the hub again, or pick another --context.",
                    403 => "Ask a hub admin for that right, or pick another --context.",
                    409 => "Someone else changed it meanwhile: run the same command again.",
                    _ => "Mend what the hub objects to, then run the same command again.",
                };
                vec![Finding::new(message, remedy)]
            }
        }
    }

    pub fn exit_code(&self) -> u8 {
        match self {
            Self::Input(_) => 2,
            Self::Failed(_) | Self::Rejected { .. } => 3,
            Self::TimedOut(_) => 4,
        }
    }
}

impl From<Finding> for Error {
    fn from(finding: Finding) -> Self {
        Self::Input(vec![finding])
    }
}

/// Turns a refusal for lack of rights into `None`, for reads that a command can do without.
pub fn unless_forbidden<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if error.is_forbidden() => Ok(None),
        other => other.map(Some),
    }
}
