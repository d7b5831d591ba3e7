//! Purges the shared keys, and tells the other replicas through a numbered log.

use std::collections::HashSet;
use std::sync::LazyLock;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use redis::Script;
use serde::{Deserialize, Serialize};

use super::{LEASE, SNAPSHOT, Shared, Unreached};
use crate::fragment::Page;
use crate::pattern::Pattern;

const DEMOTED_AT_ONCE: usize = 1000;
const LOG_LENGTH: u64 = 1000;
/// Counted from the last time that any replica read the log.
const LOG_LIFE_SECONDS: u64 = 30 * 24 * 60 * 60;

/// The log is one key, so that Redis loses all of it or nothing. Its `id` tells it from a lost one.
const OPEN_LOG: &str = "
    redis.call('HSETNX', KEYS[1], 'id', ARGV[1])
    redis.call('EXPIRE', KEYS[1], ARGV[2])
    local length = tonumber(ARGV[3])";

static BEGIN: LazyLock<Script> =
    LazyLock::new(|| Script::new(&[OPEN_LOG, " redis.call('HSET', KEYS[1], 'begun', ARGV[1])"].concat()));

static APPEND: LazyLock<Script> = LazyLock::new(|| {
    let append = "
        local number = redis.call('HINCRBY', KEYS[1], 'last', 1)
        redis.call('HSET', KEYS[1], number, ARGV[4])
        redis.call('HDEL', KEYS[1], number - length)";
    Script::new(&[OPEN_LOG, append].concat())
});

static READ: LazyLock<Script> = LazyLock::new(|| {
    let read = "
        local id, last = unpack(redis.call('HMGET', KEYS[1], 'id', 'last'))
        last = tonumber(last or 0)
        local seen, entries = id == ARGV[4] and tonumber(ARGV[5]) or 0, {}
        if seen > last then
            id, seen = ARGV[1], 0
            redis.call('HSET', KEYS[1], 'id', id)
        end
        for number = math.max(seen, last - length) + 1, last do
            table.insert(entries, redis.call('HGET', KEYS[1], number) or '')
        end
        return {id, last, seen < last - length and 1 or 0, entries}";
    Script::new(&[OPEN_LOG, read].concat())
});

static SCAN: LazyLock<Script> =
    LazyLock::new(|| Script::new("return redis.call('SCAN', ARGV[1], 'MATCH', ARGV[2], 'COUNT', 1000)"));

static DROP: LazyLock<Script> = LazyLock::new(|| {
    Script::new(
        "for _, key in ipairs(KEYS) do
            if ARGV[1] == '1' and redis.call('HGET', key, 'quality') == 'good' then
                redis.call('HSET', key, 'demoted', 1)
            else
                redis.call('UNLINK', key)
            end
        end",
    )
});

/// Answers, for each key, whether it was not a fallback already.
static DEMOTE: LazyLock<Script> = LazyLock::new(|| {
    Script::new(
        "local changed = {}
        for place, key in ipairs(KEYS) do
            if redis.call('HGET', key, 'quality') == 'good' then
                changed[place] = redis.call('HSETNX', key, 'demoted', 1)
            else
                redis.call('UNLINK', key)
                changed[place] = 1
            end
        end
        return changed",
    )
});

/// How far a replica has read in which log.
pub struct Cursor {
    log: String,
    last: u64,
}

/// A purge that another replica made.
pub struct Logged {
    pub pattern: Pattern,
    pub soft: bool,
    pub at: SystemTime,
}

/// What the log holds beyond a cursor.
pub struct News {
    pub purges: Vec<Logged>,
    /// Pages whose snapshots became fallbacks, and when.
    pub demotions: Vec<(Vec<Page>, SystemTime)>,
    /// Whether there may have been other purges, which the log no longer tells.
    pub gap: bool,
    pub cursor: Cursor,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    #[serde(flatten)]
    order: Order,
    at_ms: u64,
    replica: String,
}

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Order {
    Purge { pattern: String, soft: bool },
    Demote { pages: Vec<Page> },
}

