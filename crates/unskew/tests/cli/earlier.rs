//! What earlier statements leave for later ones. `real::earlier` has servers execute the same scripts.

use crate::command::{Folder, Ran};

/// A script on the tables `n (v)`, which holds 1, 2 and 3, and `p (v, d)`, which holds 1 in `a` and 2 in `b`. Then a
/// query for a column `v`, and its values. `{db}` is the database in which the session begins.
pub const FOLLOWED: &[(&str, &str, &[i32])] = &[
    (
        "create table t as select v from n where v > 5; insert overwrite table t select v from n",
        "select v from t",
        &[1, 2, 3],
    ),
    ("create table if not exists n as select 9 v", "select v from n", &[1, 2, 3]),
    ("create table if not exists t as select 9 v; create table if not exists t as select 8 v", "select v from t", &[9]),
    ("create table t as select v from n; insert overwrite table n select 7", "select v from t", &[1, 2, 3]),
    ("create view w as select v from n; insert overwrite table n select 7", "select v from w", &[7]),
    (
        "insert into table n select v + 3 from n where v > 2; insert into table n select 1",
        "select v from n",
        &[1, 1, 2, 3, 6],
    ),
    ("insert overwrite table p partition (d = 'a') select 5", "select v from p", &[2, 5]),
    ("insert into table p partition (d) select 5, 'b'", "select v from p where d = 'b'", &[2, 5]),
    ("create table t (w string, v int); insert into table t (v, w) select 4, 'x'", "select v from t", &[4]),
    (
        "create table t like n; from n insert into table t select v where v < 2 insert into table n select 8",
        "select v from t",
        &[1],
    ),
    ("truncate table n; insert into table n select 4", "select v from n", &[4]),
    ("drop table n; create table n (v int); insert into table n select 4", "select v from n", &[4]),
    (
        "alter table n rename to t; create table n as select 9 v",
        "select v from t union all select v from n",
        &[1, 2, 3, 9],
    ),
    ("alter table n add columns (w int); insert into table n select 4, 5", "select nvl(w, v) v from n", &[1, 2, 3, 5]),
    ("create table t as select 9 v", "select v from {db}.t", &[9]),
    ("create view w (v) as select v * 2 x from n; use {other}", "select v from {db}.w", &[2, 4, 6]),
    ("set hivevar:make=insert overwrite table n select 6; ${hivevar:make}", "select v from n", &[6]),
];

/// The same for Spark's temporary views.
pub const TEMPORARY: &[(&str, &str, &[i32])] = &[
    ("create temporary view n as select v from {db}.n where v < 2", "select v from n", &[1]),
    ("create temporary view n as select v from n where v < 2", "select v from {db}.n", &[1, 2, 3]),
    ("create temporary view n as select 9 v; drop view n", "select v from n", &[1, 2, 3]),
    ("create temporary view w as select v from n; use {other}", "select v from w", &[1, 2, 3]),
    (
        "create temporary view w as select v from n; create temporary view n as select 9 v",
        "select v from w",
        &[1, 2, 3],
    ),
    (
        "create temporary view u as select 1 v; create temporary view w as select v from u;
         create or replace temporary view u as select 2 v",
        "select v from w",
        &[2],
    ),
    ("create temporary view u as select 1 v; alter view u as select 2 v", "select v from u", &[2]),
    ("create table t partitioned by (w) as select 1 w, 2 v; insert into t select 3, 4", "select v from t", &[2, 3]),
    (
        "create table t (v int, d string) using parquet partitioned by (d);
         insert into t select v, case v when 1 then '' when 2 then '__HIVE_DEFAULT_PARTITION__' else 'a' end from n",
        "select v from t where d is null",
        &[1, 2],
    ),
];

/// A query for just these values, which reads the same temporary views as `query`.
pub fn listing(values: &[i32], query: &str) -> String {
    let arms: String = values.iter().map(|value| format!("select {value} v union all ")).collect();
    format!("{arms}select v from ({query}) q where 1 = 0")
}

fn folder(more_schema: &str) -> Folder {
    let folder = Folder::new();
    let schema =
        "create table n (v int); create table p (v int) partitioned by (d string); create table f (id int, k int);";
    let rows: String = (0..4000).map(|id| format!("{id}\u{1}{}\n", id % 2 * id)).collect();
    folder
        .write("schema.sql", &format!("{schema}{more_schema}"))
        .write("data/n/0", "1\n2\n3\n")
        .write("data/f/0", &rows);
    folder.write("data/p/d=a/0", "1\n").write("data/p/d=b/0", "2\n");
    folder
}

const SOURCE: [&str; 6] = ["--data", "data", "--schema", "schema.sql", "--engine", "spark"];
const JOIN: &str = "select n.* from f left join n on f.k = n.v";

