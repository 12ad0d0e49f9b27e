//! The columns and the rows of a table after each kind of change.

use unskew_sql::{Column, Type, quote_name};
use unskew_words::say;

use super::history::{Entry, Insertion, State, Version};
use super::inlining::{Reading, Shape, Sight};
use super::{Doubt, Extent, with_ctes_first};
use crate::target::Target;
use crate::{EngineError, Table};

const OVERWRITE_MODE: &str = "spark.sql.sources.partitionOverwriteMode";

impl Reading<'_> {
    pub(super) fn shape(&self, version: &Version, time: usize) -> Result<Shape, EngineError> {
        let entry = match version {
            Version::Stored(name) => return Ok(Shape { table: self.session.stored(name)?, doubt: None }),
            Version::Made(id) => self.session.entry(*id),
        };
        let doubt = |extent| Doubt { table: entry.name.clone(), extent, verb: entry.verb.clone() };
        match &entry.state {
            State::Query(source) if !source.is_view && source.partitions.is_empty() => {
                self.first_shape(&entry, &source.sql)
            }
            State::Query(source) => {
                let mut reading = self.apart();
                let sql = reading.rows(version, time)?;
                let mut shape = reading.shape_of(&sql)?;
                shape.table.view = shape.table.view.or_else(|| source.is_view.then(|| with_ctes_first(&sql)));
                Ok(shape)
            }
            State::Declared(columns) => {
                Ok(Shape { table: Table { columns: columns.clone(), ..Table::default() }, doubt: None })
            }
            State::Renamed(before) | State::Stale(before) | State::Inserted(before, _) => self.shape(before, time),
            State::Emptied(before) => {
                let mut shape = self.shape(before, time)?;
                shape.table.view = shape.table.view.filter(|_| shape.doubt.is_some());
                Ok(shape)
            }
            // New columns go before the partition columns, and which those are is not known.
            State::Widened(before, added) => {
                let mut shape = self.shape(before, time)?;
                let added = missing(added, &shape.table.columns);
                shape.doubt = shape.doubt.or_else(|| (!added.is_empty()).then(|| doubt(Extent::Order)));
                shape.table.columns.extend(added);
                Ok(shape)
            }
            // Nothing is assumed of a view whose text is not known.
            State::Unknown(before) => match self.shape(before, time) {
                Ok(shape) => Ok(Shape {
                    table: Table { view: Some(String::new()), ..shape.table },
                    doubt: Some(doubt(Extent::Columns)),
                }),
                Err(EngineError::Invalid(_)) => {
                    Err(EngineError::Unsupported(doubt(Extent::Columns).note().to_string()))
                }
                Err(other) => Err(other),
            },
            State::Dropped => Err(gone(&entry)),
        }
    }

    /// Of a statement's query, at the statement's own moment.
    pub(super) fn first_shape(&self, entry: &Entry, sql: &str) -> Result<Shape, EngineError> {
        let shape = || {
            let mut reading = self.apart();
            reading.query(entry, sql, Sight::at(&entry.at)).and_then(|sql| reading.shape_of(&sql))
        };
        entry.shape.get_or_init(shape).clone()
    }

    pub(super) fn rows_of(&mut self, entry: &Entry, time: usize) -> Result<String, EngineError> {
        match &entry.state {
            State::Query(source) => self.source(entry, source, time),
            State::Declared(columns) => {
                Ok(format!("SELECT {} FROM (SELECT 1 AS one) unskew_none WHERE 1 = 0", nulls(columns).join(", ")))
            }
            State::Renamed(before) => self.rows(before, time),
            State::Emptied(before) => {
                self.columns_of(before, time)?;
                Ok(format!("SELECT * FROM ({}) unskew_none WHERE 1 = 0", self.apart().rows(before, time)?))
            }
            State::Inserted(before, insertion) => match self.inserted(entry, before, insertion) {
                Ok(Some(sql)) => Ok(sql),
                Err(lost @ EngineError::Lost(_)) => Err(lost),
                _ => self.stale(entry, before, time),
            },
            State::Widened(before, added) => {
                let added = nulls(&missing(added, &self.columns_of(before, time)?));
                if added.is_empty() {
                    return self.rows(before, time);
                }
                self.doubt(entry, Extent::Order);
                Ok(format!("SELECT unskew_old.*, {} FROM ({}) unskew_old", added.join(", "), self.rows(before, time)?))
            }
            State::Stale(before) => self.stale(entry, before, time),
            State::Unknown(before) => {
                self.doubt(entry, Extent::Columns);
                self.stale(entry, before, time).map_err(|error| self.explain(error))
            }
            State::Dropped => Err(gone(entry)),
        }
    }

    /// The likeliest rows: those that an earlier run of the script left, or else those from before the change.
    fn stale(&mut self, entry: &Entry, before: &Version, time: usize) -> Result<String, EngineError> {
        let columns = self.columns_of(before, time)?;
        let names = |columns: &[Column]| columns.iter().map(|it| it.name.to_lowercase()).collect::<Vec<_>>();
        let is_empty = self.is_empty(before);
        let is_stored =
            is_empty && self.session.stored(&entry.name).is_ok_and(|stored| names(&stored.columns) == names(&columns));
        self.doubt(entry, if is_empty && !is_stored { Extent::AnyRow } else { Extent::Rows });
        if is_stored { self.rows(&Version::Stored(entry.name.clone()), time) } else { self.rows(before, time) }
    }

    /// `None` where the engine, or the table's defaults, decide what the table holds afterwards.
    fn inserted(
        &mut self,
        entry: &Entry,
        before: &Version,
        insertion: &Insertion,
    ) -> Result<Option<String>, EngineError> {
        let Insertion { sql, overwrite, partition, .. } = insertion;
        let columns = self.columns_of(before, entry.at.time)?;
        let given = self.first_shape(entry, sql)?.table.columns;
        // A partition column is dynamic unless it is given a value, even where PARTITION does not name it.
        let mut dynamic = self.partition_columns(before);
        dynamic.extend(partition.iter().map(|(name, _)| name.clone()));
        dynamic.retain(|name| !partition.iter().any(|(fixed, value)| fixed == name && value.is_some()));
        let Some(items) = insertion.items(&columns, &given, &dynamic, self.session.target()) else { return Ok(None) };
        // Whether the partitions that get no row stay depends on the engine, the table's format and its options.
        let may_keep_partitions = !dynamic.is_empty() || partition.is_empty() && self.has_dynamic_overwrite_mode(entry);
        if *overwrite && may_keep_partitions && !self.is_empty(before) {
            return Ok(None);
        }
        let query = self.query(entry, sql, Sight::at(&entry.at))?;
        let new = format!("SELECT {} FROM {}", items.join(", "), self.by_position(&query, &given)?);
        // A write pads a CHAR, and a cast does not.
        if columns.iter().any(|column| matches!(column.kind, Type::Char(_))) {
            self.doubt(entry, Extent::Rows);
        }
        // Hive casts to no array, map or struct.
        if columns.iter().any(|column| column.kind.is_nested()) {
            self.columns(&new)?;
        }
        if self.is_empty(before) || *overwrite && partition.is_empty() {
            return Ok(Some(new));
        }
        let is_replaced = columns
            .iter()
            .filter_map(|column| Some(format!("{} = {}", quote_name(&column.name), insertion.fixed_value(column)?)));
        let filter = match overwrite {
            true => format!(" WHERE NOT coalesce({}, false)", is_replaced.collect::<Vec<_>>().join(" AND ")),
            false => String::new(),
        };
        let old = self.rows(before, entry.at.time)?;
        Ok(Some(format!("SELECT * FROM ({old}) unskew_old{filter}\nUNION ALL\n{new}")))
    }

    fn has_dynamic_overwrite_mode(&self, entry: &Entry) -> bool {
        let settings = entry.at.settings.with_defaults(self.session);
        settings.get(OVERWRITE_MODE).is_some_and(|mode| mode.value.eq_ignore_ascii_case("dynamic"))
    }

    /// In lower case, where the script, the server or `--schema` tells them.
    fn partition_columns(&self, version: &Version) -> Vec<String> {
        match version {
            Version::Stored(name) => {
                let columns = self.session.stored_definition(name).ok().flatten().map(|it| it.partitions);
                columns.iter().flatten().map(|column| column.name.to_lowercase()).collect()
            }
            Version::Made(id) => {
                let entry = self.session.entry(*id);
                match entry.state.before() {
                    Some(before) if entry.partitions.is_empty() => self.partition_columns(before),
                    _ => entry.partitions.iter().map(|name| name.to_lowercase()).collect(),
                }
            }
        }
    }

    fn is_empty(&self, version: &Version) -> bool {
        let &Version::Made(id) = version else { return false };
        match &self.session.entry(id).state {
            State::Declared(_) | State::Emptied(_) => true,
            State::Renamed(before) | State::Widened(before, _) => self.is_empty(before),
            _ => false,
        }
    }

    fn columns_of(&mut self, version: &Version, time: usize) -> Result<Vec<Column>, EngineError> {
        let shape = self.shape(version, time)?;
        shape.doubt.into_iter().for_each(|doubt| self.add_doubt(doubt));
        Ok(shape.table.columns)
    }

    fn shape_of(&self, sql: &str) -> Result<Shape, EngineError> {
        let doubts = self.doubts();
        let of = |extent| doubts.iter().find(|doubt| doubt.extent == extent).cloned();
        let view = of(Extent::Columns).map(|_| String::new());
        let doubt = of(Extent::Columns).or_else(|| of(Extent::Order));
        Ok(Shape { table: Table { columns: self.columns(sql)?, view, untyped: Vec::new() }, doubt })
    }

    /// For a question whose doubts are its own.
    fn apart(&self) -> Self {
        let mut reading = Self::new(self.session);
        reading.depth = self.depth + 1;
        reading
    }
}

