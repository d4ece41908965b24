// Steps the game of life on a torus.
struct Grid { width: usize, height: usize, cells: Vec<bool> }

impl Grid {
    fn neighbours(&self, x: usize, y: usize) -> usize {
        let mut n = 0;
        for dy in [self.height - 1, 0, 1] {
            for dx in [self.width - 1, 0, 1] {
                if (dx, dy) != (0, 0) && self.cells[(y + dy) % self.height * self.width + (x + dx) % self.width] { n += 1; }
            }
        }
        n
    }

    fn step(&mut self) {
        self.cells = self.cells.iter().enumerate()
            .map(|(i, &c)| matches!((c, self.neighbours(i % self.width, i / self.width)), (true, 2) | (_, 3)))
            .collect();
    }
}

fn run(rng: &mut Rng) -> (u64, u64) {
    let mut g = Grid { width: 40, height: 30, cells: (0..1200).map(|_| rng.below(3) == 0).collect() };
    for _ in 0..16 { g.step(); }
    (g.cells.iter().filter(|&&c| c).count() as u64, g.cells.iter().fold(0, |h, &c| mix(h, c as u64)))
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
    let mut rng = Rng(std::hint::black_box(16839));
    let (mut alive, mut checksum) = (0u64, 0u64);
    for _ in 0..ROUNDS {
        let (count, hash) = run(&mut rng);
        alive += count;
        checksum = mix(checksum, hash);
    }
    println!("alive {}", alive);
    println!("checksum {:016x}", checksum);
}
