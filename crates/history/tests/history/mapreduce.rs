use serde_json::{Value, json};
use unskew_history::Cause;

use crate::{in_files, only, read};

const KINDS: [&str; 4] = ["JOB_SUBMITTED", "REDUCE_ATTEMPT_STARTED", "REDUCE_ATTEMPT_FINISHED", "JOB_FINISHED"];

/// As Hadoop's, with fewer fields: one record for each of `KINDS`.
fn schema() -> Value {
    let record = |name: &str, fields: Vec<(&str, Value)>| {
        let fields: Vec<_> = fields.into_iter().map(|(name, kind)| json!({"name": name, "type": kind})).collect();
        json!({"type": "record", "name": name, "fields": fields})
    };
    let (text, long, array) = (|| json!("string"), || json!("long"), |items| json!({"type": "array", "items": items}));
    let counter = record("JhCounter", vec![("name", text()), ("value", long())]);
    let group = record("JhCounterGroup", vec![("name", text()), ("counts", array(counter))]);
    let counters = record("JhCounters", vec![("groups", array(group))]);
    let events = json!([
        record("JobSubmitted", vec![("jobid", text()), ("jobName", text()), ("submitTime", long())]),
        record("Started", vec![("attemptId", text()), ("startTime", long()), ("trackerName", text())]),
        record("Finished", vec![("attemptId", text()), ("finishTime", long()), ("counters", counters)]),
        record("JobFinished", vec![("finishTime", long())]),
    ]);
    record("Event", vec![("type", json!({"type": "enum", "name": "EventType", "symbols": KINDS})), ("event", events)])
}

/// Reducer 3 of 10 gets most rows.
fn events() -> Vec<(usize, Value)> {
    let mut events =
        vec![(0, json!({"jobid": "job_1_0002", "jobName": "select * fro...c.k(Stage-1)", "submitTime": 1}))];
    for task in 0..10 {
        let (id, rows) = (format!("attempt_1_0002_r_00000{task}_0"), if task == 3 { 90_000 } else { 1_000 });
        let counters =
            json!({"groups": [{"name": "TaskCounter", "counts": [{"name": "REDUCE_INPUT_RECORDS", "value": rows}]}]});
        events.push((1, json!({"attemptId": id, "startTime": 1_000, "trackerName": "node2"})));
        events.push((2, json!({"attemptId": id, "finishTime": 1_000 + rows * 5, "counters": counters})));
    }
    events.push((3, json!({"finishTime": 500_000})));
    events
}

fn number(number: usize) -> Vec<u8> {
    let mut bytes = Vec::new();
    prost::encoding::encode_varint(2 * number as u64, &mut bytes);
    bytes
}

fn encoded(value: &Value, kind: &Value) -> Vec<u8> {
    match value {
        Value::String(text) => [number(text.len()), text.clone().into()].concat(),
        Value::Array(items) => {
            [number(items.len()), items.iter().flat_map(|it| encoded(it, &kind["items"])).collect(), number(0)].concat()
        }
        Value::Object(_) => {
            let fields = kind["fields"].as_array().unwrap().iter();
            fields.flat_map(|field| encoded(&value[field["name"].as_str().unwrap()], &field["type"])).collect()
        }
        _ => number(value.as_u64().unwrap() as usize),
    }
}

pub fn binary() -> Vec<u8> {
    let schema = schema();
    let event = |(kind, fields): (usize, Value)| {
        [number(kind), number(kind), encoded(&fields, &schema["fields"][1]["type"][kind])].concat()
    };
    format!("Avro-Binary\n{schema}\n").bytes().chain(events().into_iter().flat_map(event)).collect()
}

pub fn in_json() -> Vec<u8> {
    let event =
        |(kind, fields): (usize, Value)| format!("{}\n\n", json!({"type": KINDS[kind], "event": {"Any": fields}}));
    (format!("Avro-Json\n{}\n", schema()) + &events().into_iter().map(event).collect::<String>()).into()
}

#[test]
fn both_encodings_give_the_hot_reducer_and_the_configuration_its_statement() {
    for (history, query) in
        [(binary(), "select+*+from+t+where+a%3C%27%2B%27"), (in_json(), "select * from t where a&lt;'+'")]
    {
        let xml = format!("<configuration><property><name>hive.query.string</name><value>{query}</value></property>");
        let files = [("job_1_0002-1-me-x-SUCCEEDED.jhist", &history[..]), ("job_1_0002_conf.xml", xml.as_bytes())];
        let report = only(in_files(&files)).unwrap();
        let finding = only(report.findings);
        assert_eq!((finding.cause, &*finding.stage, finding.lost), (Cause::HotKey, "Stage-1 reduce", 445_000));
        assert_eq!(only(report.application.statements).sql.unwrap(), "select * from t where a<'+'");
        assert!(only(read(history).unwrap().application.remarks).to_string().contains("job_1_0002_conf.xml"));
    }
}

#[test]
fn a_schema_that_never_ends_is_refused() {
    let looping = json!({"type": "record", "name": "A", "fields": [{"name": "a", "type": "A"}]});
    for schema in [looping, json!({"type": "array", "items": "null"})] {
        let history = [format!("Avro-Binary\n{schema}\n").into(), number(1 << 60)].concat();
        assert!(read(history).unwrap_err().contains("Avro record is damaged"));
    }
}
