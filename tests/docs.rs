//! Every example in the README and the manual runs, and prints what it shows.
//!
//! In a `console` block, a line `...` stands for any lines, and a final ` ...` for the rest of one.
//! Rust examples are doctests, and Python ones are run by pytest.
#![cfg(all(unix, feature = "cli"))]

use std::path::{Path, PathBuf};
use std::process::Command;

/// The text of each fenced block in a language, with its page.
fn blocks(language: &str) -> Vec<(PathBuf, String)> {
    let pages = ["docs", "paper-notes"]
        .into_iter()
        .flat_map(|folder| std::fs::read_dir(folder).unwrap())
        .map(|entry| entry.unwrap().path());
    let mut blocks = Vec::new();
    for page in pages
        .filter(|page| page.extension().is_some_and(|end| end == "md"))
        .chain(["README.md".into()])
    {
        let text = std::fs::read_to_string(&page).unwrap();
        let fenced = text
            .split("```")
            .skip(1)
            .step_by(2)
            .filter_map(|block| block.strip_prefix(&format!("{language}\n")));
        blocks.extend(fenced.map(|block| (page.clone(), block.to_owned())));
    }
    blocks
}

fn matches(shown: &[&str], printed: &[&str]) -> bool {
    match shown {
        [] => printed.is_empty(),
        ["...", rest @ ..] => (0..=printed.len()).any(|skipped| matches(rest, &printed[skipped..])),
        [line, rest @ ..] => {
            let same = |own: &&str| {
                line.strip_suffix(" ...").map_or(own == line, |start| own.starts_with(start))
            };
            printed.first().is_some_and(same) && matches(rest, &printed[1..])
        }
    }
}

#[test]
fn commands_print_what_the_docs_show() {
    let folder = tempfile::tempdir().unwrap();
    std::os::unix::fs::symlink(
        Path::new("examples").canonicalize().unwrap(),
        folder.path().join("examples"),
    )
    .unwrap();
    let programs = Path::new(env!("CARGO_BIN_EXE_exact-hmm")).parent().unwrap().display();
    let (path, blocks) =
        (format!("{programs}:{}", std::env::var("PATH").unwrap()), blocks("console"));
    assert!(blocks.len() > 10);
    for (page, block) in blocks {
        for example in format!("\n{block}").split("\n$ ").skip(1) {
            let (command, shown) = example.split_once('\n').unwrap_or((example, ""));
            let script =
                format!("exec 2>&1; {}", command.replace("cargo run --release --", "exact-hmm"));
            let output = Command::new("sh")
                .args(["-c", &script])
                .env("PATH", &path)
                .current_dir(&folder)
                .output()
                .unwrap();
            let (printed, shown) =
                (String::from_utf8(output.stdout).unwrap(), shown.lines().collect::<Vec<_>>());
            let agrees = shown.is_empty() || matches(&shown, &printed.lines().collect::<Vec<_>>());
            assert!(
                output.status.success() && agrees,
                "{}: {command} printed\n{printed}",
                page.display()
            );
        }
    }
}

#[test]
fn model_files_build() {
    let files = std::fs::read_dir("examples/models").unwrap().map(|entry| entry.unwrap().path());
    for (page, text) in files
        .map(|path| (path.clone(), std::fs::read_to_string(path).unwrap()))
        .chain(blocks("toml"))
    {
        let model = exact_hmm::Spec::from_toml(&text)
            .and_then(|spec| exact_hmm::Model::new(&spec, &Default::default()));
        assert!(model.is_ok(), "{}: {model:?}", page.display());
    }
}
