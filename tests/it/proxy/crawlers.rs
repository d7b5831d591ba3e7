//! With crawlers on, what still passes through, and how.

use tokio::io::AsyncWriteExt;

use super::{END_OF_HEAD, Wire, send};

const ON: &str = "[crawlers]\nenabled = true";

#[tokio::test]
async fn html_that_passes_through_varies_by_user_agent_and_assets_do_not() {
    for (settings, path, answer, vary) in [
        (ON, "/", "200 OK\r\nContent-Type: text/html\r\nVary: Cookie", Some("cookie, user-agent")),
        (ON, "/", "304 Not Modified", Some("user-agent")),
        (ON, "/app.js", "304 Not Modified", None),
        (ON, "/data", "200 OK\r\nContent-Type: application/json", None),
        ("", "/", "200 OK\r\nContent-Type: text/html", None),
    ] {
        let (wire, proxy) = Wire::behind(settings).await;
        let mut client = send(&proxy, format!("GET {path} HTTP/1.1\r\nHost: site\r\n\r\n")).await;
        let _origin = wire.answer(&format!("HTTP/1.1 {answer}\r\nContent-Length: 0\r\n\r\n")).await;
        let head = client.read_until(END_OF_HEAD).await.to_lowercase();
        assert_eq!(head.lines().find_map(|line| line.strip_prefix("vary: ")), vary, "{path} {answer}");
    }
}

#[tokio::test]
async fn a_crawlers_304_is_asked_again_without_conditions_and_stands_when_the_render_fails() {
    let (wire, proxy) = Wire::behind(ON).await;
    let request = "GET / HTTP/1.1\r\nHost: site\r\nUser-Agent: GPTBot/1.2\r\nIf-None-Match: \"a\"\r\n\r\n";
    let mut client = send(&proxy, request).await;
    wire.answer("HTTP/1.1 304 Not Modified\r\nConnection: close\r\n\r\n").await;
    let (mut origin, head) = wire.request().await;
    assert!(!head.to_lowercase().contains("if-none-match"), "{head}");
    origin
        .write_all(b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nContent-Length: 0\r\n\r\n")
        .await
        .unwrap();
    assert!(client.read_until(END_OF_HEAD).await.starts_with("HTTP/1.1 304"));
}
