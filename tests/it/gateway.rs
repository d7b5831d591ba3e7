//! The address that a page sees, and the hosts that it may reach.

use crate::harness::{Origin, ReplyExt, page, serve, text};

/// A second server on loopback, and an origin whose page shows what that server says.
fn site_with_private_api() -> (Origin, Origin) {
    let private = Origin::answering(|_| text("stock").with_header("access-control-allow-origin", "*"));
    let script =
        format!("fetch('{private}/stock').then(answer => answer.text()).then(show, () => show('no'))");
    (Origin::serving(page(&script)), private)
}

#[tokio::test]
async fn a_page_sees_the_public_url() {
    let origin = Origin::serving(page("show(location.href)"));
    let proxy = serve(&origin).args(["--public-url", "http://www.example.test:8000"]).await;
    assert_eq!(proxy.get("/?_escaped_fragment_=s").await.shown(), "http://www.example.test:8000/#!s");
}

#[tokio::test]
async fn an_https_public_url_is_a_secure_context_over_an_http_origin() {
    let origin = Origin::serving(page("api().then(data => show([location.origin, isSecureContext, data]))"));
    let proxy = serve(&origin).args(["--public-url", "https://www.example.test"]).await;

    assert_eq!(proxy.get("/?_escaped_fragment_=s").await.shown(), "https://www.example.test,true,data");
    assert_eq!(origin.last().header("x-forwarded-proto"), Some("https"));
}

#[tokio::test]
async fn a_private_address_is_refused_and_the_log_says_how_to_allow_it() {
    for third_party in ["public", "none"] {
        let (origin, private) = site_with_private_api();
        let proxy = serve(&origin).env("SNAPFRONT_RENDER_THIRD_PARTY", third_party).await;

        proxy.get("/?_escaped_fragment_=s").await.lacks("[[stock]]");

        assert_eq!(private.count("/stock"), 0, "with third_party = {third_party}");
        proxy.wait_for_log("allow_hosts").await;
    }
}

#[tokio::test]
async fn an_allowed_host_is_reached_without_the_origins_headers() {
    let (origin, private) = site_with_private_api();
    let proxy = serve(&origin).args(["--allow-host", &private.address().to_string()]).await;

    assert_eq!(proxy.get("/?_escaped_fragment_=s").await.shown(), "stock");
    assert_eq!(private.last().header("x-prerender"), None);
}

#[tokio::test]
async fn allowing_one_port_does_not_allow_another() {
    let (origin, private) = site_with_private_api();
    let proxy = serve(&origin).args(["--allow-host", &origin.address().to_string()]).await;

    proxy.get("/?_escaped_fragment_=s").await.lacks("[[stock]]");

    assert_eq!((origin.count("/"), private.count("/stock")), (1, 0));
}
