//! The flags under which a logged statement is probed and fixed.

use unskew_history::Engine;
use unskew_sql::find_variables;

use super::Args;
use super::trace::fixed_copy;
use crate::input::args::{EngineName, ScriptArgs, SkewArgs};
use crate::input::source::SourceArgs;
use crate::output::redact::{self, secrets};
use crate::output::report::triage::{Case, Origin};

const ANSI: &str = "spark.sql.ansi.enabled";
/// The job's settings under which a shuffle is to be measured and fixed.
const SETTINGS: &[&str] = &[
    ANSI,
    "spark.sql.autoBroadcastJoinThreshold",
    "spark.sql.adaptive.enabled",
    "spark.sql.adaptive.skewJoin.enabled",
];

/// The flags that the user gave, and those that the log stands in for.
pub struct Flags {
    pub source: SourceArgs,
    pub script: ScriptArgs,
    pub skew: SkewArgs,
    pub texts: Vec<Text>,
}

/// A `$word` or its like in a value from the log. The engine saw it as text, so it is given itself as its value.
pub struct Text {
    pub name: String,
    pub spelling: String,
    /// As the value that holds it is.
    is_hidden: bool,
}

impl Flags {
    pub fn of(case: &Case<'_>, origin: &Origin, args: &Args) -> Self {
        let (application, finding) = (&case.report.application, case.finding);
        let (mut source, mut script) = (args.source.clone(), args.script.clone());
        let is_spark = application.engine == Engine::Spark;
        if !source.has_server() && is_spark && matches!(script.engine, None | Some(EngineName::Spark)) {
            script.engine = Some(EngineName::Spark);
            source.engine_version = source.engine_version.or_else(|| application.version.as_ref()?.parse().ok());
        }
        let is_given = |name: &str| {
            let bare = name.rsplit_once(':').map_or(name, |(_, bare)| bare);
            args.script.hivevar.iter().chain(&args.script.hiveconf).any(|(own, _)| own == name || own == bare)
        };
        let is_variable = |name: &str| is_given(name) || find_variables(&origin.file.text).any(|(_, own)| own == name);
        let mut texts = Vec::new();
        for (name, value) in origin.place.variables.iter().filter(|(name, _)| !is_given(name)) {
            let is_hidden = secrets::is_secret(name) || redact::is_on() || secrets::masked(value) != *value;
            for (span, inner) in find_variables(value).filter(|(span, _)| !value[span.range()].starts_with("${")) {
                let text = Text { name: inner.to_owned(), spelling: value[span.range()].to_owned(), is_hidden };
                texts.extend((!is_variable(inner)).then_some(text));
            }
            script.hivevar.push((name.trim_start_matches("hivevar:").to_owned(), value.clone()));
        }
        let is_plain = |value: &str| value.chars().all(|next| next.is_ascii_alphanumeric() || next == '-');
        let settings = case.statement.settings.iter().filter(|(name, _)| SETTINGS.contains(&name.as_str()));
        let settings = settings.filter(|(name, value)| is_plain(value) && !is_given(name));
        script.hiveconf.extend(settings.map(|(name, value)| (name.clone(), value.clone())));
        let planned = finding.operator.iter().flat_map(|operator| &operator.sides).find_map(|side| side.partitions);
        let seen = u32::try_from(finding.load.tasks).ok().filter(|_| !is_spark);
        let reducers = planned.or(seen).filter(|count| (2..=1_000_000).contains(count));
        let skew = SkewArgs { reducers, min_ratio: args.min_ratio, min_rows: args.min_rows, ..SkewArgs::default() };
        Self { source, script, skew, texts }
    }

    /// The words of the command that fixes `script`.
    pub fn fix(&self, script: &str) -> Vec<String> {
        let mut given = self.script.clone();
        let texts = self.texts.iter().filter(|text| !text.is_hidden);
        given.hivevar.extend(texts.map(|text| (text.name.clone(), text.spelling.clone())));
        let verify = self.can_verify().then(|| "--verify".to_owned());
        let end = verify.into_iter().chain(["-o".to_owned(), fixed_copy(script).display().to_string()]).collect();
        [vec!["fix".to_owned(), script.to_owned()], self.source.words(), given.words(), self.skew.words(), end].concat()
    }

    /// Under ANSI, local files give "cannot tell", and `--verify` would then write nothing.
    fn can_verify(&self) -> bool {
        let is_spark = matches!(self.script.engine, Some(EngineName::Spark));
        let is_ansi = match self.script.hiveconf.iter().rfind(|(name, _)| name == ANSI) {
            Some((_, value)) => !value.eq_ignore_ascii_case("false"),
            None => is_spark && self.source.engine_version.is_some_and(|version| version.major >= 4),
        };
        !(is_ansi && self.source.has_data() && !self.source.has_server())
    }
}