impl Insertion {
    /// For each of the table's `columns` its value, from the query's columns `c0`, `c1`, ...
    fn items(
        &self,
        columns: &[Column],
        given: &[Column],
        dynamic: &[String],
        target: Target<'_>,
    ) -> Option<Vec<String>> {
        let names = || columns.iter().map(|column| column.name.to_lowercase());
        let is_partition = |name: &String| self.partition.iter().any(|(column, _)| column == name);
        let mut filled = match self.columns.is_empty() {
            true => names().filter(|name| !is_partition(name)).collect(),
            false => self.columns.clone(),
        };
        let is_dynamic = |name: &String| self.partition.contains(&(name.clone(), None));
        filled.extend(names().filter(|name| is_dynamic(name) && !self.columns.contains(name)));
        let has_partitions = self.partition.iter().all(|(column, _)| names().any(|name| name == *column));
        let item = |column: &Column| {
            let value = self.fixed_value(column).or_else(|| {
                let at = filled.iter().position(|name| name.eq_ignore_ascii_case(&column.name))?;
                let value = if given[at].kind == column.kind {
                    format!("c{at}")
                } else {
                    format!("CAST(c{at} AS {})", column.kind)
                };
                let is_partition = dynamic.contains(&column.name.to_lowercase());
                Some(if is_partition { target.partition_value(value, &column.kind) } else { value })
            });
            Some(format!("{} AS {}", value?, quote_name(&column.name)))
        };
        (has_partitions && filled.len() == given.len()).then(|| columns.iter().map(item).collect())?
    }

    fn fixed_value(&self, column: &Column) -> Option<String> {
        let (_, value) = self.partition.iter().find(|(name, _)| name.eq_ignore_ascii_case(&column.name))?;
        Some(format!("CAST({} AS {})", value.as_ref()?, column.kind))
    }
}

/// An earlier run of the script may have added the others.
fn missing(added: &[Column], columns: &[Column]) -> Vec<Column> {
    let is_new = |new: &&Column| columns.iter().all(|old| !old.name.eq_ignore_ascii_case(&new.name));
    added.iter().filter(is_new).cloned().collect()
}

fn nulls(columns: &[Column]) -> Vec<String> {
    columns.iter().map(|column| format!("CAST(NULL AS {}) AS {}", column.kind, quote_name(&column.name))).collect()
}

fn gone(entry: &Entry) -> EngineError {
    let (table, verb) = (&entry.name, &entry.verb);
    EngineError::Invalid(say!(
        "there is no table `{table}` after an earlier `{verb}`",
        "前面的 `{verb}` 语句执行后，表 `{table}` 已不存在"
    ))
}
