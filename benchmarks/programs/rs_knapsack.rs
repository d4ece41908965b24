// Chooses items by dynamic programming.
struct Item { weight: usize, value: u32 }

fn choose(items: &[Item], capacity: usize) -> Vec<&Item> {
    let mut best = vec![vec![0; capacity + 1]; items.len() + 1];
    for (i, item) in items.iter().enumerate() {
        for w in 0..=capacity {
            best[i + 1][w] = if item.weight <= w { best[i][w].max(best[i][w - item.weight] + item.value) } else { best[i][w] };
        }
    }
    let (mut left, mut chosen) = (capacity, Vec::new());
    for (i, item) in items.iter().enumerate().rev() {
        if best[i + 1][left] != best[i][left] {
            left -= item.weight;
            chosen.push(item);
        }
    }
    chosen
}

fn run(rng: &mut Rng) -> (u64, u64) {
    let items: Vec<Item> = (0..100).map(|_| Item { weight: 1 + rng.below(60) as usize, value: rng.below(500) }).collect();
    choose(&items, 900).iter().fold((0, 0), |(v, h), i| (v + i.value as u64, mix(h, i.weight as u64)))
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
    let mut rng = Rng(std::hint::black_box(2975));
    let (mut value, mut checksum) = (0u64, 0u64);
    for _ in 0..ROUNDS {
        let (count, hash) = run(&mut rng);
        value += count;
        checksum = mix(checksum, hash);
    }
    println!("value {}", value);
    println!("checksum {:016x}", checksum);
}
