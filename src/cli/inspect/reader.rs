//! What the reader that `--user-agent` names is served as.

use hyper::Request;
use hyper::header::{ACCEPT, USER_AGENT};

use crate::cli::Error;
use crate::config::SiteConfig;
use crate::listen::answer::{Audience, Via};
use crate::listen::proxy::{Route, route};
use crate::model::Page;
use crate::model::fragment::names_file;

/// How `serve` would treat one user agent.
pub struct Reader {
    /// `None` if it gets no snapshot.
    pub audience: Option<Audience>,
    /// The same in words, with the reason.
    pub summary: String,
}

/// The request that the reader would send. `target` is a path and query.
pub fn request(target: &str, user_agent: &str, wants_markdown: bool) -> Result<Request<()>, Error> {
    let accept = if wants_markdown { "text/markdown" } else { "text/html" };
    Request::get(target).header(USER_AGENT, user_agent.as_bytes()).header(ACCEPT, accept).body(()).map_err(
        |error| {
            Error::usage(format!("no client can send this URL with this --user-agent ({error}); check both"))
        },
    )
}

impl Reader {
    /// Goes by the proxy's route for `request`, whose URL is of the kind `via` and leads to `page`.
    /// The origin is taken to answer with a page.
    pub fn new(config: &SiteConfig, request: &Request<()>, via: Via, page: &Page) -> Self {
        if config.policy(page).pass_through {
            let summary = "gets the origin's answer: a rule lets the page pass through".into();
            return Self { audience: None, summary };
        }
        let audience = match route(config, request) {
            Route::Snapshot(_, audience) => audience,
            Route::AskOrigin(candidates, audience) if via == Via::StatePath || candidates.serves_page => {
                audience
            }
            _ => return Self { audience: None, summary: why_no_snapshot(config, via, page) },
        };
        let summary = how_served(config, request, via, audience);
        Self { audience: Some(via.audience_for(audience)), summary }
    }
}

fn how_served(config: &SiteConfig, request: &Request<()>, via: Via, audience: Audience) -> String {
    let user_agent = request.headers().get(USER_AGENT).map_or(&[][..], |agent| agent.as_bytes());
    let class = match config.site.state_paths.is_empty() {
        true => config.crawlers.serves(user_agent),
        false => config.crawlers.identify(user_agent),
    };
    let links = match audience {
        _ if !config.site.state_paths.is_empty() => "paths as",
        Audience::Crawler => "ugly",
        _ => "pretty",
    };
    match class {
        Some(class) if Audience::from(class) == audience => {
            format!("served as {}, with {links} links", class.name())
        }
        _ if audience != Audience::Anyone => "served as anyone who asks for Markdown".into(),
        _ if via == Via::StatePath => "served as anyone on the ugly URL of a state's path".into(),
        _ => format!("served as anyone on an ugly URL: {}", why_no_crawler(config)),
    }
}

fn why_no_snapshot(config: &SiteConfig, via: Via, page: &Page) -> String {
    match via {
        Via::StatePath => {
            "gets no snapshot: it is not a known crawler, and a browser is sent on to the state".into()
        }
        _ if names_file(page.path()) => "gets the origin's answer: the path is a file's".into(),
        _ => format!("gets the shell: {}", why_no_crawler(config)),
    }
}

fn why_no_crawler(config: &SiteConfig) -> &'static str {
    if config.crawlers.enabled {
        "it is not a known crawler of a class in crawlers.classes"
    } else {
        "crawlers are off; add --crawlers, or set crawlers.enabled"
    }
}
