//! The settings that may change what a query gives, and that its comparison does not show.
//!
//! Local files know no settings. No engine shows what a setting does to a write. And a view's query, put into another,
//! runs under that one's settings and not under its own.

use unskew_sql::tree::Target;
use unskew_sql::{Column, Span, Type};

use super::Place;
use super::verdict::SET_UNFOLLOWED;
use crate::Engine;
use crate::analysis::{ANSI, Bearing, Session, Setting, Settings, fingerprint};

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
        let bears = |setting: &Setting| match &setting.bearing {
            Bearing::Speed | Bearing::Writes => false,
            Bearing::Function(name) => query.contains(name),
            // Text and dates become timestamps unseen, so no query is known to be free of the zone.
            Bearing::Rows | Bearing::TimeZone => true,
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
        let is_insert = matches!(target, Target::Insert { .. });
        for (key, setting) in now.iter() {
            match setting.bearing {
                Bearing::Writes if is_insert => add(key, setting, "", false),
                // An INSERT may make timestamps of other values.
                Bearing::TimeZone if is_applied => add(key, setting, "", !is_insert),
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

fn holds_timestamp(kind: &Type) -> bool {
    kind.to_string().contains("timestamp")
}
