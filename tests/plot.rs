//! Figures are well-formed SVG that shows the results, whatever the data and their labels.
#![cfg(feature = "report")]

use exact_hmm::compare::*;
use exact_hmm::*;
use roxmltree::{Document, Node};

const BLUE: &str = "#0072B2";
const VERMILION: &str = "#D55E00";
const INK: &str = "#323232";

/// A figure that parses as XML, and has every shape on its page.
struct Svg(String);

fn points(node: Node) -> Vec<[f64; 2]> {
    let number = |text: &str| text.parse::<f64>().unwrap();
    let pair = |x, y| node.attribute(x).zip(node.attribute(y));
    let listed =
        node.attribute("points").unwrap_or("").split(' ').filter_map(|p| p.split_once(','));
    listed
        .chain(pair("cx", "cy"))
        .chain(pair("x", "y"))
        .map(|(x, y)| [number(x), number(y)])
        .collect()
}

impl Svg {
    fn new(figure: Result<plot::Figure>) -> Self {
        let svg = figure.unwrap().svg();
        let document = Document::parse(&svg).unwrap();
        let page = document.root_element().attribute("viewBox").unwrap();
        let page: Vec<f64> = page.split(' ').map(|side| side.parse().unwrap()).collect();
        for [x, y] in document.descendants().flat_map(points) {
            assert!((0.0..=page[2]).contains(&x) && (0.0..=page[3]).contains(&y), "{x}, {y}");
        }
        let background = document.root_element().first_element_child().unwrap();
        assert_eq!(background.attribute("fill"), Some("#FFFFFF"));
        Self(svg)
    }

    fn texts(&self) -> Vec<String> {
        let document = Document::parse(&self.0).unwrap();
        let texts = document.descendants().filter(|node| node.has_tag_name("text"));
        texts.map(|node| node.text().unwrap().trim().into()).collect()
    }

    fn says(&self, words: &str) -> bool {
        self.texts().join(" ").contains(words)
    }

    fn parameters(&self) -> Vec<String> {
        self.texts().into_iter().filter(|text| text.ends_with(']')).collect()
    }

    /// The points of each shape of one kind and colour, those in the legend first.
    fn shapes(&self, tag: &str, colour: &str) -> Vec<Vec<[f64; 2]>> {
        let document = Document::parse(&self.0).unwrap();
        let coloured = |node: &Node| node.attributes().any(|own| own.value() == colour);
        document
            .descendants()
            .filter(|node| node.has_tag_name(tag))
            .filter(coloured)
            .map(points)
            .collect()
    }

    /// Where the first text with these words stands.
    fn place(&self, words: &str) -> [f64; 2] {
        let document = Document::parse(&self.0).unwrap();
        let mut texts = document.descendants().filter(|node| node.has_tag_name("text"));
        points(texts.find(|node| node.text().unwrap().trim() == words).unwrap())[0]
    }
}

fn model(spec: &str, data: &Data) -> Model {
    Model::new(&Spec::from_toml(spec).unwrap(), data).unwrap()
}

fn fitted(spec: &str, data: &Data, method: Method) -> Fit {
    Fit::new(&model(spec, data), data, &Options::using(method)).unwrap()
}

fn binary() -> Data {
    Data::from_values("000001000011111011110000010001111".bytes().map(|byte| byte - b'0'))
}

fn earthquakes() -> Data {
    let rows = include_str!("../examples/data/earthquakes.csv").lines().skip(1);
    let (times, values) = rows
        .map(|row| row.split_once(',').unwrap())
        .map(|(year, count)| (year.to_owned(), count.parse::<f64>().unwrap()))
        .unzip();
    Data::from_sequences([Sequence { times, values, ..Sequence::default() }])
}

fn figures_of(fit: &Fit) -> [Svg; 3] {
    let forecast = plot::forecast(fit, &fit.forecast(3, &[]).unwrap());
    [plot::fit(fit), plot::decode(&fit.decode().unwrap()), forecast].map(Svg::new)
}

fn checked(spec: &str, data: &Data, method: Method) -> Check {
    Check::new(&model(spec, data), data, HoldOut::default(), &Options::using(method)).unwrap()
}

