//! Shapes that only measuring tells apart: subqueries, pairs, bytes and generators.

use crate::command::{Folder, Ran};

const TABLES: &str = "CREATE TABLE plays (id INT, song STRING, tags STRING);
CREATE TABLE songs (song STRING, first INT, last INT);";

/// Half the plays are of `hit`. Play 7 has 400 tags, and the first 200 songs cover the ids in steps of ten.
fn unskew(sql: &str, words: &[&str]) -> Ran {
    let tags = |id: u32| if id == 7 { "rock-pop|".repeat(400) } else { "rock".to_owned() };
    let song = |id: u32| if id.is_multiple_of(2) { "hit".to_owned() } else { format!("s{id}") };
    let plays: String = (0..2_000).map(|id| format!("{id},{},{}\n", song(id), tags(id))).collect();
    let songs: String = (0..600).map(|at| format!("s{at},{},{}\n", 10 * at, 10 * at + 9)).collect();
    let folder = Folder::new();
    folder.write("data/plays.csv", &format!("id,song,tags\n{plays}")).write("tables.sql", TABLES);
    folder.write("data/songs.csv", &format!("song,first,last\n{songs}")).write("job.sql", sql);
    let flags = ["job.sql", "--data", "data", "--schema", "tables.sql", "--reducers", "10", "--min-rows", "20"];
    folder.unskew(&[words, &flags].concat())
}

fn on_spark(sql: &str, words: &[&str]) -> Ran {
    unskew(sql, &[words, &["--engine", "spark"]].concat())
}

const UNKNOWN_SONGS: &str = "SELECT p.id FROM plays p WHERE NOT EXISTS (SELECT 1 FROM songs s WHERE s.song = p.song)";

#[test]
fn a_subquery_is_fixed_as_its_join() {
    on_spark(UNKNOWN_SONGS, &["fix", "--verify"]).exits(0).says("LEFT ANTI JOIN").says("Equal");
}

#[test]
fn hive_4_must_first_be_told_to_make_no_anti_join() {
    let setting = "SET hive.auto.convert.anti.join=false;";
    unskew(UNKNOWN_SONGS, &["fix", "--engine", "hive"]).says("loses rows").omits("unskew_match");
    unskew(&format!("{setting}\n{UNKNOWN_SONGS}"), &["fix", "--engine", "hive"]).exits(0).says("unskew_match");
}

#[test]
fn a_merge_is_measured_and_left_as_it_is() {
    let sql = "MERGE INTO songs s USING plays p ON s.song = p.song WHEN MATCHED THEN UPDATE SET last = p.id";
    on_spark(sql, &["diagnose"]).exits(1).says("'hit'").says("A MERGE is measured but not rewritten");
}

#[test]
fn only_short_ranges_get_bins() {
    let join = |high: &str| {
        format!(
            "SELECT p.id, s.song FROM plays p JOIN (SELECT song, first - {high} AS low, last AS high FROM songs) s \
             ON p.id BETWEEN s.low AND s.high"
        )
    };
    on_spark(&join("0"), &["fix", "--verify"]).exits(0).says("range-bins").says("Equal");
    let report = on_spark(&join("100000"), &["diagnose", "--output-format", "json"]).exits(1).json();
    assert_eq!(report["findings"][0]["fix"]["code"], "short-ranges");
}

#[test]
fn under_ansi_an_open_end_may_be_filled_in_with_a_value_of_its_type() {
    let until = |end: &str| {
        format!(
            "SET spark.sql.ansi.enabled=true;\nSELECT p.id FROM plays p JOIN songs s ON p.id BETWEEN s.first AND coalesce(s.last, {end})"
        )
    };
    on_spark(&until("9999"), &["fix"]).exits(0).says("range-bins");
    on_spark(&until("cast(s.song AS int)"), &["fix"]).exits(0).says("The script is unchanged");
}

#[test]
fn wide_rows_are_found_only_by_their_bytes() {
    let sql = "SELECT id, tags FROM (SELECT id, repeat(tags, 50) AS tags FROM plays) p DISTRIBUTE BY id";
    on_spark(sql, &["diagnose"]).exits(0).says("No skew found");
    on_spark(sql, &["diagnose", "--bytes"]).exits(1).says("wide-rows").says("'7'");
}

#[test]
fn stacked_explodes_are_measured_and_nested_ones_are_listed() {
    let first = "SELECT id, a, b FROM plays LATERAL VIEW explode(split(tags, '[|]')) x AS a";
    let second = |of: &str| format!("{first} LATERAL VIEW explode(split({of}, '-')) y AS b");
    on_spark(&second("tags"), &["diagnose"]).exits(1).says("exploding-rows").says("'7' (160,801)");
    on_spark(&second("a"), &["diagnose"]).exits(0).says("multiplies the rows").omits("No skew found");
}

