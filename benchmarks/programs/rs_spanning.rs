// Builds a minimum spanning forest with disjoint sets.
struct Sets { parent: Vec<usize>, size: Vec<u32> }

impl Sets {
    fn find(&mut self, mut x: usize) -> usize {
        while self.parent[x] != x {
            self.parent[x] = self.parent[self.parent[x]];
            x = self.parent[x];
        }
        x
    }

    fn join(&mut self, a: usize, b: usize) -> bool {
        let (mut a, mut b) = (self.find(a), self.find(b));
        if a == b { return false; }
        if self.size[a] < self.size[b] { std::mem::swap(&mut a, &mut b); }
        self.parent[b] = a;
        self.size[a] += self.size[b];
        true
    }
}

fn run(rng: &mut Rng) -> (u64, u64) {
    let mut edges: Vec<_> = (0..7000).map(|_| (rng.below(9999), rng.below(2000) as usize, rng.below(2000) as usize)).collect();
    edges.sort_unstable();
    let mut sets = Sets { parent: (0..2000).collect(), size: vec![1; 2000] };
    edges.retain(|&(_, a, b)| sets.join(a, b));
    (edges.iter().map(|e| e.0 as u64).sum(), edges.iter().fold(0, |h, e| mix(h, e.1 as u64)))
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
    let mut rng = Rng(std::hint::black_box(17384));
    let (mut weight, mut checksum) = (0u64, 0u64);
    for _ in 0..ROUNDS {
        let (count, hash) = run(&mut rng);
        weight += count;
        checksum = mix(checksum, hash);
    }
    println!("weight {}", weight);
    println!("checksum {:016x}", checksum);
}
