// Peels a cloud of points into nested convex hulls and measures each layer.
use std::hint::black_box;
use std::ops::Sub;
const ROUNDS: u32 = 1;

struct Rng(u32);
impl Rng {
    fn below(&mut self, n: u32) -> u32 {
        self.0 = self.0.wrapping_mul(1664525).wrapping_add(1013904223);
        (self.0 >> 8) % n
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Point { x: i32, y: i32 }

impl Sub for Point {
    type Output = Point;
    fn sub(self, other: Point) -> Point {
        Point { x: self.x - other.x, y: self.y - other.y }
    }
}

impl Point {
    fn cross(self, other: Point) -> i64 {
        i64::from(self.x) * i64::from(other.y) - i64::from(self.y) * i64::from(other.x)
    }

    fn length(self) -> f64 {
        (f64::from(self.x).powi(2) + f64::from(self.y).powi(2)).sqrt()
    }
}

fn half_hull<'a>(points: impl Iterator<Item = &'a Point>) -> Vec<Point> {
    let mut chain: Vec<Point> = Vec::new();
    for &p in points {
        while let [.., a, b] = chain[..] {
            if (b - a).cross(p - a) > 0 {
                break;
            }
            chain.pop();
        }
        chain.push(p);
    }
    chain.pop();
    chain
}

fn main() {
    let (mut sum, mut layers, mut fence) = (0u64, 0, 0.0);
    for _ in 0..ROUNDS {
        let mut rng = Rng(black_box(360));
        let mut points: Vec<Point> =
            (0..900).map(|_| Point { x: rng.below(20000) as i32, y: rng.below(15000) as i32 }).collect();
        points.sort();
        points.dedup();
        while points.len() >= 3 {
            let mut hull = half_hull(points.iter());
            hull.extend(half_hull(points.iter().rev()));
            let edges = || hull.iter().zip(hull.iter().cycle().skip(1));
            let double_area: i64 = edges().map(|(a, &b)| a.cross(b)).sum();
            fence += edges().map(|(&a, &b)| (b - a).length()).sum::<f64>();
            sum = sum.wrapping_mul(1009).wrapping_add(double_area as u64);
            layers += 1;
            hull.sort_unstable();
            points.retain(|p| hull.binary_search(p).is_err());
        }
    }
    println!("layers {layers}, total perimeter {fence:.0}\nchecksum {sum:016x}");
}
