//! A statement's text after some edits, and where its bytes went.

use unskew_sql::tree::StatementKind;
use unskew_sql::{Edit, SourceMap, Span, apply, parse};

use crate::Precondition;
use crate::analysis::{Layout, Select, Statement};
use crate::rewrites::Stop;

#[derive(Clone, Default)]
pub(crate) struct Edits {
    /// Insertions at one offset keep this order.
    pub list: Vec<Edit>,
    /// Parts of the statement that stand once more in the text of an edit.
    copies: Vec<CopiedText>,
    /// Where an input is read a second time, and how many such reads lie within each other there.
    second_reads: Vec<(usize, u32)>,
    /// The most that may.
    max_nesting: u32,
}

#[derive(Clone)]
struct CopiedText {
    of: Span,
    map: SourceMap,
    text: String,
}

pub(crate) struct Revision {
    /// The statement after a line end and its indentation, so that new lines end and start as the script's do.
    text: String,
    start: usize,
    map: SourceMap,
    /// Each with the offsets at which it stands.
    copies: Vec<(CopiedText, Vec<usize>)>,
    /// As `Statement` has it. Only one that is laid out keeps it.
    is_added: Vec<bool>,
}

impl Edits {
    pub fn nesting_at_most(max_nesting: u32) -> Self {
        Self { max_nesting, ..Self::default() }
    }

    /// Notes that an edit at `offset` reads `input` again. Each such read inside another doubles the work.
    pub fn read_twice(&mut self, select: Select<'_>, input: &[Span], offset: usize) -> Result<(), Precondition> {
        let ctes = select.block.scopes.ctes_behind(input);
        let is_inside =
            |at: usize| input.iter().chain(ctes.iter().map(|cte| &cte.span)).any(|span| span.contains(Span::at(at)));
        let nesting =
            1 + self.second_reads.iter().filter(|(at, _)| is_inside(*at)).map(|(_, inner)| *inner).max().unwrap_or(0);
        self.second_reads.push((offset, nesting));
        select.statement.require(nesting <= self.max_nesting, Precondition::LinearSize)
    }

    /// The text of `span` with those of `edits` that lie in it, for use in a further edit.
    pub fn copy(&mut self, script: &str, span: Span, edits: &[Edit]) -> Result<String, Stop> {
        let text = apply(script, span, edits).ok_or(Stop::Overlap)?;
        let inside: Vec<Edit> = edits.iter().filter(|edit| span.contains(edit.span)).cloned().collect();
        self.copies.push(CopiedText { of: span, map: SourceMap::new(&inside), text: text.clone() });
        Ok(text)
    }
}

impl From<Vec<Edit>> for Edits {
    fn from(list: Vec<Edit>) -> Self {
        Self { list, ..Self::default() }
    }
}

impl Revision {
    pub fn new(statement: &Statement<'_>, edits: Edits) -> Result<Self, Stop> {
        let (script, span) = (statement.text, statement.span);
        let lead = Layout::at(script, Span::at(span.start), span.start).fill("\n", &[]);
        let ends =
            [Edit::replace(Span::new(0, span.start), &lead), Edit::replace(Span::new(span.end, script.len()), "")];
        let list = [&ends[..1], &edits.list, &ends[1..]].concat();
        let (text, map) = (apply(script, Span::whole(script), &list).ok_or(Stop::Overlap)?, SourceMap::new(&list));
        let back = map.reversed();
        let placed = |copy: CopiedText| {
            let places = text.match_indices(&copy.text).map(|(at, _)| at).filter(|&at| back.follow(at).is_none());
            let places = places.collect();
            (copy, places)
        };
        let copies = edits.copies.into_iter().map(placed).collect();
        Ok(Self { text, start: lead.len(), map, copies, is_added: Vec::new() })
    }

    pub fn statement(&self) -> &str {
        &self.text[self.start..]
    }

    /// Shows `look` the new statement, in the session of the old one. `None` if it is not one query that can be read.
    pub fn read<T>(&self, old: &Statement<'_>, look: impl for<'b> FnOnce(&'b Statement<'b>) -> T) -> Option<T> {
        let [parsed] = &parse(&self.text)[..] else { return None };
        let (StatementKind::Query(outputs), None) = (&parsed.kind, &parsed.partial) else { return None };
        let mut new = Statement::new(&self.text, parsed.span, outputs, old.session, old.context, old.options);
        (new.result_filters, new.replaced_later) = (old.result_filters.clone(), old.replaced_later.clone());
        (new.depth, new.is_asked_whole, new.is_added) = (old.depth, old.is_asked_whole, self.is_added.clone());
        Some(look(&new))
    }

    /// Where a byte of the old statement stands now: nowhere if it was replaced, and more than once if it was copied.
    pub fn follow(&self, offset: usize) -> impl Iterator<Item = usize> {
        let holding = self.copies.iter().filter(move |(copy, _)| copy.of.range().contains(&offset));
        let copied = holding.flat_map(move |(copy, places)| {
            let within = copy.map.follow(offset).map(|moved| moved - copy.of.start);
            places.iter().filter_map(move |place| Some(place + within?))
        });
        self.map.follow(offset).into_iter().chain(copied)
    }

    /// Where a part of the old statement is now, or what replaced it.
    pub fn moved(&self, span: Span) -> Span {
        self.map.forward(span)
    }

    /// Whether an edit wrote the byte at `offset`.
    pub fn is_new(&self, offset: usize) -> bool {
        self.map.reversed().follow(offset).is_none()
    }

    /// A flag for each byte of the new text, from those for the old: whether this or an earlier revision wrote it.
    pub fn added_since(&self, was_added: &[bool]) -> Vec<bool> {
        let back = self.map.reversed();
        let is_added = |at| back.follow(at).is_none_or(|old| was_added.get(old).copied().unwrap_or(false));
        (0..self.text.len()).map(|at| at >= self.start && is_added(at)).collect()
    }

    /// The statement once `tidy` has been through the text, which must leave the start alone.
    pub fn statement_after(&self, tidy: impl FnOnce(&str) -> String) -> String {
        tidy(&self.text).split_off(self.start)
    }

    /// A revision of this one's text by the edits of `layout`, which is told the bytes that the user did not write.
    pub fn laid_out(&self, old: &Statement<'_>, layout: impl FnOnce(&str, &[bool]) -> Vec<Edit>) -> Self {
        let was_added = self.added_since(&old.is_added);
        let edits = layout(&self.text, &was_added);
        let (text, edits) = apply(&self.text, Span::whole(&self.text), &edits)
            .map_or((self.text.clone(), Vec::new()), |text| (text, edits));
        let (map, copies, is_added) = (SourceMap::new(&edits), Vec::new(), Vec::new());
        let laid_out = Self { text, start: self.start, map, copies, is_added };
        Self { is_added: laid_out.added_since(&was_added), ..laid_out }
    }

    /// Where a text that an edit wrote stands.
    pub fn find(&self, added: &str) -> Option<Span> {
        self.text.find(added).map(|start| Span::new(start, start + added.len()))
    }

    /// Where a part of the new statement was in the old one.
    pub fn original(&self, span: Span) -> Span {
        self.map.reversed().forward(span)
    }
}
