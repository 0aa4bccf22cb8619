//! The assignment problem, by shortest augmenting paths (the Hungarian method) in O(n³).

/// The row that each column takes, for the least total of `costs[row * n + column]`.
/// The costs must be finite.
pub fn cheapest_assignment(costs: &[f64]) -> Vec<usize> {
    let n = costs.len().isqrt();
    if let Some(rows) = clear_favourites(costs, n) {
        return rows;
    }
    // Prices keep `cost - row price - column price` at 0 for assigned pairs, and above for others.
    let (mut row_prices, mut column_prices) = (vec![0.0; n], vec![0.0; n + 1]);
    // Column `n` is a spare, which holds each new row while room is made for it.
    let mut row_of: Vec<Option<usize>> = vec![None; n + 1];
    let (mut distances, mut came_from, mut reached) =
        (vec![0.0; n], vec![n; n], vec![false; n + 1]);
    for new_row in 0..n {
        row_of[n] = Some(new_row);
        distances.fill(f64::INFINITY);
        reached.fill(false);
        let mut column = n;
        while let Some(row) = row_of[column] {
            reached[column] = true;
            for next in (0..n).filter(|&next| !reached[next]) {
                let reduced = costs[row * n + next] - row_prices[row] - column_prices[next];
                if reduced < distances[next] {
                    (distances[next], came_from[next]) = (reduced, column);
                }
            }
            let open = (0..n).filter(|&next| !reached[next]);
            column = open
                .min_by(|&a, &b| distances[a].total_cmp(&distances[b]))
                .expect("a column is free");
            let step = distances[column];
            for other in 0..=n {
                match row_of[other].filter(|_| reached[other]) {
                    Some(row) => {
                        row_prices[row] += step;
                        column_prices[other] -= step;
                    }
                    None => distances[other] -= step,
                }
            }
        }
        while column != n {
            row_of[column] = row_of[came_from[column]];
            column = came_from[column];
        }
    }
    row_of.into_iter().take(n).flatten().collect()
}

/// The cheapest row of each column, if no column has two and no two columns have the same.
fn clear_favourites(costs: &[f64], n: usize) -> Option<Vec<usize>> {
    let mut rows = Vec::with_capacity(n);
    for column in 0..n {
        let cost = |row: usize| costs[row * n + column];
        let best = (0..n).min_by(|&a, &b| cost(a).total_cmp(&cost(b)))?;
        let is_clear =
            (0..n).all(|row| row == best || cost(row) > cost(best)) && !rows.contains(&best);
        rows.push(is_clear.then_some(best)?);
    }
    Some(rows)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numeric::stream;
    use rand::RngExt;

    /// The least total for the columns from `column` on, by trying every free row.
    fn by_brute_force(costs: &[f64], column: usize, free: &[usize]) -> f64 {
        let total = |&row: &usize| {
            let rest: Vec<usize> = free.iter().copied().filter(|&other| other != row).collect();
            costs[row * costs.len().isqrt() + column] + by_brute_force(costs, column + 1, &rest)
        };
        free.iter().map(total).reduce(f64::min).unwrap_or(0.0)
    }

    #[test]
    fn no_permutation_is_cheaper() {
        let mut random = stream(1, 0);
        for n in (1..=6).cycle().take(300) {
            let costs: Vec<f64> =
                (0..n * n).map(|_| f64::from(random.random_range(-9..9))).collect();
            let mut rows = cheapest_assignment(&costs);
            let total: f64 =
                rows.iter().enumerate().map(|(column, row)| costs[row * n + column]).sum();
            rows.sort_unstable();
            assert_eq!(rows, Vec::from_iter(0..n));
            assert_eq!(total, by_brute_force(&costs, 0, &rows));
        }
    }
}
