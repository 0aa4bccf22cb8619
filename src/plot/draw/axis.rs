//! The range of an axis and its labelled ticks.

#[derive(Clone)]
pub struct Axis {
    pub label: String,
    pub range: [f64; 2],
    pub ticks: Vec<(f64, String)>,
}

/// The least of 1, 2 or 5 times a power of ten that is at least `least`.
pub fn round_step(least: f64) -> f64 {
    let power = 10f64.powf(least.log10().floor());
    let mut steps = [1.0, 2.0, 5.0].into_iter().map(|factor| factor * power);
    steps.find(|step| *step >= least * (1.0 - 1e-9)).unwrap_or(10.0 * power)
}

impl Axis {
    /// An axis over the finite ones among `values`, with a margin.
    pub fn around(label: &str, values: impl IntoIterator<Item = f64>) -> Self {
        let [low, high] = extent(values);
        let margin = 0.04 * (high - low);
        Self::over(label, [low - margin, high + margin])
    }

    /// An axis from zero to a little above the largest of `values`.
    pub fn from_zero(label: &str, values: impl IntoIterator<Item = f64>) -> Self {
        let top = values.into_iter().filter(|value| value.is_finite()).fold(0.0, f64::max);
        Self::over(label, [0.0, if top > 0.0 { 1.06 * top } else { 1.0 }])
    }

    /// An axis between two ends, with ticks at round numbers.
    pub fn over(label: &str, ends: [f64; 2]) -> Self {
        let [low, high] = extent(ends);
        let (step, size) = (round_step((high - low) / 6.0), low.abs().max(high.abs()));
        let last_digit = (step.log10() + 1e-9).floor();
        let written = |value: f64| match value {
            0.0 => "0".into(),
            _ if (1e-3..1e7).contains(&size) => format!("{value:.*}", -last_digit as usize),
            _ => format!("{value:.*e}", (value.abs().log10() + 1e-9 - last_digit) as usize),
        };
        let ticks = (0..8)
            .map(|at| ((low / step - 1e-9).ceil() + f64::from(at)) * step)
            .take_while(|value| *value <= high + 1e-9 * step)
            .map(|value| (value, written(value)));
        Self { label: label.into(), range: [low, high], ticks: ticks.collect() }
    }

    /// An axis with a name at each of 0, 1, 2 and so on.
    pub fn named(label: &str, names: impl IntoIterator<Item = String>) -> Self {
        let ticks: Vec<_> = (0..).map(f64::from).zip(names).collect();
        Self { label: label.into(), range: [-0.6, ticks.len() as f64 - 0.4], ticks }
    }

    /// An axis with no label and no ticks.
    pub fn bare(range: [f64; 2]) -> Self {
        Self { label: String::new(), range, ticks: Vec::new() }
    }

    /// The axis without its ticks between whole numbers.
    pub fn whole(mut self) -> Self {
        self.ticks.retain(|(value, _)| (value - value.round()).abs() < 1e-9);
        self.ticks.iter_mut().for_each(|(value, text)| *text = format!("{:.0}", *value + 0.0));
        self
    }

    /// The pixel of a value between those of the two ends. A value beyond an end stays at it.
    pub fn pixel(&self, value: f64, [first, last]: [f64; 2]) -> f64 {
        let [low, high] = self.range;
        first + (last - first) * ((value - low) / (high - low)).clamp(0.0, 1.0)
    }
}

/// The least and the greatest finite value, moved apart if they are too close to tell apart.
fn extent(values: impl IntoIterator<Item = f64>) -> [f64; 2] {
    let finite = values.into_iter().filter(|value| value.is_finite());
    let ends = finite.map(|value| [value.clamp(-1e300, 1e300); 2]);
    let [low, high] = ends.reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]).unwrap_or([0.0, 1.0]);
    if high - low > (1e-12 * high.abs()).max(1e-300) {
        return [low, high];
    }
    let reach = if high.abs() > 1e-290 { 0.1 * high.abs() } else { 1.0 };
    [low - reach, high + reach]
}
