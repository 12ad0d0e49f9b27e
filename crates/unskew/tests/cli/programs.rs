//! SQL in Python files, and in the hands of a scheduler.

use std::fs;
use std::process::Command;

use unskew_embedded::Embedded;
use unskew_sql::{Span, TokenKind, Variables, tokenize};

use crate::command::{Folder, Ran};

const JOB: &str = r#"SHOP = "shop"
def load(spark, floor):
    return spark.sql(f"""
        select f.id, d.v, '{{kept}}' braces, '中' word
        from {SHOP}.clicks f
        left join {SHOP}.names d on f.k = d.k
        where f.id >= {floor} and f.k is distinct from '{{other}}'
    """)
"#;
const DATA: [&str; 6] = ["--data", "data", "--schema", "tables.ddl", "--reducers", "20"];

/// Half of `shop.clicks` has the key `hot`, and all of `shop.visits`.
pub fn warehouse() -> Folder {
    let folder = Folder::new();
    let rows =
        |count: u32, key: fn(u32) -> String| (0..count).map(|id| format!("{id}\x01{}\n", key(id))).collect::<String>();
    folder.write(
        "data/shop.db/clicks/0",
        &rows(4000, |id| if id % 2 == 0 { "hot".to_owned() } else { format!("k{id}") }),
    );
    folder.write("data/shop.db/visits/0", &rows(3000, |_| "hot".to_owned()));
    folder.write("data/shop.db/names/0", &rows(2000, |id| format!("k{id}")));
    let facts = ["clicks", "visits"].map(|name| format!("create table shop.{name} (id int, k string);"));
    folder.write("tables.ddl", &(facts.concat() + "create table shop.names (v int, k string);"));
    folder
}

pub fn on_data(folder: &Folder, words: &[&str]) -> Ran {
    folder.unskew(&[words, &DATA[..if words[0] == "verify" { 4 } else { 6 }]].concat())
}

#[test]
fn every_command_works_on_a_python_file() {
    let folder = warehouse();
    folder.write("job.py", JOB).unskew(&["check", "job.py"]).exits(0).says("joins: 1");
    on_data(&folder, &["diagnose", "job.py"]).exits(2).says("--hivevar floor=VALUE");
    on_data(&folder, &["diagnose", "job.py", "-d", "floor=1 2"]).exits(2).says("the value of `floor` breaks");
    on_data(&folder, &["diagnose", "job.py", "-d", "floor=5"]).exits(1).says("job.py:6:").says("-o job.fixed.py");
    for strategy in ["salt", "split"] {
        on_data(&folder, &["fix", "job.py", "-d", "floor=5", "--strategy", strategy, "-o", "fixed.py"]).exits(0);
        let fixed = fs::read_to_string(folder.path().join("fixed.py")).unwrap();
        assert!(fixed != JOB && !fixed.contains("shop.") && !fixed.contains(">= 5"), "{fixed}");
        on_data(&folder, &["verify", "job.py", "fixed.py", "-d", "floor=9"])
            .exits(0)
            .says("3,991 rows")
            .omits("outside");
    }
    folder.write("other.py", &JOB.replace("\"\"\")", "\"\"\").limit(5)"));
    on_data(&folder, &["verify", "job.py", "other.py", "-d", "floor=9"])
        .exits(2)
        .says("also differ outside their SQL")
        .omits("Equal");
    folder.write("other.py", &JOB.replace("    return", "    floor += 1\n    return"));
    on_data(&folder, &["verify", "job.py", "other.py", "-d", "floor=9"]).exits(2).says("cannot tell").says("`floor`");
}

