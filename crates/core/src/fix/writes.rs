//! Examines the shuffles into the tables that a statement writes.
//!
//! Such a shuffle has no text of its own for the loop to follow, and no rewrite. It comes last, so that its probe reads
//! the fixed statement.

use unskew_words::phrase;

use super::settle::Settler;
use super::statement::Halt;
use crate::analysis::Statement;
use crate::rewrites::support::{Patch, Revision};
use crate::{Diagnosis, Place};

pub(super) fn diagnose(settler: Settler<'_>, fixed: Option<&Revision>) -> Result<Diagnosis, Halt> {
    let read = fixed.and_then(|fixed| fixed.read(settler.written, |statement| examine(settler, statement)));
    read.unwrap_or_else(|| examine(settler, settler.written))
}

fn examine<'a>(settler: Settler<'_>, statement: &'a Statement<'a>) -> Result<Diagnosis, Halt> {
    let mut found = Diagnosis::default();
    for (block, written) in statement.blocks.iter().zip(&settler.written.blocks) {
        let Some((select, first)) = statement.first_select(block).zip(written.output.query.body.first_select()) else {
            continue;
        };
        let Some(case) = found.record(first.keyword, settler.examiner.write(select))? else { continue };
        let place = Place { span: first.keyword, label: phrase("write", "写入").to_owned() };
        let key = case.key.clone().unwrap_or_default();
        found.findings.push(settler.settle(case, vec![place], key, &mut Patch::new(statement, &[]))?.0);
    }
    Ok(found)
}