fn verify(a: &str, b: &str) -> Ran {
    folder("").verify(a, b, &SOURCE)
}

fn run(command: &str, script: &str) -> Ran {
    folder("").write("job.sql", script).unskew(&[&[command, "job.sql"], &SOURCE[..]].concat())
}

#[test]
fn a_table_is_read_as_the_script_leaves_it() {
    for (script, query, values) in FOLLOWED.iter().chain(TEMPORARY) {
        let with = |last: &str| format!("{script}; {last}").replace("{db}", "default").replace("{other}", "other");
        let ran = verify(&with(query), &with(&listing(values, query)));
        assert_eq!(ran.code, 0, "{script}: {ran:?}");
    }
}

#[test]
fn what_is_not_followed_is_never_equal() {
    for change in [
        "load data inpath '/new' into table n",
        "alter table n change v v bigint",
        "alter table n set location '/new'",
        "insert into n select my_udf(v) from n",
        "delete from n where v = 1",
        "insert into n select ? from n",
        "restore table n to version as of 1",
        "dfs -cp /new /warehouse/n",
        "source more.sql",
        "drop table n; create external table n (v int) location '/new'",
    ] {
        let script = |filter| format!("{change}; create view w as select v from n; select v from w {filter}");
        verify(&script(""), &script("where v < 100"))
            .exits(1)
            .says("Cannot tell")
            .says("n was read as it is stored now");
    }
    let dynamic = "insert overwrite table p partition (d) select 5, 'a'; select v from p";
    verify(dynamic, &format!("{dynamic} where v < 3")).exits(1).says("Cannot tell");
    let unsaid =
        "set spark.sql.sources.partitionOverwriteMode=dynamic; insert overwrite p select 5, 'a'; select v from p";
    verify(unsaid, &format!("{unsaid} where v < 3")).exits(1).says("Cannot tell");
    let made = "create table o (v int, d string) using parquet partitioned by (d); insert into o select v, 'a' from n";
    for overwrite in [
        "insert overwrite p select 5, 'a'; select v from p",
        &format!("{made}; insert overwrite o select 5, 'b'; select v from o"),
    ] {
        verify(overwrite, &format!("{overwrite} where v <> 4")).exits(1).says("Cannot tell");
    }
    let on_hive = |table: &str| {
        let script = format!("insert overwrite table {table}; select v from {}", &table[..1]);
        folder("").verify(&script, &format!("{script} where v <> 4"), &SOURCE[..4])
    };
    on_hive("p select 5, 'a'").exits(1).says("Cannot tell");
    on_hive("n select 5").exits(0);
    let star = "alter table p add columns (w int); select";
    verify(&format!("{star} * from p"), &format!("{star} v, d, w from p")).exits(1).says("Cannot tell");
}

#[test]
fn a_view_is_compared_again_once_its_tables_change() {
    let script =
        |filter| format!("create view w as select v from n {filter}; insert into n select 50; select v from w");
    verify(&script(""), &script("where v < 10")).exits(1).says("1 only in A");
}

#[test]
fn a_table_need_not_give_back_what_was_written() {
    let parted = "create table t partitioned by (k) as select v, '' k from n; select count(*) c from";
    verify(&format!("{parted} t where k = ''"), &format!("{parted} n")).exits(1).says("Different");
    for made in ["create table t (k char(5)); insert into t select 'a'", "create table t using csv as select 'a' k"] {
        let script = |item| format!("{made}; select {item} l from t");
        verify(&script("length(k)"), &script("length(trim(k))")).exits(1).says("Cannot tell");
    }
}

#[test]
fn ansi_mode_is_not_taken_for_what_local_files_do() {
    let script = |mode, limit| format!("set spark.sql.ansi.enabled={mode}; select v from n limit {limit}");
    verify(&script(true, 8), &script(true, 9)).exits(1).says("Cannot tell");
    verify(&script(false, 8), "select v from n").exits(0);
}

#[test]
fn nor_is_ansi_mode_that_no_statement_switches_on() {
    let verify = |a: &str, b: &str, more: &[&str]| folder("").verify(a, b, &[&SOURCE[..], more].concat());
    // With ANSI on, the first gives 1.
    let (a, b) = ("select coalesce('01', v) c from n", "select '01' c from n");
    let (on, off) = ("spark.sql.ansi.enabled=true", "spark.sql.ansi.enabled=false");
    for more in [["--hiveconf", on], ["--engine-version", "4.0"]] {
        verify(a, b, &more).exits(1).says("Cannot tell").says("Not followed: spark.sql.ansi.enabled").says("with -u");
        verify(a, &format!("set {off}; {a}"), &more).exits(1).says("Cannot tell");
        verify(&format!("set {off}; reset; {a}"), &format!("set {off}; reset; {b}"), &more).exits(1);
        verify(&format!("set {off}; {a}"), &format!("set {off}; {b}"), &more).exits(0);
        verify(a, "select '1' c from n", &more).exits(1).says("Different").says("Not followed");
        let view = "create temporary view w as select coalesce('01', v) c from n";
        let later = |query| format!("{view}; set {off}; {query}");
        verify(&later("select c from w"), &later("select '01' c from w"), &more).exits(1).says("Cannot tell");
        verify(a, b, &[more[0], more[1], "--generated"]).exits(0).says("That is no proof");
    }
    verify(a, b, &["--engine-version", "4.0", "--hiveconf", off]).exits(0);
    verify(a, b, &["--engine-version", "3.5"]).exits(0);
}

