//! The settings that may change what a query gives, and that its comparison does not show.
//!
//! Local files know no settings. No engine shows what a setting does to a write. And a view's query, put into another,
//! runs under that one's settings and not under its own.

use unskew_sql::tree::Target;
use unskew_sql::{Column, Span, Type};

use super::Place;
use super::verdict::SET_UNFOLLOWED;
use crate::Engine;
use crate::analysis::{ANSI, Bearing, Session, Setting, Settings, fingerprint, tables_read, with_query};

/// Words for what goes between a moment and a reading of the clock.
const ZONED: &str = "timestamp timestamp_ltz current_date current_timestamp current_timezone now from_unixtime \
    unix_timestamp to_unix_timestamp to_timestamp try_to_timestamp make_timestamp timestamp_seconds timestamp_millis \
    timestamp_micros unix_seconds unix_millis unix_micros from_utc_timestamp to_utc_timestamp date_format date_trunc \
    localtimestamp to_json from_json";
const UTC: &[&str] = &["utc", "gmt", "z", "etc/utc", "+00:00"];
/// How the keys begin that an engine reads itself. Any other is taken for a variable, where both scripts share it.
const OF_ENGINES: &[&str] = &["spark.sql.", "hive.", "inceptor.", "character."];

pub(super) struct Conditions {
    /// They do no harm where the other script has them too.
    to_share: Vec<Condition>,
    /// Local files are read without them, so that under them no other query is known to stay equal.
    unfollowed: Vec<Place>,
    query: Vec<String>,
}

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
        let is_applied = session.applies_settings();
        let in_force = |made: &Settings| if is_applied { made.clone() } else { made.with_defaults(session) };
        let (now, earlier): (_, Vec<_>) =
            (in_force(session.settings()), behind.iter().map(|it| in_force(&it.1)).collect());
        let all = || earlier.iter().chain([&now]).flat_map(Settings::iter);
        let query = fingerprint(sql);
        let is_zoned = all().any(|(_, it)| it.bearing == Bearing::TimeZone) && is_zoned(session, sql, &query);
        let bears = |setting: &Setting| match &setting.bearing {
            Bearing::Speed | Bearing::Writes => false,
            Bearing::TimeZone => is_zoned,
            Bearing::Function(name) => query.contains(name),
            Bearing::Rows => true,
        };
        let is_missed = |key: &str, setting: &Setting| !is_applied && bears(setting) && !is_as_local(key, setting);
        let place = |verb: &str, key: &str, setting: &Setting| {
            let name = if setting.bearing == Bearing::TimeZone { "time zone" } else { key };
            Place { line: setting.span.line(text), action: format!("{verb}{name}") }
        };

        let mut to_share = Vec::new();
        let mut add = |key: &str, setting: &Setting, when: &str, needs_timestamps| {
            let verb = if setting.span == Span::default() { SET_UNFOLLOWED } else { "set " };
            let words = format!("{key}={};{when}", setting.value.to_lowercase());
            to_share.push(Condition { words, place: place(verb, key, setting), needs_timestamps });
        };
        for (key, setting) in now.iter() {
            match setting.bearing {
                Bearing::Writes if matches!(target, Target::Insert { .. }) => add(key, setting, "", false),
                Bearing::TimeZone if is_applied => add(key, setting, "", true),
                _ if is_missed(key, setting) => add(key, setting, "", false),
                _ => {}
            }
        }
        for then in &earlier {
            for (one, other, when) in [(then, &now, "then"), (&now, then, "now")] {
                let differs = |key: &str, setting: &Setting| other.get(key).is_none_or(|it| it.value != setting.value);
                let changed = one.iter().filter(|(key, setting)| bears(setting) && differs(key, setting));
                changed.for_each(|(key, setting)| add(key, setting, when, false));
            }
        }
        let unfollowed = all().filter(|(key, setting)| is_missed(key, setting) && is_of_engine(key, setting));
        let unfollowed = unfollowed.map(|(key, setting)| place(SET_UNFOLLOWED, key, setting)).collect();
        Self { to_share, unfollowed, query }
    }

    pub fn words(&self) -> impl Iterator<Item = String> {
        self.to_share.iter().map(|condition| condition.words.clone())
    }

    /// The settings that `other` does not share, for a result with these columns.
    pub fn beyond(&self, other: &Self, columns: &[Column]) -> Vec<Place> {
        let own = self.to_share.iter().filter(|own| other.to_share.iter().all(|theirs| theirs.words != own.words));
        let shown = own.filter(|own| !own.needs_timestamps || columns.iter().any(|it| holds_timestamp(&it.kind)));
        shown.map(|condition| condition.place.clone()).collect()
    }

    /// The settings under which this query may part from that of `other`, unseen.
    pub fn unfollowed(&self, other: &Self) -> Vec<Place> {
        if self.query == other.query { Vec::new() } else { self.unfollowed.clone() }
    }
}

/// Local files are read in UTC, with ANSI off.
fn is_as_local(key: &str, setting: &Setting) -> bool {
    let value = setting.value.to_lowercase();
    if setting.bearing == Bearing::TimeZone { UTC.contains(&&*value) } else { key == ANSI && value == "false" }
}

fn is_of_engine(key: &str, setting: &Setting) -> bool {
    setting.bearing != Bearing::Rows || OF_ENGINES.iter().any(|start| key.starts_with(start))
}

/// Whether a query may depend on the time zone: by some functions, a stored timestamp, or a view that may hold either.
fn is_zoned(session: &Session<'_>, sql: &str, words: &[String]) -> bool {
    let names = with_query(sql, tables_read).unwrap_or_default();
    let is_read = |column: &Column| words.iter().any(|word| word == "*" || word.eq_ignore_ascii_case(&column.name));
    let mut tables = names.iter().filter_map(|name| session.table(name).ok());
    words.iter().any(|word| ZONED.split_whitespace().any(|zoned| zoned == word))
        || tables.any(|table| {
            table.view.is_some() || table.columns.iter().any(|it| holds_timestamp(&it.kind) && is_read(it))
        })
}

fn holds_timestamp(kind: &Type) -> bool {
    kind.to_string().contains("timestamp")
}