fn studied(truth: Truth, lengths: &[usize], replicates: usize) -> Study {
    let (fitted, lengths) = (Spec::default(), lengths.to_vec());
    let design =
        Design { truth, fitted, lengths, replicates: 0..replicates, sequences: 1, size: None };
    Study::run(&design, &Options::default()).unwrap()
}

#[test]
fn a_fit_shows_one_of_two_complementary_probabilities() {
    let shown =
        |spec, data: &Data| Svg::new(plot::fit(&fitted(spec, data, Method::Auto))).parameters();
    let four = ["transition[0,0]", "transition[1,1]", "emission[0,1]", "emission[1,1]"];
    assert_eq!(shown("", &binary()), four);
    assert_eq!(shown("fixed.'transition[1,0]' = 0", &binary()), [four[0], four[2], four[3]]);
    assert_eq!(shown("states = 1\nmemory = 1", &binary()).len(), 2);
    let two = Data::from_sequences([Sequence::new([0, 1, 1]), Sequence::new([1, 0])]);
    assert_eq!(shown("", &two)[0], "start[1]");
}

#[test]
fn a_density_peaks_at_its_mode_and_the_mean_is_marked() {
    // The posterior is Beta(4, 2).
    let svg =
        Svg::new(plot::fit(&fitted("states = 1", &Data::from_values([1, 1, 0, 1]), Method::Exact)));
    let curve = svg.shapes("polyline", BLUE).into_iter().max_by_key(Vec::len).unwrap();
    let value = |x: f64| (x - curve[0][0]) / (curve.last().unwrap()[0] - curve[0][0]);
    let top = curve.iter().min_by(|a, b| a[1].total_cmp(&b[1])).unwrap();
    assert!((value(top[0]) - 0.75).abs() < 0.01);
    assert!((value(svg.shapes("circle", BLUE)[1][0][0]) - 2.0 / 3.0).abs() < 0.001);
    assert!(svg.says("95% interval") && !svg.says("The posterior densities come from draws"));
}

#[test]
fn a_large_fit_shows_every_parameter() {
    let svg = Svg::new(plot::fit(&fitted("states = 4", &binary(), Method::Sample)));
    assert_eq!(svg.parameters().len(), 20);
}

#[test]
fn a_mode_is_drawn_with_intervals_and_no_density() {
    let svg = Svg::new(plot::fit(&fitted("family = 'poisson'", &earthquakes(), Method::BaumWelch)));
    assert_eq!(svg.shapes("polyline", VERMILION).len(), 4);
    assert!(svg.says("rate[1]") && !svg.says("density"));
}

#[test]
fn a_decoding_breaks_at_gaps_and_keeps_time_labels() {
    let mut data = earthquakes();
    data.sequences[0].values[30..35].fill(f64::NAN);
    let fit = fitted("family = 'poisson'", &data, Method::BaumWelch);
    let svg = Svg::new(plot::decode(&fit.decode().unwrap()));
    let lines = svg.shapes("polyline", INK);
    assert_eq!(lines[1..].iter().map(Vec::len).collect::<Vec<_>>(), [30, 72]);
    assert_eq!(lines[1][20][0], svg.place("1920")[0]);
    assert!(svg.says("missing"));
    // The quiet state fills the panel in 1985, and is absent in 1943.
    let band = &svg.shapes("polygon", BLUE)[1];
    let (floor, top) = (band[0][1], |step: usize| {
        band.iter().rev().find(|p| p[0] > lines[2][step - 35][0]).unwrap()[1]
    });
    assert!(floor - top(85) > 1200.0 && floor - top(43) < 10.0);
}

#[test]
fn long_and_many_sequences_give_a_small_file() {
    for spec in ["", "family = 'poisson'"] {
        let long = Sequence::new((0..200_000).map(|t| u8::from(t % 7 < 2 + t / 50_000)));
        let data =
            Data::from_sequences(std::iter::once(long).chain(vec![Sequence::new([0, 1]); 9]));
        let hmm = fitted(spec, &binary(), Method::Auto).point().unwrap();
        let fit = Fit::given(&hmm, &data, &Options::default()).unwrap();
        let decoding = fit.decode().unwrap();
        for (figure, note) in [
            (plot::series(&decoding, &[0, 1]), "blocks of steps"),
            (plot::decode(&decoding), "A column is"),
        ] {
            let svg = Svg::new(figure);
            assert!(svg.0.len() < 200_000 && svg.says(note), "{}", svg.0.len());
        }
    }
}

