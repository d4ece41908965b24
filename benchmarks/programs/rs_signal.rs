// Passes samples through a chain of closures and finds peaks.
type Stage = Box<dyn FnMut(i32) -> i32>;

fn smooth(weight: i32) -> Stage {
    let mut level = 0;
    Box::new(move |x| { level += (x - level) / weight; level })
}

fn echo(delay: usize) -> Stage {
    let (mut line, mut at) = (vec![0; delay], 0);
    Box::new(move |x| {
        let y = x + line[at] / 2;
        line[at] = y;
        at = (at + 1) % line.len();
        y
    })
}

fn run(rng: &mut Rng) -> (u64, u64) {
    let limit = 600 + rng.below(300) as i32;
    let mut chain = vec![smooth(2 + rng.below(3) as i32), echo(37), Box::new(move |x: i32| x.clamp(-limit, limit)), smooth(3)];
    let out: Vec<i32> = (0..18000).map(|_| chain.iter_mut().fold(rng.below(4000) as i32 - 2000, |x, f| f(x))).collect();
    let peaks = out.windows(3).filter(|w| w[0] < w[1] && w[1] > w[2]).count();
    (peaks as u64, out.chunks_exact(50).map(|c| c.iter().map(|&x| (x * x) as u64).sum()).fold(0, mix))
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
    let mut rng = Rng(std::hint::black_box(1084));
    let (mut peaks, mut checksum) = (0u64, 0u64);
    for _ in 0..ROUNDS {
        let (count, hash) = run(&mut rng);
        peaks += count;
        checksum = mix(checksum, hash);
    }
    println!("peaks {}", peaks);
    println!("checksum {:016x}", checksum);
}
