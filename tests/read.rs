//! Files as people save them give the right sequences, or an error that names the way out.

use exact_hmm::read::*;
use exact_hmm::{Data, Result};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rust_xlsxwriter::{ExcelDateTime, Format, Workbook};

/// Options from pairs such as `column=y id=id wide`.
fn options(pairs: &str) -> ReadOptions {
    let mut o = ReadOptions::default();
    for pair in pairs.split_whitespace() {
        let (name, value) = pair.split_once('=').unwrap_or((pair, ""));
        let text = Some(value.to_owned());
        match (name, value) {
            ("column", _) => o.column = text,
            ("id", _) => o.id = text,
            ("columns", _) => o.columns = text,
            ("quotes", "literal") => o.quotes = Some(Quotes::Literal),
            ("quotes", "multiline") => o.quotes = Some(Quotes::Multiline),
            ("time", _) => o.time = text,
            ("time-step", _) => o.time_step = text,
            ("trials", _) => o.trials = text,
            ("known", _) => o.known = text,
            ("sheet", _) => o.sheet = text,
            ("encoding", _) => o.encoding = text,
            ("missing", _) => o.missing.extend(text),
            ("skip", _) => o.skip = value.parse().ok(),
            ("wide", _) => o.wide = true,
            ("no-id", _) => o.no_id = true,
            ("header", "yes") => o.header = Some(Header::Yes),
            ("header", "no") => o.header = Some(Header::No),
            ("blank-lines", "gap") => o.blank_lines = Some(BlankLines::Gap),
            ("blank-lines", "skip") => o.blank_lines = Some(BlankLines::Skip),
            ("decimal", "point") => o.decimal = Some(Decimal::Point),
            ("decimal", "comma") => o.decimal = Some(Decimal::Comma),
            ("date-order", "dmy") => o.date_order = Some(DateOrder::Dmy),
            ("date-order", "ymd") => o.date_order = Some(DateOrder::Ymd),
            ("date-order", "mdy") => o.date_order = Some(DateOrder::Mdy),
            ("separator", "none") => o.separator = Some(Separator::None),
            ("separator", "comma") => o.separator = Some(Separator::Comma),
            _ => panic!("unknown option {pair}"),
        }
    }
    o
}

fn read(bytes: impl AsRef<[u8]>, pairs: &str) -> Result<Reading> {
    read_bytes(bytes.as_ref(), "f.csv", &options(pairs))
}

/// Sequences as `id: a b NA | id: c`.
fn show(data: &Data) -> String {
    let sequences = data.sequences.iter().map(|sequence| {
        let id = (!sequence.id.is_empty()).then(|| format!("{}:", sequence.id));
        let values = sequence.values.iter().map(|&v| data.label(v).unwrap_or("NA".into()));
        id.into_iter().chain(values).collect::<Vec<_>>().join(" ")
    });
    sequences.collect::<Vec<_>>().join(" | ")
}

/// Checks rows of file, options and sequences.
#[track_caller]
fn assert_read(cases: &[(&str, &str, &str)]) {
    let wrong = cases.iter().filter_map(|&(text, pairs, expected)| {
        let found = read(text, pairs).map(|reading| show(&reading.data));
        (found.as_deref() != Ok(expected)).then(|| format!("{text:?} {pairs}: {found:?}\n"))
    });
    let wrong: String = wrong.collect();
    assert!(wrong.is_empty(), "{wrong}");
}

/// Checks rows of file, options and a part of the error.
#[track_caller]
fn assert_refused(cases: &[(&str, &str, &str)]) {
    let wrong = cases.iter().filter_map(|&(text, pairs, part)| match read(text, pairs) {
        Err(error) if error.to_string().contains(part) => None,
        found => Some(format!("{text:?} {pairs}: {:?}\n", found.map(|r| show(&r.data)))),
    });
    let wrong: String = wrong.collect();
    assert!(wrong.is_empty(), "{wrong}");
}

