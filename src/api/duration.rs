//! Lengths of time, as Hive stores them.

use std::{fmt, str::FromStr, time::Duration};

use serde::{Serialize, Serializer};

/// A whole number of seconds, above zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Span(u64);

impl Span {
    /// About a century. Go overflows at three.
    const LONGEST: u64 = 100 * 366 * 24 * 3600;

    pub fn as_duration(self) -> Duration {
        Duration::from_secs(self.0)
    }
}

impl FromStr for Span {
    type Err = ();

    fn from_str(text: &str) -> Result<Self, ()> {
        let seconds = humantime::parse_duration(text).map_err(drop)?.as_secs();
        (1..=Self::LONGEST)
            .contains(&seconds)
            .then_some(Self(seconds))
            .ok_or(())
    }
}

/// As people write it.
impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let parts = [
            (self.0 / 3600, 'h'),
            (self.0 / 60 % 60, 'm'),
            (self.0 % 60, 's'),
        ];
        let mut stated = parts.into_iter().filter(|(amount, _)| *amount > 0);
        stated.try_for_each(|(amount, unit)| write!(f, "{amount}{unit}"))
    }
}

/// As Go prints it. Hive would write any other spelling back as this one, and so take the field
/// from us.
impl Serialize for Span {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&match (self.0 / 3600, self.0 / 60 % 60, self.0 % 60) {
            (0, 0, seconds) => format!("{seconds}s"),
            (0, minutes, seconds) => format!("{minutes}m{seconds}s"),
            (hours, minutes, seconds) => format!("{hours}h{minutes}m{seconds}s"),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_span_is_stored_as_go_prints_it() {
        for (typed, shown, stored) in [
            ("8h", "8h", "8h0m0s"),
            ("90m", "1h30m", "1h30m0s"),
            ("1.5h", "1h30m", "1h30m0s"),
            ("2d", "48h", "48h0m0s"),
            ("61s", "1m1s", "1m1s"),
            ("5s", "5s", "5s"),
        ] {
            let span: Span = typed.parse().unwrap();
            assert_eq!(span.to_string(), shown);
            assert_eq!(serde_json::to_value(span).unwrap(), stored);
            assert_eq!(stored.parse(), Ok(span));
        }
        for wrong in ["8", "0s", "-1h", "soon", "500y"] {
            assert_eq!(wrong.parse::<Span>(), Err(()), "{wrong}");
        }
    }
}
