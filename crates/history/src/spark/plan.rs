//! A physical plan as a flat list, so that no depth of it costs stack, and the tables that it names.

use std::ops::Range;

use super::expression::{self, Attribute};
use crate::{OperatorKind, Statement, Step};

/// A longer chain of aliases is not followed.
const MAX_ALIASES: usize = 16;
const JOIN_TYPES: [&str; 6] = ["Inner", "LeftOuter", "RightOuter", "FullOuter", "LeftSemi", "LeftAnti"];

/// Each node comes before its children, and all below it follow at once.
#[derive(Default)]
pub struct Plan {
    pub nodes: Vec<Node>,
}

#[derive(Default)]
pub struct Node {
    pub name: String,
    /// With its arguments.
    pub text: String,
    /// Of a scan, where `text` is cut short.
    pub location: String,
    pub schema: String,
    pub filters: String,
    /// The name and the accumulator of each.
    pub metrics: Vec<(String, u64)>,
    pub parent: Option<usize>,
    /// The place after the last node below it.
    pub end: usize,
}

impl Plan {
    /// `nodes` know their parents.
    pub fn new(mut nodes: Vec<Node>) -> Self {
        for at in (0..nodes.len()).rev() {
            nodes[at].end = nodes[at].end.max(at + 1);
            if let Some(parent) = nodes[at].parent {
                nodes[parent].end = nodes[parent].end.max(nodes[at].end);
            }
        }
        Self { nodes }
    }

    pub fn describe(&self, statement: &mut Statement) {
        for node in &self.nodes {
            statement.tables.extend(node.table());
            statement.target = statement.target.take().or_else(|| node.target());
            if node.kind().ends_with("Filter") || node.is_scan() {
                statement
                    .conditions
                    .extend([&node.text, &node.filters].into_iter().flat_map(|it| expression::conditions(it)));
            }
        }
        // Spark adds subqueries of its own, or not, by the size of the tables.
        for node in (!self.nodes.is_empty()).then(|| self.feeding(0)).into_iter().flatten() {
            statement.steps.extend(node.step());
            if let Some(table) = node.table() {
                let columns = expression::attributes(&node.text);
                statement.columns.extend(columns.map(|it| format!("{table}.{}", it.name.to_lowercase())));
            }
        }
    }

    pub fn subtree(&self, at: usize) -> Range<usize> {
        at..self.nodes[at].end
    }

    pub fn children(&self, at: usize) -> impl Iterator<Item = usize> {
        let within = move |child: usize| Some(child).filter(|&child| child < self.nodes[at].end);
        std::iter::successors(within(at + 1), move |&child| within(self.nodes[child].end))
    }

    pub fn scans(&self, at: usize) -> impl Iterator<Item = &Node> {
        self.feeding(at).filter(|node| node.is_scan())
    }

    /// The nodes whose rows reach this one. Those of a subquery only filter them.
    fn feeding(&self, at: usize) -> impl Iterator<Item = &Node> {
        let next = move |&below: &usize| {
            let node = &self.nodes[below];
            Some(if node.is_subquery() { node.end } else { below + 1 }).filter(|&next| next < self.nodes[at].end)
        };
        std::iter::successors(Some(at), next).map(|below| &self.nodes[below])
    }

    /// The expression that an alias below the node stands for.
    pub fn definition(&self, at: usize, attribute: Attribute<'_>) -> Option<&str> {
        self.subtree(at).find_map(|below| expression::aliased(&self.nodes[below].text, attribute))
    }

    /// The scan that a column comes from unchanged, and its name there.
    pub fn origin<'a>(&'a self, at: usize, mut attribute: Attribute<'a>) -> Option<(&'a Node, &'a str)> {
        for _ in 0..MAX_ALIASES {
            let has_it = |scan: &&Node| expression::attributes(&scan.text).any(|own| own == attribute);
            if let Some(scan) = self.scans(at).find(has_it) {
                return Some((scan, attribute.name));
            }
            attribute = expression::lone_attribute(self.definition(at, attribute)?)?;
        }
        None
    }
}

