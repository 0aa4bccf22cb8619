//! Cells, separators, headers and titles.

use super::*;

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
    let notes: String =
        read(files[10], "column=y").unwrap().notes.iter().map(|note| note.worded(flag)).collect();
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
    let error = read(legacy, "column=y").unwrap_err().worded(flag);
    assert!(error.contains("row 3") && error.contains("--encoding"), "{error}");
}

#[test]
fn stray_text_among_numbers_is_pointed_out() {
    let reading = read("y\n1\n?\n0\n", "").unwrap();
    assert_eq!(reading.data.labels, ["1", "?", "0"]);
    assert!(reading.notes[0].text.contains("row 3: \"?\" is not a number"));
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
        let error = read(text, pairs).unwrap_err().worded(flag);
        for (name, _) in pairs.split(' ').filter_map(|pair| pair.split_once('=')) {
            assert!(name == "time" || !error.contains(&format!("--{name}")), "{error}");
        }
    }
}
