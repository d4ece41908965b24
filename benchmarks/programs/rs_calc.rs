// Parses and computes arithmetic from text.
use std::{iter::Peekable, str::Chars};

struct Parser<'a>(Peekable<Chars<'a>>);

impl Parser<'_> {
    fn atom(&mut self) -> Option<i64> {
        if self.0.next_if_eq(&'(').is_some() {
            let v = self.sum()?;
            return self.0.next_if_eq(&')').map(|_| v);
        }
        let mut v = self.0.next()?.to_digit(10)? as i64;
        while let Some(c) = self.0.next_if(char::is_ascii_digit) { v = v * 10 + c.to_digit(10)? as i64; }
        Some(v)
    }

    fn product(&mut self) -> Option<i64> {
        let mut v = self.atom()?;
        while let Some(op) = self.0.next_if(|c| matches!(c, '*' | '/')) {
            v = if op == '*' { v.checked_mul(self.atom()?)? } else { v.checked_div(self.atom()?)? };
        }
        Some(v)
    }

    fn sum(&mut self) -> Option<i64> {
        let mut v = self.product()?;
        while self.0.next_if_eq(&'+').is_some() { v = v.checked_add(self.product()?)?; }
        Some(v)
    }
}

fn write(rng: &mut Rng, depth: u32, out: &mut String) {
    if depth == 0 { return out.extend((0..2).filter_map(|_| char::from_digit(rng.below(10), 10))); }
    out.push('(');
    write(rng, depth - 1, out);
    out.push(['+', '+', '*', '/'][rng.below(4) as usize]);
    write(rng, depth - 1, out);
    out.push(')');
}

fn run(rng: &mut Rng) -> (u64, u64) {
    let mut text = String::new();
    (0..500).filter_map(|_| {
        text.clear();
        write(rng, 4, &mut text);
        Parser(text.chars().peekable()).sum()
    }).fold((0, 0), |(n, h), v| (n + 1, mix(h, v as u64)))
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
    let mut rng = Rng(std::hint::black_box(292));
    let (mut valid, mut checksum) = (0u64, 0u64);
    for _ in 0..ROUNDS {
        let (count, hash) = run(&mut rng);
        valid += count;
        checksum = mix(checksum, hash);
    }
    println!("valid {}", valid);
    println!("checksum {:016x}", checksum);
}
