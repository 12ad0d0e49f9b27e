//! Fails where the sources say something in English alone.

mod prose;
mod scan;

use std::fs;
use std::path::{Path, PathBuf};

use scan::{Gap, gaps};

/// The crates whose every message must be translated.
const CRATES: &[&str] =
    &["core", "counterexample", "engine", "sql", "hosts", "cluster", "hs2", "local", "history", "triage", "unskew"];

/// Text that reads as prose, and must not change with the language.
const FIXED: &[&str] = &[
    // Comments in generated SQL, which must fit any encoding and are read back by the next fix.
    "-- unskew:",
    "-- unskew: ",
    " (a prime suits Hive)",
    "brings the edges of the blocks together, and scatters the other rows",
    "computes the window within each block",
    "finds the keys of more than {} rows, and spreads them over {salts}",
    "first aggregates each key apart for {salts}",
    "hands that on to all rows of the block",
    "spreads each grouping set by the values that are counted",
    "spreads each key by the values that are counted",
    "spreads NULL keys over {salts}, and -1 = -1 for any other key",
    "spreads the hot keys over {salts}, and copies their matches",
    // `triage` knows our queries in a log by it.
    "-- sent by unskew",
    // An action in the JSON of a verdict.
    "set unfollowed ",
    // SARIF is read by programs.
    "A statement could not be read.",
    "A statement that could not be read is not checked.",
    // What servers print in an error or a table's description.
    "# Detailed",
    ", tableType:",
    ", viewExpandedText:",
    "Caused by: ",
    "Detailed Table Information",
    "Driver stacktrace:",
    "Error occurred during query planning:",
    "Error running query",
    "Error running query:",
    "Error while compiling statement:",
    "Error while processing statement:",
    "Expanded Query:",
    "Invalid SessionHandle",
    "View Expanded Text:",
    // What logs and requests hold.
    "== Initial",
    "== Physical Plan ==\n",
    "Basic {}",
    "Negotiate {}",
    "Reducer 2",
    "ing command(queryId=",
    "records read",
    "shuffle records written",
    "{stage} reduce",
    // What they print in a plan.
    "== Physical Plan ==",
    "DynamicPartitionHashJoin: true",
    "Reduce Output Operator",
    "Truncated Path -> Alias:",
    "base file name: ",
    "handleSkewJoin: true",
    "mode: complete",
    // Python and SQL.
    " using dataframe",
    "from pyspark",
    "import pyspark",
    // What DataFusion calls our steps, and a signal between them.
    "ScanExec: table={}, splits={}",
    "add {months} months {micros} micros",
    "fits {to}",
    "too many keys may be frequent",
];

fn sources(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let files = paths.flat_map(|path| if path.is_dir() { sources(&path) } else { vec![path] });
    // What only tests use says nothing to a user.
    let is_source = |path: &PathBuf| path.extension().is_some_and(|it| it == "rs") && !path.ends_with("testing.rs");
    files.filter(is_source).collect()
}

#[test]
fn every_message_is_translated() {
    let crates = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    let mut unused = FIXED.to_vec();
    let mut missing = Vec::new();
    for path in CRATES.iter().flat_map(|name| sources(&crates.join(name).join("src"))) {
        for gap in gaps(&fs::read_to_string(&path).unwrap()) {
            match &gap {
                Gap::EnglishOnly(text) if FIXED.contains(&text.as_str()) => unused.retain(|fixed| fixed != text),
                _ => missing.push(format!("{}: {gap:?}", path.strip_prefix(crates).unwrap().display())),
            }
        }
    }
    assert!(missing.is_empty(), "give these a Chinese version with say! or phrase:\n{}", missing.join("\n"));
    assert!(unused.is_empty(), "no source holds these any more: {unused:?}");
}

#[test]
fn a_chinese_side_without_chinese_is_caught() {
    for source in [
        r#"say!("{key} is hot", "{key} is hot")"#,
        r#"unskew_words::say!("{key} is hot", "{key} is hot。")"#,
        r#"Some(phrase("{key} is hot", ""))"#,
    ] {
        assert_eq!(gaps(source), [Gap::NoChinese("{key} is hot".to_owned())], "{source}");
    }
}

#[test]
fn prose_outside_a_translation_is_caught() {
    for (source, text) in [
        (r#"fn why() -> &'static str { "it was asked for" }"#, "it was asked for"),
        (r#"format!("{} reducers", count)"#, "{} reducers"),
        (r#"#[error("cannot read `{0}`")] struct Unread(String);"#, "cannot read `{0}`"),
        (r#"say!("it is {}", "它{}", "switched off")"#, "switched off"),
        (r#"self.expected("a table")"#, "a table"),
        (r#"note("SELECT it by hand.")"#, "SELECT it by hand."),
        (r##"note(r#"write "this" out"#)"##, r#"write "this" out"#),
        (r#"#[cfg(test)] mod tests {} const AFTER: &str = "Drop the ORDER BY.";"#, "Drop the ORDER BY."),
        (r#"#[cfg(test)] use a::b; fn after() { "no rows came" }"#, "no rows came"),
    ] {
        assert_eq!(gaps(source), [Gap::EnglishOnly(text.to_owned())], "{source}");
    }
}

#[test]
fn translations_sql_and_words_for_developers_pass() {
    for source in [
        r#"say!("{key} is hot", "{key} 是热点值")"#,
        r#"names.join(phrase(", ", "、"))"#,
        "/// Says why it was asked for.\nfn why() {}",
        "//! Says why it was asked for.",
        r#"#[cfg(test)] mod tests { const WHY: &str = "it was asked for"; }"#,
        r#"row.expect("a count gives one row"); unreachable!("it was checked above")"#,
        r#"format!("SELECT count(*) AS rows_seen FROM ({query}) counted")"#,
        r#"self.eat_any(&["order by", "left outer join"])"#,
    ] {
        assert_eq!(gaps(source), [], "{source}");
    }
}
