//! What a script returns and writes, in order.

use std::collections::{HashMap, HashSet};

use unskew_sql::tree::{Action, Output, Statement, StatementKind, TableName, Target};
use unskew_sql::{Span, parse};
use unskew_words::say;

use super::conditions::Conditions;
use super::setup::{Recorder, Switch};
use super::spelling::{header, spell, words};
use super::suspects::{self, Hazard};
use super::{Failure, Place, Side, Suspect};
use crate::analysis::{Bearing, Doubt, Session, action_of, tables_read};
use crate::{Context, Engine, EngineError, Problem};

pub(super) struct Effect {
    pub side: Side,
    pub span: Span,
    pub place: Place,
    pub yields: Yield,
    statement: Span,
    /// All that decides the result, given equal lasting tables: the text, the settings, and the temporary views.
    inputs: Vec<String>,
    /// The temporary table or view that it makes.
    makes: Option<TableName>,
    /// The statements that made the temporary tables which it changes, or reads without being compared.
    needs: Vec<Span>,
    drops: Option<Dropped>,
}

enum Dropped {
    /// By the statement that made it.
    Temporary(Span),
    Missing(TableName),
}

pub(super) enum Yield {
    Rows(Box<Rows>),
    /// DDL and the like, which is equal only to the same words.
    Nothing,
    Unread(Problem),
}

pub(super) struct Rows {
    /// Ready for the engine, or why it is not.
    pub sql: Result<String, EngineError>,
    pub setup: Vec<String>,
    /// What of `setup` may bear on more than speed: the database, and some settings.
    pub meaning: Vec<String>,
    /// An INSERT fills columns by position, and a view's column list overrides the query's names.
    pub names_matter: bool,
    pub doubts: Vec<Doubt>,
    pub conditions: Conditions,
    pub hazards: Vec<Hazard>,
}

impl Effect {
    pub fn has_rows(&self) -> bool {
        matches!(self.yields, Yield::Rows(_))
    }

    pub fn acts_like(&self, other: &Self) -> bool {
        self.place.action == other.place.action
            && self.has_rows() == other.has_rows()
            && (self.has_rows() || self.inputs == other.inputs)
    }

    pub fn repeats(&self, other: &Self) -> bool {
        self.acts_like(other) && self.inputs == other.inputs
    }

    pub fn unread(&self) -> Option<Failure> {
        let Yield::Unread(problem) = &self.yields else { return None };
        Some(Failure { side: self.side, problem: problem.clone() })
    }

    pub fn failure(&self, reason: impl ToString) -> Failure {
        Failure { side: self.side, problem: Problem::new(self.span, reason) }
    }
}

impl Rows {
    pub fn suspects(&self, floats_differ: bool) -> Vec<Suspect> {
        let relevant = self.hazards.iter().filter(|hazard| floats_differ || !hazard.needs_floats);
        relevant.map(|hazard| hazard.suspect.clone()).collect()
    }
}

pub(super) fn read_both<'a>(
    a: &str,
    b: &str,
    switch: &'a Switch<'a>,
    context: &Context,
) -> Result<[Vec<Effect>; 2], Failure> {
    let (a, b) = (read(a, Side::A, switch, context)?, read(b, Side::B, switch, context)?);
    let (steps_a, steps_b) = (a.steps(&b), b.steps(&a));
    Ok([a.without(&steps_a)?, b.without(&steps_b)?])
}

fn read<'a>(text: &str, side: Side, switch: &'a Switch<'a>, context: &Context) -> Result<Script, Failure> {
    let recorder = Recorder { switch, setup: Default::default() };
    let session = Context { engine: &recorder, variables: context.variables.clone(), ..*context }.session();
    let statements = parse(text);
    let temporary = |statement: &Statement| match action_of(text, statement) {
        Action::Create(creation) if creation.is_temporary => Some(creation.name.table),
        _ => None,
    };
    let temporaries = statements.iter().filter_map(temporary).collect();
    let (effects, used) = Default::default();
    let mut collector = Collector { text, side, recorder: &recorder, session, effects, used, temporaries };
    for statement in &statements {
        collector.statement(statement);
        let passed = collector.session.pass(text, statement);
        passed.map_err(|error| Failure { side, problem: Problem::new(statement.span, error) })?;
    }
    let Collector { effects, used, .. } = collector;
    let needed: HashSet<Span> = effects.iter().flat_map(|effect| effect.needs.clone()).collect();
    Ok(Script { side, effects, used, needed })
}