#[test]
fn a_fan_follows_the_history() {
    let fit = fitted("family = 'poisson'", &earthquakes(), Method::BaumWelch);
    let svg = Svg::new(plot::forecast(&fit, &fit.forecast(10, &[]).unwrap()));
    let (history, median) = (&svg.shapes("polyline", INK)[1], &svg.shapes("polyline", BLUE)[1]);
    assert_eq!(history.last().unwrap()[0], svg.place("2006")[0]);
    assert_eq!((median.len(), median[9][0]), (10, svg.place("+10")[0]));
    let fan = &svg.shapes("polygon", BLUE)[1];
    assert!(fan[0][1] > median[0][1] && median[0][1] > fan[19][1]);
}

#[test]
fn a_check_draws_every_residual_of_both_fits() {
    let check = checked("", &binary(), Method::Auto);
    let (svg, posterior) = (Svg::new(plot::check(&check)), check.posterior.unwrap());
    let lags = posterior.ordinary.autocorrelation.len() + posterior.forecast.autocorrelation.len();
    let expected = 1 + 2 * binary().steps() + lags;
    assert_eq!(svg.shapes("circle", BLUE).len(), expected);
    assert_eq!(svg.shapes("polygon", VERMILION).len(), expected);
    let mut mode_only = checked("", &binary(), Method::BaumWelch);
    assert!(!Svg::new(plot::check(&mode_only)).says("posterior"));
    mode_only.mode.residuals.clear();
    Svg::new(plot::check(&mode_only));
}

#[test]
fn a_comparison_places_both_estimates() {
    let data = Data::from_values([1, 1, 0, 1]);
    let comparison = Comparison::new(&model("states = 1", &data), &data, &Options::default());
    let svg = Svg::new(plot::comparison(&comparison.unwrap()));
    let value = |x: f64| (x - svg.place("0")[0]) / (svg.place("1.0")[0] - svg.place("0")[0]);
    assert!((value(svg.shapes("circle", BLUE)[1][0][0]) - 2.0 / 3.0).abs() < 0.001);
    assert!((value(svg.shapes("polygon", VERMILION)[1][1][0]) - 0.75).abs() < 0.001);
}

#[test]
fn a_study_shows_its_distances_and_lengths() {
    let study = studied(Truth::Random, &[20], 12);
    let svg = Svg::new(plot::study(&study));
    let Pair { posterior_mean, baum_welch } = study.mean_distance;
    assert!(svg.says(&format!("mode {baum_welch:.3}, posterior mean {posterior_mean:.3}")));
    assert_eq!(svg.shapes("circle", BLUE).len(), 1 + 4 * 12);
    assert!(svg.says("and 0% of means") && !svg.says("sequence length"));
    let truth = Truth::Fixed(fitted("", &binary(), Method::Exact).point().unwrap());
    assert!(Svg::new(plot::study(&studied(truth, &[10, 20, 40], 12))).says("sequence length"));
    Svg::new(plot::study(&studied(Truth::Random, &[1], 1)));
}

#[test]
fn labels_stay_text() {
    let (markup, control, long) = ("<b>&\"']]>", "a\0\u{1b}\u{ffff}b", "W".repeat(5000));
    let mut data = Data::from_labels([[markup, control, &long, markup].map(Some); 2]);
    data.sequences[1].id = "</text>\u{8}".into();
    data.sequences[1].times = ["<1", "&2", "\u{1}3", &long].map(String::from).to_vec();
    let figures = figures_of(&fitted("", &data, Method::Auto));
    for svg in &figures {
        assert!(svg.says(markup) && svg.says("a\u{fffd}\u{fffd}\u{fffd}b") && svg.says("W…W"));
    }
    assert!(figures[1].says("sequence </text>") && figures[2].says("&2"));
}

