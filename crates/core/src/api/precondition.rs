//! What must hold for a rewrite to be equal and useful. Each is also the reason that the user reads when it does not.

use unskew_words::{Note, note};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Precondition {
    DeterministicKey,
    KnownKeyTypes,
    ExactComparison,
    OneTypeAcrossJoins,
    SimpleVariables,
    NoCommaBeforeOuterJoin,
    PlainUsing,
    ResolvedNames,
    KnownColumns,
    SingleRelationToCopy,
    OneHeavySide,
    NoSemiJoinLookup,
    ColumnsToHash,
    NoNeedForCbo,
    NoWholeMap,
    OnlyEqualities,
    RepeatableInput,
    LookupNotPreserved,
    NoLaterOuterJoin,
    KeyCannotRaise,
    StoredKeyToFilter,
    NoCircularKey,
    OneSplit,
    NoUnionInHiveWrite,
    UnionFitsHere,
    SameColumns,
    NotEditedByHand,
    RowsDiffer,
    SmallHotLookup,
    OneSidedKey,
    ExactKey,
    NothingRandom,
    HotRowsDiffer,
    SubqueryFitsHere,
    NamedColumns,
    PlainGrouping,
    CombinableAggregates,
    SpareDigits,
    MapSideAggregation,
    WindowOverRows,
    OnlyWindow,
    FewSurvivors,
    PartitionKeyCannotRaise,
    CurrentFix,
    FreePlacement,
    NoBuckets,
    NoSortedPartitions,
    Gain,
    LinearSize,
    KnownConstructs,
    NoLambdaInKey,
    SameMeaning,
    OutsideViews,
    NothingToFold,
    /// One that a single rewrite has. `Explanation::reason` says which.
    Other,
    NoCounterexample,
    OneOrder,
    OrderCanBeCut,
    KnownTimestamps,
    NoCommentToLose,
    NoMerge,
    InnerOrLeftJoin,
    FewArms,
    PlainArms,
    ConditionCannotRaise,
    RangesNotPreserved,
    RangeOfNumbers,
    ShortRanges,
    PlainGroupingSets,
    SoundWindows,
    NoDecimalAverage,
    PlainWindows,
    DistinctSortKeys,
    NoProductWhenStrict,
    PlainAntiJoins,
    LoneNotIn,
    KeyOutsideOr,
    NoNullSafeKey,
}