#[test]
fn a_time_zone_of_the_command_line_counts_as_that_of_the_script() {
    let verify = |a, b, zone| {
        let setting = format!("spark.sql.session.timeZone={zone}");
        folder("").verify(a, b, &[&SOURCE[..], &["--hiveconf", &setting]].concat())
    };
    let (a, b) = ("select from_unixtime(0) t from n", "select '1970-01-01 00:00:00' t from n");
    verify(a, b, "Asia/Shanghai").exits(1).says("Cannot tell").says("Not followed: time zone");
    verify(a, b, "UTC").exits(0);
    verify("select hour('2026-01-01T20:00:00Z') h from n", "select 20 h from n", "Asia/Shanghai").exits(1);
}

#[test]
fn a_view_is_not_rewritten_for_columns_that_it_will_not_read() {
    let views = "create temporary view g as select * from f; create temporary view h as select * from g;
                 create temporary view j as select h.k from h left join n on h.k = n.v";
    run("fix", views).exits(0).says("-- unskew:");
    let replaced = format!("{views}; create or replace temporary view g as select 1 id, '00' k");
    run("fix", &replaced).exits(0).omits("-- unskew:");
}

#[test]
fn the_letter_case_of_a_name_counts_where_the_engine_shows_it() {
    verify("select v as Total from n", "select v as total from n").exits(1).says("column 1");
    folder("").verify("select v as Total from n", "select v as total from n", &SOURCE[..4]).exits(0);
}

#[test]
fn temporary_views_hide_no_difference() {
    let replaced = |v| {
        format!(
            "create temporary view u as select 1 v; create temporary view w as select v from u;
             create or replace temporary view u as select {v} v; select v from w"
        )
    };
    verify(&replaced(2), "select 2 v").exits(0);
    verify(&replaced(2), &replaced(3)).exits(1).says("Different");
    let hidden = "create temporary view n as select 1 v; select v from n; drop view n";
    verify(hidden, "select 1 v").exits(0);
    verify(&format!("{hidden}; drop table n"), "select 1 v").exits(1).says("drop table n");
    let filled = "insert into n select 5; select 1 v from n where v = 5";
    verify(&format!("create temporary table n as select 1 v; {filled}"), filled).exits(1);
}

#[test]
fn a_setting_that_the_comparison_cannot_show_is_never_equal() {
    let (clock, insert) = ("select from_unixtime(v) t from n", "insert overwrite table p partition (d) select 1, 'a'");
    for (setting, query) in [
        ("set time zone 'Asia/Tokyo'", clock),
        ("set spark.sql.session.timeZone=Asia/Tokyo", clock),
        ("set hivevar:spark.sql.session.timeZone=Asia/Tokyo", clock),
        ("set time zone 'Asia/Tokyo'", "insert into stamps select date '2026-01-01'"),
        ("set spark.sql.legacy.sizeOfNull=false", "select v from n"),
        ("set spark.sql.sources.partitionOverwriteMode=dynamic", insert),
        ("create temporary function abs as 'our.Abs'", "select abs(v) v from n"),
    ] {
        let script = format!("{setting}; {query}");
        verify(&script, query).exits(1).says("Cannot tell").says("A line 1: set");
        verify(&script, &format!("set mapred.reduce.tasks=9; {script}")).exits(0);
    }
    verify("set time zone 'UTC'; select v from n", "select v from n").exits(0);
    verify(&format!("set time zone 'Asia/Tokyo'; reset; {clock}"), clock).exits(0);
    let (zone, view) = ("set time zone 'Asia/Tokyo'", format!("create temporary view w as {clock}"));
    verify(&format!("{view}; {zone}; select t from w"), &format!("{zone}; {view}; select t from w")).exits(1);
}

