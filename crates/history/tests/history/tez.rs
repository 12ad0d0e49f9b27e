use std::io::Write;

use flate2::write::ZlibEncoder;
use prost::Message;
use prost::encoding::{bytes, string, uint64};
use serde_json::{Value, json};
use unskew_history::{Cause, Engine, OperatorKind};

use crate::{codes, only, read};

type Counters<'a> = Vec<(&'a str, u64)>;

const DAG: &str = "1767322800000_0007_1";
const SQL: &str = "select * from orders o left join coupons c on o.k = c.k";

/// The id, the type, the second and the other fields.
type Event = (String, &'static str, u64, Value);

/// Reducer 0 of 10 gets 50,000 of 59,000 rows. All start while the maps still run.
pub fn events(hot_status: &str) -> Vec<Event> {
    let maps = [("Map 1", "o", 58_000), ("Map 3", "c", 1_000)];
    let plan = json!({
        "dagContext": {"description": SQL},
        "vertices": maps.map(|(map, alias, _)| json!({"vertexName": map, "additionalInputs": [{"name": alias}]})),
        "edges": maps.map(|(map, ..)| {
            json!({"inputVertexName": map, "outputVertexName": "Reducer 2", "dataMovementType": "SCATTER_GATHER"})
        }),
    });
    let mut events = vec![(format!("dag_{DAG}"), "DAG_SUBMITTED", 1, json!({"dagPlan": plan}))];
    let mut vertex = |number: usize, name: &str, tasks: Vec<(u64, &str, Counters<'_>)>| {
        let info = json!({"vertexName": name, "numTasks": tasks.len()});
        events.push((format!("vertex_{DAG}_0{number}"), "VERTEX_INITIALIZED", 1, info));
        for (task, (end, status, counters)) in tasks.into_iter().enumerate() {
            let counters: Vec<_> =
                counters.iter().map(|it| json!({"counterName": it.0, "counterValue": it.1})).collect();
            let counters = json!({"counterGroups": [{"counterGroupName": "TaskCounter", "counters": counters}]});
            let info = json!({"startTime": 2_000, "status": status, "nodeId": "node1:8041", "counters": counters});
            events.push((format!("attempt_{DAG}_0{number}_00000{task}_0"), "TASK_ATTEMPT_FINISHED", end, info));
        }
    };
    for (number, (name, _, rows)) in maps.into_iter().enumerate() {
        vertex(number, name, vec![(100, "SUCCEEDED", vec![("OUTPUT_RECORDS", rows)])]);
    }
    let counters = |rows| {
        vec![("REDUCE_INPUT_RECORDS", rows), ("REDUCE_INPUT_GROUPS", 901), ("RECORDS_OUT_OPERATOR_MERGEJOIN_9", rows)]
    };
    let hot = (700, hot_status, if hot_status == "SUCCEEDED" { counters(50_000) } else { vec![] });
    vertex(2, "Reducer 2", [vec![hot], vec![(110, "SUCCEEDED", counters(1_000)); 9]].concat());
    events.push((format!("dag_{DAG}"), "DAG_FINISHED", 700, json!({"status": hot_status})));
    events
}

pub fn simple(events: &[Event]) -> String {
    let record = |(id, kind, second, info): &Event| {
        let events = [json!({"ts": second * 1000, "eventtype": kind})];
        format!("{}\u{1}\n", json!({"entity": id, "entitytype": "TEZ_DAG_ID", "events": events, "otherinfo": info}))
    };
    events.iter().map(record).collect()
}

pub fn proto(events: &[Event]) -> Vec<u8> {
    let text = |text: &str| [&[text.len() as u8], text.as_bytes()].concat();
    let classes =
        ["org.apache.hadoop.io.NullWritable", "org.apache.tez.dag.history.logging.proto.ProtoMessageWritable"];
    let (codec, sync) = (text("org.apache.hadoop.io.compress.DefaultCodec"), [7; 16]);
    let mut file = [&b"SEQ\x06"[..], &classes.map(text).concat(), &[1, 0], &codec, &[0; 4], &sync].concat();
    for (id, kind, second, info) in events {
        let mut message = Vec::new();
        string::encode(1, &(*kind).to_owned(), &mut message);
        uint64::encode(2, &(second * 1000), &mut message);
        string::encode(
            [("dag", 6), ("vertex", 7), ("attempt", 9)].iter().find(|it| id.starts_with(it.0)).unwrap().1,
            id,
            &mut message,
        );
        for (key, value) in info.as_object().unwrap() {
            let mut pair = key.encode_to_vec();
            string::encode(2, &value.as_str().map_or(value.to_string(), str::to_owned), &mut pair);
            bytes::encode(10, &pair, &mut message);
        }
        let mut value = Vec::new();
        prost::encode_length_delimiter(message.len(), &mut value).unwrap();
        let mut packed = ZlibEncoder::new(Vec::new(), flate2::Compression::fast());
        packed.write_all(&[value, message].concat()).unwrap();
        let packed = packed.finish().unwrap();
        file.extend([&(packed.len() as u32).to_be_bytes()[..], &[0; 4], &packed, &[0xff; 4], &sync].concat());
    }
    file
}

#[test]
fn both_histories_and_yarns_logs_give_the_hot_reducer() {
    let events = events("SUCCEEDED");
    let renamed =
        simple(&events).replace("\"entity\"", "\"entityId\"").replace("type\"", "Type\"").replace("info\"", "Info\"");
    let in_yarn_logs = format!("Container: c1 on node1\nLogType:history.txt\n{}\nEnd of LogType\n", simple(&events));
    for history in [simple(&events).into_bytes(), renamed.into(), in_yarn_logs.into(), proto(&events)] {
        let report = read(history).unwrap();
        let (application, finding) = (report.application, only(report.findings));
        assert_eq!((&*application.id, application.engine), ("application_1767322800000_0007", Engine::Tez));
        assert_eq!(only(application.statements).sql.unwrap(), SQL);
        assert_eq!((finding.cause, &*finding.stage, &*finding.host), (Cause::HotKey, "Reducer 2", "node1"));
        assert_eq!((finding.lost, finding.typical, finding.load.heaviest), (590_000, 10_000, 50_000));
        assert!(finding.notes[0].to_string().contains("up to 49100 rows"));
        let operator = finding.operator.unwrap();
        assert_eq!(
            (operator.kind, &operator.sides[finding.heavy_side.unwrap()].aliases[..]),
            (OperatorKind::Join, &["o".into()][..])
        );
    }
}

#[test]
fn a_reducer_that_was_killed_gets_the_rows_that_are_left() {
    let finding = only(read(simple(&events("KILLED"))).unwrap().findings);
    assert_eq!((finding.cause, finding.load.heaviest, codes(&finding)), (Cause::HotKey, 50_000, vec!["rows-inferred"]));
}

#[test]
fn a_history_that_is_cut_off_says_so() {
    let events = events("SUCCEEDED");
    for history in [simple(&events).into_bytes(), proto(&events)] {
        let report = read(&history[..history.len() - 30]).unwrap();
        assert!(report.findings.len() == 1 && only(report.application.remarks).to_string().contains("stops before"));
    }
}
