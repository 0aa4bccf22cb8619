//! Reading a million-row CSV, beside a bare loop of the `csv` crate over the same bytes.

use criterion::{Criterion, Throughput};
use exact_hmm::read::{ReadOptions, read_bytes};
use std::{hint::black_box, time::Duration};

const ROWS: u64 = 1_000_000;

fn main() {
    let mut criterion = Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(300))
        .measurement_time(Duration::from_secs(2))
        .configure_from_args();
    let row = |t: u64| {
        let random = t.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 40;
        format!("s{},{t},{},{}\n", t / 1000, random % 30, ["no", "yes"][random as usize % 2])
    };
    let text = "id,t,count,wet\n".to_owned() + &(0..ROWS).map(row).collect::<String>();

    let mut group = criterion.benchmark_group("read");
    group.throughput(Throughput::Elements(ROWS));
    group.bench_function("bare csv loop", |bencher| {
        bencher.iter(|| {
            let mut reader = csv::Reader::from_reader(text.as_bytes());
            let mut record = csv::StringRecord::new();
            while reader.read_record(&mut record).unwrap() {
                black_box(&record);
            }
        })
    });
    let cases = [
        ("numbers", "count", None, None),
        ("labels", "wet", None, None),
        ("numbers by id", "count", Some("id"), None),
        ("numbers by id and time", "count", Some("id"), Some("t")),
    ];
    for (name, column, id, time) in cases {
        let (column, id, time) = (Some(column.into()), id.map(Into::into), time.map(Into::into));
        let options = ReadOptions { column, id, time, ..ReadOptions::default() };
        group.bench_function(name, |bencher| {
            bencher.iter(|| read_bytes(text.as_bytes(), "big.csv", &options).unwrap())
        });
    }
    group.finish();
    criterion.final_summary();
}