#[test]
fn a_list_that_keeps_its_nulls_is_not_counted() {
    let sizes = |nulls: &str| format!("SELECT song, size(collect_list(id){nulls}) AS n FROM plays GROUP BY song");
    on_spark(&sizes(""), &["fix"]).exits(0).says("count(id)");
    on_spark(&sizes(" RESPECT NULLS"), &["fix"]).omits("count(id)");
    on_spark(&sizes(" RESPECT NULLS"), &["diagnose"]).omits("No skew found");
}

#[test]
fn too_many_pairs_within_even_keys_are_told_also_where_no_rewrite_fits() {
    let sql = "SELECT p.id FROM (SELECT *, id % 10 AS k FROM plays) p JOIN (SELECT *, id % 10 AS k FROM plays) q \
               ON p.k = q.k AND p.song BETWEEN q.song AND q.tags";
    on_spark(sql, &["diagnose", "--min-ratio", "1.9"]).exits(1).says("400,000 pairs").omits("No skew found");
}

#[test]
fn a_window_without_a_hot_key_keeps_its_partitions() {
    let rows = (0..20_190).map(|id| format!("{id},{}\n", if id < 2_500 { id % 100 } else { id.max(2_518) }));
    let folder = Folder::new();
    folder.write("data/plays.csv", &format!("id,song\n{}", rows.collect::<String>()));
    folder.write("job.sql", "SELECT id, count(*) OVER (PARTITION BY song) AS plays FROM plays");
    let line = "fix job.sql --data data --engine spark --min-ratio 1.1 --min-rows 1 --self-check off";
    folder.unskew(&line.split(' ').collect::<Vec<_>>()).exits(0).says("song is left as it is").omits("CROSS JOIN");
}

#[test]
fn a_finding_does_not_name_the_alias_that_a_subquery_would_get() {
    let sql = "SELECT p.id FROM plays p WHERE p.song IN (SELECT song FROM plays WHERE id < 2)";
    on_spark(sql, &["diagnose", "--strategy", "salt"]).exits(1).says("1 in the subquery");
}

#[test]
fn a_joins_salt_stays_out_of_the_probes_of_its_own_lookup() {
    let sql = "SELECT p.id FROM plays p LEFT JOIN songs s ON p.song = s.song AND s.first <> 3
        LEFT JOIN songs t ON p.id = t.first";
    let ran = unskew(sql, &["fix", "--strategy", "salt", "-v"]).exits(0).says("WHERE (s.first <> 3) AND");
    ran.omits("WHERE (s.first <> 3 -- unskew");
}

#[test]
fn an_added_stage_without_rows_is_not_taken_for_healthy() {
    let sql = "SELECT id, sum(id) OVER (PARTITION BY song ORDER BY id) AS so_far FROM plays WHERE id >= 0";
    let fixed = on_spark(sql, &["fix"]).exits(0).says("unskew_block").stdout;
    on_spark(&fixed.replace("id >= 0", "id < 0"), &["diagnose"]).says("no rows reach").omits("No skew found");
}

#[test]
fn group_by_all_is_by_the_columns_that_are_not_aggregated() {
    let sql = "SELECT song, size(collect_list(id)) AS n FROM plays GROUP BY ALL";
    on_spark(sql, &["diagnose"]).exits(1).says("'hit'");
    on_spark(sql, &["fix", "--verify"]).exits(0).says("count(id)").says("Equal");
}

#[test]
fn a_join_under_group_by_all_is_fixed() {
    let sql = "SELECT s.*, count(*) AS n FROM plays p LEFT JOIN songs s ON p.song = s.song GROUP BY ALL";
    on_spark(sql, &["fix", "--verify"]).exits(0).says("unskew_salt").says("Equal");
}

#[test]
fn an_earlier_join_keeps_the_key_that_it_has_in_the_arms_of_a_later_ones_or() {
    let sql = "SELECT p.id FROM plays p, songs s, plays q
        WHERE p.id = s.first AND q.song = p.song AND q.id = 1 OR s.first = p.id AND q.song = p.song AND q.id = 2";
    on_spark(sql, &["diagnose", "-v"]).says("WHERE (p.id = s.first)");
}

#[test]
fn an_equality_in_every_arm_is_measured_and_fixed_once_it_stands_outside() {
    let join = "SELECT p.id, s.first FROM plays p LEFT JOIN songs s ON";
    let inside = format!("{join} p.song = s.song AND p.id < s.last OR (s.song) = p.song AND s.first = 0");
    on_spark(&inside, &["fix"]).says("each arm of an OR").omits("unskew_");
    on_spark(&inside, &["diagnose"]).exits(1).says("'hit'");
    let outside = format!("{join} p.song = s.song AND (p.id < s.last OR s.first = 0)");
    on_spark(&outside, &["fix", "--verify"]).exits(0).says("split on").says("Equal");
}
