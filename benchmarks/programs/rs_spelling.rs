// Suggests the nearest word by edit distance.
fn edit_distance(a: &str, b: &str) -> usize {
    let mut row: Vec<usize> = (0..=b.chars().count()).collect();
    for (i, ca) in a.chars().enumerate() {
        let mut diagonal = std::mem::replace(&mut row[0], i + 1);
        for (j, cb) in b.chars().enumerate() {
            let best = (diagonal + usize::from(ca != cb)).min(row[j] + 1).min(row[j + 1] + 1);
            diagonal = std::mem::replace(&mut row[j + 1], best);
        }
    }
    row[row.len() - 1]
}

fn word(rng: &mut Rng) -> String {
    (0..6 + rng.below(9)).map(|_| (b'a' + rng.below(9) as u8) as char).collect()
}

fn run(rng: &mut Rng) -> (u64, u64) {
    let dictionary: Vec<String> = (0..100).map(|_| word(rng)).collect();
    (0..12).fold((0, 0), |(n, h), _| {
        let typed = word(rng);
        let (d, i) = dictionary.iter().enumerate().map(|(i, w)| (edit_distance(w, &typed), i)).min().unwrap();
        (n + d as u64, mix(h, i as u64))
    })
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
    let mut rng = Rng(std::hint::black_box(31187));
    let (mut distance, mut checksum) = (0u64, 0u64);
    for _ in 0..ROUNDS {
        let (count, hash) = run(&mut rng);
        distance += count;
        checksum = mix(checksum, hash);
    }
    println!("distance {}", distance);
    println!("checksum {:016x}", checksum);
}
