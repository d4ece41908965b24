// Parses request log lines and sums them by kind.
use std::str::FromStr;

enum Method { Get, Post }
struct Request { method: Method, depth: usize, size: u64 }

impl FromStr for Request {
    type Err = &'static str;
    fn from_str(line: &str) -> Result<Self, Self::Err> {
        let (verb, rest) = line.trim().split_once(' ').ok_or("no verb")?;
        let method = match verb { "GET" => Method::Get, "POST" => Method::Post, _ => return Err("unknown verb") };
        let (path, size) = rest.split_once(' ').ok_or("no size")?;
        Ok(Request { method, depth: path.split('/').count(), size: size.parse().map_err(|_| "bad size")? })
    }
}

fn run(rng: &mut Rng) -> (u64, u64) {
    let mut log = String::new();
    for _ in 0..2500 {
        log += ["GET ", "POST ", " GET ", "PUT "][rng.below(4) as usize];
        log += ["/index ", "/api/items/list ", "/img/logo "][rng.below(3) as usize];
        for _ in 0..rng.below(7) { log.push((b'0' + rng.below(10) as u8) as char); }
        log.push('\n');
    }
    let mut sizes = [[0; 5]; 2];
    let mut parsed = 0;
    for r in log.lines().filter_map(|l| l.parse::<Request>().ok()) {
        sizes[r.method as usize][r.depth] += r.size;
        parsed += 1;
    }
    (parsed, sizes.into_iter().flatten().fold(0, mix))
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
    let mut rng = Rng(std::hint::black_box(12542));
    let (mut parsed, mut checksum) = (0u64, 0u64);
    for _ in 0..ROUNDS {
        let (count, hash) = run(&mut rng);
        parsed += count;
        checksum = mix(checksum, hash);
    }
    println!("parsed {}", parsed);
    println!("checksum {:016x}", checksum);
}