struct Script {
    side: Side,
    effects: Vec<Effect>,
    used: HashSet<Span>,
    needed: HashSet<Span>,
}

impl Script {
    /// A temporary view is a step on the way, which one script may take and the other not. Its readers show its rows.
    fn is_step(&self, effect: &Effect) -> bool {
        let drops =
            |later: &Effect| matches!(later.drops, Some(Dropped::Temporary(maker)) if maker == effect.statement);
        let has_served = || self.used.contains(&effect.statement) || self.effects.iter().any(drops);
        effect.makes.is_some() && has_served() && !self.needed.contains(&effect.statement)
    }

    /// Also a step of `other` that this script takes too, and never reads.
    fn steps(&self, other: &Self) -> HashMap<Span, String> {
        let is_left_over = |it: &Effect| {
            !self.needed.contains(&it.statement)
                && other.effects.iter().any(|step| other.is_step(step) && step.repeats(it))
        };
        let steps = self.effects.iter().filter(|it| self.is_step(it) || is_left_over(it));
        steps.filter_map(|it| Some((it.statement, it.makes.clone()?.table))).collect()
    }

    fn without(self, steps: &HashMap<Span, String>) -> Result<Vec<Effect>, Failure> {
        let Self { side, mut effects, .. } = self;
        effects.retain(|effect| match &effect.drops {
            Some(Dropped::Temporary(maker)) => !steps.contains_key(maker),
            Some(Dropped::Missing(table)) => !steps.values().any(|name| *name == table.table),
            None => !steps.contains_key(&effect.statement),
        });
        if effects.iter().any(Effect::has_rows) {
            return Ok(effects);
        }
        let no_query = || Failure { side, problem: Problem::no_query() };
        Err(effects.iter().find_map(Effect::unread).unwrap_or_else(no_query))
    }
}

struct Collector<'a> {
    text: &'a str,
    side: Side,
    recorder: &'a Recorder<'a>,
    session: Session<'a>,
    effects: Vec<Effect>,
    /// The statements whose queries stand behind a later one.
    used: HashSet<Span>,
    /// The names that the script gives to temporary tables and views anywhere.
    temporaries: HashSet<String>,
}

