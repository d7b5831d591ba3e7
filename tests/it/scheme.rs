//! Which page an ugly URL stands for, and what its snapshot holds.

use crate::harness::{Origin, ReplyExt, html, page, serve};

/// Shows the part of its own address that follows the host.
fn mirror() -> Origin {
    Origin::serving(page("show(location.href.slice(location.origin.length))"))
}

async fn assert_opens(settings: &str, cases: &[(&str, &str)]) {
    let origin = mirror();
    let proxy = serve(&origin).toml(settings).await;
    for (ugly, pretty) in cases {
        assert_eq!(proxy.get(ugly).await.is(200).shown(), *pretty, "for {ugly}");
    }
}

#[tokio::test]
async fn the_parameter_becomes_the_fragment_and_the_rest_stays() {
    let cases = [
        ("/shop?_escaped_fragment_=boots", "/shop#!boots"),
        ("/?size=9&a=%2f&_escaped_fragment_=/boots", "/?size=9&a=%2f#!/boots"),
        ("/x%2Fy?z=1&_escaped_fragment_=s&a=R%26D", "/x%2Fy?z=1&a=R%26D#!s"),
        ("/?&_escaped_fragment_=/hats", "/#!/hats"),
        ("/?_escaped_fragment_=/first&_escaped_fragment_=/last", "/#!/last"),
    ];
    assert_opens("", &cases).await;
}

#[tokio::test]
async fn an_empty_value_is_the_page_without_a_fragment() {
    assert_opens("", &[("/one?_escaped_fragment_=", "/one"), ("/two?n=2&_escaped_fragment_", "/two?n=2")])
        .await;
}

#[tokio::test]
async fn the_state_is_decoded_exactly_once() {
    let cases = [
        ("/?_escaped_fragment_=from=1%26to=5", "/#!from=1&to=5"),
        ("/?_escaped_fragment_=%2Ffind%3Fq%3Dcap", "/#!/find?q=cap"),
        ("/?_escaped_fragment_=c%2B%2B+c%23", "/#!c+++c#"),
        ("/?_escaped_fragment_=half%252Foff", "/#!half%2Foff"),
        ("/?_escaped_fragment_=5%zz", "/#!5%zz"),
        ("/?_escaped_fragment_=end%20", "/#!end%20"),
        ("/?_escaped_fragment_=tab%09bed", "/#!tab%09bed"),
        ("/?_escaped_fragment_=%E6%B5%B7", "/#!%E6%B5%B7"),
        ("/?_escaped_fragment_=caf%E9", "/#!caf%E9"),
    ];
    assert_opens("", &cases).await;
}

#[tokio::test]
async fn a_plain_hash_prefix_opens_states_without_the_bang() {
    assert_opens("hash_prefix = '#'", &[("/?_escaped_fragment_=/boots", "/#/boots")]).await;
}

#[tokio::test]
async fn ignored_parameters_do_not_reach_the_page() {
    let cases = [("/?ref_a=1&utm_term=2&_escaped_fragment_=s&ref_b=3", "/?utm_term=2#!s")];
    assert_opens("cache.ignore_params = ['ref_*']", &cases).await;
}

