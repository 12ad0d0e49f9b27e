//! One SELECT of a statement, and what its names mean.

use unskew_sql::scope::{Binding, Link, Origin, Scope, Unresolved};
use unskew_sql::tree::{Constraint, Expr, ExprKind, Ident, Step};
use unskew_sql::{Edit, Span, Type, quote_name};

use super::{Block, Statement, stars};

#[derive(Clone, Copy)]
pub(crate) struct Select<'a> {
    pub statement: &'a Statement<'a>,
    pub block: &'a Block<'a>,
    pub scope: &'a Scope<'a>,
}

/// A column name where it stands, and what it means there.
pub(crate) struct Reference<'a> {
    pub span: Span,
    pub parts: &'a [Ident],
    pub binding: Result<Binding<'a>, Unresolved>,
}

impl<'a> Select<'a> {
    pub fn at(self, scope: usize) -> Self {
        Self { scope: &self.block.scopes.all[scope], ..self }
    }

    /// Whether other branches of a multi-insert read the same FROM.
    pub fn shares_from(self) -> bool {
        let clauses = self.scope.select;
        self.statement.blocks.len() > 1 && clauses.from.as_ref().is_some_and(|from| !clauses.span.contains(from.span))
    }

    /// The columns that `expr` names. It may stand in any clause of this SELECT.
    pub fn references(self, expr: &'a Expr) -> Vec<Reference<'a>> {
        let holds = |link: &&Link<'a>| match link.step {
            Step::Join(join) => join.condition().is_some_and(|on| on.span.contains(expr.span)),
            Step::LateralView(view) => view.span.contains(expr.span),
        };
        let link = self.scope.chains.iter().flat_map(|chain| &chain.links).find(holds);
        let resolve = |parts| match link {
            Some(link) if link.join().is_some() => self.scope.resolve_at(parts, link),
            // A generator's arguments do not see its own columns.
            Some(link) => self
                .scope
                .resolve_at(parts, &Link { right: link.left.end..link.left.end, left: link.left.clone(), ..*link }),
            None => self.scope.resolve(parts),
        };
        expr.names()
            .into_iter()
            .map(|(name, parts)| Reference { span: name.span, parts, binding: resolve(parts) })
            .collect()
    }

