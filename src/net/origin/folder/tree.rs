//! The part of a folder that is served. Finding one file and listing them all take the same steps, so they agree.
//!
//! A link counts only if it leads to something that would be served under its own name. Everything here blocks.

use std::ffi::{OsStr, OsString};
use std::fs::{self, Metadata};
use std::io::{self, ErrorKind};
use std::iter;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use rustix::io::Errno;

pub const INDEX: &str = "index.html";
const FALLBACKS: [&str; 2] = ["200.html", INDEX];
const WELL_KNOWN: &str = ".well-known";
/// Bounds the search for HTML, which a request may start.
const MOST_SEARCHED: usize = 10_000;

/// A folder, where its path leads at this moment.
pub struct Tree {
    root: Entry,
}

/// A plain file or a folder that is served.
#[derive(Clone)]
pub struct Entry {
    /// With no link in it.
    pub path: PathBuf,
    pub metadata: Metadata,
}

impl Entry {
    pub fn is_file(&self) -> bool {
        self.metadata.is_file()
    }
}

impl Tree {
    pub fn open(root: &Path) -> io::Result<Self> {
        let path = root.canonicalize()?;
        let metadata = path.metadata()?;
        if metadata.is_dir() {
            Ok(Self { root: Entry { path, metadata } })
        } else {
            Err(ErrorKind::NotADirectory.into())
        }
    }

    pub fn find(&self, names: &[OsString]) -> io::Result<Option<Entry>> {
        let mut entry = self.root.clone();
        for name in names {
            let Some(child) = self.child(&entry, name)? else { return Ok(None) };
            entry = child;
        }
        Ok(Some(entry))
    }

    pub fn index_of(&self, folder: &Entry) -> io::Result<Option<Entry>> {
        Ok(self.child(folder, INDEX.as_ref())?.filter(Entry::is_file))
    }

    /// The shell for a path with no file, and its name.
    pub fn fallback(&self) -> Option<(&'static str, Entry)> {
        let file = |name: &str| self.child(&self.root, name.as_ref()).ok()?.filter(Entry::is_file);
        FALLBACKS.into_iter().find_map(|name| Some((name, file(name)?)))
    }

    /// Fails if none was found and something could not be read.
    pub fn has_html(&self) -> io::Result<bool> {
        let mut outcome = Ok(false);
        for file in self.walk().take(MOST_SEARCHED) {
            match file {
                Ok((path, _)) if mime_guess::from_path(&path).first_raw() == Some("text/html") => {
                    return Ok(true);
                }
                Ok(_) => {}
                Err(error) => outcome = Err(error),
            }
        }
        outcome
    }

    /// Every file with its relative path, in no order. It goes on after an error,
    /// and skips a link back to a folder that it is inside.
    pub fn walk(&self) -> impl Iterator<Item = io::Result<(PathBuf, Entry)>> {
        // Each has the folders that lead to it.
        let mut waiting = vec![(PathBuf::new(), self.root.clone(), Vec::new())];
        let folders = iter::from_fn(move || {
            let (relative, folder, mut ancestors) = waiting.pop()?;
            ancestors.push(folder.path.clone());
            let mut files = Vec::new();
            for child in self.children(&folder) {
                match child {
                    Ok((name, entry)) if entry.is_file() => files.push(Ok((relative.join(name), entry))),
                    Ok((_, entry)) if ancestors.contains(&entry.path) => {}
                    Ok((name, entry)) => waiting.push((relative.join(name), entry, ancestors.clone())),
                    Err(error) => files.push(Err(error)),
                }
            }
            Some(files)
        });
        folders.flatten()
    }

    fn children(&self, folder: &Entry) -> Vec<io::Result<(OsString, Entry)>> {
        let child = |listed: io::Result<fs::DirEntry>| {
            let name = listed.map_err(|error| about(&folder.path, &error))?.file_name();
            Ok(self.child(folder, &name)?.map(|entry| (name, entry)))
        };
        match fs::read_dir(&folder.path) {
            Ok(listing) => listing.filter_map(|listed| child(listed).transpose()).collect(),
            Err(error) => vec![Err(about(&folder.path, &error))],
        }
    }

    fn child(&self, folder: &Entry, name: &OsStr) -> io::Result<Option<Entry>> {
        if !is_served(name, folder.path == self.root.path) {
            return Ok(None);
        }
        let path = folder.path.join(name);
        match self.resolve(&path) {
            Ok(entry) => Ok(entry.filter(|entry| entry.is_file() || entry.metadata.is_dir())),
            Err(error) if is_absence(&error) => Ok(None),
            Err(error) => Err(about(&path, &error)),
        }
    }

    fn resolve(&self, path: &Path) -> io::Result<Option<Entry>> {
        let metadata = path.symlink_metadata()?;
        if !metadata.is_symlink() {
            return Ok(Some(Entry { path: path.to_owned(), metadata }));
        }
        // A link may be broken, lead to itself, or lead where we may not look.
        let Ok(path) = path.canonicalize() else { return Ok(None) };
        let is_inside = path
            .strip_prefix(&self.root.path)
            .is_ok_and(|names| names.iter().enumerate().all(|(depth, name)| is_served(name, depth == 0)));
        is_inside.then(|| Ok(Entry { metadata: path.metadata()?, path })).transpose()
    }
}

/// Browsers read a backslash as a slash, so a redirect to `/\host/` would leave the site, as one to `//host/` would.
fn is_served(name: &OsStr, is_at_top: bool) -> bool {
    let bytes = name.as_bytes();
    let is_plain = bytes.first().is_some_and(|&first| first != b'.')
        && !bytes.iter().any(|byte| b"/\\\0".contains(byte));
    is_plain || is_at_top && name == WELL_KNOWN
}

/// macOS refuses to look for a name that is not UTF-8.
fn is_absence(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory | ErrorKind::InvalidFilename)
        || Errno::from_io_error(error) == Some(Errno::ILSEQ)
}

/// The error, with the path that it is about.
pub fn about(path: &Path, error: &io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("{}: {error}", path.display()))
}

#[cfg(test)]
mod tests;
