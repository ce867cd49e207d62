//! The release that an entry asks for, itself or through its template.

use crate::{
    api::{release::Wanted, templates::TemplateSpec},
    schema::Review,
    yaml::Node,
};

pub fn read(node: &Node, template: Option<&TemplateSpec>, review: &mut Review) -> Option<Wanted> {
    let mut parse = |text: &str, path| {
        let parsed = text.parse::<Wanted>();
        parsed
            .map_err(|problem| {
                review.error(node.origin_of(path), problem, "Write all three numbers.")
            })
            .ok()
    };
    let of_template = template.and_then(|template| parse(&template.version, "template"));
    let Some(text) = node.text("version") else {
        if template.is_none() && node.get("version").is_none_or(|stated| !stated.is_null()) {
            review.error(
                &node.origin,
                "`openshiftVersion` is missing",
                "State one, such as 4.20.1, or name a `template`.",
            );
        }
        return of_template;
    };
    let origin = node.origin_of("version");
    match (parse(text, "version")?, of_template) {
        (Wanted::Minor(..), _) => {
            review.error(
                origin,
                format!("the version {text} has no patch number"),
                format!("Write all three numbers, such as {text}.1."),
            );
            None
        }
        (Wanted::Exact(stated), Some(of_template))
            if of_template.minor() != (stated.major, stated.minor) =>
        {
            review.error(
                origin,
                format!("{stated} is outside the template's version, {of_template}"),
                "Change one of the two.",
            );
            None
        }
        (stated, _) => Some(stated),
    }
}