#[test]
fn a_fix_adds_no_character_that_the_coding_line_lacks() {
    let folder = warehouse();
    let query = "spark.sql('select f.id, d.v from shop.clicks f left join shop.names d on f.k = d.k')";
    for (coding, key, is_written) in [
        ("ascii", 'é', false),
        ("latin-1", 'é', true),
        ("latin-1", '€', false),
        ("cp1252", '€', true),
        ("gb2312", '們', false),
    ] {
        let job = format!("# coding: {coding}\n{query}\n");
        let hot = format!("f.k in ('{key}')");
        let fix = ["fix", "job.py", "--schema", "tables.ddl", "--hot", &hot, "--write"];
        let ran = folder.write("job.py", &job).unskew(&fix);
        assert_eq!(fs::read(folder.path().join("job.py")).unwrap() != job.as_bytes(), is_written, "{coding} {key}");
        if !is_written {
            ran.says("lacks");
        }
    }
}

#[test]
fn a_python_file_is_fixed_alike_however_it_was_saved() {
    let folder = warehouse();
    let fix = |bytes: &[u8]| {
        fs::write(folder.path().join("job.py"), bytes).unwrap();
        let ran = on_data(&folder, &["fix", "job.py", "-d", "floor=5", "--write"]);
        (ran, fs::read(folder.path().join("job.py")).unwrap())
    };
    let plain = String::from_utf8(fix(JOB.as_bytes()).1).unwrap();
    assert_ne!(plain, JOB);
    let on_windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n")).into_bytes();
    let in_gbk = |text: &str| encoding_rs::GBK.encode(&format!("# -*- coding: cp936 -*-\n{text}")).0.into_owned();
    assert_eq!(fix(&on_windows(JOB)).1, on_windows(&plain));
    assert_eq!(fix(&in_gbk(JOB)).1, in_gbk(&plain));
    fix(&[b"# coding: utf-8\n", &in_gbk(JOB)[..]].concat()).0.exits(2).says("job.py:6").says("coding line");
    fix(b"# coding: klingon\n").0.exits(2).says("`klingon`");
}

#[test]
fn dataframes_are_told_of_and_their_views_are_not_taken_for_tables() {
    let folder = warehouse();
    folder.write("frames.py", "def load(spark):\n    return spark.table('a').join(spark.table('b'), 'k')\n");
    on_data(&folder, &["diagnose", "frames.py"]).exits(2).says("only DataFrame calls");
    folder.unskew(&["check", "frames.py"]).exits(2).says("only DataFrame calls");
    let job = "spark.sql('use shop')\nspark.read.json(path).createOrReplaceTempView('clicks')\n\
               spark.sql('select * from clicks f left join names d on f.k = d.k')\n";
    folder.write("job.py", job);
    assert_eq!(on_data(&folder, &["fix", "job.py"]).says("--views-are-tables").stdout.replace(job, ""), "");
    on_data(&folder, &["fix", "job.py", "--views-are-tables"]).exits(0).says("fixed: job.py:3");
}

#[test]
fn nothing_is_rewritten_after_what_is_out_of_sight() {
    let folder = warehouse();
    for before in ["HiveOperator(hql='load.hql')", "frame.createTempView(name)", "spark.sql(load('private'))"] {
        let job =
            format!("{before}\nspark.sql('select f.id from shop.clicks f left join shop.names d on f.k = d.k')\n");
        folder.write("job.py", &job);
        on_data(&folder, &["diagnose", "job.py", "--redact"]).says("passed over").omits("private");
        assert_eq!(on_data(&folder, &["fix", "job.py"]).stdout.replace(&job, ""), "", "{before}");
    }
}

#[test]
fn a_date_fills_the_schedulers_variables_and_a_fix_keeps_them() {
    let folder = warehouse();
    let job = "select f.id, d.v from shop.clicks f left join shop.names d on f.k = d.k where concat(f.id, '@') like '%2026%01'";
    for (name, template, variable) in [
        ("job.sql", "SQL", "$[yyyyMMdd-1]"),
        ("job.sh", "hive -e \"SQL\"", "${system.biz.date}"),
        ("job.sh", "hive -e \"SQL\"", "$[yyyy-MM-dd-1]"),
        ("dag.py", "HiveOperator(task_id='a', hql=\"SQL\")", "{{ macros.ds_add(ds, -1) }}"),
    ] {
        folder.write(name, &template.replace("SQL", &job.replace('@', variable)));
        on_data(&folder, &["diagnose", name]).exits(2).says("--date 2026-01-02");
        on_data(&folder, &["diagnose", name, "--date", "2026-01-03"]).exits(0);
        on_data(&folder, &["diagnose", name, "--date", "20260102"]).exits(1).says("--date 2026-01-02");
        let fixed = on_data(&folder, &["fix", name, "--date", "2026-01-02", "--strategy", "split"]).exits(0).stdout;
        assert!(fixed.matches(&format!("'{variable}'")).count() > 1, "{fixed}");
    }
}

