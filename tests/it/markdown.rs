//! Markdown by `Accept`, and `inspect --markdown` and `--user-agent`.

mod layout;
mod reach;

use crate::harness::{Origin, command, page, serve};

const AI: &str = "Mozilla/5.0 (compatible; GPTBot/1.2)";
const CRAWLERS: &str = "crawlers.enabled = true";

fn site() -> Origin {
    Origin::serving(page(
        "document.title = 'Shop';
         app.innerHTML = '<h1>Hats</h1><p hidden>secret</p><a href=\"#!/b\">next</a>'",
    ))
}

#[tokio::test]
async fn markdown_is_given_when_accept_ranks_it_at_least_as_high_as_html() {
    let origin = site();
    let proxy = serve(&origin).await;
    let get = |accept| proxy.get("/?_escaped_fragment_=/a").header("accept", accept);

    for accept in ["text/markdown", "text/html, text/markdown", "text/html;q=0.5, text/markdown;q=0.6"] {
        let answer = get(accept).await;
        answer.is(200).has_header("content-type", "text/markdown").has_header("vary", "Accept");
        answer.has_header("cache-control", "private").has("title: \"Shop\"\n").has("# Hats\n");
        answer.has(&format!("[next]({origin}/#!/b)")).lacks("secret");
    }
    for accept in ["*/*", "text/markdown;q=0", "text/html, text/markdown;q=0.9"] {
        get(accept).await.has_header("content-type", "text/html").has("<h1>Hats</h1>");
    }
}

#[tokio::test]
async fn inspect_prints_markdown_with_the_links_of_the_reader() {
    let origin = site();
    let url = format!("{origin}/#!/a");

    let anyone = command(["inspect", &url, "--markdown"]).run().await;
    let crawler = command(["inspect", &url, "--markdown", "--user-agent", AI]).toml(CRAWLERS).run().await;

    assert!(anyone.exits(0).stdout.starts_with("---\ntitle: \"Shop\"\n"), "{anyone}");
    anyone.says(&format!("[next]({origin}/#!/b)"));
    crawler.exits(0).says(&format!("[next]({origin}/?_escaped_fragment_=/b)")).says("served as ai");

    let unserved =
        command(["inspect", &url, "--markdown", "--user-agent", AI]).toml("markdown.enabled = true");
    unserved.run().await.exits(0).says("served as anyone who asks for Markdown");
}

#[tokio::test]
async fn inspect_says_why_a_reader_gets_the_shell() {
    let origin = site();
    let url = format!("{origin}/");
    for (agent, settings, why) in
        [(AI, "", "crawlers are off"), ("Bücherwurm/1.0", CRAWLERS, "it is not a known")]
    {
        let run = command(["inspect", &url, "--user-agent", agent]).toml(settings).run().await;
        run.exits(0).says(&format!("Reader       gets the shell: {why}"));
    }
    command(["inspect", &url, "--user-agent", "two\nlines"]).run().await.exits(2).says("no client can send");
}
