//! The flags that several commands share. Each command keeps its own beside its code.

use clap::{Args, Parser, ValueEnum};
use encoding_rs::Encoding;
use unskew_core::{Options, Strategy};
use unskew_sql::Variables;
use unskew_words::phrase;

use crate::commands::Command;
use crate::input::files::ScriptFile;
use crate::input::hosts::HostArgs;
use crate::input::language::LanguageName;
use crate::output::redact::secrets::{self, is_secret};
use crate::output::terminal::Verbosity;
use crate::output::{redact, usage};

#[derive(Parser)]
#[command(name = "unskew", version, max_term_width = 100)]
#[command(about = phrase(
    "Finds the key that makes a Hive or Spark SQL job hang at 99%, rewrites the SQL so that the rows spread, and shows \
     that the result is unchanged",
    "找出让 Hive 或 Spark SQL 作业卡在 99% 的数据倾斜字段，改写 SQL 把数据打散，并验证结果不变"
))]
#[command(after_help = usage::examples(&["unskew demo", "unskew fix --help"]))]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,

    #[command(flatten)]
    pub general: GeneralArgs,
}

#[derive(Args)]
#[command(next_help_heading = phrase("General", "通用"), next_display_order = 100)]
pub struct GeneralArgs {
    // `language::chosen` has read it before the parser starts.
    #[arg(help = phrase("The language of messages [default: the locale's]", "提示和报告的语言（默认跟随系统 locale）"))]
    #[arg(long, global = true, value_enum)]
    lang: Option<LanguageName>,

    #[arg(help = phrase(
        "Hide values that may be personal in reports and messages; a fixed script keeps them",
        "脱敏：在报告和提示中隐藏可能涉及个人信息的取值；改写后的脚本不受影响"
    ))]
    #[arg(long, global = true)]
    pub redact: bool,

    #[arg(help = phrase("Print only results, warnings and errors", "只输出结果、警告和错误"))]
    #[arg(long, short, global = true, conflicts_with = "verbose")]
    quiet: bool,

    #[arg(help = phrase("Also print each query that is run, and its time", "同时输出执行的每条查询及其耗时"))]
    #[arg(long, short, global = true)]
    verbose: bool,
}

/// How to read a script.
#[derive(Args, Clone)]
#[command(next_help_heading = phrase("Script", "脚本"))]
pub struct ScriptArgs {
    #[arg(help = phrase(
        "The engine that the script is written for [default: what the server says, else hive]",
        "脚本所用的引擎（默认以服务端的回答为准，否则为 hive）"
    ))]
    #[arg(long, value_enum)]
    pub engine: Option<EngineName>,

    #[arg(help = phrase("A value for ${NAME}, $NAME$ or {{ NAME }}", "为 ${NAME}、$NAME$ 或 {{ NAME }} 赋值"))]
    #[arg(long, short = 'd', alias = "define", value_name = "NAME=VALUE", value_parser = assignment)]
    pub hivevar: Vec<(String, String)>,

    #[arg(help = phrase("A setting, and a value for ${hiveconf:NAME}", "设置一个参数，同时为 ${hiveconf:NAME} 赋值"))]
    #[arg(long, value_name = "NAME=VALUE", value_parser = assignment)]
    pub hiveconf: Vec<(String, String)>,

    #[arg(help = phrase("The script's encoding, such as gbk", "脚本的编码，如 gbk"))]
    #[arg(long, value_name = "NAME", default_value = "utf-8", value_parser = encoding)]
    pub encoding: &'static Encoding,

    #[command(flatten)]
    pub host: HostArgs,
}

