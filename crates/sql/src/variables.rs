//! Variables, which a client or a scheduler fills in before the engine sees the text.

mod reset;
mod schedule;

use std::borrow::Cow;
use std::collections::BTreeMap;

pub use schedule::{RunTime, is_scheduled};

use crate::placeholder::is_tag;
use crate::{Span, Token, TokenKind, find_variables, tokenize};

/// Values may hold variables; Hive gives up at the same depth.
const MAX_EXPANSIONS: usize = 40;
const MAX_EXPANDED_BYTES: usize = 64 << 20;
/// The prefix of names that fill the forms of schedulers and templates.
const GIVEN: &str = "given:";

/// Values by name: `x` for a hivevar, `hiveconf:x` for a setting.
#[derive(Clone, Debug, Default)]
pub struct Variables {
    values: BTreeMap<String, String>,
    is_spark: bool,
    /// No scheduler will fill anything, so that its forms are text unless a value was given.
    is_for_engine: bool,
    run_time: Option<RunTime>,
}

impl Variables {
    /// From here on a hivevar and a setting of one name are one value, as on Spark. Where both exist, the hivevar wins.
    #[must_use]
    pub fn on_spark(mut self) -> Self {
        let hivevars: Vec<_> = self.values.extract_if(.., |name, _| !name.contains(':')).collect();
        self.values.extend(hivevars.into_iter().map(|(name, value)| (format!("hiveconf:{name}"), value)));
        Self { is_spark: true, ..self }
    }

    /// Takes `key` as a SET statement spells it: `hivevar:x`, `hiveconf:x`, or `x` for a setting.
    pub fn set(&mut self, key: &str, value: &str) {
        let key = match key.strip_prefix("hivevar:") {
            Some(name) if self.is_spark && !name.contains(':') => format!("hiveconf:{name}"),
            Some(name) => name.to_owned(),
            None if key.contains(':') => key.to_owned(),
            None => format!("hiveconf:{key}"),
        };
        // A value that names itself means its earlier value.
        let value = self.expand(value);
        self.values.insert(key, value);
    }

    /// A value from outside the script. Unlike one from SET, it also fills the forms that no engine knows, like `$x$`.
    pub fn give(&mut self, name: &str, value: &str) {
        self.set(&format!("hivevar:{name}"), value);
        self.values.insert(format!("{GIVEN}{name}"), value.to_owned());
    }

    /// For a script that goes straight to the engine. `'$x'` and `'{x}'` are text, unless `x` was given and the script
    /// does not spell it `${x}`.
    pub fn leave_to_engine(&mut self, script: &str) {
        self.is_for_engine = true;
        let is_spelled =
            |name: &str| ["{", "{hivevar:", "{hiveconf:"].iter().any(|it| script.contains(&format!("${it}{name}}}")));
        self.values.retain(|key, _| !key.strip_prefix(GIVEN).is_some_and(is_spelled));
    }

    /// `text` as a scheduler hands it on: only with the values that were given.
    pub fn expand_given(&self, text: &str) -> String {
        fill(text, |variable, name| self.given(name).map(Cow::from).or_else(|| self.scheduled(variable, name)))
    }

    /// Fills the schedulers' variables of dates, unless they are given by name.
    pub fn set_run_time(&mut self, time: RunTime) {
        self.run_time = Some(time);
    }

    pub fn setting(&self, key: &str) -> Option<&str> {
        self.values.get(&format!("hiveconf:{key}")).map(String::as_str)
    }

    #[doc(hidden)]
    pub fn settings(&self) -> impl Iterator<Item = (&str, &str)> {
        self.values.iter().filter_map(|(name, value)| Some((name.strip_prefix("hiveconf:")?, value.as_str())))
    }

    /// `text` with every variable that has a value replaced. The others stay as they are.
    pub fn expand(&self, text: &str) -> String {
        let mut text = text.to_owned();
        for _ in 0..MAX_EXPANSIONS {
            // The name of `${table_${day}}` holds a variable itself.
            let value =
                |variable: &str, name: &str| self.get(variable, &fill(name, |inner, name| self.get(inner, name)));
            let expanded = fill(&text, value);
            if expanded == text {
                break;
            }
            text = expanded;
        }
        text
    }

