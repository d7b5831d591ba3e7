//! Logging to stderr, one line an event.
//!
//! Messages and fields carry text from pages, URLs and headers. It is escaped here,
//! once, so that no caller can forget to and let it forge a line or drive the terminal.
//! Credentials in URLs are taken out at the same place.

mod backlog;
mod secrets;

use std::{
    borrow::Cow,
    io::{self, IsTerminal, Write},
    sync::OnceLock,
    thread,
    time::Duration,
};

use tracing::Level;
use tracing_subscriber::{
    Layer, Registry, field::MakeExt, filter::Targets, fmt, prelude::*, registry::LookupSpan, reload,
};

use self::{backlog::Backlog, secrets::redact};

const FLUSH_TIMEOUT: Duration = Duration::from_secs(1);

static BACKLOG: Backlog = Backlog::new();
static FILTER: OnceLock<reload::Handle<Targets, Registry>> = OnceLock::new();

/// Starts logging. Only the first call has an effect.
pub fn init(level: Level, json: bool) -> io::Result<()> {
    let (filter, handle) = reload::Layer::new(targets(level));
    let colour =
        io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
    let lines = if json { json_lines(|| &BACKLOG) } else { text_lines(|| &BACKLOG, colour) };
    if tracing::subscriber::set_global_default(Registry::default().with(filter).with(lines)).is_ok() {
        FILTER.get_or_init(|| handle);
        thread::Builder::new().name("log".into()).spawn(|| BACKLOG.write_to(io::stderr()))?;
    }
    Ok(())
}

/// Gives the last lines a moment to reach stderr. Call it before the process ends.
pub fn flush() {
    BACKLOG.wait_until_written(FLUSH_TIMEOUT);
}

/// Changes the level of a running log.
pub fn set_level(level: Level) {
    if let Some(Err(error)) = FILTER.get().map(|filter| filter.reload(targets(level))) {
        tracing::warn!(%error, "cannot change the log level");
    }
}

/// `text` with its control and bidirectional characters escaped, safe for one line of a terminal.
pub fn printable(text: &str) -> Cow<'_, str> {
    replace_unprintable(text, |character| character.escape_default().to_string())
}

fn replace_unprintable(text: &str, escape: impl Fn(char) -> String) -> Cow<'_, str> {
    let unprintable = |character: char| {
        character.is_control()
            || matches!(character, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    if !text.contains(unprintable) {
        return text.into();
    }
    let mut safe = String::with_capacity(text.len());
    for character in text.chars() {
        if unprintable(character) {
            safe.push_str(&escape(character));
        } else {
            safe.push(character);
        }
    }
    safe.into()
}

fn targets(level: Level) -> Targets {
    Targets::new().with_default(level.min(Level::WARN)).with_target(env!("CARGO_CRATE_NAME"), level)
}

/// The layer's own report of a failed write is off, because it panics when stderr is closed.
fn lines<S>() -> fmt::Layer<S> {
    fmt::layer().with_target(false).log_internal_errors(false)
}

fn text_lines<S, W>(
    output: impl Fn() -> W + Send + Sync + 'static,
    colour: bool,
) -> Box<dyn Layer<S> + Send + Sync>
where
    S: tracing::Subscriber + for<'a> LookupSpan<'a>,
    W: Write + 'static,
{
    let fields = fmt::format::debug_fn(|line, field, value| {
        let value = format!("{value:?}");
        let value = redact(&value);
        match field.name() {
            "message" => line.write_str(&printable(&value)),
            name => write!(line, "{name}={}", printable(&value)),
        }
    });
    lines().with_ansi(colour).fmt_fields(fields.delimited(" ")).with_writer(output).boxed()
}

fn json_lines<S, W>(output: impl Fn() -> W + Send + Sync + 'static) -> Box<dyn Layer<S> + Send + Sync>
where
    S: tracing::Subscriber + for<'a> LookupSpan<'a>,
    W: Write + 'static,
{
    lines().json().flatten_event(true).with_writer(move || PrintableJson(output())).boxed()
}

/// Takes one JSON line a write, and escapes what JSON allows raw in a string but a terminal acts on.
struct PrintableJson<W>(W);

impl<W: Write> Write for PrintableJson<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let line = String::from_utf8_lossy(bytes);
        let line = redact(&line);
        let line =
            replace_unprintable(line.trim_end(), |character| format!("\\u{:04x}", u32::from(character)));
        self.0.write_all(format!("{line}\n").as_bytes())?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

#[cfg(test)]
mod tests {
    use std::{io::Seek, sync::Arc};

    use super::*;

    const HOSTILE: &str = "a\nERROR forged\r\u{1b}[2J\u{9b}\u{202e}日本";

    fn log(json: bool) -> String {
        let mut file = Arc::new(tempfile::tempfile().unwrap());
        let shared = file.clone();
        let output = move || shared.clone();
        let lines = if json { json_lines(output) } else { text_lines(output, false) };
        tracing::subscriber::with_default(Registry::default().with(lines), || {
            tracing::warn!(page = %HOSTILE, "{HOSTILE}");
        });
        file.rewind().unwrap();
        io::read_to_string(file).unwrap()
    }

    #[test]
    fn a_text_event_is_one_printable_line() {
        let escaped = r"a\nERROR forged\r\u{1b}[2J\u{9b}\u{202e}日本";
        assert!(log(false).ends_with(&format!("WARN {escaped} page={escaped}\n")));
    }

    #[test]
    fn a_json_event_is_one_printable_line_that_keeps_its_text() {
        let log = log(true);
        let line = log.strip_suffix('\n').unwrap();
        assert_eq!(printable(line), line);
        assert_eq!(serde_json::from_str::<serde_json::Value>(line).unwrap()["page"], HOSTILE);
    }

    #[test]
    fn other_crates_log_only_warnings_and_errors() {
        let targets = targets(Level::DEBUG);
        assert!(targets.would_enable("snapfront::proxy", &Level::DEBUG));
        assert!(targets.would_enable("hyper_util", &Level::WARN));
        assert!(!targets.would_enable("hyper_util", &Level::INFO));
    }
}
