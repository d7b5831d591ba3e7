//! Puts the new files in the place of the earlier export's, and leaves all others alone.
//!
//! Every step is a rename, and an error undoes those before it. If the process is killed, the list names the
//! files of both exports, so the next one cleans up.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use super::{Manifest, Stage};
use crate::crawl::export::Error;

/// Holds the earlier export's files until the last new one is in place.
pub const REPLACED: &str = ".snapfront-old";

impl Stage {
    pub fn commit(self) -> Result<(), Error> {
        self.files.keys().try_for_each(|name| self.check_place(name))?;
        let replaced = self.out.join(REPLACED);
        _ = fs::remove_dir_all(&replaced);
        let mut moves = Vec::new();
        let swapped = self.swap(&replaced, &mut moves);
        let is_whole = swapped.is_ok() || moves.iter().rev().all(|(from, to)| move_file(to, from).is_ok());
        if is_whole {
            _ = fs::remove_dir_all(&replaced);
        }
        swapped.map_err(|source| Error::Disk { path: self.out.clone(), source })
    }

    fn swap(&self, replaced: &Path, moves: &mut Vec<(PathBuf, PathBuf)>) -> io::Result<()> {
        fs::create_dir(replaced)?;
        let list = |files, scratch| Manifest { files }.prepare(&replaced.join(scratch), &self.out);
        let both = self.earlier.files.clone().into_iter().chain(self.files.clone()).collect();
        let (list_both, list_new) = (list(both, "both")?, list(self.files.clone(), "new")?);
        list_both()?;

        let mut record = |from: PathBuf, to: PathBuf| move_file(&from, &to).map(|()| moves.push((from, to)));
        // A name may be a file in one export and a folder in the next, so the old files go first.
        let earlier = self.earlier.files.keys().filter(|name| self.is_plain_file(name));
        for (number, name) in earlier.enumerate() {
            record(self.out.join(name), replaced.join(number.to_string()))?;
            _ = parents(name).try_for_each(|folder| fs::remove_dir(self.out.join(folder)));
        }
        self.files.keys().try_for_each(|name| record(self.folder().join(name), self.out.join(name)))?;
        list_new()
    }

    /// Refuses to write over something of the owner's, or through a link, which may lead anywhere.
    fn check_place(&self, name: &str) -> Result<(), Error> {
        let is_ours = |path: &Path| path.to_str().is_some_and(|name| self.earlier.files.contains_key(name));
        let is_in_the_way = |path: &&Path| {
            let Ok(found) = self.out.join(path).symlink_metadata() else { return false };
            let is_same = || {
                *path == name && fs::read(self.out.join(name)).ok() == fs::read(self.folder().join(name)).ok()
            };
            let holds_ours = || self.earlier.files.keys().any(|ours| Path::new(ours).starts_with(name));
            found.is_symlink()
                || found.is_dir() && *path == name && !holds_ours()
                || found.is_file() && !is_ours(path) && !is_same()
        };
        match parents(name).chain([Path::new(name)]).find(is_in_the_way) {
            Some(path) => Err(Error::Out(format!(
                "{} is in the way of {name}, and no export wrote it; move it away",
                self.out.join(path).display()
            ))),
            None => Ok(()),
        }
    }

    fn is_plain_file(&self, name: &str) -> bool {
        let mut paths = parents(name).chain([Path::new(name)]);
        paths.all(|path| !self.out.join(path).is_symlink()) && self.out.join(name).is_file()
    }
}

/// From the deepest, without the export's own folder.
fn parents(name: &str) -> impl Iterator<Item = &Path> {
    Path::new(name).ancestors().skip(1).filter(|folder| !folder.as_os_str().is_empty())
}

fn move_file(from: &Path, to: &Path) -> io::Result<()> {
    fs::create_dir_all(to.parent().unwrap_or(to))?;
    fs::rename(from, to)
}
