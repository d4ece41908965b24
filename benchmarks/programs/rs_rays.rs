// Casts rays at spheres and shades the hits.
use std::ops::{Mul, Sub};

#[derive(Clone, Copy)]
struct V(f64, f64, f64);

impl Sub for V { type Output = V; fn sub(self, o: V) -> V { V(self.0 - o.0, self.1 - o.1, self.2 - o.2) } }
impl Mul<f64> for V { type Output = V; fn mul(self, k: f64) -> V { V(self.0 * k, self.1 * k, self.2 * k) } }
impl V {
    fn dot(self, o: V) -> f64 { self.0 * o.0 + self.1 * o.1 + self.2 * o.2 }
    fn unit(self) -> V { self * (1.0 / self.dot(self).sqrt()) }
}

struct Sphere { centre: V, radius: f64 }

impl Sphere {
    fn hit(&self, dir: V) -> Option<f64> {
        let along = self.centre.dot(dir);
        let gap = self.radius * self.radius - self.centre.dot(self.centre) + along * along;
        (gap > 0.0).then(|| along - gap.sqrt())
    }
}

fn run(rng: &mut Rng) -> (u64, u64) {
    let mut f = || rng.below(1000) as f64 / 100.0 - 5.0;
    let scene: Vec<Sphere> = (0..14).map(|_| Sphere { centre: V(f(), f(), 14.0 + f()), radius: 1.2 + f() / 10.0 }).collect();
    let (mut lit, mut hash) = (0, 0);
    for y in -40..40 {
        for x in -40..40 {
            let dir = V(x as f64, y as f64, 90.0).unit();
            let nearest = scene.iter().filter_map(|s| Some((s.hit(dir)?, s))).min_by(|a, b| a.0.total_cmp(&b.0));
            if let Some((t, s)) = nearest {
                let shade = (dir * t - s.centre).unit().dot(V(0.6, 0.0, -0.8)).max(0.0);
                lit += 1;
                hash = mix(hash, (shade * 16.0) as u64);
            }
        }
    }
    (lit, hash)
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
    let mut rng = Rng(std::hint::black_box(4894));
    let (mut lit, mut checksum) = (0u64, 0u64);
    for _ in 0..ROUNDS {
        let (count, hash) = run(&mut rng);
        lit += count;
        checksum = mix(checksum, hash);
    }
    println!("lit {}", lit);
    println!("checksum {:016x}", checksum);
}
