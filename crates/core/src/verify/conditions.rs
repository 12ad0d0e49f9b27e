//! The settings that may change what a query gives, and that its comparison does not show.
//!
//! Local files know no settings. No engine shows what a setting does to a write. And a view's query, put into another,
//! runs under that one's settings and not under its own.

use unskew_sql::tree::Target;
use unskew_sql::{Column, Span, Type};

use super::Place;
use super::verdict::SET_DEFAULT;
use crate::Engine;
use crate::analysis::{ANSI, Bearing, Session, Setting, Settings, fingerprint, tables_read, with_query};

/// Words for what goes between a moment and a reading of the clock.
const ZONED: &str = "timestamp timestamp_ltz current_date current_timestamp current_timezone now from_unixtime \
    unix_timestamp to_unix_timestamp to_timestamp try_to_timestamp make_timestamp timestamp_seconds timestamp_millis \
    timestamp_micros unix_seconds unix_millis unix_micros from_utc_timestamp to_utc_timestamp date_format date_trunc \
    localtimestamp to_json from_json";
const UTC: &[&str] = &["utc", "gmt", "z", "etc/utc", "+00:00"];

pub(super) struct Conditions(Vec<Condition>);

struct Condition {
    /// Equal in two scripts only if the setting does the same to both.
    words: String,
    place: Place,
    /// Timestamps are compared as text, so two zones may show different ones alike.
    needs_timestamps: bool,
}

impl Conditions {
    /// `sql` is ready for the engine, and holds the queries of the statements `behind`.
    pub fn of(text: &str, session: &Session<'_>, behind: &[(Span, Settings)], sql: &str, target: &Target) -> Self {
        let (now, is_applied) = (session.settings(), session.applies_settings());
        let defaults = if is_applied { Settings::default() } else { Settings::defaults(session) };
        let in_force = || now.iter().chain(defaults.iter());
        let mut all = behind.iter().flat_map(|(_, then)| then.iter()).chain(in_force());
        if all.all(|(_, setting)| setting.bearing == Bearing::Speed) {
            return Self(Vec::new());
        }
        let words = fingerprint(sql);
        let zoned = zoned(session, sql, &words);
        let bears = |setting: &Setting| match &setting.bearing {
            Bearing::Speed | Bearing::Writes => false,
            Bearing::TimeZone => !zoned.is_empty(),
            Bearing::Function(name) => words.contains(name),
            Bearing::Rows => true,
        };
        let mut found = Vec::new();
        let mut add = |key: &str, setting: &Setting, more: &str, needs_timestamps| {
            let name = if setting.bearing == Bearing::TimeZone { "time zone" } else { key };
            let verb = if setting.span == Span::default() { SET_DEFAULT } else { "set " };
            let place = Place { line: setting.span.line(text), action: format!("{verb}{name}") };
            found.push(Condition {
                words: format!("{key}={};{more}", setting.value.to_lowercase()),
                place,
                needs_timestamps,
            });
        };
        for (key, setting) in in_force() {
            match setting.bearing {
                Bearing::Writes if matches!(target, Target::Insert { .. }) => add(key, setting, "", false),
                Bearing::TimeZone if is_applied => add(key, setting, "", true),
                // Local files are read in UTC. In another zone, only the same uses of it are known to stay equal.
                Bearing::TimeZone if UTC.contains(&&*setting.value.to_lowercase()) => {}
                Bearing::TimeZone if bears(setting) => add(key, setting, &zoned, false),
                // They are read with ANSI off, and with it on no other query is known to stay equal.
                Bearing::Rows if !is_applied && key == ANSI && setting.value.eq_ignore_ascii_case("false") => {}
                Bearing::Rows if !is_applied && key == ANSI => add(key, setting, sql, false),
                _ if !is_applied && bears(setting) => add(key, setting, "", false),
                _ => {}
            }
        }
        for (_, then) in behind {
            for (one, other, when) in [(then, now, "then"), (now, then, "now")] {
                let differs = |key: &str, setting: &Setting| other.get(key).is_none_or(|it| it.value != setting.value);
                let changed = one.iter().filter(|(key, setting)| bears(setting) && differs(key, setting));
                changed.for_each(|(key, setting)| add(key, setting, when, false));
            }
        }
        Self(found)
    }

    pub fn words(&self) -> impl Iterator<Item = String> {
        self.0.iter().map(|condition| condition.words.clone())
    }

    /// The settings that `other` does not share, for a result with these columns.
    pub fn beyond(&self, other: &Self, columns: &[Column]) -> Vec<Place> {
        let own = self.0.iter().filter(|own| other.0.iter().all(|theirs| theirs.words != own.words));
        let shown = own.filter(|own| !own.needs_timestamps || columns.iter().any(|it| holds_timestamp(&it.kind)));
        shown.map(|condition| condition.place.clone()).collect()
    }
}

/// What in a query depends on the time zone: some functions, and whatever it does with a stored timestamp.
fn zoned(session: &Session<'_>, sql: &str, words: &[String]) -> String {
    let tables = with_query(sql, tables_read).unwrap_or_default();
    let columns = tables.iter().filter_map(|table| session.table(table).ok()).flat_map(|table| table.columns);
    let stored: Vec<String> = columns.filter(|it| holds_timestamp(&it.kind)).map(|it| it.name.to_lowercase()).collect();
    let is_zoned = |word: &String| ZONED.split_whitespace().any(|zoned| zoned == word) || stored.contains(word);
    // With the words around it, which tell `hour(t)` from `day(t)`.
    let around = |at: usize| words[at.saturating_sub(2)..words.len().min(at + 2)].concat();
    let mut uses: Vec<String> = (0..words.len()).filter(|&at| is_zoned(&words[at])).map(around).collect();
    uses.extend(stored.iter().filter(|_| words.iter().any(|word| word == "*")).cloned());
    uses.sort();
    uses.dedup();
    uses.join(" ")
}

fn holds_timestamp(kind: &Type) -> bool {
    kind.to_string().contains("timestamp")
}
