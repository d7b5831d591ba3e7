//! An origin that can hold renders halfway, so that a test knows when one is under way.

use tokio::sync::watch;

use super::{Origin, html, page, text, until};

/// Each state `s` fetches `/data/s`, and shows the edition that was current when the gate let it through.
pub struct Gated {
    pub origin: Origin,
    /// `None` while the gate is shut.
    edition: watch::Sender<Option<&'static str>>,
}

impl Gated {
    /// Starts with the gate open, on the edition `first`. A page runs its edition as a script, if it ends in `;`.
    pub fn start() -> Self {
        let edition = watch::Sender::new(Some("first"));
        let gate = edition.subscribe();
        let origin = Origin::start(move |request| {
            let mut gate = gate.clone();
            async move {
                if !request.uri().path().starts_with("/data/") {
                    return html(page(
                        "fetch('/data/' + location.hash.slice(2)).then(answer => answer.text())
                            .then(data => data.endsWith(';') ? eval(data) : show(data))",
                    ));
                }
                let edition = gate.wait_for(Option::is_some).await.ok().and_then(|edition| *edition);
                text(edition.unwrap_or_default())
            }
        });
        Self { origin, edition }
    }

    /// Holds every request for data from now on.
    pub fn shut(&self) {
        self.edition.send_replace(None);
    }

    /// Answers the held requests, and all later ones, with `edition`.
    pub fn open(&self, edition: &'static str) {
        self.edition.send_replace(Some(edition));
    }

    /// Answers the held requests with `old`, and all later ones with `new`.
    pub async fn open_in_turn(&self, old: &'static str, new: &'static str) {
        self.open(old);
        // A test has one thread, so the held requests go on before a new one can arrive.
        tokio::task::yield_now().await;
        self.open(new);
    }

    /// The states that have asked for their data, oldest first.
    pub fn renders(&self) -> Vec<String> {
        let requests = self.origin.requests();
        requests.iter().filter_map(|seen| Some(seen.target.strip_prefix("/data/")?.to_owned())).collect()
    }

    /// Waits until that many renders in all have asked for their data.
    pub async fn reached(&self, renders: usize) {
        until(&format!("render {renders} to begin"), async || self.renders().len() >= renders).await;
    }
}
