//! The settings that a script has made, and what each of them can change.

use std::collections::BTreeMap;
use std::rc::Rc;

use unskew_sql::Span;

use super::Session;

/// The one key for `SET TIME ZONE` and the settings that do the same.
pub(super) const TIME_ZONE: &str = "spark.sql.session.timeZone";
const HIVE_TIME_ZONE: &str = "hive.local.time.zone";
pub(crate) const ANSI: &str = "spark.sql.ansi.enabled";

/// The keys, and groups of keys, that decide what an INSERT replaces or how it stores a value.
const OF_WRITES: &str = "spark.sql.sources.partitionoverwritemode spark.sql.storeassignmentpolicy \
    hive.exec.default.partition.name spark.sql.hive.convertmetastoreparquet spark.sql.hive.convertmetastoreorc \
    spark.sql.hive.convertinsertingpartitionedtable spark.sql.parquet.writelegacyformat hive.default.fileformat";
/// Those that decide only how a job runs, or whether it may.
const OF_SPEED: &str = "mapred mapreduce yarn tez io dfs parquet.compression parquet.block orc.compress hive.exec \
    hive.execution hive.tez hive.spark hive.llap hive.optimize hive.auto hive.merge hive.map hive.mapred.mode \
    hive.mapred.reduce hive.mapjoin hive.groupby.skewindata hive.groupby.mapaggr hive.skewjoin hive.smalltable \
    hive.vectorized hive.cbo hive.stats hive.fetch hive.cli hive.server2 hive.strict hive.ignore.mapjoin \
    hive.input.format hive.enforce hive.intermediate hive.variable hive.query.name hive.explain hive.join \
    hive.limit.pushdown spark.app spark.driver spark.executor spark.default spark.dynamicallocation spark.memory \
    spark.network spark.shuffle spark.speculation spark.task spark.yarn spark.sql.adaptive spark.sql.shuffle \
    spark.sql.autobroadcastjointhreshold spark.sql.broadcasttimeout spark.sql.cbo spark.sql.codegen \
    spark.sql.crossjoin spark.sql.join spark.sql.files.maxpartitionbytes spark.sql.files.maxrecordsperfile \
    spark.sql.files.opencostinbytes spark.sql.optimizer spark.sql.parquet.compression spark.sql.orc.compression \
    spark.sql.variable hive.support.concurrency hive.lock hive.metastore.client hive.metastore.uris hive.prewarm \
    hive.compute.splits hive.convert.join hive.multigroupby hive.new.job.grouping.set.cardinality hive.mapred.local \
    hive.hadoop.supports.splittable spark.sql.warehouse spark.sql.statistics spark.sql.inmemorycolumnarstorage \
    spark.sql.exchange spark.sql.sources.bucketing spark.sql.thriftserver spark.sql.ui spark.sql.debug";

/// Those in force, by key.
#[derive(Clone, Default)]
pub(crate) struct Settings(Rc<BTreeMap<String, Setting>>);

#[derive(Clone)]
pub(crate) struct Setting {
    pub value: String,
    /// The statement that made it.
    pub span: Span,
    pub bearing: Bearing,
}

/// What a setting can change.
#[derive(Clone, PartialEq)]
pub(crate) enum Bearing {
    /// Also a variable, which counts only where it is filled in.
    Speed,
    /// What is left in the table that a statement writes.
    Writes,
    TimeZone,
    /// What the function of this name computes.
    Function(String),
    /// Any setting that is not known.
    Rows,
}

impl Settings {
    /// With those that no statement made, which have no span: of `--hiveconf`, and ANSI mode where it is the default.
    pub fn with_defaults(&self, session: &Session<'_>) -> Self {
        let mut all = Self::default();
        let built_in = session.target().is_known_to_default_to_ansi().then_some((ANSI, "true"));
        for (key, value) in built_in.into_iter().chain(session.shared.first_variables.settings()) {
            all.set(key, value, Span::default());
        }
        Rc::make_mut(&mut all.0).extend(self.iter().map(|(key, setting)| (key.clone(), setting.clone())));
        all
    }

    pub fn get(&self, key: &str) -> Option<&Setting> {
        self.0.get(key)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&String, &Setting)> {
        self.0.iter()
    }

    /// Takes `key` as a SET statement spells it.
    pub(super) fn set(&mut self, key: &str, value: &str, span: Span) {
        let key = canonical(key);
        let dotted = format!("{}.", key.to_lowercase());
        let starts = |groups: &str| groups.split_whitespace().any(|group| dotted.starts_with(&format!("{group}.")));
        let bearing = match () {
            () if key == TIME_ZONE => Bearing::TimeZone,
            () if starts(OF_WRITES) => Bearing::Writes,
            // It decides which files are read.
            () if key.contains("recursive") => Bearing::Rows,
            () if starts(OF_SPEED) || !key.contains('.') || key.starts_with("hivevar:") => Bearing::Speed,
            () => Bearing::Rows,
        };
        Rc::make_mut(&mut self.0).insert(key.to_owned(), Setting { value: value.to_owned(), span, bearing });
    }

    pub(super) fn define_function(&mut self, name: &str, statement: &str, span: Span) {
        let setting = Setting { value: statement.to_owned(), span, bearing: Bearing::Function(name.to_owned()) };
        Rc::make_mut(&mut self.0).insert(format!("{name}()"), setting);
    }

    /// No keys stand for all.
    pub(super) fn reset(&mut self, keys: &[String]) {
        let is_reset = |key: &str| keys.is_empty() || keys.iter().any(|one| canonical(one) == key);
        Rc::make_mut(&mut self.0).retain(|key, it| matches!(it.bearing, Bearing::Function(_)) || !is_reset(key));
    }
}

fn canonical(key: &str) -> &str {
    match key.trim_start_matches("hiveconf:") {
        HIVE_TIME_ZONE => TIME_ZONE,
        other => other,
    }
}