impl Node {
    /// Accelerators keep Spark's word in theirs, as in `GpuColumnarExchange` and `PhotonShuffledHashJoin`.
    pub fn kind(&self) -> &str {
        self.name.split([' ', '(']).next().unwrap_or_default()
    }

    pub fn operator(&self) -> Option<OperatorKind> {
        let kinds = [
            ("Join", OperatorKind::Join),
            ("Cartesian", OperatorKind::Join),
            ("Window", OperatorKind::Window),
            ("Agg", OperatorKind::Aggregate),
            ("Generate", OperatorKind::Generator),
        ];
        kinds.into_iter().find(|(word, _)| self.kind().contains(word)).map(|(_, kind)| kind)
    }

    pub fn is_scan(&self) -> bool {
        self.kind().contains("Scan")
    }

    pub fn is_shuffle(&self) -> bool {
        let kind = self.kind();
        kind.contains("Exchange") && !["Broadcast", "Reused", "Source"].iter().any(|word| kind.contains(word))
    }

    /// Whether what lies below it runs in other stages.
    pub fn is_boundary(&self) -> bool {
        self.is_shuffle() || self.is_subquery() || self.kind().contains("BroadcastExchange")
    }

    pub fn metric(&self, name: &str) -> Option<u64> {
        self.metrics.iter().find(|(own, _)| own == name).map(|&(_, id)| id)
    }

    /// Files that are read by their path go by their folder's name.
    pub fn table(&self) -> Option<String> {
        if !self.is_scan() {
            return None;
        }
        let words: Vec<&str> = self.name.split_whitespace().collect();
        let named = match words[..] {
            ["BatchScan", name] | [_, _, name] => table_name(name),
            ["BatchScan"] => self.text.split([' ', '[']).nth(1).filter(|name| name.contains('.')).and_then(table_name),
            _ => self.text.split_once("HiveTableRelation ").and_then(|(_, rest)| table_name(rest.split(',').next()?)),
        };
        named.or_else(|| table_at(self.location.split_once('[')?.1.split([',', ']']).next()?))
    }

    /// The type of one of a scan's columns.
    pub fn type_of(&self, column: &str) -> Option<&str> {
        let mut fields = expression::items(self.schema.strip_prefix("struct<")?.strip_suffix('>')?).into_iter();
        fields.find_map(|field| field.split_once(':').filter(|(name, _)| *name == column).map(|(_, kind)| kind))
    }

    fn is_subquery(&self) -> bool {
        self.kind().contains("Subquery")
    }

    /// What an operator does, without its constants and without the way in which Spark chose to do it.
    fn step(&self) -> Option<Step> {
        let kind = self.operator()?;
        let join_type = JOIN_TYPES.into_iter().find(|word| kind == OperatorKind::Join && self.text.contains(word));
        let names = expression::lists(&self.text).flat_map(expression::names).map(str::to_owned).collect();
        Some(Step { kind, join_type, names })
    }

    fn target(&self) -> Option<String> {
        let command = self.name.strip_prefix("Execute ").filter(|command| command.contains("InsertInto"))?;
        let argument = self.text.split_once(command)?.1.trim_start().split(',').next()?;
        table_name(argument).or_else(|| table_at(argument))
    }
}

fn table_name(text: &str) -> Option<String> {
    let name = text.trim_start_matches('[').replace('`', "").to_lowercase();
    let is_name = !name.is_empty() && name.chars().all(|next| next.is_alphanumeric() || "_.".contains(next));
    is_name.then(|| name.trim_start_matches("spark_catalog.").to_owned())
}

/// The rest of a path may hold a password or a partition's value.
fn table_at(path: &str) -> Option<String> {
    let (_, path) = path.split_once("://").map_or(Some(("", path)), |(_, rest)| rest.split_once('/'))?;
    let folders: Vec<&str> = path.split('/').filter(|it| !it.is_empty()).take_while(|it| !it.contains('=')).collect();
    match folders[..] {
        [.., last] if last.ends_with("...") || last.contains([':', '@', '?']) => None,
        [.., database, table] if database.ends_with(".db") => {
            Some(format!("{}.{table}", &database[..database.len() - 3]))
        }
        [.., last] => Some(last.to_owned()),
        [] => None,
    }
}
