//! Takes each finding back to its statement, in the user's scripts or else in its log.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::Result;
use unskew_history::Engine;
use unskew_triage::{Place, Scripts};
use unskew_words::phrase;

use crate::input::args::ScriptArgs;
use crate::input::files::ScriptFile;
use crate::input::walk;
use crate::output::redact::secrets;
use crate::output::report::triage::{Case, Origin};
use crate::output::report::wording::Remark;
use crate::output::terminal;

pub struct Repository {
    files: Vec<Rc<ScriptFile>>,
    scripts: Scripts,
    is_given: bool,
}

impl Repository {
    /// A script that cannot be read costs only itself.
    pub fn read(paths: &[PathBuf], args: &ScriptArgs) -> Result<Self> {
        let mut repository = Self { files: Vec::new(), scripts: Scripts::default(), is_given: !paths.is_empty() };
        for path in walk::scripts(paths)? {
            match ScriptFile::read(&path, args.encoding) {
                Ok(file) => {
                    repository.scripts.add(&file.name, &file.text);
                    repository.files.push(file.into());
                }
                Err(error) => terminal::remark(&Remark::warning(&terminal::causes(&error)).paragraph()),
            }
        }
        Ok(repository)
    }

    pub fn trace(&self, case: &mut Case<'_>) {
        let mut places = self.scripts.places(case.statement, case.finding);
        let copies: Vec<PathBuf> = places.iter().map(|place| fixed_copy(&self.files[place.script].name)).collect();
        places.retain(|place| !copies.iter().any(|copy| copy == Path::new(&self.files[place.script].name)));
        places.iter().flat_map(|place| &place.variables).for_each(|(name, value)| secrets::learn(name, value));
        case.candidates = places
            .into_iter()
            .map(|place| Origin { file: self.files[place.script].clone(), place, is_logged: false })
            .collect();
        let is_known = case.statement.sql.is_some() || !case.statement.tables.is_empty();
        if self.is_given && is_known && case.candidates.is_empty() {
            case.remarks.push(Remark::note(phrase(
                "None of the scripts holds this statement.",
                "给出的脚本中都没有这条语句。",
            )));
        }
        // Spark's plan has said what its text would.
        let is_needed = case.report.application.engine != Engine::Spark || case.is_shown;
        case.logged = case.statement.sql.as_deref().filter(|_| is_needed).and_then(|sql| in_log(sql, case));
    }
}

/// Where the command that is suggested writes. That file is no rival of its script.
pub fn fixed_copy(script: &str) -> PathBuf {
    let extension = Path::new(script).extension().map_or("sql".into(), |end| end.to_string_lossy());
    Path::new(script).with_extension(format!("fixed.{extension}"))
}

fn in_log(sql: &str, case: &Case<'_>) -> Option<Origin> {
    // Whoever ran the job wrote this text, so nothing but one query may reach a server from it.
    let [_] = unskew_sql::split(sql)[..] else { return None };
    let text = database(case).map_or(sql.to_owned(), |name| format!("USE {}; {sql}", unskew_sql::quote_name(name)));
    let mut scripts = Scripts::default();
    scripts.add("", &text);
    let place: Place = scripts.places(case.statement, case.finding).pop()?;
    Some(Origin { file: ScriptFile::filled(&case.report.application.id, text).into(), place, is_logged: true })
}

/// The one that the plan's tables are all in, which the session may have chosen.
fn database<'a>(case: &Case<'a>) -> Option<&'a str> {
    let mut databases = case.statement.tables.iter().map(|table| table.rsplit_once('.').map(|(database, _)| database));
    databases.next()?.filter(|&first| !first.contains('.') && databases.all(|other| other == Some(first)))
}
