//! `snapfront inspect`: what a crawler gets for one page, and why.

mod reader;
mod report;
mod text;

use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use self::reader::Reader;
use self::report::Report;
use super::chrome::with_renderer;
use super::output::{print, print_json};
use super::settings::SiteFlags;
use super::target::Target;
use super::{Error, load_one};
use crate::crawl::shell::Shells;
use crate::listen::answer::{self, Audience, Via};
use crate::model::{Device, Key};
use crate::render::{Options, Outcome, Rendered};
use crate::service::{Verdict, render_once};
use crate::telemetry::printable;

#[derive(clap::Args)]
pub struct Args {
    /// A pretty or ugly URL or a state's path, with no host if the settings name the origin; put it in single
    /// quotes. Or a folder of built files, such as ./dist
    #[arg(value_name = "URL|FOLDER")]
    url: String,

    /// After a folder, the page in it [default: /]
    path: Option<String>,

    /// Print the snapshot's HTML instead of the report
    #[arg(long, conflicts_with = "json")]
    html: bool,

    /// Print the snapshot as Markdown instead of the report
    #[arg(long, conflicts_with_all = ["html", "json"])]
    markdown: bool,

    /// Say what this reader is served as, and make --html and --markdown print what it gets
    #[arg(long, value_name = "TEXT")]
    user_agent: Option<String>,

    /// Render the page as a phone shows it. With render.phone, a phone's --user-agent does so too
    #[arg(long)]
    phone: bool,

    /// Print the report as JSON, with every request
    #[arg(long)]
    json: bool,

    /// Load images too, and save a PNG of the first screen as it was captured
    #[arg(long, value_name = "FILE")]
    screenshot: Option<PathBuf>,

    #[command(flatten)]
    site: SiteFlags,
}

pub async fn run(mut args: Args) -> Result<ExitCode, Error> {
    let target = match (args.site.take_folder(&args.url)?, &args.path) {
        (true, path) => Target::parse(path.as_deref().unwrap_or("/"))?,
        (false, None) => Target::parse(&args.url)?,
        (false, Some(_)) => {
            return Err(Error::usage("give one URL, or a folder such as ./dist and one path in it"));
        }
    };
    let settings = load_one(&target.complete(args.site.sources())?)?;
    let config = Arc::new(settings.site.clone());
    let named = target.page(&config)?;
    let state = Shells::new(&config).state_at(&named).await;
    let (via, page) = match state {
        Some(state) => (Via::StatePath, state),
        None if target.is_ugly() => (Via::UglyUrl, named),
        None => (Via::OrdinaryUrl, named),
    };

    let device = match &args.user_agent {
        _ if args.phone => Device::Phone,
        Some(user_agent) if config.render.phone => Device::of_user_agent(user_agent.as_bytes()),
        _ => Device::Desktop,
    };

    let sent = target.as_sent(&config.site);
    let request = args.user_agent.map(|agent| reader::request(&sent, &agent, args.markdown)).transpose()?;
    let reader = request.map(|request| Reader::new(&config, &request, via, &page));

    let render = if config.policy(&page).pass_through {
        None
    } else {
        let options = Options { screenshot: args.screenshot.is_some() };
        let key = Key::new(&config.site, device, page.clone());
        Some(with_renderer(settings, async |renderer| render_once(renderer, &key, options).await).await?)
    };
    let (verdict, rendered) = render.as_ref().map(|(verdict, rendered)| (verdict, rendered)).unzip();
    let mut report = Report::new(&config, &page, verdict.zip(rendered));
    report.device = device.label();
    report.reader = reader.as_ref().map(|reader| reader.summary.as_str());

    if args.html || args.markdown {
        let audience = reader.as_ref().map_or(Some(Audience::Anyone), |reader| reader.audience);
        let document = verdict.and_then(Verdict::snapshot).zip(audience).map(|(snapshot, audience)| {
            if snapshot.is_redirect() || (args.html && reader.is_none()) {
                return snapshot.html.clone();
            }
            let markdown = args.markdown.then_some(&config.markdown.content);
            answer::document(&config.site, &page, snapshot, audience, markdown, &config.snapshot.notice)
        });
        print_document(&document.unwrap_or_default(), &report)?;
    } else if args.json {
        print_json(&report)?;
    } else {
        print(report.to_string().as_bytes())?;
    }
    if let Some(path) = &args.screenshot {
        save_screenshot(path, rendered, &report)?;
    }
    Ok(if report.problem.is_some() { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

/// Whatever is not the document goes to stderr, so that a pipe gets the snapshot's own bytes.
fn print_document(document: &[u8], report: &Report) -> Result<(), Error> {
    if let Some(reader) = report.reader {
        let _ = writeln!(io::stderr(), "this reader: {reader}");
    }
    if document.is_empty() || report.problem.is_some() {
        let _ = writeln!(io::stderr(), "{}", printable(&report.summary()));
    }
    if !io::stdout().is_terminal() {
        return print(document);
    }
    let text = String::from_utf8_lossy(document).replace('\t', "    ");
    print(text.lines().map(|line| format!("{}\n", printable(line))).collect::<String>().as_bytes())
}

fn save_screenshot(path: &Path, rendered: Option<&Rendered>, report: &Report) -> Result<(), Error> {
    let Some(Outcome::Captured(capture)) = rendered.map(|rendered| &rendered.outcome) else {
        let message = format!("there is no page to take a screenshot of ({})", printable(&report.summary()));
        return Err(Error::failure(message));
    };
    let Some(png) = &capture.screenshot else {
        return Err(Error::failure("Chrome took no screenshot; try again with a longer render.timeout"));
    };
    std::fs::write(path, png).map_err(|error| {
        Error::failure(format!(
            "cannot write the screenshot to {path:?}: {error}; give --screenshot another file"
        ))
    })
}
