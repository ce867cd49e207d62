//! The names that groups and entries must not share.

use std::collections::HashMap;

use crate::{
    cluster::{Entry, Group},
    error::Origin,
    schema::Review,
};

pub fn check(groups: &[Group], review: &mut Review) {
    let mut names = Names {
        taken: HashMap::new(),
        review,
    };
    for group in groups {
        names.take_group(group);
        for entry in &group.entries {
            names.take_entry(entry);
        }
    }
}

struct Names<'a> {
    /// Where each name was last taken, by what it names.
    taken: HashMap<(&'static str, &'a str), &'a Origin>,
    review: &'a mut Review,
}

impl<'a> Names<'a> {
    fn take_group(&mut self, group: &'a Group) {
        let remedy = "Merge the two groups, or rename one.";
        if self.take("group name", &group.name, &group.origin, remedy) {
            let remedy = "Give each group its own: a set's admins get rights in it.";
            self.take("namespace", &group.namespace, &group.origin, remedy);
        }
    }

    fn take_entry(&mut self, entry: &'a Entry) {
        let is_free = self.take(
            "name",
            &entry.name,
            &entry.origin,
            "Rename one of the two entries.",
        );
        if let Some(pool) = entry.pool() {
            let remedy =
                "Claim names are lower-cased and leave out the pool: rename one of the two.";
            for (claim, origin) in &pool.claims {
                self.take("claim", claim, origin, remedy);
            }
        } else if is_free {
            let remedy = "A cluster's namespace goes with the cluster: rename one of the two.";
            self.take("namespace", &entry.name, &entry.origin, remedy);
        }
    }

    /// Returns whether it was free.
    fn take(
        &mut self,
        what: &'static str,
        name: &'a str,
        origin: &'a Origin,
        remedy: &str,
    ) -> bool {
        let Some(earlier) = self.taken.insert((what, name), origin) else {
            return true;
        };
        let problem = format!("the {what} `{name}` is taken at {earlier}");
        self.review.error(origin, problem, remedy);
        false
    }
}
