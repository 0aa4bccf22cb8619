//! The program, run as users run it.
#![cfg(feature = "cli")]

mod common;

use assert_cmd::Command;
use common::program::*;
use common::{assert_close, assert_says};
use serde_json::Value;
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::Stdio;

const COAL: &str = "examples/data/coal.csv --column count --family poisson";

fn within(folder: &tempfile::TempDir, name: &str) -> String {
    folder.path().join(name).display().to_string()
}

#[test]
fn every_command_prints_narrow_text_json_and_even_csv() {
    let commands = [
        "fit",
        "fit --derived",
        "fit --covariance",
        "fit --density 5",
        "fit --cost",
        "fit --each",
        "fit --method sample",
        "fit --method direct",
        "compare",
        "count",
        "decode",
        "decode --method baum-welch --memory 1",
        "forecast --steps 3",
        "select --states 1-2",
        "check",
    ];
    for command in commands {
        let (args, input) = (
            format!("{command} - --id id --column y"),
            "id,y\na,0\na,1\na,NA\na,1\na,0\nb,1\nb,1\nb,0\n",
        );
        let text = run(&args, input);
        assert_says(&text.err, "Read 2 sequences, 7 observations, 1 missing; symbols 0 (3), 1 (4)");
        assert!(text.code == 0 && !text.out.contains('\x1b'));
        assert!(
            command == "count" || text.out.lines().all(|line| line.chars().count() <= 80),
            "{}",
            text.out
        );
        assert!(json(&args, input).is_object());
        let table = printed(&format!("{args} --csv"), input);
        assert!(
            csv::Reader::from_reader(table.as_bytes()).records().map(Result::unwrap).count() > 0,
            "{command}"
        );
    }
}

#[test]
fn count_lists_the_slides_statistic() {
    // The four paths behind 0, 1.
    assert_eq!(
        printed("count - --csv", "0 1"),
        "k1,k11,l11,x1,xn,count\n0,0,0,0,0,1\n1,0,0,1,0,1\n1,0,1,0,1,1\n2,1,1,1,1,1\n"
    );
}

#[test]
fn labels_stay_text() {
    let input = "id,y\n=cmd(),\"<b>, x\"\n=cmd(),=1+1\n";
    let table = printed("decode - --id id --column y --csv", input);
    assert_says(&table, "'=cmd(),0,\"<b>, x\"");
    assert_says(&table, "'=cmd(),1,'=1+1");
    assert_eq!(json("decode - --id id --column y", input)["rows"][1]["observed"], "=1+1");
}

#[test]
fn letter_case_and_spelling_change_nothing() {
    assert_eq!(
        json("fit - --column y", "y\nyes\nno\nYES\nyes\n No\nno\n"),
        json("fit - --column y", "y\nyes\nno\nyes\nyes\nno\nno\n")
    );
    assert_eq!(json("fit - --symbols 0,1", "y\n1.0\n0\n1\n"), json("fit -", "1 0 1"));
}

#[test]
fn bad_input_names_its_place() {
    assert_refused(
        "fit - --column y --symbols a,b",
        "x,y\n1,a\n2,c\n",
        "column \"y\", row 3: unknown symbol \"c\"",
    );
    assert_refused(
        "fit - --column y --trials n",
        "y,n\n1,2\n5,3\n",
        "row 3: 5 successes in only 3 trials",
    );
    assert_refused("fit examples/data/geyser.csv", "", "waiting");
    assert_refused("fit - --prior-stay -1", "0110", "must be positive");
    assert_refused("fit - --level 95", "0110", "the level must be");
    assert_refused("fit -", "", "standard input");
}

#[test]
fn a_stream_equals_the_batch_and_survives_a_bad_line() {
    let streamed = run("stream --symbols a,b --json", "a\nb\noops\nNA\nb\n");
    assert_eq!(streamed.code, 2);
    assert_says(&streamed.err, "row 3: unknown symbol \"oops\"");
    let lines: Vec<Value> =
        streamed.out.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(lines.len(), 4);
    let same = |a: &Value, b: &Value| assert_close(a.as_f64().unwrap(), b.as_f64().unwrap(), 1e-13);
    same(
        &lines[3]["parameters"][2]["estimate"],
        &json("fit -", "a b NA b")["parameters"][2]["estimate"],
    );
    same(&lines[3]["filtered"][1], &json("decode -", "a b NA b")["rows"][3]["probabilities"][1]);
    same(
        &lines[3]["next"]["probabilities"]["b"],
        &json("forecast -", "a b NA b")["steps"][0]["probabilities"]["b"],
    );
    assert_refused("stream", "0\n", "up front");
}