/// What counts as skew, and how to fix it.
#[derive(Args, Clone)]
#[command(next_help_heading = phrase("Skew", "数据倾斜"))]
pub struct SkewArgs {
    #[arg(help = phrase(
        "How many reducers the job gets [default: what the script sets or the server would use, else 200]",
        "作业的 reducer 个数（默认取脚本或服务端的设置，否则为 200）"
    ))]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    pub reducers: Option<u32>,

    #[arg(help = phrase(
        "Report a shuffle whose heaviest reducer gets this many fair shares...",
        "最重的 reducer 达到平均负载的多少倍才报告"
    ))]
    #[arg(long, value_name = "X", default_value_t = Options::default().min_ratio)]
    pub min_ratio: f64,

    #[arg(help = phrase("...and at least this many rows", "最重的 reducer 至少有多少行才报告"))]
    #[arg(long, value_name = "N", default_value_t = Options::default().min_rows)]
    pub min_rows: u64,

    #[arg(help = phrase("Also weigh rows by their size, to find a few very wide ones", "同时按字节数衡量负载，以发现少数特别大的行"))]
    #[arg(long)]
    pub bytes: bool,

    #[arg(help = phrase("The rewrite to use", "改写方式"))]
    #[arg(long, value_enum, default_value_t)]
    pub strategy: StrategyName,

    #[arg(help = phrase(
        "Give joins a fix that finds their hot keys each time the job runs",
        "让关联的改写在每次运行时自动查找热点值"
    ))]
    #[arg(long)]
    pub adaptive: bool,

    #[arg(help = phrase(
        "The columns that a salt hashes [default: the fewest that spread the rows]",
        "加盐时对哪些列取哈希（默认选用足以打散数据的最少几列）"
    ))]
    #[arg(long, value_name = "COLUMN", value_delimiter = ',')]
    pub hash_columns: Vec<String>,

    #[arg(help = phrase("The number of salts [default: by measurement]", "盐值的个数（默认根据测量结果选择）"))]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(2..=200_000))]
    pub salts: Option<u32>,

    #[arg(help = phrase(
        "Cancel the probes after this long in all, and report the rest as not measured [default: no limit]",
        "探查查询累计超过这么多秒就取消，其余部分报告为未测量（默认不限时）"
    ))]
    #[arg(long, value_name = "SECONDS")]
    pub probe_budget: Option<u64>,
}

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
pub enum StrategyName {
    #[value(help = phrase("By engine and measurement", "根据引擎和测量结果选择"))]
    #[default]
    Auto,
    #[value(help = phrase(
        "Spread the hot rows, and copy the rows that they match",
        "加盐：打散热点行，并复制与之匹配的行"
    ))]
    Salt,
    #[value(help = phrase("Join the hot rows apart, without a shuffle", "拆分：热点行单独关联，不经过 shuffle"))]
    Split,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum EngineName {
    Hive,
    Spark,
    Inceptor,
}

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
    Html,
}

impl GeneralArgs {
    pub fn verbosity(&self) -> Verbosity {
        match (self.quiet, self.verbose) {
            (true, _) => Verbosity::Quiet,
            (_, true) => Verbosity::Verbose,
            _ => Verbosity::Usual,
        }
    }
}

impl ScriptArgs {
    pub fn variables(&self) -> Variables {
        let mut variables = Variables::default();
        self.host.date.into_iter().for_each(|time| variables.set_run_time(time));
        self.hiveconf.iter().for_each(|(name, value)| variables.set(name, value));
        self.hivevar.iter().for_each(|(name, value)| variables.give(name, value));
        variables
    }

    /// Keeps the values of secret variables and settings, from the flags or from `files`, out of all messages.
    pub fn learn_secrets(&self, files: &[&ScriptFile]) {
        // The engine may not be known yet.
        for mut variables in [self.variables(), self.variables().on_spark()] {
            self.hivevar
                .iter()
                .chain(&self.hiveconf)
                .for_each(|(name, value)| secrets::learn(name, &variables.expand(value)));
            for text in files.iter().map(|file| file.text.as_str()) {
                for (name, value) in secrets::assignments(text) {
                    secrets::learn(name, &variables.expand(&text[value]));
                    variables.set(name, &text[value]);
                }
            }
        }
        files.iter().for_each(|file| secrets::learn_properties(&file.text));
    }

    /// The flags again, for a command that the user is told to type next. Secret and redacted values are left out.
    pub fn words(&self) -> Vec<String> {
        let assignment = |(name, value): &(String, String)| {
            let is_hidden = is_secret(name) || redact::assigned(name, value).is_some();
            format!("{name}={}", if is_hidden { "...".to_owned() } else { secrets::masked(value) })
        };
        let mut flags: Vec<(&str, String)> =
            self.engine.and_then(name_of).map(|name| ("--engine", name)).into_iter().collect();
        flags.extend(self.hivevar.iter().map(|pair| ("--hivevar", assignment(pair))));
        flags.extend(self.hiveconf.iter().map(|pair| ("--hiveconf", assignment(pair))));
        flags
            .extend((self.encoding != encoding_rs::UTF_8).then(|| ("--encoding", self.encoding.name().to_lowercase())));
        flags.into_iter().flat_map(|(flag, value)| [flag.to_owned(), value]).chain(self.host.words()).collect()
    }
}

