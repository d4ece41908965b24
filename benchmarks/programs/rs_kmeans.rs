// Clusters points around moving centres.
#[derive(Clone, Copy, Default)]
struct Point { x: f32, y: f32 }

impl Point {
    fn distance2(self, o: Point) -> f32 { (self.x - o.x) * (self.x - o.x) + (self.y - o.y) * (self.y - o.y) }
}

fn run(rng: &mut Rng) -> (u64, u64) {
    let points: Vec<Point> = (0..1500).map(|_| Point { x: rng.below(999) as f32, y: rng.below(999) as f32 }).collect();
    let mut centres = points[..8].to_vec();
    let mut largest = 0;
    for _ in 0..10 {
        let mut sums = vec![(Point::default(), 0u32); centres.len()];
        for p in &points {
            let (k, _) = centres.iter().map(|c| c.distance2(*p)).enumerate().min_by(|a, b| a.1.total_cmp(&b.1)).unwrap();
            sums[k].0.x += p.x;
            sums[k].0.y += p.y;
            sums[k].1 += 1;
        }
        for (c, &(s, n)) in centres.iter_mut().zip(&sums).filter(|(_, s)| s.1 > 0) {
            *c = Point { x: s.x / n as f32, y: s.y / n as f32 };
            largest = largest.max(n);
        }
    }
    (largest as u64, centres.iter().fold(0, |h, c| mix(h, (c.x + c.y) as u64)))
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
    let mut rng = Rng(std::hint::black_box(8636));
    let (mut largest, mut checksum) = (0u64, 0u64);
    for _ in 0..ROUNDS {
        let (count, hash) = run(&mut rng);
        largest += count;
        checksum = mix(checksum, hash);
    }
    println!("largest {}", largest);
    println!("checksum {:016x}", checksum);
}
