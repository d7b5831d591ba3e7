//! `snapfront check`: tries each thing that `serve` depends on, and says how to mend what fails.

use std::process::ExitCode;

use super::chrome::with_renderer;
use super::settings::SiteFlags;
use super::{Error, load, say};
use crate::app::Parts;
use crate::config::Handle;
use crate::html;
use crate::origin::Upstream;
use crate::render::{Options, Outcome, Renderer};
use crate::service::{Service, Verdict};
use crate::telemetry::printable;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    site: SiteFlags,
}

pub async fn run(args: Args) -> Result<ExitCode, Error> {
    let config = load(&args.site.sources())?;
    let Parts { origin, .. } = Parts::build(&config)?;
    report("settings", Ok("valid".to_owned()));

    let config = Handle::new(config);
    let passed = with_renderer(&config, async |renderer| check(&config, &origin, renderer).await).await?;
    Ok(if passed { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

async fn check(config: &Handle, origin: &Upstream, renderer: &Renderer) -> bool {
    let has_chrome = report("chrome", renderer.chrome().await);
    let name = config.get().origin.origin().ascii_serialization();
    let reached = origin.reach().await.map_err(|error| error.to_string());
    let has_origin = report("origin", reached.map(|()| format!("{name} takes connections")));
    if !(has_chrome && has_origin) {
        say("skip  render    it needs both Chrome and the origin");
        return false;
    }
    report("render", render_home(config, renderer).await)
}

async fn render_home(config: &Handle, renderer: &Renderer) -> Result<String, String> {
    let page = config.get().site.page("/");
    let service = Service::new(config.clone(), renderer.clone());
    let (verdict, rendered) = service.render_once(&page, Options::default()).await;
    match (verdict, rendered.outcome) {
        (Verdict::Failed(problem), _) => Err(format!("/ failed: {problem}")),
        (Verdict::Partial(_, problem), _) => Err(format!("/ is incomplete: {problem}")),
        (_, Outcome::Redirected { to, .. } | Outcome::Left { to }) => Ok(format!("/ redirects to {to}")),
        (_, Outcome::Captured(capture)) if capture.status.is_success() => {
            let words = html::outline(&capture.html).text.split_whitespace().count();
            Ok(format!("/ took {} ms; words shown: {words}", rendered.trace.elapsed_ms))
        }
        (_, Outcome::Captured(capture)) => Err(format!(
            "/ answers {}; check origin, and whether the site expects another proxy.host_header",
            capture.status
        )),
        _ => {
            Err("/ is not HTML, so it gets no snapshot; check that origin is the site and not its API"
                .to_owned())
        }
    }
}

/// Prints one step, and returns whether it passed.
fn report(step: &str, result: Result<String, String>) -> bool {
    let (mark, text) = match &result {
        Ok(text) => ("ok", text),
        Err(text) => ("FAIL", text),
    };
    say(format_args!("{mark:<5} {step:<9} {}", printable(text)));
    result.is_ok()
}
