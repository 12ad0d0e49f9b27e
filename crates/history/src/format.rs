//! Tells a log's format, and hands it to the reader of that format.

use std::io::{self, Read};
use std::path::Path;

use unskew_words::{note, phrase};

use crate::files::{Allowance, Lines, Parts, unpacked};
use crate::hive::{console, mapreduce, proto, tez};
use crate::model::History;
use crate::{invalid, spark};

/// To tell a file's format by.
const PEEKED_BYTES: u64 = 4 << 10;

/// Where the parts of a log are.
pub(crate) trait Store {
    fn open(&mut self, path: &Path) -> io::Result<Box<dyn Read + '_>>;
}

pub(crate) fn read(parts: &Parts, store: &mut dyn Store, allowance: &Allowance) -> io::Result<History> {
    let mut configuration = Vec::new();
    if let Some(file) = parts.configuration.as_ref().and_then(|path| store.open(path).ok()) {
        file.take(mapreduce::MAX_CONFIGURATION_BYTES).read_to_end(&mut configuration)?;
    }
    let mut events = spark::Events::default();
    for (position, path) in parts.files.iter().enumerate() {
        let within = |error: io::Error| match parts.files.len() {
            1 => error,
            _ => invalid(format!("{}: {error}", path.file_name().unwrap_or_default().display())),
        };
        let mut input = store.open(path).and_then(unpacked).map_err(within)?;
        let mut start = Vec::new();
        let peeked = input.by_ref().take(PEEKED_BYTES).read_to_end(&mut start);
        let failure = peeked.err().filter(|error| error.kind() != io::ErrorKind::UnexpectedEof);
        failure.map_or(Ok(()), Err).map_err(within)?;
        let mut input = start.chain(input);
        match Format::of(&start) {
            Format::Spark => {}
            _ if position > 0 => {}
            Format::Empty => return Err(invalid(phrase("it holds no event yet", "其中还没有任何事件"))),
            Format::Page => return Err(invalid(login_page())),
            Format::Tez => return tez::read(&mut Lines::new(&mut input, allowance)),
            Format::Proto => return proto::read(&mut input, allowance),
            Format::MapReduce => return mapreduce::read(&mut input, &configuration, allowance),
            Format::Other => return console::read(&mut Lines::new(&mut input, allowance)),
        }
        events.read(&mut Lines::new(&mut input, allowance)).map_err(within)?;
    }
    let mut history = events.finish();
    let remarks = &mut history.application.remarks;
    remarks.extend(parts.is_compacted.then(|| {
        note!(
            "compacted",
            "The log was compacted, so the statements that had finished by then are gone from it.",
            "日志经过了压缩整理（compaction），当时已结束的语句不在其中。"
        )
    }));
    remarks.extend(parts.lacks_a_part.then(|| {
        note!(
            "missing-part",
            "A part of this rolling log is missing, with its stages.",
            "这份滚动日志缺少一部分文件，其中的 stage 无法分析。"
        )
    }));
    Ok(history)
}

enum Format {
    Empty,
    Spark,
    Tez,
    Proto,
    MapReduce,
    Page,
    Other,
}

impl Format {
    fn of(start: &[u8]) -> Self {
        let text = String::from_utf8_lossy(start);
        let text = text.trim_start_matches(|next: char| next.is_whitespace() || next == '\u{feff}');
        match text.as_bytes() {
            [] => Self::Empty,
            [b'S', b'E', b'Q', 6, ..] => Self::Proto,
            [b'A', b'v', b'r', b'o', b'-', ..] => Self::MapReduce,
            [b'<', ..] => Self::Page,
            [b'{', ..] if text.lines().next().is_some_and(tez::is_record) => Self::Tez,
            [b'{', ..] => Self::Spark,
            _ => Self::Other,
        }
    }
}

pub(crate) fn login_page() -> &'static str {
    phrase(
        "this is a web page, perhaps one that asks for a login, and not a log",
        "这是一个网页（可能是登录页），不是日志",
    )
}

pub(crate) fn unknown_format() -> io::Error {
    invalid(phrase(
        "it is no Spark event log, no Tez or MapReduce history, and no output of beeline",
        "它不是 Spark 事件日志、Tez 或 MapReduce 的历史文件，也不是 beeline 的输出",
    ))
}
