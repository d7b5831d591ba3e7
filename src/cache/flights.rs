//! One run of a piece of work, for any number of waiters.
//!
//! The work is a task of its own, so a waiter that leaves cancels nothing.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tokio::sync::watch;

type Running<K, V> = HashMap<K, watch::Receiver<Option<V>>>;

/// The work that is under way, by key.
pub struct Flights<K, V>(Arc<Mutex<Running<K, V>>>);

/// One waiter's share in a flight.
pub struct Seat<V> {
    result: watch::Receiver<Option<V>>,
    /// Whether someone else had started the work.
    pub joined: bool,
}

/// Frees the key however the work ends, by a panic too.
struct Landing<K: Eq + Hash, V> {
    flights: Flights<K, V>,
    key: K,
}

impl<K, V> Default for Flights<K, V> {
    fn default() -> Self {
        Self(Arc::default())
    }
}

impl<K, V> Flights<K, V> {
    fn lock(&self) -> MutexGuard<'_, Running<K, V>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<K: Clone + Eq + Hash + Send + 'static, V: Send + Sync + 'static> Flights<K, V> {
    /// Joins the flight for `key`, or spawns the work that `start` gives.
    ///
    /// `start` runs while no flight can begin or end. It should look once more for the result of a flight
    /// that has just landed, and return that as `Err`.
    pub fn join<F>(&self, key: K, start: impl FnOnce() -> Result<F, V>) -> Result<Seat<V>, V>
    where
        F: Future<Output = V> + Send + 'static,
    {
        let mut running = self.lock();
        if let Some(result) = running.get(&key) {
            return Ok(Seat { result: result.clone(), joined: true });
        }
        let work = start()?;
        let (sender, result) = watch::channel(None);
        running.insert(key.clone(), result.clone());
        drop(running);

        let landing = Landing { flights: Self(Arc::clone(&self.0)), key };
        tokio::spawn(async move {
            let value = work.await;
            drop(landing);
            sender.send_replace(Some(value));
        });
        Ok(Seat { result, joined: false })
    }
}

impl<V: Clone> Seat<V> {
    /// The result, or `None` if the work panicked.
    pub async fn wait(mut self) -> Option<V> {
        self.result.wait_for(Option::is_some).await.ok()?.clone()
    }
}

impl<K: Eq + Hash, V> Drop for Landing<K, V> {
    fn drop(&mut self) {
        self.flights.lock().remove(&self.key);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn work_runs_once_and_outlives_the_waiter_that_started_it() {
        let flights = Flights::default();
        drop(flights.join("key", || Ok(async { 1 })));
        let seat = flights.join("key", || Ok(async { 2 })).unwrap();
        assert!(seat.joined);
        assert_eq!(seat.wait().await, Some(1));
    }

    #[tokio::test]
    async fn a_panic_answers_the_waiters_and_frees_the_key() {
        let flights = Flights::<_, u8>::default();
        assert_eq!(flights.join("key", || Ok(async { panic!("on purpose") })).unwrap().wait().await, None);
        assert_eq!(flights.join("key", || Ok(async { 2 })).unwrap().wait().await, Some(2));
    }
}
