//! Outcomes in, verdicts out.

use super::*;

const MOVED: &str =
    "<meta name=prerender-status-code content=301><meta name=prerender-header content=location:b#!c>";

fn url(target: &str) -> Url {
    Url::parse("http://site.test/a").unwrap().join(target).unwrap()
}

fn captured(html: &str, change: fn(&mut Capture)) -> Outcome {
    let mut capture = Capture {
        status: StatusCode::OK,
        headers: HeaderMap::new(),
        base: url(""),
        html: html.into(),
        layout: String::new(),
        shell: String::new(),
        has_content: true,
        unfinished: None,
        claims: Default::default(),
        moved_to: None,
        screenshot: None,
        facts: None,
    };
    change(&mut capture);
    Outcome::Captured(Box::new(capture))
}

fn status_tag(status: u16) -> String {
    format!("<meta name=prerender-status-code content={status}>")
}

fn tagged(status: u16) -> Outcome {
    captured(&status_tag(status), |_| {})
}

fn not_found(page: &mut Capture) {
    (page.claims.robots, page.claims.headings) = (vec!["noindex".into()], vec!["Not found | Shop".into()]);
    page.moved_to = Some(url("/404")).filter(|_| page.html.is_empty());
}

/// The verdicts on the page `/a`, as it is and once it is spoiled.
fn verdicts(outcome: Outcome) -> [String; 2] {
    let site = SiteConfig::from_toml("origin = 'http://site.test'").site;
    let judge = Judge {
        site: &site,
        page: &site.page("/a"),
        max_size: 100,
        fingerprint: Fingerprint(0),
        signs: &[],
        now: SystemTime::now(),
    };
    let mut rendered = Rendered { outcome, spoiled: None, trace: Default::default() };
    [None, Some(Problem::new(Cause::Timeout, ""))].map(|spoiled| {
        rendered.spoiled = spoiled;
        match judge.verdict(&rendered) {
            Verdict::Good(snapshot) => match snapshot.headers.get(LOCATION) {
                Some(to) => format!("{} {}", snapshot.status.as_str(), to.to_str().unwrap()),
                None => snapshot.status.as_str().into(),
            },
            Verdict::Partial(snapshot, _) => format!("partial {}", snapshot.partial.unwrap().name()),
            Verdict::Failed(problem) => problem.cause.name().into(),
            Verdict::NotHtml => "not html".into(),
        }
    })
}

#[test]
fn each_outcome_has_its_verdict_spoiled_or_not() {
    let moved =
        |to| Outcome::Redirected { status: StatusCode::MOVED_PERMANENTLY, to: url(to), short_lived: false };
    for (outcome, expected) in [
        (moved("/b#!c"), ["301 /b#!c"; 2]),
        (moved("/b?_escaped_fragment_=c"), ["301 /b#!c"; 2]),
        (moved("//other.test/"), ["301 http://other.test/"; 2]),
        (moved("/a?utm_source=x"), ["redirect-loop"; 2]),
        (Outcome::Left { to: url("/b") }, ["302 /b", "timeout"]),
        (Outcome::NotHtml, ["not html"; 2]),
        (captured("", |_| {}), ["200", "partial timeout"]),
        (captured("", |page| page.has_content = false), ["200", "timeout"]),
        (
            captured("", |page| {
                (page.has_content, page.unfinished) = (false, Some(Problem::new(Cause::Blank, "")))
            }),
            ["partial blank", "timeout"],
        ),
        (captured(&"x".repeat(101), |_| {}), ["too-large"; 2]),
        (captured(MOVED, |_| {}), ["301 /b#!c", "timeout"]),
        (captured("", |page| page.moved_to = Some(url("/b"))), ["302 /b", "timeout"]),
        (captured(&status_tag(308), |page| page.moved_to = Some(url("/b"))), ["308 /b", "timeout"]),
        (captured(&status_tag(410), |page| page.moved_to = Some(url("/b"))), ["410", "timeout"]),
        (captured("", not_found), ["404", "timeout"]),
        (captured(&status_tag(200), not_found), ["200", "partial timeout"]),
        (captured("", |page| page.claims.headings = vec!["Not found".into()]), ["200", "partial timeout"]),
        (tagged(404), ["404", "timeout"]),
        (tagged(503), ["status-tag", "timeout"]),
        (tagged(304), ["200", "partial timeout"]),
    ] {
        assert_eq!(verdicts(outcome), expected);
    }
}
