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
    let count = |t: u64| (t.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 40) % 30;
    let wet = |t: u64| if count(t) < 15 { "no" } else { "yes" };
    let column = |name: &str| ReadOptions { column: Some(name.into()), ..ReadOptions::default() };

    let series = file("t,count", |t| format!("{t},{}", count(t)));
    compare(&mut criterion, "series", &series, &[("numbers", column("count"))]);

    let panel = file("id,t,count,wet", |t| format!("s{},{t},{},{}", t / 1000, count(t), wet(t)));
    let by_id = ReadOptions { id: Some("id".into()), ..column("count") };
    let by_time = ReadOptions { time: Some("t".into()), ..by_id.clone() };
    let cases = [
        ("numbers", column("count")),
        ("labels", column("wet")),
        ("id", by_id),
        ("id, time", by_time),
    ];
    compare(&mut criterion, "panel", &panel, &cases);
    criterion.final_summary();
}

fn file(header: &str, row: impl Fn(u64) -> String) -> String {
    (0..ROWS).fold(format!("{header}\n"), |text, t| text + &row(t) + "\n")
}

fn compare(criterion: &mut Criterion, name: &str, text: &str, cases: &[(&str, ReadOptions)]) {
    let mut group = criterion.benchmark_group(name);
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
    for (case, options) in cases {
        group.bench_function(*case, |bencher| {
            bencher.iter(|| read_bytes(text.as_bytes(), name, options).unwrap())
        });
    }
    group.finish();
}