#[test]
fn a_cell_is_missing_a_number_or_text() {
    for missing in ["", " ", "NA", "nan", "n/a", "#N/A"] {
        assert_eq!(read_value(missing), Value::Missing);
    }
    assert_eq!(read_value(" 1.0\r"), Value::Number(1.0));
    assert_eq!(read_value("-2e1"), Value::Number(-20.0));
    for text in ["None", "inf", "=1", "<5", "1,5"] {
        assert_eq!(read_value(text), Value::Text(text.into()));
    }
}

#[test]
fn bare_text_and_fasta() {
    assert_read(&[
        ("0110100\n", "", "0 1 1 0 1 0 0"),
        ("HTTH", "", "H T T H"),
        ("H T  T H", "", "H T T H"),
        ("3,7,7,3", "", "3 7 7 3"),
        ("1,NA,0", "", "1 NA 0"),
        ("1,,0", "", "1 NA 0"),
        ("1,5", "", "1 5"),
        ("[1, 0, 2]", "", "1 0 2"),
        ("1,5;2,5;3", "", "1.5 2.5 3"),
        ("good,good,bad", "", "good good bad"),
        ("50.5", "", "50.5"),
        ("3\n12\n0\n", "", "3 12 0"),
        ("2072", "separator=none", "2 0 7 2"),
        ("2072", "separator=comma", "2072"),
        ("011\n01", "separator=none wide", "0 1 1 | 0 1"),
        (">a first\r\nAC\r\nG\r\n\r\n>b\r\nTN\r\n", "missing=N", "a: A C G | b: T NA"),
        (">5\n<5\n>5\n", "", ">5 <5 >5"),
    ]);
    assert_refused(&[
        ("2072", "", "--separator none"),
        ("0110100\n1100101\n", "", "--separator none"),
        ("year,count\n", "", "--header no"),
        (">a\nAC\n>a\nGT\n", "", "row 3: a second sequence has the id \"a\""),
        (" \n", "", "no data"),
    ]);
}

#[test]
fn untidy_tables_read_like_clean_ones() {
    let files = [
        "t,y\n1,4\n2,0.5\n",
        "\u{feff}T ; Y \r\n1;4,0\r\n2;0,5\r\n;\r\n\r\n",
        "t\ty\r1\t4\r2\t.5",
        "t|y\n1|4\n\n2|0.5\n",
        " t    y\n 1    4\n 2  0.5\n",
        "\"t\" \"y\"\n\"1\" 1 4\n\"2\" 2 0.5\n",
        "'t', 'y'\n'1', '4'\n'2', '0.5'\n",
        ",t,y\n0,1,4\n1,2,0.5\n",
        "t,y,\n1,4,\n2,\"0,5\",\n",
        "sep=;\nt;y\n1;4\n2;0.5\n",
        "Rain, by day;\n;\nt;y\n;(mm)\n1;4\n2;0,5\nTotal;4,5\nSource: a gauge;\n",
        "Station,Alofi\nHeight,12\n\nt,y\n1,4\n2,0.5\n",
        "# made by hand\n# t,y\n1,4\n2,0.5\n",
    ];
    for pairs in ["column=y", "time=t"] {
        assert_read(&files.map(|file| (file, pairs, "4 0.5")));
    }
    let notes = read(files[10], "column=y").unwrap().notes.join("\n");
    for skipped in ["row 1 as a title", "row 4 as units", "row 7 as a footer", "row 8 as a footer"]
    {
        assert!(notes.contains(skipped), "{notes}");
    }
}

