//! The differences between engines that bear on scripts of several statements, on `verify` and on `check`.

use unskew_sql::{Type, Variables};

use super::{Target, Version};
use crate::{Context, Dialect};

/// Each of them sets the number of reducers on some engine, and Spark takes Hive's for its own.
const REDUCER_KEYS: &[&str] = &["mapred.reduce.tasks", "mapreduce.job.reduces", "spark.sql.shuffle.partitions"];

impl Context<'_> {
    /// Before a script's first statement.
    pub(crate) fn target(&self) -> Target<'_> {
        Target::new(self.dialect, self.full_version(), &self.variables)
    }

    pub(crate) fn full_version(&self) -> Version {
        Version { major: self.version, minor: self.version.and(self.engine.minor_version()) }
    }
}

impl Target<'_> {
    /// The variables that a script starts with, under this engine's rules.
    pub fn first_variables(self) -> Variables {
        if self.is_spark() { self.settings.clone().on_spark() } else { self.settings.clone() }
    }

    /// The name or the value of a setting, as the engine takes it. Spark allows backticks around either.
    pub fn unquoted_setting(self, text: &str) -> String {
        let inner = text.strip_prefix('`').and_then(|rest| rest.strip_suffix('`'));
        inner.filter(|_| self.is_spark()).unwrap_or(text).to_owned()
    }

    /// On Spark a variable that has the name of a setting is that setting.
    pub fn setting_named(self, key: &str) -> &str {
        key.strip_prefix("hivevar:").filter(|name| self.is_spark() && name.starts_with("spark.")).unwrap_or(key)
    }

    /// The other names of a setting.
    pub fn synonyms(self, key: &str) -> impl Iterator<Item = &'static str> {
        let keys = if self.is_spark() { REDUCER_KEYS } else { &REDUCER_KEYS[..2] };
        keys.iter().copied().filter(move |other| keys.contains(&key) && *other != key)
    }

    /// Whether a temporary view reads the temporary views of today, and not those of when it was made.
    pub fn binds_views_late(self) -> bool {
        !self.is_spark() || !self.is_before(3, 1)
    }

    /// Whether RENAME TO a name without a database leaves the table in its own, and not in the current one.
    pub fn renames_within_database(self) -> bool {
        self.is_spark()
    }

    /// What is read back from a dynamic partition for `value`. NULL and `''` share one folder, and so does its name.
    pub fn partition_value(self, value: String, kind: &Type) -> String {
        let folder = "'__HIVE_DEFAULT_PARTITION__'";
        let default = if self.is_spark() { "NULL" } else { folder };
        match kind {
            Type::String => format!("CASE WHEN {value} NOT IN ('', {folder}) THEN {value} ELSE {default} END"),
            _ => value,
        }
    }

    /// `(SELECT ...) t(a, b)`.
    pub fn names_subquery_columns(self) -> bool {
        self.is_spark()
    }

    /// A WITH inside a subquery.
    pub fn nests_ctes(self) -> bool {
        self.is_spark() && !self.is_before(3, 0)
    }

    /// The md5 of `text`, in hex. Hive 1 has no such function, but the library is on its class path.
    pub fn md5(self, text: &str) -> String {
        match self.dialect == Dialect::Hive && self.is_before(2, 0) {
            true => format!("reflect('org.apache.commons.codec.digest.DigestUtils', 'md5Hex', {text})"),
            false => format!("md5({text})"),
        }
    }

    /// `transform(a, e -> ...)`, and `to_json`.
    pub fn maps_over_collections(self) -> bool {
        self.is_spark()
    }

    /// Hive's has milliseconds.
    pub fn clock_has_microseconds(self) -> bool {
        self.is_spark()
    }

    /// Spark compares them as integers.
    pub fn compares_text_with_integers_as_double(self) -> bool {
        !self.is_spark()
    }

    pub fn reads_hive_settings(self) -> bool {
        !self.is_spark()
    }

    /// Hive on Spark hands `spark.*` on, but has no adaptive execution either.
    pub fn reads_adaptive_settings(self) -> bool {
        self.is_spark()
    }

    /// Whether it is known which hints and settings it has. A vendor's engine may have more.
    pub fn is_apache(self) -> bool {
        self.dialect != Dialect::Inceptor
    }
}