#[test]
fn a_variable_that_hides_a_keyword_is_named() {
    let folder = warehouse();
    folder.write("job.sql", "select id from shop.clicks where case when id = 1 ${then} 2 end = 2");
    on_data(&folder, &["diagnose", "job.sql"]).exits(2).says("If `${then}` stands for a part of the statement");
}

/// `@Q` stands for the start of a query, which the hole `day` follows.
const PROGRAMS: &[&str] = &[
    r#"spark.sql(f"@Q {day}")"#,
    r#"spark.sql(f'@Q {day}')"#,
    r#"spark.sql(f"""@Q {day}""")"#,
    r#"spark.sql(F'''@Q {day}''')"#,
    r#"spark.sql(rf'@Q {day}')"#,
    r#"spark.sql(rf"""@Q {day}""".strip())"#,
    r#"spark.sql(u"@Q " f'{day}')"#,
    r#"spark.sql(r'@Q ' f'{day}')"#,
    r#"spark.sql("@Q {day}".format(day=day))"#,
    r#"spark.sql(f"""@Q {{day}}""".format(**globals()))"#,
    r#"spark.sql('''@Q %(day)s''' % {"day": day})"#,
    r#"spark.sql("@Q %(day)s".format() % globals())"#,
    r#"spark.sql('@Q ' + day)"#,
    r#"spark.sql("""@Q """ + str(day) + " ")"#,
    r#"spark.sql("""@Q DAY""".replace("DAY", day).replace("\n", " "))"#,
    "q = f'''\n  @Q \\\n {day}'''\nlen(q)\nspark.sql(textwrap.dedent(q))",
    "def run(q):\n  return spark.sql(q)\ndef make():\n  return f'@Q {day}'\nrun(q=make())",
];
/// All that Python or a template would act on.
const HOSTILE: &str =
    "'', \"\", '\\073\\n', \"'''\", '\"\"\"', '{} {{ }', 5 % 2, '%s', `é`, -- why {} %\n ${day}, '${day}'";

#[test]
#[ignore = "needs python3"]
fn python_makes_of_a_changed_file_the_sql_that_was_meant() {
    let code = |sql: &str| -> Vec<String> {
        let tokens = tokenize(sql, Span::whole(sql)).unwrap().into_iter().filter(|it| it.kind != TokenKind::Comment);
        tokens.map(|token| sql[token.span].to_owned()).filter(|token| token != ";").collect()
    };
    let mut variables = Variables::default();
    variables.give("day", "7");
    for program in PROGRAMS {
        let text = format!(
            "import textwrap, types\nspark = types.SimpleNamespace(sql=print)\nday = input() or '7'\n{program}\n"
        );
        let embedded = Embedded::find("job.py", &text.replace("@Q", "select old from t where d =")).unwrap();
        let meant = embedded.sql().replace("old", HOSTILE).replace(';', " or 'end' = '';");
        let written = embedded.write_back(&meant).unwrap_or_else(|error| panic!("{program}\n{error}"));
        let folder = Folder::new();
        folder.write("job.py", &written).write("input", "\n");
        let mut python = Command::new("python3");
        python.arg("job.py").env("PYTHONUTF8", "1").stdin(fs::File::open(folder.path().join("input")).unwrap());
        let printed = Ran::from(python.current_dir(folder.path()).output().unwrap()).exits(0).stdout;
        assert_eq!(code(&printed), code(&variables.expand(&meant)), "{written}");
    }
}
