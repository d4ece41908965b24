// Encodes differences as variable-length integers and reads them back.
struct Decoder<'a> { rest: &'a [u8] }

impl Iterator for Decoder<'_> {
    type Item = i64;
    fn next(&mut self) -> Option<i64> {
        let end = self.rest.iter().position(|b| b & 0x80 == 0)?;
        let (head, tail) = self.rest.split_at(end + 1);
        self.rest = tail;
        let z = head.iter().rev().fold(0u64, |v, b| v << 7 | u64::from(b & 0x7f));
        Some((z >> 1) as i64 ^ -((z & 1) as i64))
    }
}

fn encode(v: i64, out: &mut Vec<u8>) {
    let mut z = (v << 1 ^ v >> 63) as u64;
    while z >= 0x80 { out.push(z as u8 | 0x80); z >>= 7; }
    out.push(z as u8);
}

fn run(rng: &mut Rng) -> (u64, u64) {
    let values: Vec<i64> = (0..18000).map(|_| (rng.below(1 << 24) >> rng.below(24)) as i64).collect();
    let mut out = Vec::new();
    for w in values.windows(2) { encode(w[1] - w[0], &mut out); }
    let decoded = Decoder { rest: &out }.scan(values[0], |at, d| { *at += d; Some(*at as u64) });
    (out.len() as u64, decoded.fold(0, mix))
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
    let mut rng = Rng(std::hint::black_box(19758));
    let (mut bytes, mut checksum) = (0u64, 0u64);
    for _ in 0..ROUNDS {
        let (count, hash) = run(&mut rng);
        bytes += count;
        checksum = mix(checksum, hash);
    }
    println!("bytes {}", bytes);
    println!("checksum {:016x}", checksum);
}
