//! Columns of times and dates.

use super::*;

/// A table with a value at each of the times, which are separated by `;`.
fn timed(times: &str) -> String {
    times.split(';').fold("t;y\n".into(), |text, time| text + time + ";1\n")
}

#[test]
fn skipped_times_become_missing_values() {
    let cases = [
        ("1853;1850.0;1851", "", "1850 1851 1852 1853"),
        ("0.1;0.2;0.4", "", "0.1 0.2 0.3 0.4"),
        ("1;3", "time-step=1", "1 2 3"),
        ("2023-11;2023-12;2024-02", "", "2023-11 2023-12 2024-01 2024-02"),
        ("202311;202312;202402", "", "2023-11 2023-12 2024-01 2024-02"),
        ("Nov 2023;December 2023;feb-24", "", "2023-11 2023-12 2024-01 2024-02"),
        ("2023Q3;Q4 2023;2024-q2", "", "2023-Q3 2023-Q4 2024-Q1 2024-Q2"),
        ("2020-W52;2020-W53;2021-W02", "", "2020-W52 2020-W53 2021-W01 2021-W02"),
        ("2024-01-31;2024-02-29;2024-04-30", "", "2024-01-31 2024-02-29 2024-03-31 2024-04-30"),
        ("27/02/2024;28/02/2024;01/03/2024", "", "2024-02-27 2024-02-28 2024-02-29 2024-03-01"),
        ("1/2/24;1/3/24", "date-order=dmy", "2024-02-01 2024-03-01"),
        ("1/2/24;1/3/24", "date-order=mdy", "2024-01-02 2024-01-03"),
        ("2024-01-09;2024-03-20", "time-step=month", "2024-01-09 2024-02-09 2024-03-20"),
        ("9:00;9:30;10:30", "", "09:00:00 09:30:00 10:00:00 10:30:00"),
        (
            "2024-03-31T01:00+01:00;2024-03-31T03:00+02:00",
            "",
            "2024-03-31T00:00:00Z 2024-03-31T01:00:00Z",
        ),
    ];
    for (times, pairs, labels) in cases {
        let data = read(timed(times), &format!("time=t {pairs}")).unwrap().data;
        assert_eq!(data.sequences[0].times.join(" "), labels);
        assert_eq!(data.observed().count(), times.split(';').count());
    }
}

#[test]
fn bad_times_are_refused() {
    let cases = [
        ("1;2;2", "row 4: \"2\" is at the same step as \"2\" in row 3"),
        ("2024-01-01;2024-01-08;2024-01-16", "row 4: \"2024-01-16\" is irregular"),
        ("0;10;20;30;40;50;60;61", "row 9: \"61\" is irregular"),
        ("01/02/2024;01/03/2024", "--date-order"),
        ("2020;2021;20220000000", "row 4: \"20220000000\" is 20219997979 steps after"),
        ("1;soon;3", "row 3: \"soon\" is not a time"),
        ("2024-02-28;2024-02-30", "row 3: \"2024-02-30\" is not a time"),
        ("1;;3", "row 3: an empty cell"),
    ];
    for (times, part) in cases {
        assert_refused(&[(&timed(times), "time=t", part)]);
    }
}