    /// The name of the first variable outside comments that has no value.
    pub fn first_unset<'a>(&self, text: &'a str) -> Option<&'a str> {
        let mut unset = find_variables(text).filter(|&(span, name)| self.get(&text[span], name).is_none()).peekable();
        unset.peek()?;
        let tokens = tokenize(text, Span::whole(text)).unwrap_or_default();
        let needs_value = |&(span, _): &(Span, &str)| {
            let at = tokens.partition_point(|token| token.span.end <= span.start);
            let token = tokens.get(at);
            let bare = !text[span].ends_with(['}', '$', ']']);
            match token.filter(|token| token.span.contains(span)).map(|token| token.kind) {
                _ if is_tag(&text[span]) => text[span].starts_with("{%"),
                Some(TokenKind::Comment) => false,
                Some(TokenKind::String) if self.is_for_engine && !text[span].starts_with("${") => false,
                // Event trackers name their columns and JSON keys so: `$os`, '$.$os'.
                Some(TokenKind::QuotedName) => !bare,
                // Plain braces are common in text, and a constant column chooses no rows.
                Some(TokenKind::String) if is_in_braces(&text[span]) && is_constant_column(text, &tokens, at) => false,
                Some(TokenKind::String) => !(bare && text[..span.start].ends_with(['.', '\\'])),
                _ => true,
            }
        };
        unset.find(needs_value).map(|(_, name)| name)
    }

    fn given(&self, name: &str) -> Option<&str> {
        self.values.get(&format!("{GIVEN}{name}")).map(String::as_str)
    }

    fn scheduled(&self, variable: &str, name: &str) -> Option<Cow<'_, str>> {
        self.run_time?.value(variable, name).map(Cow::from)
    }

    fn get(&self, variable: &str, name: &str) -> Option<Cow<'_, str>> {
        self.named(variable, name).map(Cow::from).or_else(|| self.scheduled(variable, name))
    }

    fn named(&self, variable: &str, name: &str) -> Option<&str> {
        let Some(inside) = variable.strip_prefix("${") else { return self.given(name) };
        let name = name.strip_prefix("hivevar:").unwrap_or(name);
        let switch = if self.is_spark { "spark.sql.variable.substitute" } else { "hive.variable.substitute" };
        let is_off = self.setting(switch).is_some_and(|value| value.eq_ignore_ascii_case("false"));
        // The engine then leaves it alone, though a scheduler may still fill it.
        if is_off || inside.contains(' ') {
            return self.given(name);
        }
        // Spark also fills `${x}` from a setting.
        self.values.get(name).map(String::as_str).or_else(|| self.setting(name).filter(|_| self.is_spark))
    }
}

fn is_in_braces(variable: &str) -> bool {
    variable.starts_with('{') && !variable.starts_with("{{")
}

/// Whether the token at `at` is a whole item, with its name, of a select list, and nothing is compared with it.
fn is_constant_column(text: &str, tokens: &[Token], at: usize) -> bool {
    let word = |at: usize| tokens.get(at).map_or(String::new(), |token| text[token.span].to_lowercase());
    let alias = at + 1 + usize::from(word(at + 1) == "as");
    ["select", ","].contains(&word(at.saturating_sub(1)).as_str())
        && tokens.get(alias).is_some_and(|token| matches!(token.kind, TokenKind::Word | TokenKind::QuotedName))
        && ["from", ","].contains(&word(alias + 1).as_str())
        && !(0..tokens.len()).any(|other| word(other) == word(alias) && is_compared(&word, other))
}

fn is_compared(word: &impl Fn(usize) -> String, at: usize) -> bool {
    let start = if at >= 2 && word(at - 1) == "." { at - 2 } else { at };
    let signs = ["=", "==", "<=>", "<", "<=", ">", ">=", "<>", "!=", "in", "not", "like", "rlike", "between"];
    [word(start.saturating_sub(1)), word(at + 1)].iter().any(|neighbour| signs.contains(&neighbour.as_str()))
}

/// `text` with each variable replaced once, by the value for its spelling and name.
fn fill<'v>(text: &str, value: impl Fn(&str, &str) -> Option<Cow<'v, str>>) -> String {
    let mut filled = String::with_capacity(text.len());
    let mut copied = 0;
    for (span, name) in find_variables(text) {
        if let Some(value) = value(&text[span], name).filter(|_| filled.len() < MAX_EXPANDED_BYTES) {
            filled = filled + &text[copied..span.start] + &value;
            copied = span.end;
        }
    }
    filled + &text[copied..]
}