#[test]
fn what_is_unclear_names_its_option() {
    assert_refused(&[
        ("y\n1\n\n0\n", "", "row 3: a blank line"),
        ("A\nB\nC\nB\nC\n", "", "--header yes or --header no"),
        ("yes\nno\nno\n", "", "--header yes or --header no"),
        ("t;y\n1;1,234\n2;7\n", "column=y", "column \"y\", row 2: \"1,234\" could have"),
        ("a,b\n1,2\n", "", "--column; the columns are \"a\", \"b\""),
        ("day,sky\n1,sun\n2,rain\n3,sun\n", "column=rain", "are \"day\", \"sky\""),
    ]);
    assert_read(&[
        ("y\n1\n\n0\n\n", "blank-lines=gap", "1 NA 0"),
        ("y\n1\n\n0\n", "blank-lines=skip", "1 0"),
        ("y\n1\n\"\"\n0\n", "", "1 NA 0"),
        ("yes\nno\nno\n", "header=no", "yes no no"),
        ("yes\nno\nYes\n", "", "yes no Yes"),
        ("sky\nsun\nlight rain\nsun\nlight rain\n", "", "sun light rain sun light rain"),
        ("wind speed\n15,04\n14\n", "", "15.04 14"),
        ("Report\n\ny\n1\n0\n", "", "1 0"),
        ("t;y\n1;1,234\n2;7\n", "column=y decimal=comma", "1.234 7"),
        ("t;y\n1;1,234\n2;7\n", "column=y decimal=point", "1234 7"),
        ("t;y\n1;1.234,5\n2;−7\n", "column=y", "1234.5 -7"),
        ("y;sky, wind\n1;wet, calm\n2;dry, calm\n", "column=y", "1 2"),
        ("2,5\n3,6\n", "column=2", "5 6"),
        ("a,1\nb,2\nt,y\n1,-99.0\n2,3\n", "skip=2 column=y missing=-99", "NA 3"),
    ]);
}

#[test]
fn broken_tables_are_refused_at_their_row() {
    assert_refused(&[
        ("t,y\n1,0\n2,1,5\n", "column=y", "row 3: \"5\" lies past the last column"),
        ("t,y\n1,0\n2\n", "column=y", "column \"y\", row 3: the row ends"),
        ("y,note\n1,\"open\n0,b\n1,c\n", "column=y", "row 2: a quote"),
        ("t,y\n1,0\nt,y\n2,1\n", "column=y", "row 3: the header is repeated"),
        ("t,y\n1,#DIV/0!\n", "column=y", "row 2: \"#DIV/0!\" is a spreadsheet error"),
        ("y,y\n1,0\n", "column=y", "several columns"),
        ("t,y\n", "column=y", "no observations"),
        ("id,y\na,1\n,0\n", "id=id", "row 3: the id is empty"),
        ("y,n\n1,\n", "trials=n", "column \"n\", row 2"),
        ("y,n\n1,few\n", "trials=n", "\"few\" is not a number"),
        ("y,s\n1,-1\n", "known=s", "\"-1\" is not a state"),
    ]);
}

#[test]
fn encodings() {
    let utf16: Vec<u8> = "\u{feff}y\né\nü".encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(show(&read(utf16, "column=y").unwrap().data), "é ü");
    let legacy = b"y\na\n\xe9\n";
    assert_eq!(show(&read(legacy, "column=y encoding=latin1").unwrap().data), "a é");
    let error = read(legacy, "column=y").unwrap_err().to_string();
    assert!(error.contains("row 3") && error.contains("--encoding"), "{error}");
}

#[test]
fn long_panels_keep_their_rows_sizes_and_states() {
    let text = "id,t,y,n,s\r\nb,3,2,5,\r\n\r\na,1,0,4,1\r\nb,1,1,6,0\r\n";
    let data = read(text, "id=id time=t time-step=1 trials=n known=s").unwrap().data;
    assert_eq!(show(&data), "b: 1 NA 2 | a: 0");
    assert_eq!(data.source, "f.csv, column \"y\"");
    let b = &data.sequences[0];
    assert_eq!(b.rows, [5, 0, 2]);
    assert_eq!(b.times, ["1", "2", "3"]);
    assert_eq!(b.known, [Some(0), None, None]);
    assert_eq!((b.sizes[0], b.sizes[2]), (6.0, 5.0));
    assert_read(&[
        ("id,y\ns0,1\n", "column=y id=id", "s0: 1"),
        ("id,y\n\"a,b\",<5\n=c,=1\n\"a,b\",\"x, y\"\n", "id=id", "a,b: <5 x, y | =c: =1"),
        ("id,y\nsum,1\ntotal,0\ntotal,1\n", "id=id", "sum: 1 | total: 0 1"),
    ]);
}