#[tokio::test]
async fn a_path_that_looks_like_a_host_stays_on_the_site() {
    let (origin, other) = (mirror(), mirror());
    let proxy = serve(&origin).args(["--allow-host", &other.address().to_string()]).await;
    let path = format!("//{}/", other.address());

    let answer = proxy.get(&format!("{path}?_escaped_fragment_=s")).await;

    assert_eq!(answer.has(&format!(r#"href="/.{path}#!s""#)).shown(), format!("{path}#!s"));
    assert!(other.requests().is_empty());
}

#[tokio::test]
async fn only_a_get_or_head_with_the_exact_parameter_is_rendered() {
    let shell = page("show('rendered')");
    let origin = Origin::serving(shell.clone());
    let proxy = serve(&origin).await;
    for (method, target) in [
        ("GET", "/"),
        ("GET", "/_escaped_fragment_=s"),
        ("GET", "/?_escaped_fragment_s=1"),
        ("GET", "/?my_escaped_fragment_=s"),
        ("GET", "/?next=_escaped_fragment_=s"),
        ("PUT", "/?_escaped_fragment_=s"),
    ] {
        let answer = proxy.get(target).method(method).await;
        assert_eq!(answer.lacks_header("cache-status").text, shell, "for {method} {target}");
        let seen = origin.last();
        assert_eq!((seen.method.as_str(), seen.target.as_str()), (method, target));
    }
}

#[tokio::test]
async fn a_snapshot_waits_for_data_and_timers() {
    let origin = Origin::serving(page("api(700).then(data => setTimeout(() => show('late ' + data), 2000))"));
    let proxy = serve(&origin).await;
    assert_eq!(proxy.get("/?_escaped_fragment_=").await.is(200).shown(), "late data");
}

#[tokio::test]
async fn a_snapshot_keeps_data_and_loses_scripts() {
    let origin = Origin::serving(page(
        r#"app.innerHTML = `<p onclick="go()">Boots</p><a href="javascript:go()">Buy</a>
           <script type="application/ld+json">{"price": 40}<\/script>`"#,
    ));
    let proxy = serve(&origin).await;

    let answer = proxy.get("/?_escaped_fragment_=s").await;

    assert!(answer.text.to_lowercase().starts_with("<!doctype html>"), "{answer}");
    answer.has("Boots").has(r#"{"price": 40}"#).lacks("<script>").lacks("go()");
    answer.has_header("content-type", "text/html; charset=utf-8");
    answer.has_header("content-security-policy", "script-src 'none'");
}

#[tokio::test]
async fn links_to_states_are_written_from_the_root() {
    let origin = Origin::serving(page(
        r##"app.innerHTML = '<a href="#!/hats">Hats</a> <a href="../help#!/returns">Returns</a>'"##,
    ));
    let proxy = serve(&origin).await;
    let answer = proxy.get("/shop/list?n=2&_escaped_fragment_=/boots").await;
    answer.has(r#"href="/shop/list?n=2#!/hats""#).has(r#"href="/help#!/returns""#);
}

#[tokio::test]
async fn the_notice_comes_first_and_links_to_the_pretty_url() {
    let origin = Origin::serving(page("show('boots')"));
    let proxy = serve(&origin).await;

    let answer = proxy.get("/shop?_escaped_fragment_=/boots").await;

    let notice = answer.between("<body", "<main");
    assert!(notice.contains("data-nosnippet") && notice.contains(r#"href="/shop#!/boots""#), "{answer}");
    proxy.get("/shop?_escaped_fragment_='%22%3E%3Cb%3E").await.is(200).lacks("<b>");
}

#[tokio::test]
async fn the_notice_can_be_reworded_or_left_out() {
    let origin = Origin::serving(page("show('boots')"));
    let reworded = serve(&origin).toml("snapshot.notice = 'Go <live>'").await;
    reworded.get("/?_escaped_fragment_=s").await.has("Go &lt;live&gt;");
    let silent = serve(&origin).toml("snapshot.notice = false").await;
    silent.get("/?_escaped_fragment_=s").await.is(200).lacks("data-nosnippet");
}

#[tokio::test]
async fn a_render_shares_nothing_with_the_client() {
    let origin = Origin::answering(|_| html(page("show('boots')")).with_header("set-cookie", "cart=1"));
    let proxy = serve(&origin).await;

    let mut call = proxy.get("/?_escaped_fragment_=s");
    for name in ["host", "cookie", "authorization", "user-agent", "referer"] {
        call = call.header(name, "of-the-client");
    }
    call.await.is(200).lacks("of-the-client").lacks_header("set-cookie");

    let seen = format!("{:?}", origin.requests());
    assert!(!seen.contains("of-the-client") && !seen.contains("_escaped_fragment_"), "{seen}");
    assert_eq!(origin.last().header("x-prerender"), Some("1"));
}