#[test]
fn a_stream_answers_each_line_at_once_and_ends_quietly_on_a_closed_pipe() {
    let mut command = std::process::Command::new(PROGRAM);
    let mut child = command
        .args(["stream", "--symbols", "0,1", "--json"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let (mut input, mut line) = (child.stdin.take().unwrap(), String::new());
    writeln!(input, "1").unwrap();
    BufReader::new(child.stdout.take().unwrap()).read_line(&mut line).unwrap();
    assert_says(&line, "\"step\":0");
    writeln!(input, "0").unwrap();
    drop(input);
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success() && !String::from_utf8_lossy(&output.stderr).contains("error"));
}

#[test]
fn an_exact_stream_stops_at_the_memory_limit_with_its_state_saved() {
    let folder = tempfile::tempdir().unwrap();
    let kept = within(&folder, "fit.json");
    let stopped = run(
        &format!("stream --symbols 0,1 --method exact --max-memory 10MiB --json --save {kept}"),
        &"0\n1\n1\n".repeat(50),
    );
    assert_eq!(stopped.code, 2);
    let taken = stopped.out.lines().count();
    assert_says(&stopped.err, &format!("stopped before row {}", taken + 1));
    assert_eq!(json(&format!("fit --load {kept}"), "")["observations"], taken);
    printed(&format!("stream --load {kept} --save {kept}"), "1\n");
    assert_eq!(json(&format!("fit --load {kept}"), "")["observations"], taken + 1);
}

#[test]
#[cfg(unix)]
fn an_interrupted_stream_saves_what_it_read() {
    let folder = tempfile::tempdir().unwrap();
    let (kept, mut command) = (within(&folder, "fit.json"), std::process::Command::new(PROGRAM));
    let mut child = command
        .args(["stream", "--symbols", "0,1", "--save", &kept])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let mut input = child.stdin.take().unwrap();
    writeln!(input, "1").unwrap();
    BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut String::new()).unwrap();
    Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).assert().success();
    assert!(child.wait().unwrap().success());
    assert_eq!(json(&format!("fit --load {kept}"), "")["observations"], 1);
}

#[test]
fn a_kept_fit_carries_on() {
    let folder = tempfile::tempdir().unwrap();
    let kept = within(&folder, "fit.json");
    for method in ["exact", "sample", "baum-welch"] {
        let options = format!("{COAL} --time year --method {method}");
        assert_eq!(
            json(&format!("fit {options} --save {kept}"), ""),
            json(&format!("fit --load {kept}"), "")
        );
        // A sampled fit keeps its draws only in single precision.
        for command in ["decode", "forecast --steps 2"].into_iter().filter(|_| method != "sample") {
            assert_eq!(
                json(&format!("{command} --load {kept}"), ""),
                json(&format!("{command} {options}"), "")
            );
        }
        assert_eq!(
            json(&format!("decode - --load {kept}"), "0 1 5")["rows"].as_array().unwrap().len(),
            3
        );
        for command in ["check", "compare", "select --states 1-2", "fit --each"] {
            assert_eq!(
                json(&format!("{command} --load {kept}"), ""),
                json(&format!("{command} {options}"), "")
            );
        }
        assert_says(&printed(&format!("stream --load {kept}"), "3\n"), "step 112: 3");
        assert_refused(
            &format!("decode - --load {kept} --save {kept}"),
            "0 1 5",
            "would overwrite",
        );
        assert_eq!(printed(&format!("simulate --load {kept} --length 5"), "").lines().count(), 6);
    }
}

#[test]
fn simulated_labels_are_read_back() {
    let simulated =
        printed("simulate --symbols +,-,=a,NA --states 1 --length 400 --prior-emission 100", "");
    let summary = json("fit - --column observed --states 1", &simulated);
    let names: Vec<_> =
        summary["parameters"].as_array().unwrap()[2..].iter().map(|row| &row["name"]).collect();
    assert_eq!(names, ["emission[0,+]", "emission[0,-]", "emission[0,=a]", "emission[0,NA]"]);
}

