//! What versions of Hive and Spark do otherwise. The SQL here is what all of them take, and `engines/matrix` runs it.

use serde_json::Value;

use super::{Database, Server, numbers, on_every_server};

on_every_server!(predicted_loads_are_near_the_real_ones, usual_jobs_are_fixed_and_verified);

const SHUFFLED: &str = "set hive.auto.convert.join=false; set spark.sql.autoBroadcastJoinThreshold=-1;";
const UNMERGED: &str = "set hive.merge.mapredfiles=false; set hive.merge.tezfiles=false;";
const JOIN: &str = "from views v left join films f on v.clip = f.clip";

/// 20,000 views, whose clip is `''` for 4 in 10, NULL for 3 and `'0'` for one. Each film has a view.
fn tables(server: &Server) -> Database<'_> {
    let database = server.database();
    let clip =
        "case when i % 10 < 3 then null when i % 10 < 7 then '' when i % 10 = 7 then '0' else cast(i as string) end";
    let setup = format!(
        "use {}; set hive.stats.autogather=true; create table views stored as orc as select i id, {clip} clip from {};
         create table films stored as orc as select clip, cast(id as bigint) n from views where id % 20 = 8",
        database.name,
        numbers(20_000),
    );
    server.as_written(&setup).unwrap();
    database
}

fn finding(server: &Server, script: &str, flags: &[&str]) -> Value {
    server.folder.write("job.sql", script);
    let ran = server.unskew(&[&["diagnose", "job.sql", "--output-format", "json"], flags].concat());
    ran.exits(1).json()["findings"][0].take()
}

fn predicted_loads_are_near_the_real_ones(server: &Server) {
    let database = tables(server);
    let (settings, task) = match server.is_hive {
        true => (UNMERGED, "INPUT__FILE__NAME"),
        false => ("set spark.sql.adaptive.enabled=false;", "input_file_name()"),
    };
    // The prediction takes hot keys to have reducers of their own. Of 13, Spark gives `''` and `'0'` the same.
    let start = format!("use {}; {SHUFFLED} {settings} set mapred.reduce.tasks=19;", database.name);
    let job = format!("{start} create table joined stored as orc as select v.id, f.n {JOIN};");
    let load = finding(server, &job, &["--strategy", "salt"]);
    let fixed = server.unskew(&["fix", "job.sql", "--strategy", "salt"]).exits(0).stdout;

    // Where the salts fall is chance.
    for (script, figure, allowed) in [(job, "heaviest", 10.0), (fixed, "heaviest_after_fix", 25.0)] {
        // Each task writes one file, and has read the views and the films that are in it.
        let heaviest = format!(
            "{script} select max(n) from (select count(*) + count(n) n from (select {task} task, n from joined) j \
             group by task) t; drop table joined"
        );
        let real: f64 = server.as_written(&heaviest).unwrap()[0][0].as_ref().unwrap().parse().unwrap();
        let predicted = load["load"][figure].as_f64().unwrap();
        let error = 100.0 * (predicted / real - 1.0);
        println!("LOAD {figure}: predicted {predicted}, real {real}, {error:+.1}%");
        assert!(error.abs() <= allowed);
    }
}

