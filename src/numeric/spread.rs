//! Farthest-point selection (Gonzalez, 1985).

/// The indices of up to so many points: the first, and then each time the one farthest from all that are chosen.
pub fn spread_out(points: &[Vec<f64>], count: usize) -> Vec<usize> {
    let (mut chosen, mut gaps) = (Vec::new(), vec![f64::INFINITY; points.len()]);
    for _ in 0..count.min(points.len()) {
        let farthest = (0..points.len())
            .rev()
            .max_by(|&a, &b| gaps[a].total_cmp(&gaps[b]))
            .expect("there are points");
        for (gap, point) in gaps.iter_mut().zip(points) {
            *gap = gap.min(point.iter().zip(&points[farthest]).map(|(a, b)| (a - b).powi(2)).sum());
        }
        chosen.push(farthest);
    }
    chosen
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_point_is_the_farthest_from_those_before() {
        let points = [0.0, 1.0, 10.0, 6.0].map(|place| vec![place]);
        assert_eq!(super::spread_out(&points, 3), [0, 2, 3]);
    }
}
