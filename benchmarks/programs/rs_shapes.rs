// Tests points against shapes behind trait objects.
trait Shape { fn contains(&self, x: f64, y: f64) -> bool; }
struct Circle(f64);
struct Rect { w: f64, h: f64 }
struct Moved { dx: f64, dy: f64, inner: Box<dyn Shape> }

impl Shape for Circle {
    fn contains(&self, x: f64, y: f64) -> bool { x * x + y * y <= self.0 * self.0 }
}
impl Shape for Rect {
    fn contains(&self, x: f64, y: f64) -> bool { (0.0..self.w).contains(&x) && (0.0..self.h).contains(&y) }
}
impl Shape for Moved {
    fn contains(&self, x: f64, y: f64) -> bool { self.inner.contains(x - self.dx, y - self.dy) }
}

fn run(rng: &mut Rng) -> (u64, u64) {
    let mut coord = || rng.below(400) as f64 / 4.0;
    let mut scene: Vec<Box<dyn Shape>> = Vec::new();
    for i in 0..50 {
        let inner: Box<dyn Shape> = if i % 3 == 0 { Box::new(Circle(coord() / 4.0)) } else { Box::new(Rect { w: coord(), h: coord() }) };
        scene.push(Box::new(Moved { dx: coord(), dy: coord(), inner }));
    }
    (0..2000).fold((0, 0), |(n, h), _| {
        let (x, y) = (coord(), coord());
        let k = scene.iter().filter(|s| s.contains(x, y)).count() as u64;
        (n + k, mix(h, k))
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
    let mut rng = Rng(std::hint::black_box(29540));
    let (mut inside, mut checksum) = (0u64, 0u64);
    for _ in 0..ROUNDS {
        let (count, hash) = run(&mut rng);
        inside += count;
        checksum = mix(checksum, hash);
    }
    println!("inside {}", inside);
    println!("checksum {:016x}", checksum);
}
