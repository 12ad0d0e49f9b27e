use std::io::{Cursor, Write};

use flate2::write::GzEncoder;
use twox_hash::XxHash32;
use unskew_history::Cause;
use unskew_history::testing::Job;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use crate::{only, read};

const BLOCK: usize = 2_000;

pub type Packer = fn(&[u8]) -> Vec<u8>;

pub const PACKERS: [(&str, Packer); 7] = [
    ("plain", <[u8]>::to_vec),
    ("lz4", lz4),
    ("snappy", snappy),
    ("lzf", lzf),
    ("zstd", zstd),
    ("gzip", gzip),
    ("zip", |log| zip(&[("application_1.lz4", &lz4(log))])),
];

fn lz4(log: &[u8]) -> Vec<u8> {
    let block = |(at, plain): (usize, &[u8])| {
        let (method, packed) =
            if at % 2 == 0 { (0x25, lz4_flex::block::compress(plain)) } else { (0x15, plain.to_vec()) };
        let numbers = [packed.len() as u32, plain.len() as u32, XxHash32::oneshot(0x9747_b28c, plain) & 0x0fff_ffff];
        [&b"LZ4Block"[..], &[method], &numbers.map(u32::to_le_bytes).concat(), &packed].concat()
    };
    log.chunks(BLOCK).enumerate().flat_map(block).chain(*b"LZ4Block\x15").chain([0; 12]).collect()
}

/// With the header before each block, as if files were joined.
fn snappy(log: &[u8]) -> Vec<u8> {
    let block = |plain| {
        let packed = snap::raw::Encoder::new().compress_vec(plain).unwrap();
        [&b"\x82SNAPPY\0\0\0\0\x01\0\0\0\x01"[..], &(packed.len() as u32).to_be_bytes(), &packed].concat()
    };
    log.chunks(BLOCK).flat_map(block).collect()
}

fn lzf(log: &[u8]) -> Vec<u8> {
    let length = |bytes: &[u8]| (bytes.len() as u16).to_be_bytes();
    let block = |(at, plain): (usize, &[u8])| match lzf::compress(plain).ok().filter(|_| at % 2 == 0) {
        Some(packed) => [&b"ZV\x01"[..], &length(&packed), &length(plain), &packed].concat(),
        None => [&b"ZV\0"[..], &length(plain), plain].concat(),
    };
    log.chunks(BLOCK).enumerate().flat_map(block).collect()
}

pub fn zstd(log: &[u8]) -> Vec<u8> {
    log.chunks(BLOCK).flat_map(|plain| zstd::bulk::compress(plain, 1).unwrap()).collect()
}

pub fn gzip(log: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(log).unwrap();
    encoder.finish().unwrap()
}

pub fn zip(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in files {
        zip.start_file(*name, SimpleFileOptions::default().compression_method(CompressionMethod::Deflated)).unwrap();
        zip.write_all(bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

#[test]
fn every_framing_gives_the_same_finding_whatever_the_files_name() {
    let twice: Packer = |log| gzip(&snappy(log));
    for (name, pack) in PACKERS.into_iter().chain([("twice", twice)]) {
        let report = read(pack(Job::skewed().log().as_bytes())).unwrap();
        assert_eq!((only(report.findings).load.heaviest, report.application.remarks), (80_400, vec![]), "{name}");
    }
}

#[test]
fn a_log_that_is_cut_off_is_read_as_far_as_it_goes_and_says_so() {
    let log = Job::skewed().log();
    for (name, pack) in &PACKERS[..6] {
        let packed = pack(log.as_bytes());
        let report = read(&packed[..packed.len() - 30]).unwrap();
        assert_eq!(only(report.findings).cause, Cause::HotKey, "{name}");
        assert!(only(report.application.remarks).to_string().contains("stops before"), "{name}");
    }
}

#[test]
fn a_log_as_an_editor_saves_it_reads_the_same() {
    let log = Job::skewed().log();
    let unknown = "{\"Event\":\"com.example.Heartbeat\",\"Task Info\":7}\n";
    let sorted = |line: &str| line.parse::<serde_json::Value>().unwrap().to_string().replace("\":", "\": ") + "\n";
    for saved in [
        format!("\u{feff}{}", log.replace('\n', "\r\n")).into_bytes(),
        log.replace('\n', "\n\n").trim_end().into(),
        log.replace('\n', &format!("\n{unknown}")).into(),
        log.lines().map(sorted).collect::<String>().into(),
        log.split("nightly").map(str::as_bytes).collect::<Vec<_>>().join(&b"\xd2\xb9"[..]),
    ] {
        let report = read(saved).unwrap();
        assert_eq!((only(report.findings).key(), report.application.remarks), (&["coupon_id".into()][..], vec![]));
    }
}

#[test]
fn damage_is_told_with_its_place_and_without_the_text() {
    let log = Job::skewed().log();
    let mut flipped = lz4(log.as_bytes());
    let stored = flipped.windows(9).position(|it| it == b"LZ4Block\x15").unwrap();
    flipped[stored + 100] ^= 1;
    for (bytes, reason) in [
        (
            log.replacen("\"Stage ID\":2,\"Task Info", "\"Stage ID\":\"hunter2\",\"Task Info", 1).into_bytes(),
            "line 9: the record is damaged",
        ),
        (log.replacen("\n", "\nhunter2\n", 1).into(), "line 2: the record is damaged"),
        (flipped, "lz4 data is damaged"),
        ([&b"LZ4Block\x25"[..], &[0xff; 12]].concat(), "claims to have 4294967295 bytes"),
        (b"\x82SNAPPY\0\0\0\0\x01\0\0\0\x01\0\0\0\x05\xff\xff\xff\xff\x07".into(), "claims to have"),
        (zip(&[("log", log.as_bytes())])[..500].into(), "zip is damaged"),
        ("\n<!DOCTYPE html><title>Sign in</title>".into(), "web page"),
        ("{\"password\": \"hunter2\"}\n".into(), "no Spark event log"),
        ("select 1;".into(), "no Spark event log"),
        (Vec::new(), "no event"),
    ] {
        let error = read(bytes).unwrap_err();
        assert!(error.contains(reason) && !error.contains("hunter2"), "{error}");
    }
}

#[test]
fn a_file_that_unpacks_without_end_is_refused() {
    let frames = |block: &[u8]| zstd::bulk::compress(block, 1).unwrap().repeat(1_000);
    assert!(read(frames(&vec![b'x'; 1 << 20])).unwrap_err().contains("longer than 128 MiB"));
    let lines = format!("{{\"Event\":\"x\",\"pad\":\"{}\"}}\n", "x".repeat(1 << 20));
    assert!(read(frames(lines.as_bytes())).unwrap_err().contains("times its size"));
}