impl Precondition {
    /// What does not hold, and what to do instead.
    pub fn reason(self) -> &'static str {
        self.note().template()
    }

    pub(crate) fn note(self) -> Note {
        match self {
            Self::Gain => note!(
                "gain",
                "The rewrite would leave the heaviest reducer nearly as it is. Filter the hottest key out, or use fewer reducers.",
                "改写后最重的 reducer 几乎不会变轻。请过滤掉最热的取值，或减少 reducer 个数。"
            ),
            Self::NothingToFold => note!(
                "nothing-to-fold",
                "A condition computes with the key. Spark would put the one hot value in its place and compute that \
                 while planning, where under ANSI it can raise an error. Use --strategy salt.",
                "有条件用到了关联字段的计算结果。Spark 会代入唯一的热点值并在生成执行计划时求值，在 ANSI 模式下可能因此\
                 报错。请改用 --strategy salt。"
            ),
            Self::LinearSize => note!(
                "linear-size",
                "The rewrite reads its input twice, and other fixes already do so inside that input, so the reads would double \
                 again. Store a part of the statement in a table first.",
                "改写后输入要读两遍，而输入内部已有同样要读两遍的改写，读取次数会再次翻倍。请先把语句的一部分落成表。"
            ),
            Self::KnownConstructs => note!(
                "known-constructs",
                "The rewrite would move or copy SQL whose meaning it is not known to keep.",
                "改写要移动或复制的 SQL 中，有无法确定能保持原意的写法。"
            ),
            Self::NoLambdaInKey => note!(
                "no-lambda-in-key",
                "The join's condition holds a lambda, whose parameter could hide a table in the rewrite's copy of it. Compute \
                 that value in a subquery.",
                "关联条件中有 lambda 表达式，改写复制它时，其参数可能遮蔽同名的表。请在子查询中先算出这个值。"
            ),
            Self::SameMeaning => note!(
                "same-meaning",
                "A name or a variable would mean something else in the rewritten statement.",
                "改写后，某个名称或变量的含义会发生变化。"
            ),
            Self::OutsideViews => note!(
                "outside-views",
                "The shuffle lies in a view. Run `unskew fix` on the view's definition.",
                "这次 shuffle 位于视图内部。请对视图的定义运行 `unskew fix`。"
            ),
            Self::OneOrder => note!(
                "one-order",
                "The window functions on this key sort its rows in different ways, and one cut into blocks cannot \
                 serve them all. Give each order a SELECT of its own.",
                "这个分组上的窗口函数排序方式不同，同一种分块无法同时适用。请把每种排序放到单独的 SELECT 中。"
            ),
            Self::OrderCanBeCut => note!(
                "order-can-be-cut",
                "The first ORDER BY value has a type that cannot be cut into blocks in its order (floating point, \
                 CHAR, a very wide DECIMAL, a nested type or a collation). Sort by an integer, a DECIMAL, a STRING or \
                 a time.",
                "ORDER BY 第一项的类型（浮点数、CHAR、位数很多的 DECIMAL、嵌套类型或带排序规则的字符串）无法按顺序\
                 分块。请按整数、DECIMAL、STRING 或时间排序。"
            ),
            Self::KnownTimestamps => note!(
                "known-timestamps",
                "How a TIMESTAMP sorts changed in Hive 3.1, and the blocks must follow it. Give --engine-version.",
                "Hive 3.1 改变了 TIMESTAMP 的排序方式，分块必须与之一致。请用 --engine-version 指明版本。"
            ),
            Self::NoCommentToLose => note!(
                "no-comment-to-lose",
                "A comment stands inside the SQL that the rewrite would replace. Move it out of that expression.",
                "改写要替换的 SQL 内部有注释。请把注释移到这个表达式之外。"
            ),
            Self::KeyOutsideOr => note!(
                "key-outside-or",
                "The join's equality stands in each arm of an OR. Write it once, as `a = b AND (... OR ...)`, which gives \
                 the same rows, and fix again.",
                "关联的等值条件写在 OR 的每个分支里。请把它提出来，写成 `a = b AND (... OR ...)`（结果不变），再重新运行 fix。"
            ),
            Self::NoNullSafeKey => note!(
                "no-null-safe-key",
                "Hive 1 fails on some rewritten joins by `<=>`. If one side has no NULL key, write `=`, and fix again.",
                "用 `<=>` 的关联改写后，在 Hive 1 上可能运行失败。如果有一侧的关联字段没有空值，请改成 `=`，再重新运行 fix。"
            ),
            Self::NoMerge => note!(
                "no-merge",
                "A MERGE is measured but not rewritten, since a second source row for one target row is an error \
                 there. Rows with a hot key that can match nothing, as NULL cannot, may be kept out of it: INSERT \
                 those of the source apart, and UPDATE or DELETE those of the target apart. For keys that match, that \
                 changes the result.",
                "MERGE 只测量、不改写，因为一个目标行匹配到多个源行会报错。如果热点值不可能匹配（如空值），可以把这\
                 些行分开处理：源表的行单独 INSERT，目标表的行单独 UPDATE 或 DELETE。对能匹配的取值，这样做会改变结\
                 果。"
            ),
            Self::InnerOrLeftJoin => note!(
                "inner-or-left-join",
                "One join for each arm of the OR is equal only for an inner or a LEFT join, with no RIGHT or FULL \
                 join after it. Turn the join around, or move it into a subquery.",
                "把 OR 的每个分支拆成一个关联，只对 INNER JOIN 和 LEFT JOIN 等价，且之后不能再有 RIGHT JOIN 或 FULL JOIN。\
                 请调换两侧的位置，或把这个关联移到子查询中。"
            ),
            Self::FewArms => note!(
                "few-arms",
                "The OR has more than six arms, and each would read the input again. Explode the candidate keys of \
                 one side into rows, and join on those.",
                "OR 的分支超过六个，而每个分支都要把输入再读一遍。请把一侧的各个候选字段展开成多行，再按它关联。"
            ),
            Self::PlainArms => note!(
                "plain-arms",
                "In a LEFT JOIN, the first arm must have `=` with a column of the right table. The others may hold \
                 only `=` between like types, and conditions on one side.",
                "对于 LEFT JOIN，第一个分支必须有与右表某列的 `=` 条件；其余分支只能包含同类型之间的 `=`，以及只涉\
                 及一侧的条件。"
            ),
            Self::ConditionCannotRaise => note!(
                "condition-cannot-raise",
                "The rewrite computes the condition on other rows than the join does, and under ANSI its arithmetic \
                 or casts could raise an error there. Compute those values in a subquery, and compare its columns.",
                "改写后，关联条件会在原来不会计算的行上计算，在 ANSI 模式下其中的运算或类型转换可能报错。请在子查询\
                 中先算出这些值，再比较得到的列。"
            ),
            Self::RangesNotPreserved => note!(
                "ranges-not-preserved",
                "The join puts out the rows with the ranges whether or not they match, or only once, so they cannot \
                 be copied for their bins. Join the other way round, and add the unmatched rows apart.",
                "这个关联会保留区间一侧未匹配的行，或者每行只输出一次，因此不能把它们按桶复制。请先做内关联，再单独\
                 补上未匹配的行。"
            ),
            Self::RangeOfNumbers => note!(
                "range-of-numbers",
                "Only ranges of integers, DECIMALs, dates or timestamps can be cut into bins, with both bounds and \
                 the value of one kind. Cast all three.",
                "只有整数、DECIMAL、日期或时间戳的区间才能分桶，而且两个端点和被比较的值必须是同一类。请把三者都转\
                 换成这样的类型。"
            ),
            Self::ShortRanges => note!(
                "short-ranges",
                "So many ranges cover most of the values that bins would leave nearly as many pairs, or copy far too \
                 many rows. Join the long ranges apart.",
                "覆盖大部分取值的区间太多，分桶后要比较的次数几乎不变，或者要复制的行太多。请把这些长区间单独关联。"
            ),
            Self::PlainGroupingSets => note!(
                "plain-grouping-sets",
                "The first stage numbers the grouping sets itself, so the SELECT may use neither grouping() nor \
                 grouping__id, and its sets must be distinct lists of expressions, at most 64. Tell the totals apart \
                 by their NULLs, or write each grouping as a query of its own.",
                "第一阶段会自行给分组集编号，因此 SELECT 中不能使用 grouping() 或 grouping__id，各分组集必须是互不\
                 相同的表达式列表，且不超过 64 个。请改用空值来区分汇总行，或把每种分组写成单独的查询。"
            ),
            Self::SoundWindows => note!(
                "sound-windows",
                "Before version 2, Hive lacks a window frame that this rewrite needs, or computes the rewritten \
                 window wrongly. Filter the hot keys out, which changes the result, or use a later engine.",
                "Hive 2 之前的版本缺少这种改写所需的窗口范围，或者会把改写后的窗口算错。请过滤掉热点值（这会改变结\
                 果），或改用较新的引擎。"
            ),
            Self::NoDecimalAverage => note!(
                "no-decimal-average",
                "On Hive 3, the digits of a DECIMAL's avg depend on the cost-based optimizer, and the rewrite would \
                 change them. Write it as sum over count, and fix again.",
                "在 Hive 3 上，DECIMAL 的 avg 保留几位小数取决于是否走 CBO（基于代价的优化器），改写会改变它。请写\
                 成 sum 除以 count，再重新运行 fix。"
            ),
            Self::PlainWindows => note!(
                "plain-windows",
                "Hive's vectorized windows give wrong values for such queries. Put `SET \
                 hive.vectorized.execution.ptf.enabled=false;` before the statement, and fix it again.",
                "Hive 的向量化窗口对这类查询会算出错误的值。请在语句前加上 `SET hive.vectorized.execution.ptf.enabled=false;` \
                 后重新修复。"
            ),
            Self::DistinctSortKeys => note!(
                "distinct-sort-keys",
                "The window names one expression twice in PARTITION BY and ORDER BY, and Hive may then sort in the \
                 wrong direction.",
                "窗口在 PARTITION BY 和 ORDER BY 中两次使用同一个表达式，Hive 此时可能按错误的方向排序。"
            ),
            Self::NoProductWhenStrict => note!(
                "no-product-when-strict",
                "With one hot value Hive takes the join of the hot rows for a Cartesian product, which its strict \
                 mode refuses.",
                "只有一个热点值时，Hive 会把热点行的关联当作笛卡尔积，而严格模式不允许笛卡尔积。"
            ),
            Self::PlainAntiJoins => note!(
                "plain-anti-joins",
                "Hive 4 makes an anti join of this, which loses rows with a NULL key, so a rewrite could give other \
                 rows. Put `SET hive.auto.convert.anti.join=false;` before the statement, and fix it again.",
                "Hive 4 会把它转成 anti join，从而丢掉关联字段为 NULL 的行，改写后的结果可能不同。请在语句前加上 `SET hive.auto.convert.anti.join=false;` \
                 后重新修复。"
            ),
            Self::LoneNotIn => note!(
                "lone-not-in",
                "Hive's planner may fail on the joins for a NOT IN beside another subquery. If neither the list nor the \
                 value can be NULL, write it as NOT EXISTS, and fix it again.",
                "NOT IN 与其他子查询并列时，改写出的关联可能使 Hive 的优化器出错。如果列表和被比较的值都不可能为 NULL，\
                 请改写成 NOT EXISTS 后重新修复。"
            ),
            Self::Other => note!("other", "The rewrite does not fit this statement.", "这种改写不适用于这条语句。"),
            Self::DeterministicKey => note!(
                "deterministic-key",
                "The key depends on a random value, which a rewrite would compute a second time. Join on the real \
                 key, then fix again.",
                "关联字段依赖随机值，改写后会被再算一次。请改用真实的关联字段，再重新运行 fix。",
            ),
            Self::KnownKeyTypes => note!(
                "known-key-types",
                "The types of the keys are not known, and a hot value must be tested in the type that the join \
                 compares. Give the tables' definitions with --schema.",
                "关联字段的类型未知，而判断热点值必须使用关联时实际比较的类型。请用 --schema 提供建表语句。",
            ),
            Self::ExactComparison => note!(
                "exact-comparison",
                "The keys are compared in a way that a test for a hot value cannot follow exactly (mixed types, CHAR, \
                 floating point, or a value that does not fit the type). Cast both keys to one exact type, such as \
                 STRING or BIGINT.",
                "热点值的判断条件无法与关联字段的比较方式完全一致（类型混用、CHAR、浮点数，或取值超出类型范围）。请把\
                 两侧的关联字段转成同一种精确类型，如 STRING 或 BIGINT。",
            ),
            Self::OneTypeAcrossJoins => note!(
                "one-type-across-joins",
                "Hive may merge the joins on this key and compare them all in one type, and a rewrite could part \
                 them. Their types differ or are not known. Cast the keys to one type, or give --schema.",
                "Hive 可能把这个字段上的多个关联合并，并统一按一种类型比较，改写则可能把它们拆开，而这些字段的类型不一\
                 致或未知。请把关联字段转成同一类型，或提供 --schema。",
            ),
            Self::SimpleVariables => note!(
                "simple-variables",
                "A variable stands for more than a name or a value here, so the SQL that runs is not the SQL that was \
                 read. Write that part out.",
                "这里的变量代表的不只是一个名称或值，实际执行的 SQL 与解析到的不同。请把这部分直接写出来。",
            ),
            Self::NoCommaBeforeOuterJoin => note!(
                "no-comma-before-outer-join",
                "A comma join comes before a RIGHT or FULL join, which Hive and Spark group differently. Write CROSS \
                 JOIN or JOIN for the comma.",
                "RIGHT JOIN 或 FULL JOIN 之前有用逗号写的关联，Hive 和 Spark 对它的结合顺序不同。请把逗号改成 CROSS \
                 JOIN 或 JOIN。",
            ),
            Self::PlainUsing => note!(
                "plain-using",
                "USING or NATURAL must become ON for this rewrite, and here that could change what a name or a star \
                 means. Write the join with ON.",
                "改写需要把 USING 或 NATURAL 换成 ON，而在这里可能改变列名或 * 的含义。请改用 ON 写这个关联。",
            ),
            Self::ResolvedNames => note!(
                "resolved-names",
                "A name may refer to the lookup in a way that a subquery around it would break (a virtual column, \
                 db.table.column, or one name for two tables). Give each table an alias and use its real columns.",
                "维表包进子查询后，某些引用可能失效（虚拟列、“库.表.列”写法，或两张表同名）。请给每张表起别名，并只引\
                 用真实存在的列。",
            ),
            Self::KnownColumns => note!(
                "known-columns",
                "A star would take in the rewrite's helper columns, and its own columns are not all known by name. \
                 List the columns, or give --schema.",
                "查询中的 * 会带出改写添加的辅助列，而它原有的列名又不能全部确定。请显式列出各列，或提供 --schema。",
            ),
            Self::SingleRelationToCopy => note!(
                "single-relation-to-copy",
                "The lighter side is itself a join. One table of it can be copied only if the key is its columns, \
                 compared with `=`, and the unmatched rows of that side are dropped. Put the heavy table first, or \
                 make the other side one subquery.",
                "较轻的一侧本身是一个关联。只有当关联字段都是其中某一张表的列、用 `=` 比较、且该侧未匹配的行不保留\
                 时，才能复制这张表。请把大表放在最前面，或把另一侧写成一个子查询。"
            ),
            Self::OneHeavySide => note!(
                "one-heavy-side",
                "Each side has hot values of its own, and both can be spread only by a salt, on keys of like types. \
                 Use --strategy salt, or join those values apart.",
                "两侧各有自己的热点值，而只有在关联字段类型一致时，才能用加盐同时打散两侧。请使用 --strategy salt，\
                 或把这些值单独关联。"
            ),
            Self::NoSemiJoinLookup => note!(
                "no-semi-join-lookup",
                "The heavy side is the right of a semi or anti join, where only the presence of a key counts. Reduce \
                 it to its distinct keys in a subquery.",
                "倾斜侧是 SEMI JOIN 或 ANTI JOIN 的右表，这里只关心取值是否存在。请先在子查询中按关联字段去重。",
            ),
            Self::ColumnsToHash => note!(
                "columns-to-hash",
                "A salt is a hash of other stored columns of the heavy side, and none of a simple type is known. \
                 Select a column such as an id through to the join, or give --schema.",
                "盐值要由倾斜侧其他物理列的哈希算出，但没有找到简单类型的列。请把 id 之类的列一直带到关联处，或提供 \
                 --schema。",
            ),
            Self::NoNeedForCbo => note!(
                "no-need-for-cbo",
                "Before Hive 4 the rewrite's LATERAL VIEW, `<=>` or hint turns the cost-based optimizer off, and this \
                 statement needs it: for a subquery, a set operation, USING, an inequality in ON, or ORDER BY \
                 a column that is not selected. Store that part in a table first, or write it in another way.",
                "在 Hive 4 之前的版本中，改写用到的 LATERAL VIEW、`<=>` 或 hint 会关闭 CBO（基于代价的优化器），而这条语句\
                 中的子查询、集合运算、USING、ON 中的不等条件或按未选出的列排序依赖它。请先把这部分落成表，或换一种写法。"
            ),
            Self::NoWholeMap => note!(
                "no-whole-map",
                "The query uses a map of the lookup as a whole, and from Parquet Hive reads a NULL map as empty or as \
                 NULL depending on the plan, which a salt changes. Read only entries such as m['a'], or use \
                 --strategy split.",
                "查询整体使用了维表中的 map 列，而 Hive 读取 Parquet 时会因执行计划不同，把为 NULL 的 map 读成空 map 或 \
                 NULL，加盐会改变执行计划。请只取 m['a'] 这样的元素，或使用 --strategy split。",
            ),
            Self::OnlyEqualities => note!(
                "only-equalities",
                "The lighter side's unmatched rows are kept, so each copy of them must find a match, and a further \
                 condition in ON could prevent that. Move the condition into a subquery.",
                "非倾斜侧未匹配的行需要保留，所以复制出的每一份都必须匹配上，而 ON 中的其他条件可能使它匹配不上。请把\
                 该条件移到子查询中。",
            ),
            Self::RepeatableInput => note!(
                "repeatable-input",
                "The input would be read twice, and is not known to give the same rows twice (a random or unknown \
                 function, LIMIT, a sample, a ranking, or a table of unknown kind). Store it in a table first.",
                "改写后输入要读两遍，但无法确定两遍读到的数据相同（含随机或未知函数、LIMIT、抽样、排名，或表的类型未\
                 知）。请先把它落成一张表。",
            ),
            Self::LookupNotPreserved => note!(
                "lookup-not-preserved",
                "The join keeps the lighter side's unmatched rows, which a split would repeat. Use --strategy salt.",
                "这个关联要保留非倾斜侧未匹配的行，拆分后这些行会重复。请使用 --strategy salt。",
            ),
            Self::NoLaterOuterJoin => note!(
                "no-later-outer-join",
                "A later RIGHT or FULL join would repeat its unmatched rows in both halves of a split. Use --strategy \
                 salt.",
                "拆分后，后面的 RIGHT JOIN 或 FULL JOIN 会在两个分支中重复输出未匹配的行。请使用 --strategy salt。",
            ),
            Self::KeyCannotRaise => note!(
                "key-cannot-raise",
                "The rewrite computes the key earlier than the join does, and under ANSI this key can raise an error \
                 on rows that the join never sees. Use --strategy salt in place of a split, or write the key with \
                 try_cast.",
                "改写会提前计算关联字段，在 ANSI 模式下，原本到不了关联的行可能因此报错。请用 --strategy salt 代替拆\
                 分，或在关联字段中改用 try_cast。",
            ),
            Self::StoredKeyToFilter => note!(
                "stored-key-to-filter",
                "The rewrite would filter on a computed key, which Hive's optimizer may never finish planning. Use \
                 --strategy salt in place of a split, or store the key in a column first.",
                "改写需要按计算出来的关联字段过滤，Hive 的优化器可能因此一直生成不出执行计划。请用 --strategy salt 代\
                 替拆分，或先把关联字段存成一列。",
            ),
            Self::NoCircularKey => note!(
                "no-circular-key",
                "The join conditions make a column equal to an expression of itself, and Hive's optimizer may never \
                 finish planning a rewrite of that. Store the expression in a column of its own first.",
                "关联条件使某一列等于由它自己算出的表达式，Hive 的优化器可能因此一直生成不出改写后的执行计划。请先把该表\
                 达式单独存成一列。",
            ),
            Self::OneSplit => note!(
                "one-split",
                "The SELECT is already split on another key. Use --strategy auto, which salts the others.",
                "这个 SELECT 已经按另一个关联字段拆分过了。请使用 --strategy auto，它会对其余关联加盐。",
            ),
            Self::NoUnionInHiveWrite => note!(
                "no-union-in-hive-write",
                "On Tez, a write that ends in UNION ALL makes subfolders that Spark reads as no rows. For a hot key, \
                 use --strategy salt.",
                "在 Tez 上，以 UNION ALL 结尾的写入会生成子目录，Spark 读不到其中的数据。对于热点值，请使用 --strategy salt。"
            ),
            Self::UnionFitsHere => note!(
                "union-fits-here",
                "A UNION ALL cannot stand in for this SELECT (it is a multi-insert, a subquery in an expression, or \
                 has names or hints that a union would not keep). Use --strategy salt.",
                "这个 SELECT 不能换成 UNION ALL（它属于多路插入、是表达式中的子查询，或带有 UNION 保留不了的列名或 \
                 hint）。请使用 --strategy salt。",
            ),
            Self::SameColumns => note!(
                "same-columns",
                "The engine does not give the rewritten statement the same columns as the original. Name every column \
                 of the select list with an alias.",
                "引擎给出的列在改写前后不一致。请给 SELECT 列表中的每一列都起别名。",
            ),
            Self::NotEditedByHand => note!(
                "not-edited-by-hand",
                "The statement holds an earlier fix that is not as unskew would write it here. Restore the plain \
                 join, then fix again.",
                "语句中有之前的改写，但与 unskew 在这里会生成的写法不一致。请先还原成普通的关联，再重新运行 fix。",
            ),
            Self::RowsDiffer => note!(
                "rows-differ",
                "The hot rows are alike in every column that can be hashed, so no salt spreads them. Use --strategy \
                 split, or aggregate the rows before the join.",
                "热点行在所有可取哈希的列上都相同，加盐也打散不了。请使用 --strategy split，或先聚合再关联。",
            ),
            Self::SmallHotLookup => note!(
                "small-hot-lookup",
                "The lookup has too many rows with the hot keys to broadcast them. Use --strategy salt.",
                "维表中热点值对应的行太多，无法广播。请使用 --strategy salt。",
            ),
            Self::ExactKey => note!(
                "exact-key",
                "A key or a counted value has a type whose equality a rewrite cannot follow exactly (floating point, \
                 CHAR, a nested type or a collation). Cast it to an exact type, such as STRING or BIGINT.",
                "分组、分区字段或被计数的值属于改写无法精确判等的类型（浮点数、CHAR、嵌套类型或带排序规则的类型）。请\
                 转成精确类型，如 STRING 或 BIGINT。",
            ),
            Self::NothingRandom => note!(
                "nothing-random",
                "A key or an argument calls a random or unknown function, which the rewrite would compute a second \
                 time. Store its value in a table first, or use a hash of the row.",
                "分组、分区字段或函数参数调用了随机或未知函数，改写后会被再算一次。请先把它的值落表，或改用行的哈希。",
            ),
            Self::HotRowsDiffer => note!(
                "hot-rows-differ",
                "The hot rows are alike in every column that can be hashed, so no salt spreads them. Select a column \
                 such as an id through to here, or aggregate the rows first.",
                "热点行在所有可取哈希的列上都相同，加盐也打散不了。请把 id 之类的列一直带到这里，或先做聚合。",
            ),
            Self::SubqueryFitsHere => note!(
                "subquery-fits-here",
                "The rewrite moves FROM and WHERE into a subquery, and here a name could then mean something else (a \
                 multi-insert, a subquery in an expression, a star after USING, a virtual column, or an alias named \
                 like a column). Move the rows into a subquery yourself, with a distinct name for each column.",
                "改写会把 FROM 和 WHERE 移入子查询，在这里可能改变某些名称的含义（多路插入、表达式中的子查询、USING 之\
                 后的 *、虚拟列，或与列同名的别名）。请手动把这部分写成子查询，并保证列名互不相同。",
            ),
            Self::NamedColumns => note!(
                "named-columns",
                "The engine names a column without an alias after its expression, which the rewrite changes. Give \
                 every column of the select list an alias, and no two the same.",
                "引擎按表达式给没有别名的列命名，而改写会改变表达式。请给 SELECT 列表中的每一列起别名，且不要重名。"
            ),
            Self::PlainGrouping => note!(
                "plain-grouping",
                "With ROLLUP, CUBE or GROUPING SETS a row counts in several groups, so one salted stage cannot serve \
                 them all. Write each grouping as a query of its own.",
                "使用 ROLLUP、CUBE 或 GROUPING SETS 时，一行会计入多个分组，一个加盐阶段无法同时适用。请把每种分组\
                 写成单独的查询。"
            ),
            Self::CombinableAggregates => note!(
                "combinable-aggregates",
                "Only count, sum, avg, min and max, of simple types and without FILTER, are known to combine exactly. \
                 Compute the other aggregates in a query of their own.",
                "只有作用于简单类型且不带 FILTER 的 count、sum、avg、min、max 能保证分阶段聚合的结果不变。请把其他聚合\
                 放到单独的查询中计算。",
            ),
            Self::SpareDigits => note!(
                "spare-digits",
                "A DECIMAL is so wide that a second stage could overflow or round differently. Cast it to at most 28 \
                 digits for sum, or 14 for avg.",
                "DECIMAL 的精度太高，第二阶段可能溢出或产生不同的舍入。请降低精度：sum 最多 28 位，avg 最多 14 位。",
            ),
            Self::MapSideAggregation => note!(
                "map-side-aggregation",
                "The rewrite's own aggregate would be as skewed as this shuffle while hive.map.aggr is off. Switch it \
                 on.",
                "hive.map.aggr 关闭时，改写中新增的聚合会和这次 shuffle 一样倾斜。请开启它。"
            ),
            Self::WindowOverRows => note!(
                "window-over-rows",
                "The window runs over the groups of its own SELECT. Move the GROUP BY into a subquery.",
                "窗口函数作用在同一个 SELECT 的分组结果上。请把 GROUP BY 移到子查询中。",
            ),
            Self::OnlyWindow => note!(
                "only-window",
                "Another window function in this SELECT needs the rows that a first ranking would drop. Compute it in \
                 a SELECT of its own.",
                "这个 SELECT 中的其他窗口函数需要用到会被第一轮排名筛掉的行。请把它放到单独的 SELECT 中计算。",
            ),
            Self::FewSurvivors => note!(
                "few-survivors",
                "So many rows are kept for each key, or tie for the first ranks, that a second ranking would be as \
                 skewed as the first. Keep fewer, or add a column that breaks the ties to ORDER BY.",
                "每组保留的行或并列靠前的行太多，第二轮排名会和第一轮一样倾斜。请少保留一些行，或在 ORDER BY 中加一列\
                 来消除并列。",
            ),
            Self::PartitionKeyCannotRaise => note!(
                "partition-key-cannot-raise",
                "The rewrite computes the key and the aggregated values on rows that a filter keeps from the window, \
                 and under ANSI they could raise an error there. Use try_cast, or store the rows in a table first.",
                "改写会在原本开窗前就被过滤掉的行上计算分区字段和被聚合的值，在 ANSI 模式下可能因此报错。请改用 \
                 try_cast，或先把数据落表。",
            ),
            Self::CurrentFix => note!(
                "current-fix",
                "An earlier fix spreads other keys than those that are hot now. Restore the plain window, then fix \
                 again.",
                "之前的改写打散的不是现在的热点值。请先还原成普通的开窗写法，再重新运行 fix。",
            ),
            Self::FreePlacement => note!(
                "free-placement",
                "SORT BY, CLUSTER BY, LIMIT, TRANSFORM or a query above may rely on all rows of a key being in one \
                 task. If none does, add a hash of the row to the key by hand.",
                "SORT BY、CLUSTER BY、LIMIT、TRANSFORM 或外层查询可能要求取值相同的行落在同一个 task 中。如果确认没有\
                 这种依赖，请手动在分发字段中加上行的哈希。",
            ),
            Self::NoBuckets => note!(
                "no-buckets",
                "The table that is written has buckets, which decide where each row goes. Give it more buckets, or \
                 bucket it by a column without hot values.",
                "目标表是分桶表，每行的去向由分桶决定。请增加桶数，或改用没有热点值的列分桶。",
            ),
            Self::NoSortedPartitions => note!(
                "no-sorted-partitions",
                "Hive shuffles this insert by its partition columns whatever DISTRIBUTE BY says. Set \
                 hive.optimize.sort.dynamic.partition=false (from Hive 4 on, \
                 hive.optimize.sort.dynamic.partition.threshold=-1), then fix again.",
                "无论 DISTRIBUTE BY 怎么写，Hive 都会按分区字段对这次写入做 shuffle。请设置 \
                 hive.optimize.sort.dynamic.partition=false（Hive 4 起为 \
                 hive.optimize.sort.dynamic.partition.threshold=-1），再重新运行 fix。",
            ),
            Self::NoCounterexample => note!(
                "rewrite-differs",
                "The rewrite gave other rows than the statement on generated tables. That is a bug in unskew, so please \
                 report it; the statement is left as it was.",
                "在生成的数据上，改写后的结果与原语句不同。这是 unskew 的缺陷，请向我们反馈；语句保持原样。",
            ),
            Self::OneSidedKey => note!(
                "one-sided-key",
                "The key is frequent on both sides, and the join makes over a thousand times the rows that it reads, \
                 or no salt can tell those rows apart. If those matches are not meant, filter the key out of one \
                 side, or make one side unique. That changes the result.",
                "这个取值在两侧都很多，关联输出的行数是输入的一千倍以上，或者这些行无法靠加盐区分。如果这些匹配并非\
                 本意，请在一侧过滤掉该取值，或先对一侧去重。这会改变结果。"
            ),
        }
    }
}