#[test]
fn a_shared_setting_that_local_files_do_not_follow_is_never_equal() {
    let both = |setting: &str, query: &str| [format!("{setting}; {query}"), format!("{setting}; {query} limit 9")];
    for (setting, query) in [
        ("set time zone 'Asia/Tokyo'", "select v from n where from_unixtime(v) < '1970-01-01 05'"),
        ("set time zone 'Asia/Tokyo'", "select t from clock"),
        ("set `spark.sql.session.timeZone`=Asia/Tokyo", "select from_unixtime(v) t from n"),
        ("set `spark.sql.ansi.enabled`=`true`", "select v from n"),
        ("set spark.sql.legacy.sizeOfNull=false", "select v from n"),
        ("create temporary function abs as 'our.Abs'", "select abs(v) v from n"),
    ] {
        let (folder, [a, b]) = (folder("create view clock as select from_unixtime(v) t from n"), both(setting, query));
        folder.verify(&a, &b, &SOURCE).exits(1).says("Cannot tell").says("Not followed");
    }
    for setting in [
        "set our.day=1",
        "set hive.exec.parallel=true",
        "set spark.sql.sources.partitionOverwriteMode=dynamic",
        "set `spark.sql.ansi.enabled`=`false`",
        "set spark.sql.ansi.enabled=true; reset `spark.sql.ansi.enabled`",
    ] {
        let [a, b] = both(setting, "insert overwrite table p partition (d) select v, 'a' from n");
        verify(&a, &b).exits(0);
    }
}

#[test]
fn a_fix_that_cannot_be_verified_names_the_way_on() {
    let folder = folder("");
    folder.write("job.sql", &format!("set spark.sql.legacy.sizeOfNull=false; {JOIN}"));
    let ran = folder.unskew(&[&["fix", "job.sql", "--verify"], &SOURCE[..]].concat());
    ran.exits(1).says("with -u").says("Without --verify").omits("-- unskew:");
}

#[test]
fn a_view_that_both_make_and_only_one_reads_is_no_difference() {
    let view = |filter| format!("create temporary view w as select v from n where {filter}");
    let (a, query) = (format!("{}; select v from w", view("v = 1")), "select v from n where v = 1");
    verify(&a, &format!("{}; {query}", view("v = 1"))).exits(0);
    verify(&a, &format!("{}; {query}", view("v = 2"))).exits(1);
    verify(&a, &format!("{}; drop view w; {query}", view("v = 2"))).exits(0);
}

#[test]
fn a_star_is_not_listed_from_columns_that_have_changed() {
    let fix = |change: &str| {
        let script = format!("{change}; {JOIN}");
        let flags = [&["fix", "job.sql", "--strategy", "salt"], &SOURCE[..]].concat();
        folder("").write("job.sql", &script).unskew(&flags).exits(0).stdout
    };
    assert!(!fix("analyze table n compute statistics").contains("n.*"));
    for change in
        ["alter table n add columns (w int)", "alter table n replace columns (v int, w int)", "source more.sql"]
    {
        assert!(fix(change).contains("n.*"), "{change}");
    }
}

#[test]
fn skew_is_measured_in_what_earlier_statements_leave() {
    let renamed = JOIN.replace("from f", "from g f");
    run("diagnose", &format!("create table t as select * from f; alter table t rename to g; {renamed}")).exits(1);
    run("diagnose", &format!("insert overwrite table f select id, id from f; {JOIN}")).exits(0);
    run("diagnose", &format!("drop table f; {JOIN}")).exits(2).says("no table `f` after an earlier `drop`");
    run("diagnose", &format!("create table g (k int); load data inpath '/x' into table g; {renamed}"))
        .says("cannot tell which rows `g` holds")
        .omits("No skew found");
}

#[test]
fn the_last_name_for_the_number_of_reducers_counts() {
    let keys = ["mapred.reduce.tasks", "mapreduce.job.reduces", "spark.sql.shuffle.partitions"];
    for (first, last) in keys.into_iter().zip(keys.into_iter().cycle().skip(1)).flat_map(|(a, b)| [(a, b), (b, a)]) {
        run("diagnose", &format!("set {first}=1; set {last}=50; {JOIN}")).exits(1).says("50 reducers");
    }
    run("diagnose", &format!("set mapred.reduce.tasks=1; reset; {JOIN}")).exits(1).says("200 reducers");
}

#[test]
fn the_views_of_a_schema_can_be_read() {
    let views =
        "create view big (w) as select v from n where v > 1; use other; create view far as select w from default.big;
                 create view drawn as select rand() r from default.n";
    let folder = folder(views);
    folder.verify("select w v from other.far", "select 2 v union all select 3 v", &SOURCE).exits(0);
    folder.verify("use other; select w v from far", "select w v from big", &SOURCE).exits(0);
    let changed = |filter| format!("insert into n select 500; select w from other.far {filter}");
    folder.verify(&changed(""), &changed("where w < 100"), &SOURCE).exits(1).says("Cannot tell");
}
