//! The hosts that are never called, so that a render does not count as a visit or an impression.

use std::collections::HashSet;
use std::sync::LazyLock;

static DOMAINS: LazyLock<HashSet<&str>> =
    LazyLock::new(|| include_str!("trackers.txt").lines().filter(|line| !line.starts_with('#')).collect());

/// Whether `host` is on the list, or below a domain that is.
pub fn is_tracker(host: &str) -> bool {
    let host = host.trim_end_matches('.');
    std::iter::successors(Some(host), |name| Some(name.split_once('.')?.1)).any(|name| DOMAINS.contains(name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_labels_match() {
        assert!(is_tracker("doubleclick.net") && is_tracker("stats.g.doubleclick.net."));
        assert!(
            !is_tracker("notdoubleclick.net") && !is_tracker("doubleclick.net.example") && !is_tracker("net")
        );
    }
}
