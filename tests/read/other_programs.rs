//! Files that R, pandas, Stata, SPSS and spreadsheets write.

use super::*;
use rust_xlsxwriter::{ExcelDateTime, Format, Workbook};

#[test]
fn workbooks() {
    let mut book = Workbook::new();
    book.add_worksheet().set_name("Notes").unwrap().write(0, 0, "About").unwrap();
    let sheet = book.add_worksheet().set_name("Rain").unwrap();
    sheet.write(1, 1, "Rain at the station").unwrap().write_row(3, 1, ["day", "mm"]).unwrap();
    let format = Format::new().set_num_format("dd/mm/yyyy");
    for (row, day, mm) in [(4, 1, 0.5), (5, 2, 3.0), (6, 4, 0.0)] {
        let date = ExcelDateTime::from_ymd(2024, 2, day).unwrap();
        sheet.write_with_format(row, 1, &date, &format).unwrap().write(row, 2, mm).unwrap();
    }
    let bytes = book.save_to_buffer().unwrap();
    let data = read(&bytes, "sheet=rain time=day").unwrap().data;
    assert_eq!(show(&data), "0.5 3 NA 0");
    assert_eq!(data.sequences[0].rows, [5, 6, 0, 7]);
    assert_eq!(data.sequences[0].times[2], "2024-02-03");
    let error = read(&bytes, "time=day").unwrap_err().worded(flag);
    assert!(error.contains("--sheet chooses among \"Notes\", \"Rain\""), "{error}");
    assert!(read(&bytes[..bytes.len() / 2], "").is_err());
}

fn fault(name: &str, pairs: &str) -> Result<Data> {
    read_path(format!("tests/faults/{name}").as_ref(), &options(pairs)).map(|reading| reading.data)
}

#[test]
fn times_from_other_programs_have_no_invented_gaps() {
    let cases = [
        ("two_digit_mon_yy_1960_1979.csv", "", 240, "1960-01", "1979-12"),
        ("stata_tw.csv", "", 12, "2020w46", "2021w5"),
        ("stata_td.csv", "", 12, "2024-01-01", "2024-01-12"),
        ("spss_qyr.csv", "", 12, "2020-Q1", "2022-Q4"),
        ("clock_times.ods", "", 12, "08:00:00", "19:00:00"),
        ("clock_ends_at_24.xlsx", "", 24, "01:00:00", "24:00:00"),
        ("step_1_5_seconds.xlsx", "", 12, "00:00:00", "00:00:16.5"),
        (
            "panel_daily_own_hour_over_dst.csv",
            "id=id",
            12,
            "2024-01-01T08:00:00",
            "2024-04-02T09:00:00",
        ),
    ];
    for (name, pairs, steps, first, last) in cases {
        let data = fault(name, &format!("time=t {pairs}")).unwrap();
        let times: Vec<&str> =
            data.sequences.iter().flat_map(|own| &own.times).map(String::as_str).collect();
        assert_eq!(
            (data.observed().count(), times.len(), times[0], times[times.len() - 1]),
            (steps, steps, first, last)
        );
    }
}

