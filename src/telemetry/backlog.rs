//! The lines on their way to stderr.
//!
//! A pipe that nobody reads blocks its writer, so one thread does all the writing. When it falls too far behind,
//! lines are dropped and counted: a visitor never waits for the log.

use std::io::{self, Write};
use std::mem;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

const CAPACITY: usize = 1 << 20;

pub struct Backlog {
    state: Mutex<State>,
    filled: Condvar,
    written: Condvar,
}

struct State {
    lines: Vec<u8>,
    dropped: u64,
    writing: bool,
}

impl Backlog {
    pub const fn new() -> Self {
        Self {
            state: Mutex::new(State { lines: Vec::new(), dropped: 0, writing: false }),
            filled: Condvar::new(),
            written: Condvar::new(),
        }
    }

    /// Copies lines to `output` for as long as the process runs.
    pub fn write_to(&self, mut output: impl Write) -> ! {
        let mut batch = Vec::new();
        loop {
            let idle = |state: &mut State| state.lines.is_empty() && state.dropped == 0;
            let mut state =
                self.filled.wait_while(self.state(), idle).unwrap_or_else(PoisonError::into_inner);
            mem::swap(&mut state.lines, &mut batch);
            let dropped = mem::take(&mut state.dropped);
            state.writing = true;
            drop(state);

            if dropped > 0 {
                tracing::warn!(
                    lines = dropped,
                    "Dropped part of the log, because stderr was read too slowly"
                );
            }
            // A failure of the log has nowhere to be reported.
            let _ = output.write_all(&batch);
            batch.clear();
            self.state().writing = false;
            self.written.notify_all();
        }
    }

    /// Waits up to `deadline` for every line to be written.
    pub fn wait_until_written(&self, deadline: Duration) {
        let busy = |state: &mut State| state.writing || !state.lines.is_empty();
        drop(self.written.wait_timeout_while(self.state(), deadline, busy));
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Takes one whole line a write.
impl Write for &Backlog {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        let mut state = self.state();
        let asleep = state.lines.is_empty() && !state.writing;
        if state.lines.len() + line.len() > CAPACITY {
            state.dropped += 1;
        } else {
            state.lines.extend_from_slice(line);
        }
        drop(state);
        if asleep {
            self.filled.notify_one();
        }
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
