//! Small dense matrices.

use super::{Vectors, dot};
use std::ops::{Index, IndexMut};

/// Indexing by a number gives that row.
#[derive(Debug, Clone, PartialEq)]
pub struct Matrix {
    rows: usize,
    columns: usize,
    entries: Vec<f64>,
}

impl Index<usize> for Matrix {
    type Output = [f64];

    fn index(&self, row: usize) -> &[f64] {
        &self.entries[row * self.columns..][..self.columns]
    }
}

impl IndexMut<usize> for Matrix {
    fn index_mut(&mut self, row: usize) -> &mut [f64] {
        &mut self.entries[row * self.columns..][..self.columns]
    }
}

/// Adds a multiple of one list to another.
#[inline(always)]
pub fn add_scaled(sums: &mut [f64], factor: f64, values: &[f64]) {
    sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += factor * value);
}

impl Matrix {
    pub fn new(rows: usize, columns: usize, entry: impl Fn(usize, usize) -> f64) -> Self {
        let entries = (0..rows * columns).map(|at| entry(at / columns, at % columns)).collect();
        Self { rows, columns, entries }
    }

    pub fn transposed(&self) -> Self {
        Self::new(self.columns, self.rows, |row, column| self[column][row])
    }

    /// Adds the product of a row vector and this matrix to `sums`.
    pub fn add_product(&self, vector: &[f64], sums: &mut [f64]) {
        Vectors::run_if_any(
            #[inline(always)]
            || {
                // So many sums stay in registers while the rows pass.
                const BLOCK: usize = 16;
                let (blocks, rest) = sums[..self.columns].as_chunks_mut::<BLOCK>();
                let (rows, done) = (
                    self.entries.chunks_exact(self.columns.max(1)).zip(vector),
                    blocks.len() * BLOCK,
                );
                for (index, block) in blocks.iter_mut().enumerate() {
                    let mut sums = *block;
                    for (row, &factor) in rows.clone() {
                        add_scaled(&mut sums, factor, &row[index * BLOCK..][..BLOCK]);
                    }
                    *block = sums;
                }
                for (column, sum) in (done..).zip(rest) {
                    *sum = rows.clone().fold(*sum, |sum, (row, factor)| sum + factor * row[column]);
                }
            },
        );
    }

    pub fn identity(size: usize) -> Self {
        Self::new(size, size, |i, j| f64::from(i == j))
    }

    pub fn times(&self, other: &Self) -> Self {
        let mut product = Self::new(self.rows, other.columns, |_, _| 0.0);
        (0..self.rows).for_each(|row| other.add_product(&self[row], &mut product[row]));
        product
    }

    /// The lower triangular `L` with `L Lᵀ` equal to this symmetric matrix, if that is positive definite.
    pub fn cholesky(&self) -> Option<Self> {
        let root = self.cholesky_above(|_| 0.0);
        (0..self.rows).all(|i| root[i][i] > 0.0).then_some(root)
    }

    /// The same for a matrix whose diagonal is raised until that of `L` reaches some floors.
    pub fn cholesky_above(&self, floor: impl Fn(usize) -> f64) -> Self {
        let mut root = Self::new(self.rows, self.rows, |_, _| 0.0);
        for i in 0..self.rows {
            for j in 0..=i {
                let rest = self[i][j] - dot(&root[i][..j], &root[j][..j]);
                root[i][j] = if j < i { rest / root[j][j] } else { rest.sqrt().max(floor(i)) };
            }
        }
        root
    }

    /// The log of the determinant of a triangular matrix.
    pub fn ln_diagonal(&self) -> f64 {
        (0..self.rows).map(|i| self[i][i].ln()).sum()
    }

    /// The inverse of a lower triangular matrix.
    pub fn inverse_lower(&self) -> Self {
        self.solve_lower(Self::identity(self.rows))
    }

    /// The `X` for which this lower triangular matrix times `X` is `right`.
    pub fn solve_lower(&self, mut right: Self) -> Self {
        for i in 0..self.rows {
            let mut row = right[i].to_vec();
            (0..i).for_each(|j| add_scaled(&mut row, -self[i][j], &right[j]));
            right[i].iter_mut().zip(row).for_each(|(entry, rest)| *entry = rest / self[i][i]);
        }
        right
    }

    /// The `x` for which this square matrix times `x` is `right`, unless it is singular.
    /// Gaussian elimination, with the largest pivot in each column.
    pub fn solve(mut self, mut right: Vec<f64>) -> Option<Vec<f64>> {
        let n = self.rows;
        for i in 0..n {
            let largest = (i..n).max_by(|&a, &b| self[a][i].abs().total_cmp(&self[b][i].abs()))?;
            (0..n).for_each(|column| self.entries.swap(i * n + column, largest * n + column));
            right.swap(i, largest);
            let pivot_row = (self[i][i] != 0.0).then(|| self[i][i..].to_vec())?;
            for below in i + 1..n {
                let factor = self[below][i] / pivot_row[0];
                add_scaled(&mut self[below][i..], -factor, &pivot_row);
                right[below] -= factor * right[i];
            }
        }
        for i in (0..n).rev() {
            right[i] = (right[i] - dot(&self[i][i + 1..], &right[i + 1..])) / self[i][i];
        }
        Some(right)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn matrix(rows: [[f64; 3]; 3]) -> Matrix {
        Matrix::new(3, 3, |i, j| rows[i][j])
    }

    #[test]
    fn a_cholesky_factor_solves_its_own_product() {
        let root = matrix([[2.0, 0.0, 0.0], [6.0, 1.0, 0.0], [-8.0, 5.0, 3.0]]);
        let square = Matrix::new(3, 3, |i, j| dot(&root[i], &root[j]));
        assert_eq!(square.cholesky().unwrap().entries, root.entries);
        assert_eq!(root.solve_lower(square).entries, root.transposed().entries);
        assert!(Matrix::new(2, 2, |_, _| 1.0).cholesky().is_none());
    }

    #[test]
    fn elimination_passes_a_zero_pivot_and_refuses_a_singular_matrix() {
        let system = matrix([[0.0, 2.0, 1.0], [4.0, 0.0, 1.0], [2.0, 1.0, 0.0]]);
        assert_eq!(system.solve(vec![7.0, 7.0, 4.0]).unwrap(), [1.0, 2.0, 3.0]);
        assert!(Matrix::new(2, 2, |_, _| 1.0).solve(vec![1.0, 2.0]).is_none());
    }
}