fn usual_jobs_are_fixed_and_verified(server: &Server) {
    let database = tables(server);
    let start = format!("use {}; {SHUFFLED} set mapred.reduce.tasks=7;", database.name);
    server.as_written(&format!("{start} create table report (id int, n bigint)")).unwrap();
    for query in [
        // Hive 2.1 has two names for the second column, Hive 1.1 has no md5, and Spark 2.4 takes no WITH in a subquery.
        format!("with v0 as (select * from views) insert overwrite table report select v.id, nvl(f.n, 0) {JOIN}")
            .replace("from views v ", "from v0 v "),
        // The strict checks of Hive 2.3 and 3.1 let this join pass, but no other test of text against a BIGINT.
        "select v.id, f.n from views v left join films f on v.clip = f.n".to_owned(),
    ] {
        server.folder.write("job.sql", &format!("{start}\n{query}"));
        if query.ends_with("= f.n") && server.as_written(&format!("{start} {query}")).is_err() {
            println!("SKIPPED, as the server refuses the original: {query}");
            continue;
        }
        let fixed = server.unskew(&["fix", "job.sql"]).exits(0).says("unskew_").stdout;
        server.folder.write("fixed.sql", &fixed);
        server.unskew(&["verify", "job.sql", "fixed.sql"]).exits(0).says("20,000 rows");
    }

    // Hive 2.1 cannot count the distinct values of so many columns at once.
    let columns: String = (1..12).map(|at| format!(", id % {} c{at}", at + 1)).collect();
    server.as_written(&format!("{start} create table wide stored as orc as select *{columns} from views")).unwrap();
    let wide = JOIN.replace("views", "wide") + " left join films g on nvl(f.n, 0) = g.n";
    server.folder.write("job.sql", &format!("{start} select v.*, g.clip other {wide}"));
    server.unskew(&["fix", "job.sql", "--strategy", "salt"]).exits(0).omits("passed over");

    // The first arm fails if it is run, which learning the columns must not do.
    let union = |more: &str| {
        let arms = format!("select id{more} from views where assert_true(id < 0) is null union all select id{more}");
        format!("{start} {arms} from views")
    };
    server.verify(&union(""), &union(", clip")).exits(1).says("columns");
}

#[test]
#[ignore = "needs Hive at UNSKEW_HIVE_URL"]
fn hive_statistics_and_plans_mislead_no_diagnosis() {
    let server = &Server::at("UNSKEW_HIVE_URL");
    let database = tables(server);
    let start = format!("use {}; {SHUFFLED}", database.name);

    // Each filter halves Hive's estimate of what is left, and MapReduce goes by the files alone.
    let is_on_tez = server.as_written("set hive.execution.engine").unwrap()[0][0].as_ref().unwrap().ends_with("tez");
    let each = if is_on_tez { 25_000 } else { 3_000 };
    let bytes = format!("set hive.stats.autogather=true; set hive.exec.reducers.bytes.per.reducer={each};");
    let filters = "where v.id + 1 > 0 and v.id + 2 > 0 and v.id + 3 > 0";
    let job = format!("{start} {bytes} {UNMERGED} create table joined as select v.id, f.n {JOIN} {filters}");
    let estimated = finding(server, &job, &[])["load"]["reducers"].as_u64().unwrap();
    server.as_written(&job).unwrap();
    let files = server.as_written(&format!("show tblproperties {}.joined('numFiles')", database.name)).unwrap();
    // Hive 4 gives the property's name first.
    assert!(files[0].contains(&Some(estimated.to_string())), "{estimated} and {files:?}: each reducer writes a file");
    let tiny = finding(server, &format!("{start} select v.id, f.n {JOIN}"), &[]);
    assert_eq!(tiny["load"]["reducers"], 200, "an estimate of one reducer is not taken");

    let folder = server.folder.path().join("late").display().to_string();
    let late = format!(
        "{start} set hive.stats.autogather=true;
         create table late (id int, clip string) partitioned by (d string);
         alter table late add partition (d = '1') location 'file://{folder}';
         insert overwrite directory 'file://{folder}' select * from views"
    );
    server.as_written(&late).unwrap();
    let from_statistics = "set hive.compute.query.using.stats=true; set mapred.reduce.tasks=7;";
    let join = JOIN.replace("views v", "(select * from late where d = '1') v");
    assert_eq!(finding(server, &format!("{start} {from_statistics} select v.id, f.n {join}"), &[])["rows"], 20_000);

    let exploded = format!(
        "{start} set hive.auto.convert.join=true; set mapred.reduce.tasks=7;
         select id, e from (select v.id, f.n {JOIN}) j lateral view explode(array(n, 1)) x as e"
    );
    server.folder.write("job.sql", &exploded);
    server.unskew(&["diagnose", "job.sql"]).exits(0).says("plan broadcasts");
}