impl Shared {
    /// Removes or demotes the matching snapshots, adds their pages to `purged`, and tells the others.
    pub async fn purge(
        &self,
        pattern: &Pattern,
        soft: bool,
        purged: &mut HashSet<Page>,
    ) -> Result<(), Unreached> {
        // In this order every lease that survives knows of the purge, no render under way writes behind the
        // sweep, and no replica that has applied the purge reads the old snapshot again.
        self.link.run::<()>(&self.open_log(&BEGIN)).await?;
        self.sweep(LEASE, pattern, false, &mut HashSet::new()).await?;
        self.sweep(SNAPSHOT, pattern, soft, purged).await?;
        self.append(Order::Purge { pattern: pattern.to_string(), soft }).await
    }

    /// Makes the pages' shared snapshots fallbacks, and tells the others of those that were not yet.
    pub async fn demote(&self, pages: &[Page]) -> Result<(), Unreached> {
        for batch in pages.chunks(DEMOTED_AT_ONCE) {
            let keys: Vec<_> = batch.iter().map(|page| self.key(SNAPSHOT, page)).collect();
            let changed: Vec<bool> = self.link.run(&DEMOTE.key(keys)).await?;
            let changed = batch.iter().zip(changed).filter(|(_, changed)| *changed);
            let pages: Vec<_> = changed.map(|(page, _)| page.clone()).collect();
            if !pages.is_empty() {
                self.append(Order::Demote { pages }).await?;
            }
        }
        Ok(())
    }

    async fn append(&self, order: Order) -> Result<(), Unreached> {
        let at_ms = UNIX_EPOCH.elapsed().unwrap_or_default().as_millis().try_into().unwrap_or(u64::MAX);
        let entry = Entry { order, at_ms, replica: self.replica.clone() };
        let entry = serde_json::to_string(&entry).expect("strings and numbers are always JSON");
        self.link.run(self.open_log(&APPEND).arg(entry)).await
    }

    /// The purges of other replicas since `cursor`. This is the call that connects, and reconnects.
    pub async fn news(&self, cursor: Option<&Cursor>) -> Result<News, Unreached> {
        let (known, seen) = cursor.map_or(("", 0), |cursor| (&cursor.log, cursor.last));
        let (log, last, trimmed, entries): (String, _, bool, Vec<Vec<u8>>) =
            self.link.connect(self.open_log(&READ).arg(known).arg(seen)).await?;
        let gap = trimmed || cursor.is_some() && log != known;
        let mut news = News { purges: Vec::new(), demotions: Vec::new(), gap, cursor: Cursor { log, last } };
        for entry in entries {
            if news.add(&entry, &self.replica).is_none() {
                news.gap = true;
            }
        }
        Ok(news)
    }

    fn open_log(&self, script: &'static Script) -> redis::ScriptInvocation<'static> {
        let mut script = script.key(self.log_key());
        script.arg(self.token()).arg(LOG_LIFE_SECONDS).arg(LOG_LENGTH);
        script
    }

    async fn sweep(
        &self,
        kind: &str,
        pattern: &Pattern,
        soft: bool,
        swept: &mut HashSet<Page>,
    ) -> Result<(), Unreached> {
        let (start, mut position) = ([&self.prefix, kind].concat(), 0);
        loop {
            let (next, keys): (u64, Vec<String>) =
                self.link.run(SCAN.arg(position).arg(format!("{start}*"))).await?;
            let page_of = |key: &str| serde_json::from_value::<Page>(key.strip_prefix(&start)?.into()).ok();
            let pages = keys.iter().filter_map(|key| page_of(key));
            let pages: Vec<_> = pages.filter(|page| pattern.matches_page(&self.site, page)).collect();
            if !pages.is_empty() {
                let keys: Vec<_> = pages.iter().map(|page| self.key(kind, page)).collect();
                self.link.run::<()>(DROP.key(keys).arg(soft)).await?;
                swept.extend(pages);
            }
            if next == 0 {
                return Ok(());
            }
            position = next;
        }
    }
}

impl News {
    /// Takes in an entry of the log, unless the replica `reader` wrote it. `None` if it cannot be read.
    fn add(&mut self, entry: &[u8], reader: &str) -> Option<()> {
        let Entry { order, at_ms, replica } = serde_json::from_slice(entry).ok()?;
        let at = UNIX_EPOCH.checked_add(Duration::from_millis(at_ms))?;
        match order {
            _ if replica == reader => {}
            Order::Purge { pattern, soft } => {
                self.purges.push(Logged { pattern: pattern.parse().ok()?, soft, at })
            }
            Order::Demote { pages } => self.demotions.push((pages, at)),
        }
        Some(())
    }
}
