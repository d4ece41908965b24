// Sieves primes into a bit set and factors numbers.
struct BitSet(Vec<u64>);

impl BitSet {
    fn insert(&mut self, i: usize) { self.0[i / 64] |= 1 << (i % 64); }
    fn contains(&self, i: usize) -> bool { self.0[i / 64] >> (i % 64) & 1 == 1 }
}

fn primes_below(limit: usize) -> Vec<u32> {
    let mut composite = BitSet(vec![0; limit.div_ceil(64)]);
    for p in (2..).take_while(|p| p * p < limit) {
        if !composite.contains(p) { (p * p..limit).step_by(p).for_each(|m| composite.insert(m)); }
    }
    (2..limit).filter(|&i| !composite.contains(i)).map(|i| i as u32).collect()
}

fn run(rng: &mut Rng) -> (u64, u64) {
    let primes = primes_below(40000 + rng.below(1000) as usize);
    let (mut count, mut hash) = (0, 0);
    for _ in 0..150 {
        let mut n = 2 + rng.below(1_000_000_000);
        for &p in &primes {
            if p * p > n { break; }
            while n % p == 0 { n /= p; count += 1; }
        }
        hash = mix(hash, n as u64);
    }
    (count, hash)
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
    let mut rng = Rng(std::hint::black_box(18617));
    let (mut factors, mut checksum) = (0u64, 0u64);
    for _ in 0..ROUNDS {
        let (count, hash) = run(&mut rng);
        factors += count;
        checksum = mix(checksum, hash);
    }
    println!("factors {}", factors);
    println!("checksum {:016x}", checksum);
}
