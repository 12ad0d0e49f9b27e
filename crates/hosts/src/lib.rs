//! Finds the SQL in shell scripts, stored procedures, Python files and dbt models, and writes changes back in place.
//! Nothing is executed.
//!
//! ```
//! use unskew_embedded::Embedded;
//!
//! let script = Embedded::find("load.sh", "day=$1\nhive -e \"select k from t where dt = '$day'\"\n").unwrap();
//! assert_eq!(script.sql(), "\nselect k from t where dt = '${day}';");
//! let changed = script.write_back(&script.sql().replace(" k ", " `k` ")).unwrap();
//! assert_eq!(changed, "day=$1\nhive -e \"select \\`k\\` from t where dt = '$day'\"\n");
//! ```

use unskew_sql::{Span, Variables, find_variables};
use unskew_words::{phrase, say};

mod dbt;
mod extract;
mod nodes;
mod passage;
mod places;
mod procedure;
mod python;
mod recognize;
mod shell;
mod spelling;
mod write_back;

use extract::Extract;
pub use write_back::{Declined, Written};

/// A file that is not plain SQL, and the SQL in it.
pub struct Embedded {
    host: Host,
    outer: String,
    extract: Extract,
}

/// Why a change cannot go back into the file.
#[derive(Debug, thiserror::Error)]
pub struct Unwritable {
    pub line: usize,
    reason: String,
    /// A model is a .sql file already.
    is_model: bool,
}

impl std::fmt::Display for Unwritable {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let advice = match self.is_model {
            true => phrase("make the change by hand, keeping the tags", "请手工修改，并保留各个标签"),
            false => phrase("move the statement to a .sql file", "请把这条语句移到 .sql 文件中"),
        };
        f.write_str(&say!(
            "the rewrite cannot be written into this file: {}; {advice}",
            "无法把改写写回这个文件：{}；{advice}",
            self.reason
        ))
    }
}

enum Host {
    Shell,
    Procedure,
    Python { views_are_tables: bool },
    Dbt { ctes: String },
}

/// The encoding that a Python file names for itself. `start` need only be right in its ASCII.
pub fn declared_encoding<'a>(file_name: &str, start: &'a str) -> Option<&'a str> {
    python::declared_encoding(start).filter(|_| python::is_program(file_name, start))
}

impl Embedded {
    /// `None` for plain SQL. A shell script or a Python file is known by its name or its `#!` line.
    pub fn find(file_name: &str, text: &str) -> Option<Self> {
        let host = match () {
            () if python::is_program(file_name, text) => Host::Python { views_are_tables: false },
            () if shell::is_script(file_name, text) => Host::Shell,
            () => Host::Procedure,
        };
        Some(Self { extract: host.extract(text)?, host, outer: text.to_owned() })
    }

    /// A dbt model, with its manifest's `compiled_code` and the `sql` of each of its `extra_ctes`.
    pub fn dbt_model(text: &str, compiled: &str, extra_ctes: &[&str]) -> Self {
        let ctes = extra_ctes.join(", ");
        Self { extract: dbt::extract(text, compiled, &ctes), host: Host::Dbt { ctes }, outer: text.to_owned() }
    }

    /// Takes each view that a DataFrame makes for the table of its name. Otherwise nothing is known of such a view.
    #[must_use]
    pub fn with_views_as_tables(self) -> Self {
        let host = Host::Python { views_are_tables: true };
        match matches!(self.host, Host::Python { .. }).then(|| host.extract(&self.outer)).flatten() {
            Some(extract) => Self { host, extract, ..self },
            None => self,
        }
    }

    /// The SQL as one script, in which the file's own variables read `${name}`. Each part is on the line that it has in
    /// the file, as far as their order allows; [`Embedded::line`] always tells.
    pub fn sql(&self) -> &str {
        &self.extract.sql
    }

    /// The whole file.
    pub fn file(&self) -> &str {
        &self.outer
    }

    /// Whether the file shows that Spark runs its SQL.
    pub fn is_for_spark(&self) -> bool {
        self.extract.is_for_spark
    }

    /// What the file does that its SQL does not show, by line.
    pub fn remarks(&self) -> impl Iterator<Item = (usize, &str)> {
        self.extract.remarks.iter().map(|(offset, remark)| (Span::at(*offset).line(&self.outer), remark.as_str()))
    }

    pub fn is_python(&self) -> bool {
        matches!(self.host, Host::Python { .. })
    }

    /// What to tell of a Python file that has no SQL.
    pub fn why_empty(&self) -> Option<&str> {
        self.extract.why_empty
    }

    /// Why the statement at an offset of the SQL cannot be read, where the file tells more than the SQL.
    pub fn why_unread(&self, offset: usize) -> Option<&str> {
        let mut known = self.extract.unread.iter();
        known.find(|(span, _)| span.range().contains(&offset)).map(|(_, why)| why.as_str())
    }

    /// Makes text that only looks like a variable stand for itself, unless its name has a value.
    pub fn keep_look_alikes(&self, variables: &mut Variables) {
        let sql = self.sql();
        let is_variable = |name: &str| sql.contains(&format!("${{{name}}}"));
        for spelling in self.extract.look_alikes.iter().map(|&span| &sql[span]) {
            for (_, name) in find_variables(spelling).filter(|(_, name)| !is_variable(name)) {
                if variables.expand(spelling) == spelling {
                    variables.give(name, spelling);
                }
            }
        }
    }
}

impl Host {
    /// `None` for a model, whose SQL only dbt can tell.
    fn extract(&self, text: &str) -> Option<Extract> {
        match self {
            Self::Shell => shell::extract(text),
            Self::Procedure => procedure::extract(text),
            Self::Python { views_are_tables } => python::extract(text, *views_are_tables),
            Self::Dbt { .. } => None,
        }
    }
}
