//! The `exact-hmm` program: a thin shell over the library.

mod args;
mod commands;
mod count;
mod fit;
mod output;

mod session;
mod stream;

use args::{Cli, Command};
use clap::{CommandFactory, Parser};
use output::Failure;
use std::process::ExitCode;

fn run(command: Command) -> Result<(), Failure> {
    match command {
        Command::Fit(args) => fit::run(args),
        Command::Compare(args) => commands::compare(args),
        Command::Count(args) => count::run(args),
        Command::Decode(args) => commands::decode(args),
        Command::Forecast(args) => commands::forecast(args),
        Command::Select(args) => commands::select(args),
        Command::Check(args) => commands::check(args),
        Command::Score(args) => commands::score(args),
        Command::Stream(args) => stream::run(args),
        Command::Simulate(args) => commands::simulate(args),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "exact-hmm", &mut script);
            output::print(String::from_utf8_lossy(&script))
        }
    }
}

fn main() -> ExitCode {
    match run(Cli::parse().command) {
        Ok(()) | Err(Failure::ClosedPipe) => ExitCode::SUCCESS,
        Err(Failure::Message(message)) => {
            output::complain(&message);
            ExitCode::from(2)
        }
    }
}
