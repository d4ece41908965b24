// Finds cheapest routes with a binary heap.
use std::{cmp::Reverse, collections::BinaryHeap};

struct Edge { to: usize, cost: u32 }

fn shortest(graph: &[Vec<Edge>], start: usize) -> Vec<Option<u32>> {
    let mut dist = vec![None; graph.len()];
    let mut heap = BinaryHeap::from([Reverse((0, start))]);
    while let Some(Reverse((d, v))) = heap.pop() {
        if dist[v].is_some() { continue; }
        dist[v] = Some(d);
        for e in graph[v].iter().filter(|e| dist[e.to].is_none()) {
            heap.push(Reverse((d + e.cost, e.to)));
        }
    }
    dist
}

fn run(rng: &mut Rng) -> (u64, u64) {
    let graph: Vec<Vec<Edge>> = (0..800)
        .map(|_| (0..5).map(|_| Edge { to: rng.below(800) as usize, cost: 1 + rng.below(50) }).collect())
        .collect();
    (0..5).flat_map(|s| shortest(&graph, s)).flatten().fold((0, 0), |(n, h), d| (n + 1, mix(h, d as u64)))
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
    let mut rng = Rng(std::hint::black_box(3189));
    let (mut reached, mut checksum) = (0u64, 0u64);
    for _ in 0..ROUNDS {
        let (count, hash) = run(&mut rng);
        reached += count;
        checksum = mix(checksum, hash);
    }
    println!("reached {}", reached);
    println!("checksum {:016x}", checksum);
}
