//! `snapfront audit`: walks a site, and says what keeps crawlers from seeing it as people do.

mod readable;
mod report;
mod summary;
mod text;

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;

use tracing::Level;

use self::summary::Summary;
use super::chrome::with_renderer;
use super::output::{print, print_json};
use super::progress::{self, page_count};
use super::settings::SiteFlags;
use super::target::Target;
use super::{Error, load_one};
use crate::crawl::audit::{self, Audit, Plan};
use crate::model::Device;
use crate::render::Renderer;
use crate::telemetry::printable;

#[derive(clap::Args)]
pub struct Args {
    /// Where the walk starts: pretty or ugly URLs of one site, or paths if the settings name the origin;
    /// put each in single quotes. A folder of built files, such as ./dist, may come first [default: warm.start]
    #[arg(value_name = "URL")]
    urls: Vec<String>,

    /// Stop after this many pages
    #[arg(long, value_name = "N", default_value = "200", value_parser = page_count, allow_negative_numbers = true)]
    max_pages: NonZeroUsize,

    /// Render and load every page as a phone shows it
    #[arg(long)]
    phone: bool,

    /// Print every finding as JSON instead of the summary
    #[arg(long)]
    json: bool,

    /// Also write every finding to one HTML page, with pictures of the pages that differ
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,

    #[command(flatten)]
    site: SiteFlags,
}

pub async fn run(mut args: Args) -> Result<ExitCode, Error> {
    if let Some(first) = args.urls.first()
        && args.site.take_folder(first)?
    {
        args.urls.remove(0);
    }
    let targets = args.urls.iter().map(|url| Target::parse(url)).collect::<Result<Vec<_>, _>>()?;
    let sources = targets.iter().try_fold(args.site.sources(), |sources, target| target.complete(sources))?;
    let config = load_one(&sources)?;
    let start = targets.iter().map(|target| target.page(&config.site)).collect::<Result<_, _>>()?;
    if let Some(path) = &args.report {
        report::check_writable(path)?;
    }

    let relies_on_scheme = !config.site.crawlers.enabled
        && config.site.site.state_paths.is_empty()
        && config.process.render_api.listen.is_none();
    let device = if args.phone { Device::Phone } else { Device::Desktop };
    let plan = Plan {
        start,
        device,
        max_pages: args.max_pages.get(),
        pictures: args.report.is_some(),
        relies_on_scheme,
    };
    let level = config.process.log.level;
    let audit = with_renderer(config, async |renderer| walk(renderer, plan, level).await).await??;

    // Neither output is lost because the other one fails.
    let summary = Summary::new(&audit);
    let printed = if args.json { print_json(&audit) } else { print(summary.to_string().as_bytes()) };
    if let Some(path) = &args.report {
        report::save(path, &summary)?;
    }
    printed?;
    Ok(if audit.errors == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

async fn walk(renderer: &Renderer, plan: Plan, level: Level) -> Result<Audit, Error> {
    let audit =
        progress::of_walk(renderer, level, "audited", async |show| audit::run(renderer, plan, show).await);
    audit.await?.map_err(|why| Error::failure(printable(&why)))
}