impl SkewArgs {
    pub fn options(&self) -> Options {
        let mut options = Options::default();
        options.reducers = self.reducers;
        options.min_ratio = self.min_ratio;
        options.min_rows = self.min_rows;
        options.adaptive = self.adaptive;
        options.bytes = self.bytes;
        options.hash_columns.clone_from(&self.hash_columns);
        options.salts = self.salts;
        options.probe_budget = self.probe_budget.map(std::time::Duration::from_secs);
        options.strategy = match self.strategy {
            StrategyName::Auto => Strategy::Auto,
            StrategyName::Salt => Strategy::Salt,
            StrategyName::Split => Strategy::Split,
        };
        options
    }

    /// The flags that differ from their defaults, for a command that the user is told to type next.
    pub fn words(&self) -> Vec<String> {
        let usual = Options::default();
        let flags = [
            ("--reducers", self.reducers.map(|count| count.to_string())),
            ("--min-ratio", (self.min_ratio != usual.min_ratio).then(|| self.min_ratio.to_string())),
            ("--min-rows", (self.min_rows != usual.min_rows).then(|| self.min_rows.to_string())),
            ("--strategy", Some(self.strategy).filter(|&strategy| strategy != StrategyName::Auto).and_then(name_of)),
            ("--hash-columns", Some(self.hash_columns.join(",")).filter(|names| !names.is_empty())),
            ("--salts", self.salts.map(|count| count.to_string())),
            ("--probe-budget", self.probe_budget.map(|seconds| seconds.to_string())),
        ];
        let words = flags.into_iter().filter_map(|(flag, value)| Some([flag.to_owned(), value?])).flatten();
        let switches = [("--adaptive", self.adaptive), ("--bytes", self.bytes)];
        words.chain(switches.into_iter().filter(|(_, is_on)| *is_on).map(|(flag, _)| flag.to_owned())).collect()
    }
}

impl Default for SkewArgs {
    fn default() -> Self {
        let Options { reducers, min_ratio, min_rows, bytes, adaptive, hash_columns, salts, .. } = Options::default();
        let (strategy, probe_budget) = Default::default();
        Self { reducers, min_ratio, min_rows, bytes, strategy, adaptive, hash_columns, salts, probe_budget }
    }
}

impl Default for ScriptArgs {
    fn default() -> Self {
        Self {
            engine: None,
            hivevar: Vec::new(),
            hiveconf: Vec::new(),
            encoding: encoding_rs::UTF_8,
            host: HostArgs::default(),
        }
    }
}

impl From<EngineName> for unskew_core::Dialect {
    fn from(name: EngineName) -> Self {
        match name {
            EngineName::Hive => Self::Hive,
            EngineName::Spark => Self::Spark,
            EngineName::Inceptor => Self::Inceptor,
        }
    }
}

fn name_of(value: impl ValueEnum) -> Option<String> {
    value.to_possible_value().map(|value| value.get_name().to_owned())
}

pub fn fraction(text: &str) -> Result<f64, &'static str> {
    let fraction = text.parse().ok().filter(|&fraction| fraction > 0.0 && fraction <= 1.0);
    fraction.ok_or(phrase("expected a number above 0, up to 1", "应为大于 0 且不超过 1 的数"))
}

fn assignment(text: &str) -> Result<(String, String), &'static str> {
    // The name of a template's variable may be a call with named arguments.
    let outside_call = |&(at, _): &(usize, &str)| text[..at].matches('(').count() == text[..at].matches(')').count();
    let (at, _) =
        text.match_indices('=').find(outside_call).ok_or(phrase("expected NAME=VALUE", "应写成 NAME=VALUE"))?;
    Ok((text[..at].to_owned(), text[at + 1..].to_owned()))
}

fn encoding(label: &str) -> Result<&'static Encoding, &'static str> {
    // encoding_rs reads UTF-16 but does not write it.
    let known = Encoding::for_label(label.as_bytes()).filter(|&encoding| encoding.output_encoding() == encoding);
    known.ok_or(phrase(
        "expected an encoding such as utf-8, gbk, gb18030 or latin1",
        "应为 utf-8、gbk、gb18030、latin1 等编码",
    ))
}
