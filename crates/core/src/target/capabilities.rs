//! The differences between engines that bear on whether a rewrite is equal.

use super::Target;
use crate::Dialect;

impl Target<'_> {
    /// Under ANSI, casts and arithmetic raise an error where they would give NULL.
    pub fn has_ansi_mode(self) -> bool {
        self.is_spark()
    }

    /// Where no setting says whether ANSI mode is on.
    pub fn is_known_to_default_to_ansi(self) -> bool {
        self.is_spark() && self.version.major.is_some_and(|major| major >= 4)
    }

    /// In one SELECT. With more, Hive 2.1 fails over a join with a LIMIT.
    pub fn most_distinct_counts(self) -> Option<usize> {
        self.may_be_hive_before(4).then_some(9)
    }

    /// Hive 1 folds a key that a filter says is NULL into one without a type, and then cannot start a join of its own on it.
    pub fn may_fail_on_null_safe_keys(self) -> bool {
        self.dialect == Dialect::Hive && self.is_before(2, 0)
    }

    /// Spark refuses to hash a map.
    pub fn hashes_any_type(self) -> bool {
        !self.is_spark()
    }

    /// Hive names a column without an alias by its position, unless it is a column or a window function.
    pub fn names_columns_after_expressions(self) -> bool {
        self.is_spark()
    }

    /// The optimizer of Hive 2.1 calls a result's column `c1` where a subquery's, and any without it, is `_c1`.
    pub fn drops_underscore_of_made_up_names(self) -> bool {
        self.may_be_hive_before(3) && !matches!(self.version.major.zip(self.version.minor), Some((2, 3..)))
    }

    /// Hive's strict checks refuse `text = 0L`, though up to version 3 they let a join of text with a BIGINT pass.
    pub fn may_refuse_text_against_bigint(self) -> bool {
        !self.is_spark()
    }

    /// Hive puts all names in lower case.
    pub fn keeps_letter_case(self) -> bool {
        self.is_spark()
    }

    /// Hive takes a generator only as the one item of a select list.
    pub fn allows_generators_among_items(self) -> bool {
        self.is_spark()
    }

    /// On Spark, a backslash at the end of a `--` comment makes the next line a part of it.
    pub fn continues_comments(self) -> bool {
        self.is_spark()
    }

    /// A setting under which the engine reads names or literals in another way than we do.
    pub fn other_syntax(self) -> Option<&'static str> {
        let switches = [
            "spark.sql.caseSensitive",
            "spark.sql.parser.escapedStringLiterals",
            "spark.sql.ansi.doubleQuotedIdentifiers",
        ];
        switches.into_iter().find(|switch| self.is_spark() && self.is_set(switch, "true"))
    }

    pub fn allows_repeated_names_in_subquery(self) -> bool {
        self.is_spark()
    }

    /// Hive's versions may not agree on a star over several USING joins, or on the column where the right side is kept.
    pub fn has_settled_using(self) -> bool {
        self.is_spark()
    }

    /// Hive makes one join of those that share a key, and compares all their keys in one type.
    pub fn merges_joins_on_one_key(self) -> bool {
        !self.is_spark()
    }

    /// Hive 4.1's optimizer can plan some filters and equalities without end.
    pub fn planner_may_loop(self) -> bool {
        !self.is_spark()
    }

    /// When Hive 4.1 makes an anti join of a LEFT JOIN, it fails on `IN` or `=` with a literal in ON.
    pub fn needs_null_safe_literals_in_on(self) -> bool {
        !self.is_spark()
    }

    /// Hive's vectorized Parquet reader gives `{}` for a NULL map, and its other readers give NULL.
    pub fn reads_null_maps_by_plan(self) -> bool {
        !self.is_spark()
    }

    /// Hive's optimizer loses the columns of an aggregate under a generator's argument.
    pub fn loses_aggregates_under_generators(self) -> bool {
        !self.is_spark()
    }

    /// Hive 4's vectorized Top N Key operator does not compute the expressions of PARTITION BY, and then drops rows that
    /// the window would have ranked first. Some builds of version 3 have it too.
    pub fn top_n_misreads_computed_keys(self) -> bool {
        self.dialect == Dialect::Hive && !self.is_before(3, 0)
    }

    /// Hive may plan each copy as stages of its own, and Tez fails a job of too many for its counters.
    pub fn reuses_equal_subqueries(self) -> bool {
        self.is_spark()
    }

    pub fn lateral_view_disables_cbo(self) -> bool {
        self.may_be_hive_before(4)
    }

    /// Hive's `substr` may count the halves of an emoji, and replaces bytes that are no UTF-8, while text sorts by its bytes.
    pub fn may_cut_characters_in_two(self) -> bool {
        !self.is_spark()
    }

    /// From Hive 3.1 on a TIMESTAMP is a date and a time of day, and sorts so when the clocks go back.
    pub fn timestamps_are_instants(self) -> Option<bool> {
        let is_known = self.dialect == Dialect::Hive && self.version.major.is_some();
        if self.is_spark() { Some(true) } else { is_known.then(|| self.is_before(3, 1)) }
    }

    /// Hive 1 has no frame that ends before the row, and gets `min` and `max` wrong in some rewritten windows.
    pub fn has_sound_windows(self) -> bool {
        self.is_spark() || !self.is_before(2, 0)
    }

    /// Hive's vectorized windows, on by default since version 3, fail or give other values for many an ordered window.
    pub fn may_vectorize_windows(self) -> bool {
        let switches = ["ptf.enabled", "reduce.enabled", "enabled"];
        let is_off = |switch: &&str| self.is_set(&format!("hive.vectorized.execution.{switch}"), "false");
        self.dialect == Dialect::Hive && !self.is_before(3, 0) && !switches.iter().any(is_off)
    }

    /// Hive takes a join whose key a filter pins to one value for a product, which its strict checks refuse.
    pub fn refuses_pinned_joins(self) -> bool {
        let is_strict =
            self.is_set("hive.mapred.mode", "strict") || self.is_set("hive.strict.checks.cartesian.product", "true");
        !self.is_spark() && !self.is_before(3, 0) && is_strict
    }

    /// Hive 4.1's anti join, of NOT EXISTS or of a LEFT JOIN that drops its matches, loses rows with a NULL key in some plans.
    pub fn may_lose_nulls_in_anti_joins(self) -> bool {
        self.dialect == Dialect::Hive && !self.is_before(4, 0) && !self.is_set("hive.auto.convert.anti.join", "false")
    }

    /// Hive may take a list of tables for a product once a semi join stands in it.
    pub fn allows_semi_join_in_list(self) -> bool {
        self.is_spark()
    }

    /// Hive sorts once by what a window names twice, and may take the direction of the second.
    pub fn merges_repeated_sort_keys(self) -> bool {
        !self.is_spark()
    }

    /// Hive has LEFT ANTI JOIN only from version 4 on, and plans a LEFT JOIN that drops its matches as one.
    pub fn has_anti_join(self) -> bool {
        self.is_spark()
    }

    /// Spark needs the whole subquery of NOT IN in each task, to know whether it has a NULL.
    pub fn broadcasts_not_in(self) -> bool {
        self.is_spark()
    }

    /// Without its cost-based optimizer, an old Hive cannot read USING, nor sort by a column that is left out.
    pub fn reads_some_joins_only_with_cbo(self) -> bool {
        self.dialect == Dialect::Hive && self.is_before(4, 0)
    }

    /// That optimizer makes a quotient of Hive 3's `avg`, which for a DECIMAL has other digits.
    pub fn types_averages_by_plan(self) -> bool {
        self.dialect == Dialect::Hive && self.is_before(4, 0) && !self.is_before(3, 0)
    }

    /// Nor can Hive before 2.2 read an inequality in ON without it.
    pub fn joins_on_inequalities_only_with_cbo(self) -> bool {
        self.dialect == Dialect::Hive && self.is_before(2, 2)
    }

    /// As `drops_underscore_of_made_up_names`, where that is known, and any rewrite may switch the optimizer on or off.
    pub fn names_columns_by_plan(self) -> bool {
        self.dialect == Dialect::Hive && self.is_before(2, 3) && !self.is_before(2, 0)
    }

    /// Spark 2 puts the tables into the name that it makes up for `nvl(t.a, 0)`.
    pub fn names_columns_after_their_tables(self) -> bool {
        self.is_spark() && self.is_before(3, 0)
    }

    /// That optimizer calls the second `k` of a result `k_1`. From Hive 4 on it stays switched on.
    pub fn numbers_repeated_names_only_with_cbo(self) -> bool {
        self.dialect == Dialect::Hive && self.is_before(4, 0) && !self.is_before(2, 0)
    }

    /// Hive 2 reads `FROM ((a) UNION ALL (b)) t`, but not once `a` is a union itself.
    pub fn parses_union_as_first_arm(self) -> bool {
        self.is_spark()
    }

    /// On Tez, a write that ends in UNION ALL makes subfolders that Spark reads as no rows.
    pub fn may_write_union_to_subfolders(self) -> bool {
        !self.is_spark()
    }
}
