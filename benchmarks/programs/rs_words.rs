// Counts word frequencies and ranks them.
use std::collections::HashMap;

fn run(rng: &mut Rng) -> (u64, u64) {
    let syllables = ["ka", "lo", "mi", "ren", "tu", "sha", "po"];
    let mut text = String::new();
    for _ in 0..4000 {
        for _ in 0..=rng.below(3) {
            text.push_str(syllables[rng.below(7) as usize]);
        }
        text.push(' ');
    }
    let mut counts: HashMap<&str, u64> = HashMap::new();
    for word in text.split_whitespace() {
        *counts.entry(word).or_default() += 1;
    }
    let mut ranked: Vec<_> = counts.into_iter().collect();
    ranked.sort_by(|a, b| b.1.cmp(&a.1).then(a.0.cmp(b.0)));
    (ranked.len() as u64, ranked.iter().fold(0, |h, (w, n)| mix(h, n * w.len() as u64)))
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
    let mut rng = Rng(std::hint::black_box(1657));
    let (mut distinct, mut checksum) = (0u64, 0u64);
    for _ in 0..ROUNDS {
        let (count, hash) = run(&mut rng);
        distinct += count;
        checksum = mix(checksum, hash);
    }
    println!("distinct {}", distinct);
    println!("checksum {:016x}", checksum);
}