#[test]
fn degenerate_input_is_drawn() {
    let one = Data::from_values([1]);
    let cases = [
        ("symbols = [0, 1]", one.clone()),
        ("family = 'poisson'", one),
        ("family = 'poisson'", Data::from_values([0; 8])),
        ("states = 1", Data::from_values([1; 5])),
        ("prior-stay = 0.01\nprior-switch = 0.01\nprior-emission = 0.01", binary()),
        ("family = 'normal'\nstates = 1", Data::from_values([1e15, 1e15 + 1.0, 1e15 + 3.0])),
        ("family = 'normal'\nstates = 1", Data::from_values([1e-30, 2e-30, 4e-30])),
        ("states = 1", Data::from_labels([('a'..='l').map(|letter| Some(letter.to_string()))])),
        ("memory = 1", Data::from_sequences([Sequence::new([1]), Sequence::new([0, 1, 1, 0])])),
    ];
    for (spec, data) in cases {
        let fit = fitted(spec, &data, Method::Auto);
        let index = plot::index(&fit.decode().unwrap(), &[0]);
        let further = [plot::transitions(&fit), plot::fitted(&fit), index].map(Svg::new);
        for svg in figures_of(&fit).into_iter().chain(further) {
            assert!(!svg.says("NaN") && !svg.says("inf"), "{spec}");
        }
        Svg::new(plot::check(&checked(spec, &data, Method::Auto)));
    }
    let hmm = fitted("", &binary(), Method::Auto).point().unwrap();
    let [given, ..] = figures_of(&Fit::given(&hmm, &binary(), &Options::default()).unwrap());
    assert!(given.says("No parameter is free") && given.parameters().len() == 10);
}

#[test]
fn a_diagram_has_each_transition_that_can_happen() {
    let spec = "state-names = ['early', 'late']\nfixed.'transition[late,early]' = 0";
    let fit = fitted(spec, &binary(), Method::Exact);
    let (svg, leaving) = (Svg::new(plot::transitions(&fit)), &fit.summary().unwrap().parameters[3]);
    assert!(svg.says("early") && svg.says("late"));
    assert!(
        svg.says(&format!("{:.2}", leaving.estimate))
            && svg.says(&format!("{:.2}", leaving.upper.unwrap()))
    );
}

#[test]
fn an_index_plot_names_every_sequence_of_a_small_panel() {
    let person =
        |at: u8| Sequence { id: format!("person {at}"), ..Sequence::new([at % 2, at % 3 / 2, 1]) };
    let fit = fitted("", &Data::from_sequences((0..9).map(person)), Method::BaumWelch);
    let svg = Svg::new(plot::decode(&fit.decode().unwrap()));
    assert!((0..9).all(|at| svg.says(&format!("person {at}"))));
}

#[test]
fn labels_are_replaced_or_left_out() {
    let fit = fitted("", &binary(), Method::Sample);
    let with = |labels| Svg::new(plot::fit(&fit).map(|figure| figure.labelled(&labels)));
    let own = with(plot::Labels::default());
    let (title, footer) = (Some("Mine & <yours>".into()), Some(String::new()));
    let changed = with(plot::Labels { title, footer, ..Default::default() });
    assert!(own.says("come from draws") && !changed.says("come from draws"));
    assert!(changed.says("Mine & <yours>") && !changed.says(&own.texts()[0]));
}

#[test]
#[cfg(feature = "render")]
fn png_and_pdf_keep_the_text() {
    let fit = fitted("", &binary(), Method::Exact);
    let titled = |title: &str| {
        let labels = plot::Labels { title: Some(title.into()), ..Default::default() };
        plot::fit(&fit).unwrap().labelled(&labels).svg()
    };
    assert_ne!(
        plot::pixels(&titled("One"), 900).unwrap(),
        plot::pixels(&titled("Two"), 900).unwrap()
    );
    assert!(plot::Format::Png.encode(&titled("One")).unwrap().starts_with(b"\x89PNG"));
    let pdf = plot::Format::Pdf.encode(&titled("One")).unwrap();
    assert!(pdf.starts_with(b"%PDF") && String::from_utf8_lossy(&pdf).contains("DejaVuSans"));
}
