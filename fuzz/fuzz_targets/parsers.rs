//! No input may make a parser panic. The first byte chooses the parser.
#![no_main]

use exact_hmm::read::{Frame, ReadOptions, read_bytes};
use exact_hmm::{Budget, Data, Fit, Model, Options, Order, Spec};

/// A small budget, so that whatever parses can be fitted too.
fn budget() -> Budget {
    Budget { memory: 6 << 20, seconds: 0.001, ..Budget::default() }
}

fn fit(spec: &Spec, data: &Data) -> exact_hmm::Result<()> {
    if spec.states.unwrap_or(0) < 5 && spec.memory.unwrap_or(0) < 3 {
        let model = Model::new(spec, data)?;
        let options = Options { budget: budget(), ..Options::using(exact_hmm::Method::Exact) };
        Fit::new(&model, data, &options)?.decode()?;
    }
    Ok(())
}

fn read(bytes: &[u8], options: ReadOptions) -> exact_hmm::Result<()> {
    fit(&Spec::default(), &read_bytes(bytes, "input", &options)?.data)
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((choice, bytes)) = input.split_first() else { return };
    let (text, name) = (String::from_utf8_lossy(bytes), |name: &str| Some(name.to_owned()));
    let (plain, data) = (ReadOptions::default(), Data::from_values([0, 1, 1, 0]));
    let outcome = match choice % 7 {
        0 => read(bytes, plain),
        1 => read(bytes, ReadOptions { wide: true, ..plain }),
        2 => {
            read(bytes, ReadOptions { column: name("y"), id: name("id"), time: name("t"), ..plain })
        }
        3 => Spec::from_toml(&text).and_then(|spec| fit(&spec, &data)),
        4 => text
            .parse::<Order>()
            .and_then(|order| fit(&Spec { order: Some(order), ..Spec::default() }, &data)),
        5 => serde_json::from_str(&text).map_or(Ok(()), |frame: Frame| {
            let mut spec = Spec::default();
            let reading = frame.read(&mut spec)?;
            fit(&spec, &reading.data)
        }),
        _ => Fit::from_json(&text, "input", &budget()).and_then(|fit| fit.decode().map(drop)),
    };
    drop(outcome);
});
