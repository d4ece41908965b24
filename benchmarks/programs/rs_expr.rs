// Builds, simplifies and evaluates expression trees.
enum Expr { Num(i64), Var, Add(Box<Expr>, Box<Expr>), Mul(Box<Expr>, Box<Expr>), Neg(Box<Expr>) }
use Expr::*;

fn grow(rng: &mut Rng, depth: u32) -> Expr {
    match if depth == 0 { rng.below(2) } else { 2 + rng.below(5) } {
        0 => Num(rng.below(9) as i64),
        1 => Var,
        2 => Neg(Box::new(grow(rng, depth - 1))),
        3 | 4 => Add(Box::new(grow(rng, depth - 1)), Box::new(grow(rng, depth - 1))),
        _ => Mul(Box::new(grow(rng, depth - 1)), Box::new(grow(rng, depth - 1))),
    }
}

impl Expr {
    fn simplify(self) -> Expr {
        match self {
            Add(a, b) => match (a.simplify(), b.simplify()) {
                (Num(x), Num(y)) => Num(x + y),
                (Num(0), e) | (e, Num(0)) => e,
                (a, b) => Add(Box::new(a), Box::new(b)),
            },
            Mul(a, b) => Mul(Box::new(a.simplify()), Box::new(b.simplify())),
            other => other,
        }
    }

    fn eval(&self, x: i64) -> i64 {
        match self {
            Num(n) => *n,
            Var => x,
            Add(a, b) => a.eval(x) + b.eval(x),
            Mul(a, b) => a.eval(x) * b.eval(x) % 10007,
            Neg(a) => -a.eval(x),
        }
    }
}

fn run(rng: &mut Rng) -> (u64, u64) {
    let trees: Vec<Expr> = (0..16).map(|_| grow(rng, 7).simplify()).collect();
    let values = trees.iter().flat_map(|t| (0..50).map(move |x| t.eval(x)));
    values.fold((0, 0), |(n, h), v| (n + 1, mix(h, v as u64)))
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
    let mut rng = Rng(std::hint::black_box(28823));
    let (mut evaluated, mut checksum) = (0u64, 0u64);
    for _ in 0..ROUNDS {
        let (count, hash) = run(&mut rng);
        evaluated += count;
        checksum = mix(checksum, hash);
    }
    println!("evaluated {}", evaluated);
    println!("checksum {:016x}", checksum);
}
