//! Finds logs: in folders, in zips and on servers.

use std::fmt;
use std::fs::{self, File};
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};

use unskew_words::{phrase, say};
use walkdir::WalkDir;
use zip::ZipArchive;

use crate::files::{Allowance, Parts, grouped};
use crate::format::{Store, read};
use crate::web::{Fetched, Remote};
use crate::{Report, Thresholds, Web, causes, invalid};

/// The files of one application, a zip of such files, or an application on a server.
pub struct Log(Place);

/// An input that could not be read.
#[derive(Debug)]
#[non_exhaustive]
pub struct Unread {
    pub log: String,
    pub error: io::Error,
}

enum Place {
    Files(Parts),
    Server(Remote),
}

/// Is told each further number of bytes that was read.
type Progress<'a> = &'a (dyn Fn(u64) + Sync);

struct Disk<'a>(Progress<'a>);

struct Counted<'a, R>(R, Progress<'a>);

impl Log {
    /// The logs in and below `paths`, where `-` is standard input.
    pub fn all_in(paths: &[PathBuf]) -> Vec<Result<Self, Unread>> {
        let (mut files, mut unread) = (Vec::new(), Vec::new());
        for path in paths {
            if path == "-" {
                files.push(path.clone());
                continue;
            }
            let (before, failed) = (files.len(), unread.len());
            let walk = WalkDir::new(path).follow_links(true).into_iter();
            for entry in walk.filter_entry(|entry| entry.depth() == 0 || !is_hidden(entry.path())) {
                match entry {
                    // A pipe is read only if it is named.
                    Ok(entry) if entry.file_type().is_file() || entry.depth() == 0 && !entry.path().is_dir() => {
                        files.push(entry.into_path());
                    }
                    Ok(_) => {}
                    Err(error) => {
                        let name = error.path().unwrap_or(path).display().to_string();
                        unread.extend(error.into_io_error().map(|error| Err(Unread::new(name, error))));
                    }
                }
            }
            if (before, failed) == (files.len(), unread.len()) {
                unread.push(Err(Unread::new(path.display().to_string(), no_log())));
            }
        }
        grouped(files).into_iter().map(|parts| Ok(Self(Place::Files(parts)))).chain(unread).collect()
    }

    /// The applications that a URL or an application's id stands for.
    pub fn all_at(address: &str, web: &Web) -> Result<Vec<Self>, Unread> {
        Ok(web.applications(address)?.into_iter().map(|remote| Self(Place::Server(remote))).collect())
    }

    /// What `triage` will tell its `progress` in all. A download is taken to be of a usual size.
    pub fn bytes(&self) -> u64 {
        match &self.0 {
            Place::Files(parts) => parts.files.iter().filter_map(|path| Some(fs::metadata(path).ok()?.len())).sum(),
            Place::Server(_) => 1 << 20,
        }
    }

    /// One entry for each application in it.
    pub fn triage(&self, thresholds: &Thresholds, progress: Progress<'_>) -> Vec<Result<Report, Unread>> {
        let (name, reports) = match &self.0 {
            Place::Files(parts) => {
                let name = parts.name.display().to_string();
                let reports = match &parts.files[..] {
                    [only] if is_zip(only) => {
                        File::open(only).and_then(|file| in_zip(file, &name, thresholds, progress))
                    }
                    _ => read(parts, &mut Disk(progress), &Allowance::for_file_of(self.bytes_or_unknown()))
                        .map(|history| vec![Ok(causes::report(history, &name, thresholds))]),
                };
                (name, reports)
            }
            Place::Server(remote) => {
                let name = remote.name();
                let reports = remote.fetch().and_then(|fetched| match fetched {
                    Fetched::Zip(file) => in_zip(file, &name, thresholds, &|_| {}),
                    Fetched::Live(history) => Ok(vec![Ok(causes::report(*history, &name, thresholds))]),
                });
                progress(self.bytes());
                (name, reports)
            }
        };
        reports.unwrap_or_else(|error| vec![Err(Unread::new(name, error))])
    }

    /// A pipe has no size.
    fn bytes_or_unknown(&self) -> u64 {
        Some(self.bytes()).filter(|&bytes| bytes > 0).unwrap_or(32 << 20)
    }
}

impl Unread {
    pub(crate) fn new(log: String, error: io::Error) -> Self {
        Self { log, error }
    }
}

impl fmt::Display for Unread {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.log, self.error)
    }
}

impl std::error::Error for Unread {}

fn in_zip(
    file: File,
    name: &str,
    thresholds: &Thresholds,
    progress: Progress<'_>,
) -> io::Result<Vec<Result<Report, Unread>>> {
    let allowance = Allowance::for_file_of(file.metadata()?.len());
    let mut zip = ZipArchive::new(Counted(file, progress)).map_err(|error| {
        invalid(say!("the zip is damaged or cut off ({error})", "zip 文件已损坏或不完整（{error}）"))
    })?;
    let names = zip.file_names().filter(|name| !name.ends_with('/'));
    let logs = grouped(names.map(PathBuf::from).filter(|path| !is_hidden(path)).collect());
    if logs.is_empty() {
        return Err(no_log());
    }
    let one = |parts: &Parts| {
        let name = if logs.len() == 1 { name.to_owned() } else { format!("{name}!{}", parts.name.display()) };
        match read(parts, &mut zip, &allowance) {
            Ok(history) => Ok(causes::report(history, &name, thresholds)),
            Err(error) => Err(Unread::new(name, error)),
        }
    };
    Ok(logs.iter().map(one).collect())
}

fn no_log() -> io::Error {
    invalid(phrase("it holds no log", "其中没有日志"))
}

/// Hadoop leaves `.NAME.crc` beside each file.
fn is_hidden(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b".") || name == "_SUCCESS")
}

fn is_zip(path: &Path) -> bool {
    let mut start = [0; 4];
    let is_read = path.is_file() && File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok();
    is_read && matches!(start, [b'P', b'K', 3 | 5, 4 | 6])
}

impl Store for Disk<'_> {
    fn open(&mut self, path: &Path) -> io::Result<Box<dyn Read + '_>> {
        Ok(if path == "-" { Box::new(io::stdin()) } else { Box::new(Counted(File::open(path)?, self.0)) })
    }
}

impl<R: Read + Seek> Store for ZipArchive<R> {
    fn open(&mut self, path: &Path) -> io::Result<Box<dyn Read + '_>> {
        Ok(Box::new(self.by_name(&path.to_string_lossy())?))
    }
}

impl<R: Read> Read for Counted<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).inspect(|&bytes| self.1(bytes as u64))
    }
}

impl<R: Seek> Seek for Counted<'_, R> {
    fn seek(&mut self, to: io::SeekFrom) -> io::Result<u64> {
        self.0.seek(to)
    }
}