#[test]
fn version_one_files_open() {
    // One state on a, c, a with b declared: the next symbol is b with probability 1/6.
    let score = |name: &str| {
        json(&format!("score - --header no --load tests/fixtures/{name}.json"), "b\n")["log_score"]
            .clone()
    };
    assert_close(score("exact-v1").as_f64().unwrap(), -(6f64.ln()), 1e-14);
    assert_eq!(score("mode-v1"), Value::Null);
    for name in ["exact-v1", "mode-v1", "sample-v1"] {
        let path = format!("tests/fixtures/{name}.json");
        let kept: Value = serde_json::from_str(&std::fs::read_to_string(&path).unwrap()).unwrap();
        assert_eq!(json(&format!("fit --load {path}"), ""), kept["results"]);
    }
}

#[test]
fn newer_and_damaged_files_are_named() {
    let (folder, good) = (tempfile::tempdir().unwrap(), include_str!("fixtures/exact-v1.json"));
    let path = within(&folder, "fit.json");
    let changed = [
        (good.replace("\"version\": 1", "\"version\": 3"), "newer"),
        (good[..300].into(), "damaged"),
        (good.replace("[0.0,1.0,0.0]", "[0.0,1.0,1.0]"), "do not give its results"),
    ];
    for (text, cause) in changed {
        std::fs::write(&path, text).unwrap();
        assert_refused(&format!("decode --load {path}"), "", cause);
    }
}

#[test]
fn an_output_never_overwrites_an_input() {
    let folder = tempfile::tempdir().unwrap();
    let (data, link) = (within(&folder, "data.txt"), within(&folder, "link.svg"));
    std::fs::write(&data, "0110").unwrap();
    std::fs::hard_link(&data, &link).unwrap();
    assert_refused(&format!("fit {data} --save {data}"), "", "would overwrite");
    assert_refused(&format!("fit {data} --plot {link}"), "", "would overwrite");
    assert_eq!(std::fs::read_to_string(&data).unwrap(), "0110");
}

#[test]
#[cfg(unix)]
fn a_failed_save_leaves_the_earlier_file_whole() {
    let folder = tempfile::tempdir().unwrap();
    let kept = within(&folder, "fit.json");
    std::fs::write(&kept, "earlier").unwrap();
    // A limit on file size cuts the write short, as a full disk would.
    let script = format!("trap '' XFSZ; ulimit -f 1; {PROGRAM} fit {COAL} --save {kept}");
    let output = Command::new("sh").args(["-c", &script]).output().unwrap();
    assert_says(&String::from_utf8_lossy(&output.stderr), "cannot write");
    assert_eq!(
        (
            std::fs::read_to_string(&kept).unwrap().as_str(),
            std::fs::read_dir(Path::new(&kept).parent().unwrap()).unwrap().count()
        ),
        ("earlier", 1)
    );
}

#[test]
fn simulated_data_can_be_fitted() {
    let simulated =
        printed("simulate --model examples/models/hoff_hmm.toml --length 3000 --sequences 2", "");
    let fit = json("fit - --column observed --id sequence --time time --known state", &simulated);
    assert_eq!((&fit["method"], &fit["order"]), (&"exact".into(), &"none".into()));
    let row = &fit["parameters"][2];
    assert!((row["estimate"].as_f64().unwrap() - 0.7).abs() < 4.0 * row["sd"].as_f64().unwrap());
}

#[test]
fn known_states_narrow_the_default_selection() {
    let selection = json("select - --column y --known k", "y,k\n1,1\n0,0\n1,\n0,0\n");
    assert_eq!(selection["models"].as_array().unwrap().len(), 2);
}

#[test]
fn a_sampler_that_gave_up_is_marked_in_every_csv() {
    for command in
        ["fit", "fit --derived", "fit --covariance", "fit --draws 4", "decode", "forecast"]
    {
        let table = printed(
            &format!("{command} - --method sample --max-seconds 0.0001 --csv"),
            "0110100111",
        );
        assert!(
            table
                .lines()
                .skip(1)
                .all(|row| row.contains("iteration-limit") || row.contains("emission:1,false")),
            "{table}"
        );
    }
}

#[test]
fn a_study_has_its_documented_shape() {
    let study = json("compare --models 6 --length 20", "");
    let distance = |estimator: &str| study["mean_distance"][estimator].as_f64().unwrap();
    assert_close(
        study["difference"].as_f64().unwrap(),
        distance("baum_welch") - distance("posterior_mean"),
        1e-14,
    );
    assert_eq!(
        json("compare --models 2 --first-replicate 4 --length 20", "")["rows"][1],
        study["rows"][5]
    );
}
