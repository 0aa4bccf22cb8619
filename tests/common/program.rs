//! Running the program.

use super::assert_says;
use assert_cmd::Command;
use serde_json::Value;

pub const PROGRAM: &str = env!("CARGO_BIN_EXE_exact-hmm");

pub struct Run {
    pub code: i32,
    pub out: String,
    pub err: String,
}

pub fn run(args: &str, input: &str) -> Run {
    let output =
        Command::new(PROGRAM).args(args.split_whitespace()).write_stdin(input).output().unwrap();
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Run { code: output.status.code().unwrap(), out, err }
}

#[track_caller]
pub fn printed(args: &str, input: &str) -> String {
    let run = run(args, input);
    assert_eq!(run.code, 0, "{}", run.err);
    run.out
}

#[track_caller]
pub fn json(args: &str, input: &str) -> Value {
    serde_json::from_str(&printed(&format!("{args} --json"), input)).unwrap()
}

#[track_caller]
pub fn assert_refused(args: &str, input: &str, cause: &str) {
    let run = run(args, input);
    assert_eq!(run.code, 2, "{}", run.out);
    assert_says(&run.err, cause);
}
