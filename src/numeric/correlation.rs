//! Correlation matrices, as lists of their entries below the diagonal, and as coordinates without bounds.
//!
//! Each row of the Cholesky factor `L` has length 1. Its coordinates are `zᵢⱼ = Lᵢⱼ / Lᵢᵢ`, for `j < i`.

use super::{Matrix, dot};

/// The row and the column of each entry of the list.
pub fn pairs(size: usize) -> impl Iterator<Item = (usize, usize)> {
    (1..size).flat_map(|i| (0..i).map(move |j| (i, j)))
}

fn size_of_matrix(list: &[f64]) -> usize {
    (2 * list.len()).isqrt() + 1
}

/// The symmetric matrix with these entries below its diagonal.
pub fn symmetric(list: &[f64], diagonal: impl Fn(usize) -> f64) -> Matrix {
    let size = size_of_matrix(list);
    Matrix::new(size, size, |i, j| {
        if i == j { diagonal(i) } else { list[i.max(j) * (i.max(j) - 1) / 2 + i.min(j)] }
    })
}

fn root(correlations: &[f64]) -> Matrix {
    symmetric(correlations, |_| 1.0).cholesky_above(|_| f64::EPSILON)
}

pub fn to_free(correlations: &[f64]) -> Vec<f64> {
    let root = root(correlations);
    pairs(size_of_matrix(correlations)).map(|(i, j)| root[i][j] / root[i][i]).collect()
}

pub fn of_free(free: &[f64]) -> Vec<f64> {
    let (mut root, size) = (symmetric(free, |_| 1.0), size_of_matrix(free));
    for i in 0..size {
        root[i][i + 1..].fill(0.0);
        let length = dot(&root[i], &root[i]).sqrt();
        root[i].iter_mut().for_each(|entry| *entry /= length);
    }
    pairs(size).map(|(i, j)| dot(&root[i], &root[j])).collect()
}

/// From the slope of a function in each correlation to its slope in each coordinate.
pub fn free_gradient(correlations: &[f64], slopes: &[f64]) -> Vec<f64> {
    let root = root(correlations);
    let by_root = symmetric(slopes, |_| 0.0).times(&root);
    pairs(size_of_matrix(slopes))
        .map(|(i, j)| root[i][i] * (by_root[i][j] - root[i][j] * dot(&by_root[i], &root[i])))
        .collect()
}
