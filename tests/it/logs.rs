//! What the log says, what it must not say, and that nobody waits for it.

use std::process::Stdio;

use serde_json::Value;
use tokio::io::{AsyncBufReadExt, BufReader};

use crate::harness::{Origin, Signal, page, request, serve, within};

#[tokio::test]
async fn a_snapshot_line_has_the_pretty_url_the_outcome_and_the_time() {
    let origin = Origin::serving(page("show('here')"));
    let proxy = serve(&origin).toml("log.format = 'json'").await;
    proxy.get("/?_escaped_fragment_=news").await.is(200);
    let line: Value = serde_json::from_str(&proxy.wait_for_log("\"snapshot\"").await).unwrap();
    assert_eq!(line["page"], "/#!news");
    assert_eq!(line["cache"], "snapfront; fwd=miss; stored");
    assert!(line["status"] == 200 && line["ms"].is_u64(), "{line}");
}

#[tokio::test]
async fn a_token_reaches_no_line_even_through_a_script_error() {
    let origin = Origin::serving("<script>throw new Error('at ' + location.href)</script>");
    for format in ["text", "json"] {
        let proxy =
            serve(&origin).toml(format!("[log]\nlevel = 'trace'\naccess = true\nformat = '{format}'")).await;
        proxy.get("/?access_token=hunter2&_escaped_fragment_=a%26id_token%3Dhunter2").await;
        proxy.signal(Signal::TERM);
        let ended = proxy.exit().await;
        ended.says("Error: at http").says("access_token=REDACTED");
        assert!(!ended.stderr.contains("hunter2"), "{ended}");
    }
}

#[tokio::test]
async fn an_unread_log_loses_lines_and_no_requests() {
    let (origin, directory) = (Origin::serving("up"), tempfile::tempdir().unwrap());
    let settings = directory.path().join("snapfront.toml");
    std::fs::write(&settings, "log.access = true\nrender.chrome = '/bin/false'").unwrap();
    let mut proxy = tokio::process::Command::new(env!("CARGO_BIN_EXE_snapfront"))
        .args(["serve", "--origin", &origin.to_string(), "--listen", "127.0.0.1:0"])
        .env_clear()
        .envs([("SNAPFRONT_CONFIG", settings.as_path()), ("TMPDIR", directory.path())])
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .kill_on_drop(true)
        .spawn()
        .unwrap();
    let mut stdout = BufReader::new(proxy.stdout.take().unwrap()).lines();
    let listening = within("the address", stdout.next_line()).await.unwrap().unwrap();
    let address = listening.split_once("://").unwrap().1.parse().unwrap();

    let long = format!("/{}", "a".repeat(8000));
    for _ in 0..400 {
        request(address, &long).await.has("up");
    }
    let mut log = BufReader::new(proxy.stderr.take().unwrap()).lines();
    while !within("a count of lost lines", log.next_line()).await.unwrap().unwrap().contains("Dropped part") {
    }
}
