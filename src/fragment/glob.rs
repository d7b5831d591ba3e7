//! Wildcard matching in which only `*` is special.

/// Whether `pattern` matches the whole of `text`, in linear time.
pub fn glob(pattern: &str, text: &str) -> bool {
    let Some((first, rest)) = pattern.split_once('*') else { return pattern == text };
    let (middle, last) = rest.rsplit_once('*').unwrap_or(("", rest));
    let Some(text) = text.strip_prefix(first).and_then(|text| text.strip_suffix(last)) else { return false };
    // The leftmost match of each piece leaves the most for the next, so there is no backtracking.
    middle.split('*').try_fold(text, |text, piece| Some(text.split_once(piece)?.1)).is_some()
}
