// Walks a maze breadth first.
use std::collections::VecDeque;

#[derive(Clone, Copy, PartialEq)]
enum Cell { Wall, Open, Seen(u32) }

fn run(rng: &mut Rng) -> (u64, u64) {
    let mut maze: Vec<Vec<Cell>> = (0..140)
        .map(|y| (0..140).map(|_| if y != 70 && rng.below(4) == 0 { Cell::Wall } else { Cell::Open }).collect())
        .collect();
    let mut queue = VecDeque::from([(70usize, 70usize, 0)]);
    while let Some((x, y, d)) = queue.pop_front() {
        for (dx, dy) in [(1, 0), (0, 1), (-1, 0), (0, -1)] {
            let (Some(nx), Some(ny)) = (x.checked_add_signed(dx), y.checked_add_signed(dy)) else { continue };
            if let Some(cell @ Cell::Open) = maze.get_mut(ny).and_then(|row| row.get_mut(nx)) {
                *cell = Cell::Seen(d + 1);
                queue.push_back((nx, ny, d + 1));
            }
        }
    }
    maze.iter().flatten().fold((0, 0), |(n, h), c| match c {
        Cell::Seen(d) => (n + 1, mix(h, *d as u64)),
        _ => (n, h),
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
    let mut rng = Rng(std::hint::black_box(20404));
    let (mut visited, mut checksum) = (0u64, 0u64);
    for _ in 0..ROUNDS {
        let (count, hash) = run(&mut rng);
        visited += count;
        checksum = mix(checksum, hash);
    }
    println!("visited {}", visited);
    println!("checksum {:016x}", checksum);
}
