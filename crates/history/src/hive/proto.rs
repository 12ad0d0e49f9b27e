//! Tez's proto history: a Hadoop SequenceFile whose values are protocol buffers.

use std::io::{self, BufRead, Read};

use flate2::bufread::ZlibDecoder;
use prost::Message;
use serde_json::Value;
use unskew_words::{phrase, say};

use super::tez::{Dags, Event};
use crate::files::{Allowance, sized};
use crate::invalid;
use crate::model::History;

const SYNC_BYTES: usize = 16;
const MAX_EVENT_BYTES: u64 = 64 << 20;

#[derive(Clone, PartialEq, Message)]
pub(crate) struct HistoryEvent {
    #[prost(string, tag = "1")]
    pub kind: String,
    #[prost(uint64, tag = "2")]
    pub time: u64,
    #[prost(string, tag = "6")]
    pub dag: String,
    #[prost(string, tag = "7")]
    pub vertex: String,
    #[prost(string, tag = "9")]
    pub attempt: String,
    #[prost(message, repeated, tag = "10")]
    pub data: Vec<Pair>,
}

#[derive(Clone, PartialEq, Message)]
pub(crate) struct Pair {
    #[prost(string, tag = "1")]
    pub key: String,
    #[prost(string, tag = "2")]
    pub value: String,
}

pub fn read(input: &mut dyn BufRead, allowance: &Allowance) -> io::Result<History> {
    let is_packed = header(input)?;
    let (mut dags, mut is_cut) = (Dags::default(), false);
    for number in 1.. {
        match record(input, is_packed, allowance) {
            Ok(None) => break,
            Ok(Some(event)) => take(&mut dags, event)?,
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => {
                is_cut = true;
                break;
            }
            Err(error) => return Err(invalid(say!("record {number}: {error}", "第 {number} 条记录：{error}"))),
        }
    }
    if dags.is_empty() {
        return Err(invalid(phrase(
            "it holds no event of a Tez DAG; those are in the folder dag_data",
            "其中没有 Tez DAG 的事件；这些事件在 dag_data 目录下",
        )));
    }
    Ok(dags.finish(is_cut))
}

fn take(dags: &mut Dags, HistoryEvent { kind, time, dag, vertex, attempt, data }: HistoryEvent) -> io::Result<()> {
    // Numbers, plans and counters are JSON in a string.
    let field = |Pair { key, value }| (key, serde_json::from_str(&value).unwrap_or(Value::String(value)));
    let info = Value::Object(data.into_iter().map(field).collect());
    let id = [&attempt, &vertex, &dag].into_iter().find(|id| !id.is_empty()).unwrap_or(&dag);
    dags.take(&Event { kind: &kind, id, time, node: None, info: &info })
}

/// Whether each value is packed.
fn header(input: &mut dyn BufRead) -> io::Result<bool> {
    sized(input, "SEQ".len() + 1)?;
    let (_key_class, value_class, flags) = (text(input)?, text(input)?, sized(input, 2)?);
    let codec = if flags[0] == 1 { text(input)? } else { String::new() };
    if !value_class.ends_with("ProtoMessageWritable") {
        return Err(crate::format::unknown_format());
    }
    if flags[1] != 0 || flags[0] == 1 && !codec.ends_with(".DefaultCodec") || number(input)? != 0 {
        return Err(invalid(phrase(
            "this SequenceFile is not packed as Tez packs its history",
            "这个 SequenceFile 的压缩方式与 Tez 历史文件不同",
        )));
    }
    sized(input, SYNC_BYTES).map(|_| flags[0] == 1)
}

fn record(input: &mut dyn BufRead, is_packed: bool, allowance: &Allowance) -> io::Result<Option<HistoryEvent>> {
    let length = loop {
        if input.fill_buf()?.is_empty() {
            return Ok(None);
        }
        match number(input)? {
            u32::MAX => allowance.spend(sized(input, SYNC_BYTES)?.len())?,
            length => break length,
        }
    };
    let damaged = || invalid(phrase("it is damaged", "内容已损坏"));
    let key_length = number(input)?;
    let mut value = sized(input, length as usize)?.get(key_length as usize..).ok_or_else(damaged)?.to_vec();
    if is_packed {
        let packed = std::mem::take(&mut value);
        ZlibDecoder::new(&packed[..]).take(MAX_EVENT_BYTES).read_to_end(&mut value).map_err(|_| damaged())?;
    }
    allowance.spend(value.len().max(64))?;
    HistoryEvent::decode_length_delimited(&value[..]).map(Some).map_err(|_| damaged())
}

/// Hadoop gives a length below 128 in one byte, and no class has a longer name.
fn text(input: &mut dyn BufRead) -> io::Result<String> {
    let length = sized(input, 1)?[0];
    Ok(String::from_utf8_lossy(&sized(input, length.into())?).into_owned())
}

fn number(input: &mut dyn BufRead) -> io::Result<u32> {
    let mut bytes = [0; 4];
    input.read_exact(&mut bytes).map(|()| u32::from_be_bytes(bytes))
}