    /// The columns that the whole SELECT names.
    pub fn all_references(self) -> impl Iterator<Item = Reference<'a>> {
        self.scope.exprs().flat_map(move |expr| self.references(expr))
    }

    /// The columns that its stars take in, as far as they are known.
    pub fn starred_columns(self) -> impl Iterator<Item = Binding<'a>> {
        self.scope.exprs().flat_map(stars).flat_map(move |star| match &star.kind {
            ExprKind::Star(qualifier) => self.scope.star(qualifier).0,
            _ => Vec::new(),
        })
    }

    /// The sources that `expr` reads; `None` if a name, a variable or a subquery in it leaves that in doubt.
    pub fn sources_of(self, expr: &'a Expr) -> Option<Vec<usize>> {
        let mut known = self.statement.sources_read.borrow_mut();
        known.entry((self.scope.select.span, expr.span)).or_insert_with(|| self.find_sources(expr)).clone()
    }

    fn find_sources(self, expr: &'a Expr) -> Option<Vec<usize>> {
        let opaque = |part: &Expr| {
            part.subquery().is_some() || matches!(part.kind, ExprKind::Star(_)) || self.may_hide_columns(part)
        };
        if expr.descendants().any(opaque) {
            return None;
        }
        let bindings: Result<Vec<_>, _> =
            self.references(expr).into_iter().map(|reference| reference.binding).collect();
        Some(bindings.ok()?.into_iter().flat_map(|binding| binding.sources).collect())
    }

    /// The column, if `expr` is nothing more.
    pub fn column(self, expr: &'a Expr) -> Option<Binding<'a>> {
        let ExprKind::Name(parts) = &expr.bare().kind else { return None };
        self.references(expr).pop()?.binding.ok().filter(|binding| binding.parts == parts.len())
    }

    /// What qualifies a source's columns, as the script spells it.
    pub fn qualifier(self, source: usize) -> Option<String> {
        let source = &self.scope.sources[source];
        match source.relation.and_then(|relation| relation.alias.as_ref()) {
            Some(alias) => Some(self.statement.text[alias.span].to_owned()),
            None => source.name.as_deref().map(quote_name),
        }
    }

    /// SQL for a column that means the same wherever its sources are in sight.
    pub fn spell(self, binding: &Binding<'a>) -> Option<String> {
        Some(self.spell_as(binding, &quote_name(binding.field.name.as_deref()?)))
    }

    pub fn spell_as(self, binding: &Binding<'a>, name: &str) -> String {
        let qualified =
            |&source: &usize| self.qualifier(source).map_or(name.to_owned(), |table| format!("{table}.{name}"));
        match &binding.sources.iter().map(qualified).collect::<Vec<_>>()[..] {
            [only] => only.clone(),
            several => format!("coalesce({})", several.join(", ")),
        }
    }

    /// Whether a join has USING, or is a NATURAL one with a column in common.
    pub fn has_using(self) -> bool {
        self.scope.joins().any(|(link, _)| !self.scope.shared_names(link).is_empty())
    }

    pub fn has_natural_join(self) -> bool {
        self.scope.joins().any(|(_, join)| matches!(join.constraint, Constraint::Natural))
    }

    /// The text of `expr` with every column qualified, fit to be copied.
    pub fn qualified(self, expr: &'a Expr) -> String {
        let edits = self.references(expr).into_iter().filter_map(|reference| {
            let binding = reference.binding.ok().filter(|binding| binding.parts == 1)?;
            let name = reference.parts[0].span;
            Some(Edit::replace(name, self.spell_as(&binding, &self.statement.text[name])))
        });
        self.statement.edited(expr.span, &edits.collect::<Vec<_>>())
    }

    /// The stored column that this one is under another name, or else the first computed column on the way to it.
    pub fn traced(self, origin: &Origin<'a>) -> Origin<'a> {
        let mut origin = origin.clone();
        while let Origin::Selected { scope, expr } = origin
            && let Some(column) = self.at(scope).column(expr)
        {
            origin = column.field.origin;
        }
        origin
    }

    pub fn stored_type(self, origin: &Origin<'a>) -> Option<Type> {
        match self.traced(origin) {
            Origin::Stored { kind, .. } => kind,
            _ => None,
        }
    }

    /// A name for a helper that nothing in sight has, and that can capture nothing.
    pub fn fresh(self, wish: &str) -> String {
        let statement = self.statement;
        let words = statement.helper_like.get_or_init(|| {
            let text = statement.session.variables.expand(&statement.text[statement.span]).to_lowercase();
            // Those of every SELECT, since a rewrite that lists a star's columns must not change the names elsewhere.
            let sources = statement.blocks.iter().flat_map(|block| block.scopes.sources());
            let fields = sources.flat_map(|source| &source.fields.known).filter_map(|field| field.name.as_deref());
            text.split_whitespace().chain(fields).filter(|word| word.contains("unskew")).map(str::to_owned).collect()
        });
        let taken = |name: &String| words.iter().any(|word| word.contains(name));
        let mut candidates =
            (1..).map(|number| if number == 1 { format!("unskew_{wish}") } else { format!("unskew{number}_{wish}") });
        candidates.find(|name| !taken(name)).unwrap_or_default()
    }
}

/// Whether `name` is one that `Select::fresh` makes of `wish`.
pub(crate) fn is_generated(name: &str, wish: &str) -> bool {
    wish_behind(name) == Some(wish)
}

/// Or that name with a number after it.
pub(crate) fn is_numbered(name: &str, wish: &str) -> bool {
    is_generated(name.trim_end_matches(char::is_numeric), wish)
}

pub(crate) fn wish_behind(name: &str) -> Option<&str> {
    name.strip_prefix("unskew")?.trim_start_matches(|first: char| first.is_ascii_digit()).strip_prefix('_')
}
