//! What an export says at its end.

use std::io::{self, Write};
use std::path::Path;

use crate::cli::output::count;
use crate::crawl::export::{BrokenLink, Omission, Summary};
use crate::telemetry::printable;

/// Of each list.
const MOST_NAMED: usize = 20;

pub fn text(summary: &Summary, out: &Path) -> String {
    let Summary { pages, redirects, files, checked, .. } = *summary;
    let mut text = format!(
        "Exported {} and {} to {}, in {}.\nChrome found no difference from the live app on a sample of {checked}.\n",
        count(pages, "page"),
        count(redirects, "redirect"),
        out.display(),
        count(files, "file"),
    );
    text.extend(summary.reuse.as_ref().map(|tally| format!("{tally}\n")));
    let broken = summary.broken_links.iter().map(|BrokenLink { page, status, from }| match from {
        Some(from) => format!("{page} answers {status}; {from} links to it"),
        None => format!("{page} answers {status}; a sitemap or warm.start names it"),
    });
    text += &list("Broken links", broken);
    for (why, pages) in &summary.omitted {
        text += &list(heading(*why), pages.iter().map(ToString::to_string));
    }
    text
}

pub fn warn(summary: &Summary, has_public_url: bool) {
    let no_address = "Without --public-url there is no sitemap, and canonical URLs and previews' pictures are \
        written from the root. Give the address that visitors will use";
    let more =
        summary.warnings.len().checked_sub(MOST_NAMED + 1).map(|more| format!("and {} more", more + 1));
    let warnings = summary.warnings.iter().take(MOST_NAMED).chain(&more).map(String::as_str);
    for warning in warnings.chain((!has_public_url).then_some(no_address)) {
        let _ = writeln!(io::stderr(), "warning: {}", printable(warning));
    }
}

fn heading(why: Omission) -> &'static str {
    match why {
        Omission::Query => "Not written, since a file's name has no query; their links were followed",
        Omission::StateWithoutPath => {
            r#"Not written, since they are states; set state_paths = { "/*" = "/#!/*" } to give each a path"#
        }
        Omission::Name => "Not written, since no file can have such a name",
        Omission::LeftByScript => {
            "Written as the plain shell, since the app redirects from them, perhaps by who is signed in"
        }
        Omission::Excluded => "Not written, since robots.txt or a pass_through rule excludes them",
    }
}

fn list(heading: &str, items: impl ExactSizeIterator<Item = String>) -> String {
    let total = items.len();
    let lines: String = items.take(MOST_NAMED).map(|item| format!("  {}\n", printable(&item))).collect();
    let more =
        if total > MOST_NAMED { format!("  and {} more\n", total - MOST_NAMED) } else { String::new() };
    if total == 0 { String::new() } else { format!("\n{heading}:\n{lines}{more}") }
}