#[test]
fn stray_text_among_numbers_is_pointed_out() {
    let reading = read("y\n1\n?\n0\n", "").unwrap();
    assert_eq!(reading.data.labels, ["1", "?", "0"]);
    assert!(reading.notes[0].contains("row 3: \"?\" is not a number"));
}

#[test]
fn wide_rows_are_never_padded() {
    let text = "id,t1,t2,t3\n1,0,NA,1\n2,1,NA,NA\n3,1,0,\n";
    assert_read(&[
        (text, "wide id=id", "1: 0 NA 1 | 2: 1 | 3: 1 0"),
        ("0,1\n0,1,1,1\n", "wide", "0 1 | 0 1 1 1"),
        ("1\n0,1,1\n", "wide", "1 | 0 1 1"),
        ("H\nH,T\nT,T\n", "wide", "H | H T | T T"),
        ("H T\nT T H\n", "wide", "H T | T T H"),
        ("a,0,1\nb,1\n", "wide id=1 header=no", "a: 0 1 | b: 1"),
        ("id,2001,2002\na,0,1\n", "wide id=id", "a: 0 1"),
        ("1,0\n2,0\n3,1\n", "wide no-id", "1 0 | 2 0 | 3 1"),
    ]);
    assert_eq!(read(text, "wide id=id").unwrap().data.sequences[2].times, ["t1", "t2"]);
    assert_refused(&[
        (text, "wide", "--id \"id\""),
        ("1,0\n2,0\n3,1\n", "wide", "--no-id"),
        ("who,jan,feb\nann,0,1\nbob,1,1\n", "wide", "--id \"who\""),
        ("2001,2002,2003\n0,1,1\n", "wide", "--header yes"),
    ]);
}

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
    let error = read(&bytes, "time=day").unwrap_err().to_string();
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
        ("n\n1 234\n2 345\n", "", "1234 2345"),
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
        let error = fault(name, pairs).unwrap_err().to_string();
        assert!(error.contains(part), "{error}");
    }
    assert_eq!(fault("formulas_without_cached_values.xlsx", "column=rain").unwrap().steps(), 12);
    assert_refused(&[("0,1\n0.5,0.25\n0.75,1.5\n", "column=2", "--header yes")]);
}

