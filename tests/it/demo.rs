//! The built-in site, as a crawler finds it.

use std::collections::HashSet;

use crate::harness::{Answer, Server, command, until};

async fn demo() -> Server {
    command(["demo", "--listen", "127.0.0.1:0"]).await
}

/// The text between each `open` and the next quote.
fn values<'a>(answer: &'a Answer, open: &'a str) -> impl Iterator<Item = &'a str> {
    answer.text.split(open).skip(1).filter_map(|rest| rest.split('"').next())
}

fn ugly(state: &str) -> String {
    format!("/?_escaped_fragment_={}", state.replace('%', "%25"))
}

#[tokio::test]
async fn the_two_printed_addresses_give_a_shell_and_its_snapshot() {
    let demo = demo().await;
    let base = format!("http://{}", demo.address());
    until("an ugly address", async || demo.stdout().contains("_escaped_fragment_=/")).await;
    let stdout = demo.stdout();
    let printed = |start: &str| {
        let mut targets = stdout.split_whitespace().filter_map(|word| word.strip_prefix(&base));
        targets.find(|target| target.starts_with(start)).unwrap()
    };

    demo.get("/").await.has(r#"<meta name="fragment" content="!">"#).lacks("<h1>");
    let snapshot = demo.get(printed("/?_escaped_fragment_=/")).await;
    snapshot.is(200).has("<h1>").has(&format!(r#"href="{}""#, printed("/#!"))).lacks(r#"name="fragment""#);
}

#[tokio::test]
async fn links_lead_to_every_state_and_each_has_its_own_title_and_description() {
    let demo = demo().await;
    let mut queue = vec![String::new()];
    let mut states = HashSet::new();
    let mut labels = HashSet::new();
    while let Some(state) = queue.pop() {
        let snapshot = demo.get(&ugly(&state)).await;
        snapshot.is(200);
        for (open, close) in [("<title>", "<"), (r#"name="description" content=""#, "\"")] {
            assert!(labels.insert(snapshot.between(open, close).to_owned()), "a repeat in {snapshot}");
        }
        let linked = values(&snapshot, r#"href="/#!"#).map(str::to_owned);
        queue.extend(linked.filter(|state| states.insert(state.clone())));
    }
    assert_eq!(states.len(), 13, "nine notes, three list pages and one about: {states:?}");
}

#[tokio::test]
async fn the_list_runs_from_newest_to_oldest_over_several_pages() {
    let demo = demo().await;
    let mut dates = Vec::new();
    let mut next = Some("/notes".to_owned());
    while let Some(state) = next {
        let snapshot = demo.get(&ugly(&state)).await;
        dates.extend(values(&snapshot, r#"datetime=""#).map(str::to_owned));
        next = values(&snapshot, r#"rel="next" href="/#!"#).next().map(str::to_owned);
    }
    assert!(dates.len() == 9 && dates.is_sorted_by(|newer, older| newer > older), "{dates:?}");
}

#[tokio::test]
async fn the_japanese_state_renders() {
    let demo = demo().await;
    let snapshot = demo.get("/?_escaped_fragment_=/notes/%E6%BD%AE%E3%81%A0%E3%81%BE%E3%82%8A").await;
    snapshot.is(200).has(r#"<html lang="ja">"#).has("<h1>潮だまりの小さな住人たち</h1>");
}

#[tokio::test]
async fn unknown_states_and_paths_are_404() {
    let demo = demo().await;
    for state in ["/notes/mermaids", "/notes/page/4"] {
        demo.get(&ugly(state)).await.is(404).has("Page not found").lacks("prerender-status-code");
    }
    demo.get("/mermaids").await.is(404);
    demo.get("/robots.txt").await.is(200).has("User-agent: *");
}
