// Multiplies generic matrices of integers and floats.
use std::ops::{Add, Index, Mul};

struct Matrix<T> { n: usize, data: Vec<T> }

impl<T> Index<(usize, usize)> for Matrix<T> {
    type Output = T;
    fn index(&self, (r, c): (usize, usize)) -> &T { &self.data[r * self.n + c] }
}

impl<T: Copy + Default + Add<Output = T> + Mul<Output = T>> Matrix<T> {
    fn build(n: usize, mut f: impl FnMut(usize, usize) -> T) -> Self {
        Matrix { n, data: (0..n * n).map(|i| f(i / n, i % n)).collect() }
    }

    fn times(&self, other: &Self) -> Self {
        Self::build(self.n, |r, c| (0..self.n).fold(T::default(), |s, k| s + self[(r, k)] * other[(k, c)]))
    }
}

fn run(rng: &mut Rng) -> (u64, u64) {
    let a = Matrix::build(40, |_, _| rng.below(20));
    let b = Matrix::build(40, |_, _| rng.below(64) as f64 / 8.0);
    let (a, b) = (a.times(&a).times(&a), b.times(&b).times(&b));
    ((0..40).map(|i| a[(i, i)] as u64).sum(), b.data.iter().fold(0, |h, &v| mix(h, v as u64)))
}

const ROUNDS: u32 = 1;

struct Rng(u64);

impl Rng {
    fn below(&mut self, n: u32) -> u32 {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) as u32 % n
    }
}

fn mix(hash: u64, value: u64) -> u64 {
    (hash ^ value).wrapping_mul(0x100000001b3)
}

fn main() {
    let mut rng = Rng(std::hint::black_box(28210));
    let (mut trace, mut checksum) = (0u64, 0u64);
    for _ in 0..ROUNDS {
        let (count, hash) = run(&mut rng);
        trace += count;
        checksum = mix(checksum, hash);
    }
    println!("trace {}", trace);
    println!("checksum {:016x}", checksum);
}
