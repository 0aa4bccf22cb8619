//! How the time grows with the length: enumeration, the slides' loop and the product.
//!
//! It ends with each one's fitted exponent, and draws `target/growth.svg`.

mod baselines;

use baselines::*;
use criterion::{BenchmarkId, Criterion, SamplingMode};
use exact_hmm::{Data, Spec};
use plotters::prelude::*;
use std::time::{Duration, Instant};

type Points = Vec<(f64, f64)>;

/// Benchmarks some work at each length, and returns the least times.
fn measure<T>(
    criterion: &mut Criterion,
    name: &str,
    lengths: &[usize],
    work: impl Fn(&[u8]) -> T,
) -> Points {
    let (mut group, mut points) = (criterion.benchmark_group(name), Vec::new());
    group.sampling_mode(SamplingMode::Flat);
    for &length in lengths {
        let (values, mut best) = (balanced(length), f64::INFINITY);
        group.bench_function(BenchmarkId::from_parameter(length), |bencher| {
            bencher.iter_custom(|calls| {
                let start = Instant::now();
                (0..calls).for_each(|_| drop(std::hint::black_box(work(&values))));
                best = best.min(start.elapsed().as_secs_f64() / calls as f64);
                start.elapsed()
            });
        });
        points.extend(best.is_finite().then_some((length as f64, best)));
    }
    points
}

/// The least-squares slope of the log time against `x` of the length.
fn slope(points: &[(f64, f64)], x: fn(f64) -> f64) -> f64 {
    let mean = points.iter().map(|point| x(point.0)).sum::<f64>() / points.len() as f64;
    let sum = |y: &dyn Fn(&(f64, f64)) -> f64| {
        points.iter().map(|point| (x(point.0) - mean) * y(point)).sum::<f64>()
    };
    sum(&|point| point.1.ln()) / sum(&|point| x(point.0))
}

fn draw(series: &[(&str, Points)]) -> Result<(), Box<dyn std::error::Error>> {
    let page = SVGBackend::new("target/growth.svg", (680, 420)).into_drawing_area();
    page.fill(&WHITE)?;
    let mut chart = ChartBuilder::on(&page)
        .margin(16)
        .x_label_area_size(44)
        .y_label_area_size(64)
        .build_cartesian_2d((10f64..1000.0).log_scale(), (1e-5f64..10.0).log_scale())?;
    let text = ("sans-serif", 16);
    chart
        .configure_mesh()
        .max_light_lines(0)
        .label_style(text)
        .x_label_formatter(&|n| n.to_string())
        .y_label_formatter(&|s| format!("{s:.0e}"))
        .x_desc("length of the sequence")
        .y_desc("seconds, one thread")
        .draw()?;
    let colours =
        [RGBColor(0, 0, 0), RGBColor(213, 94, 0), RGBColor(0, 158, 115), RGBColor(0, 114, 178)];
    for ((name, points), colour) in series.iter().zip(colours) {
        let line = LineSeries::new(points.clone(), colour.filled().stroke_width(2)).point_size(3);
        chart
            .draw_series(line)?
            .label(*name)
            .legend(move |(x, y)| PathElement::new([(x, y), (x + 18, y)], colour.stroke_width(2)));
    }
    Ok(chart
        .configure_series_labels()
        .position(SeriesLabelPosition::LowerRight)
        .label_font(text)
        .background_style(WHITE)
        .draw()?)
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let short = Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(100))
        .measurement_time(Duration::from_millis(500));
    let criterion = &mut short.configure_from_args();
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global()?;
    let product = |rational| {
        move |values: &[u8]| exact(&Spec::default(), &Data::from_values(values.to_vec()), rational)
    };
    let series = [
        ("enumeration", measure(criterion, "enumeration", &[14, 18, 22, 26], enumeration)),
        (
            "the slides' loop",
            measure(criterion, "slides", &[20, 30, 50, 70, 100, 130], slides_loop),
        ),
        (
            "exact-hmm, fractions",
            measure(criterion, "fractions", &[20, 50, 100, 150, 200], product(true)),
        ),
        (
            "exact-hmm, floats",
            measure(criterion, "floats", &[20, 50, 100, 200, 300, 500, 700], product(false)),
        ),
    ];
    if series.iter().all(|(_, points)| points.len() > 3) {
        println!("enumeration grows as {:.2}^n", slope(&series[0].1[1..], |n| n).exp());
        for (name, points) in &series[1..] {
            println!(
                "{name} grows as n^{:.1} over its last three lengths",
                slope(&points[points.len() - 3..], f64::ln)
            );
        }
        draw(&series)?;
    }
    Ok(())
}
