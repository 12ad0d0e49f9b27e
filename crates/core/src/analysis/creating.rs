//! What CREATE leaves, which depends on what was there.

use unskew_sql::tree::{Creation, StatementKind, TableName, Target};

use super::history::{Entry, Layer, Source, State, Version};
use super::passing::{Passage, names};
use crate::EngineError;

const EXACT_FORMATS: &[&str] = &["parquet", "orc", "avro", "delta", "iceberg", "hudi", "paimon", "hive"];

impl Passage<'_, '_> {
    pub fn create(&self, creation: &Creation) -> Result<(), EngineError> {
        let session = &*self.session;
        let name = session.qualified(&creation.name);
        let found = session.find(&session.filled(&creation.name), &session.now).map(|id| session.entry(id));
        let layer = match () {
            () if creation.is_alteration => found.map_or(Layer::Lasting, |entry| entry.layer),
            () if !creation.is_temporary => Layer::Lasting,
            () if creation.is_view => Layer::TemporaryView,
            () => Layer::TemporaryTable,
        };
        let is_query = matches!(self.statement.kind, StatementKind::Query(_));
        // A plain CREATE TABLE fails on a table that exists, so then it is only there to say what the table is like.
        let may_describe =
            !is_query && layer == Layer::Lasting && session.find_in(layer, &name, self.at.time).is_none();
        let replaces =
            self.text[self.statement.span].split_whitespace().take(3).any(|it| it.eq_ignore_ascii_case("replace"));
        if (creation.if_not_exists || may_describe && !replaces) && self.exists(&name, layer)? {
            return Ok(());
        }
        let stored = Version::Stored(name.clone());
        let mut state = match (&self.statement.kind, &creation.like) {
            (StatementKind::Query(outputs), _) if creation.is_view || !creation.lists_columns => {
                let list = if let Target::View { columns, .. } = &outputs[0].target { &columns[..] } else { &[] };
                State::Query(Source {
                    sql: outputs[0].query.sql(self.text),
                    is_view: creation.is_view,
                    binds_late: !creation.is_cached && session.target().binds_views_late(),
                    names: names(list),
                    partitions: if creation.is_view { Vec::new() } else { creation.partitions.clone() },
                })
            }
            (StatementKind::Define(table), _) => State::Declared([&table.columns[..], &table.partitions].concat()),
            (StatementKind::Other, Some(like)) => State::Emptied(session.version(&session.filled(like), &self.at)),
            _ => State::Unknown(stored),
        };
        if creation.has_own_files && !is_query {
            let empty = self.entry(name.clone(), layer, state);
            state = State::Stale(Version::Made(session.shared.history.borrow_mut().keep(empty)));
        }
        let is_lossy = creation.provider.as_deref().is_some_and(|provider| !EXACT_FORMATS.contains(&provider));
        let (is_bucketed, partitions) = (creation.is_bucketed, creation.partitions.clone());
        let entry = Entry { is_lossy, is_creation: true, is_bucketed, partitions, ..self.entry(name, layer, state) };
        session.shared.history.borrow_mut().add(entry);
        Ok(())
    }

    fn exists(&self, name: &TableName, layer: Layer) -> Result<bool, EngineError> {
        let (session, time) = (&*self.session, self.at.time);
        let found = session.find_in(layer, name, time);
        if layer != Layer::Lasting {
            return Ok(found.is_some());
        }
        let mut version = session.with_upheavals(found, name, time);
        loop {
            version = match version {
                Version::Stored(name) => {
                    return match session.stored(&name) {
                        Err(lost @ EngineError::Lost(_)) => Err(lost),
                        found => Ok(!matches!(found, Err(EngineError::Invalid(_)))),
                    };
                }
                Version::Made(id) => match &session.entry(id).state {
                    State::Stale(before) => before.clone(),
                    state => return Ok(!matches!(state, State::Dropped)),
                },
            };
        }
    }
}
