//! Several sequences, long and wide.

use super::*;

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
        (text, "wide id=id columns=id:t3", "named twice"),
    ]);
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
    assert!(example("absent", "").unwrap_err().worded(flag).contains("absent.csv"));
}