#[test]
fn tables_from_other_programs_give_the_column_asked_for() {
    let cases = [
        ("pandas_unnamed_series.csv", "column=2"),
        ("R_write_table_one_column.txt", "column=wet"),
        ("R_write_table_tab_na_empty.tsv", "column=y"),
        ("R_write_table_comma.csv", "column=y"),
        ("tsv_with_comma_in_cells.tsv", "column=y"),
        ("stray_quote_mid.csv", "column=y quotes=literal"),
        ("headerless_starts_at_B.xlsx", "column=2"),
    ];
    for (name, pairs) in cases {
        assert_eq!(show(&fault(name, pairs).unwrap()), "0 1 1 0 1 0 0 1 1 1 0 1", "{name}");
    }
    assert!(show(&fault("numbers_mixed_text_comma.xlsx", "").unwrap()).starts_with("1.125 2.375 "));
    for (name, pairs, sequences) in [
        ("coin_lines.txt", "wide separator=none", 4),
        ("numeric_headers.fasta", "", 4),
        ("semicolon_first.fasta", "", 1),
    ] {
        let data = fault(name, pairs).unwrap();
        assert_eq!((data.sequences.len(), data.steps()), (sequences, 8 * sequences), "{name}");
    }
    assert_read(&[
        ("wet\n1 0\n2 1\n", "", "0 1"),
        ("wet\na 0\nb 1\n", "", "0 1"),
        ("wet\na,0\nb,1\n", "column=wet", "0 1"),
        ("n\n1 234\n2 345\n", "", "1234 2345"),
        ("code\n8\n008\n8\n", "", "8 008 8"),
        ("hour\n08\n09\n10\n", "", "8 9 10"),
        ("t,y\n1,4,\n2,5,\n", "column=y", "4 5"),
        ("y,note\n1,\"two\nlines\"\n0,b\n", "column=y", "1 0"),
        ("y,note\n1,\"a, b\nc, d\"\n0,b\n", "column=y quotes=multiline", "1 0"),
        (">a\nACnN\n", "missing=N", "a: A C NA NA"),
        ("code\n250.1\n250.10\n401\n", "", "250.1 250.10 401"),
    ]);
}

#[test]
fn files_with_two_readings_or_none_say_why() {
    let cases = [
        ("mon_day_across_months.csv", "time=t", "a day of the month or a year"),
        ("stray_quote_mid.csv", "column=y", "row 5: a quote"),
        ("coin_lines.txt", "", "--wide --separator none"),
        ("coin_lines.txt", "header=no", "--wide --separator none"),
        ("calc_error_cell.xlsx", "column=w", "row 5: \"#CALC!\" is a spreadsheet error"),
        (
            "formulas_without_cached_values.xlsx",
            "column=wet",
            "row 10: \"=IF(B10>0,1,0)\" is a formula with no saved value, like 3 more down to row 13",
        ),
        ("password.xlsx", "", "password"),
    ];
    for (name, pairs, part) in cases {
        let error = fault(name, pairs).unwrap_err().worded(flag);
        assert!(error.contains(part), "{error}");
    }
    assert_eq!(fault("formulas_without_cached_values.xlsx", "column=rain").unwrap().steps(), 12);
    assert_refused(&[("0,1\n0.5,0.25\n0.75,1.5\n", "column=2", "--header yes")]);
}

#[test]
fn a_likely_reading_is_not_taken_for_a_proved_one() {
    assert_refused(&[
        ("day,count\n1,0,\n2,1,7\n3,0,\n", "column=count", "past the last column"),
        ("day,temp\n1,20,5\n2,21,3\n", "column=temp", "past the last column"),
        ("0\n1.5\n2.5\n3.5\n", "", "--header yes"),
        ("t,y\n21-03-13,0\n21-03-14,1\n21-03-15,1\n", "time=t", "--date-order ymd"),
        ("t,y\n98,0\n99,1\n00,1\n", "time=t", "write the years in full"),
        ("id,sex,jan,feb\n1,f,0,1\n2,m,1,1\n3,f,0,0\n", "wide id=id", "\"jan:feb\""),
        ("id,t1,t2,sex,t3\n1,0,1,f,1\n", "wide id=id", "\"t1:t2,t3:t3\""),
    ]);
    assert_read(&[
        ("wet\n1 0\n2 1\n5 1\n", "column=wet", "0 1 1"),
        ("t,y\n21-03-13,0\n21-03-15,1\n", "time=t date-order=ymd time-step=day", "0 NA 1"),
        ("t,y\n13/03/21,0\n14/03/21,1\n", "time=t", "0 1"),
        ("t,y\nJan-01,0\nJan-02,1\n", "time=t time-step=year", "0 1"),
    ]);
}