#[test]
fn wide_files_may_hold_other_columns_and_ids_may_have_parts() {
    let text = "site,id,sex,t1,t2,t3\nx,1,f,0,1,1\ny,1,m,1,0,\n";
    assert_read(&[
        (text, "wide id=site,id columns=t1:t3", "x/1: 0 1 1 | y/1: 1 0"),
        (text, "wide columns=t3,t1", "1 0 | NA 1"),
        (text, "id=site,id column=t1", "x/1: 0 | y/1: 1"),
        ("a,b,y\np/q,r,0\np,q/r,1\n", "id=a,b", "\"p/q\"/r: 0 | p/\"q/r\": 1"),
        ("\"a,b\",y\np,0\n", "id=a,b", "p: 0"),
    ]);
    assert_refused(&[
        (text, "wide id=site,id", "column \"sex\" is not like the steps"),
        (text, "wide columns=t3:t1", "runs backwards"),
        (text, "wide id=id columns=id:t3", "--id and --columns"),
    ]);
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

#[test]
fn no_error_advises_an_option_that_was_given() {
    let cases = [
        ("t,y\n1,0\n2,1,5\n", "separator=comma column=y"),
        ("t;y\n1;0\n", "separator=comma skip=0 column=y"),
        ("t,y\n1,0\n2.5,1\n", "time=t time-step=1"),
        ("t,y\n1,0\n9999999,1\n", "time=t time-step=1"),
        ("1,2,3\n4,5,6\n", "decimal=comma"),
        ("y\n\0\n", "encoding=utf-8"),
    ];
    for (text, pairs) in cases {
        let error = read(text, pairs).unwrap_err().to_string();
        for (name, _) in pairs.split(' ').filter_map(|pair| pair.split_once('=')) {
            assert!(name == "time" || !error.contains(&format!("--{name}")), "{error}");
        }
    }
}

#[test]
fn example_files() {
    let example = |name: &str, pairs| {
        read_path(format!("examples/data/{name}.csv").as_ref(), &options(pairs)).map(|r| r.data)
    };
    assert_eq!(example("earthquakes", "time=year").unwrap().observed().sum::<f64>(), 2072.0);
    assert_eq!(example("coal", "column=count").unwrap().observed().sum::<f64>(), 191.0);
    assert_eq!(example("geyser", "column=long").unwrap().steps(), 299);
    let panel = example("panel", "id=patient time=visit").unwrap();
    assert_eq!((panel.sequences.len(), panel.steps(), panel.observed().count()), (3, 36, 32));
    assert!(example("absent", "").unwrap_err().to_string().contains("absent.csv"));
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_dialect_gives_the_values_that_were_written(
        halves in prop::collection::vec(prop::option::weighted(0.8, 0..40u8), 0..20),
        separator in prop::sample::select(vec![",", ";", "\t", "|", ", "]),
        end in prop::sample::select(vec!["\n", "\r\n", "\r"]),
        quote in prop::sample::select(vec!["", "\""]),
        (title, decimal_comma) in any::<(bool, bool)>(),
    ) {
        let values: Vec<_> = [Some(1)].iter().chain(&halves).map(|h| h.map(|h| f64::from(h) / 2.0)).collect();
        let mark = if decimal_comma && !separator.contains(',') { "," } else { "." };
        let line = |t: &str, y: &str| format!("{quote}{t}{quote}{separator}{quote}{y}{quote}{end}");
        let mut text = if title { format!("A title{end}{end}") } else { String::new() };
        text += &line("t", "y");
        for (t, value) in values.iter().enumerate() {
            let cell = value.map(|value| value.to_string().replace('.', mark));
            text += &line(&t.to_string(), &cell.unwrap_or_default());
        }
        let sequence = read(&text, "time=t")?.data.sequences.remove(0);
        let found: Vec<_> = sequence.values.iter().map(|&v| (!v.is_nan()).then_some(v)).collect();
        prop_assert_eq!(found, values);
        prop_assert_eq!(sequence.rows[0], if title { 4 } else { 2 });
    }

    #[test]
fn an_escaped_label_is_read_back(label in r#"(a|NA|#REF!|1\.50|[-+=@'",]){1,4}"#) {
    let cell = format!("\"{}\"", escape(&label).replace('"', "\"\""));
    let data = read(format!("id,y\n{cell},{cell}\n{cell},other\n"), "id=id column=y")?.data;
    prop_assert_eq!(show(&data), format!("{label}: {label} other"));
}

#[test]
fn no_text_causes_a_panic(
        text in "(t,y\n)?(0|1|é|y|NA|1e308|-1e308|2024-01|Q|:|>|# |total|\"|,|,|;| |\r|\n|\n){0,24}",
        pairs in prop::sample::select(vec![
            "", "wide", "time=t", "id=t", "wide id=t", "header=yes", "header=no time=1 column=2",
            "skip=1", "separator=none wide", "known=t blank-lines=gap",
        ]),
    ) {
        if let Ok(reading) = read(&text, pairs) {
            for sequence in &reading.data.sequences {
                prop_assert_eq!(sequence.rows.len(), sequence.values.len());
            }
        }
    }
}