impl Collector<'_> {
    fn statement(&mut self, statement: &Statement) {
        match (&statement.kind, &statement.partial) {
            (StatementKind::Unread(error), _) | (_, Some(error)) => {
                let reason = say!(
                    "cannot read this statement, so cannot compare it: {error}",
                    "无法解析这条语句，因此无法比对：{error}"
                );
                self.by_words(statement.span, Yield::Unread(Problem::new(error.span, reason)));
            }
            (StatementKind::Query(outputs), _) => {
                let mut start = statement.span.start;
                for output in outputs {
                    self.output(statement, output, Span::new(start, output.query.span.start));
                    start = output.query.span.end;
                }
            }
            (StatementKind::Set { .. }, _) => {}
            _ => self.by_words(statement.span, Yield::Nothing),
        }
    }

    fn by_words(&mut self, span: Span, yields: Yield) {
        let (session, is_read) = (&self.session, matches!(yields, Yield::Nothing));
        let sql = session.variables.expand(&self.text[span]);
        let (action, words) = (Action::of(&sql), words(&sql));
        let is_harmless = match &action {
            Action::Set(..) | Action::Reset(_) | Action::SetTimeZone(_) | Action::Use(_) => true,
            Action::DefineFunction(_) | Action::Configure | Action::Inspect => true,
            Action::Client(words) => words[0] == "!set",
            _ => false,
        };
        if is_read && is_harmless {
            return;
        }
        // A path or a shell command is more than its words, and a table's name means nothing without the database.
        let is_sql = !matches!(action, Action::Client(_)) && words.first().is_none_or(|first| first != "dfs");
        let database = session.qualified(&TableName::from_dotted("")).to_string();
        let mut inputs = vec![database, if is_sql { String::new() } else { sql }];
        let drops = match &action {
            Action::Drop(table) if self.temporaries.contains(&table.table) => match session.temporary(table) {
                Some(maker) => Some(Dropped::Temporary(maker)),
                None => matches!(session.table(table), Err(EngineError::Invalid(_)))
                    .then(|| Dropped::Missing(table.clone())),
            },
            _ => None,
        };
        // A script that is run from here may read any of them.
        let is_named = |name: &&String| words.contains(name) || !is_sql || action == Action::Call;
        let mut named: Vec<&String> = self.temporaries.iter().filter(is_named).filter(|_| drops.is_none()).collect();
        named.sort();
        let mut needs = Vec::new();
        for table in named.into_iter().map(|name| TableName::from_dotted(name)) {
            let Some(maker) = session.temporary(&table) else { continue };
            needs.push(maker);
            let read = session.read_for_later(&format!("SELECT * FROM {}", table.quoted()));
            inputs.extend(read.map(|(sql, _)| sql));
        }
        if !is_read || matches!(action, Action::Call | Action::Client(_)) {
            inputs.extend(self.recorder.setup.borrow().iter().cloned());
        }
        inputs.push(matches!(drops, Some(Dropped::Temporary(_))).to_string());
        let place = Place { line: span.line(self.text), action: spell(&words) };
        self.effects.push(Effect {
            side: self.side,
            span,
            place,
            yields,
            statement: span,
            inputs,
            makes: None,
            needs,
            drops,
        });
    }

    /// `before` runs from the last query, or the start of the statement, to this one.
    fn output(&mut self, statement: &Statement, output: &Output, before: Span) {
        let (session, Output { target, query }) = (&self.session, output);
        let text = query.sql(self.text);
        let (sql, doubts, has_moved_view, behind) = match session.read_for_later(&text) {
            Ok((sql, reading)) => (Ok(sql), reading.doubts(), reading.has_moved_view, reading.behind),
            Err(error) => (Err(error), Vec::new(), false, Vec::new()),
        };
        let setup = self.recorder.setup.borrow().clone();
        let conditions = Conditions::of(self.text, session, &behind, sql.as_deref().unwrap_or_default(), target);
        let mut inputs = [&setup[..], &[session.variables.expand(&text), behind.len().to_string()]].concat();
        inputs.extend(conditions.words());
        // Lasting tables are compared where they are written. Temporary ones count by the queries behind them,
        // and so does a view that was compared on other rows than it now reads.
        if has_moved_view || tables_read(query).iter().any(|table| session.temporary(table).is_some()) {
            inputs.push(sql.clone().unwrap_or_else(|_| format!("{:?}", self.side)));
        }
        let mut hazards = suspects::in_query(self.text, query);
        for earlier in self.effects.iter().filter(|effect| behind.iter().any(|(span, _)| *span == effect.statement)) {
            let Yield::Rows(rows) = &earlier.yields else { continue };
            hazards.extend(rows.hazards.iter().filter(|it| !hazards.contains(it)).cloned().collect::<Vec<_>>());
        }
        self.used.extend(behind.iter().map(|(span, _)| *span));

        let makes = match action_of(self.text, statement) {
            Action::Create(creation) if creation.is_temporary => Some(session.qualified(&creation.name)),
            _ => None,
        };
        let needs: Vec<Span> =
            target.table().filter(|_| makes.is_none()).and_then(|it| session.temporary(it)).into_iter().collect();
        let names_matter = match target {
            Target::Insert { .. } | Target::Changes(_) => false,
            Target::View { columns, .. } => columns.is_empty(),
            Target::Client | Target::NewTable(_) | Target::Directory => true,
        };
        let (span, action) = header(self.text, session, output, before);
        let settings =
            session.settings().iter().filter(|(_, it)| !matches!(it.bearing, Bearing::Speed | Bearing::Writes));
        let database = session.qualified(&TableName::from_dotted("")).to_string();
        let meaning = settings.map(|(key, it)| format!("{key}={}", it.value)).chain([database]).collect();
        let yields = Yield::Rows(Box::new(Rows { sql, setup, meaning, names_matter, doubts, conditions, hazards }));
        let (place, statement) = (Place { line: span.line(self.text), action }, statement.span);
        self.effects.push(Effect {
            side: self.side,
            span,
            place,
            yields,
            statement,
            inputs,
            makes,
            needs,
            drops: None,
        });
    }
}
