// Merge-sorts bookings and joins those that overlap.
#[derive(Clone, PartialEq, PartialOrd)]
struct Span { start: u32, end: u32 }

fn sort<T: PartialOrd + Clone>(v: &mut [T], spare: &mut Vec<T>) {
    if v.len() < 2 { return; }
    let (left, right) = v.split_at_mut(v.len() / 2);
    sort(left, spare);
    sort(right, spare);
    spare.clear();
    let (mut a, mut b) = (left.iter().peekable(), right.iter().peekable());
    while let (Some(x), Some(y)) = (a.peek(), b.peek()) {
        spare.extend(if x <= y { a.next() } else { b.next() }.cloned());
    }
    spare.extend(a.chain(b).cloned());
    v.clone_from_slice(spare);
}

fn run(rng: &mut Rng) -> (u64, u64) {
    let mut spans: Vec<Span> = (0..4000).map(|_| { let start = rng.below(200000); Span { start, end: start + rng.below(90) } }).collect();
    sort(&mut spans, &mut Vec::new());
    let mut joined: Vec<Span> = Vec::new();
    for s in spans {
        match joined.last_mut() {
            Some(last) if s.start <= last.end => last.end = last.end.max(s.end),
            _ => joined.push(s),
        }
    }
    (joined.len() as u64, joined.iter().fold(0, |h, s| mix(h, (s.end - s.start) as u64)))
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
    let mut rng = Rng(std::hint::black_box(514));
    let (mut spans, mut checksum) = (0u64, 0u64);
    for _ in 0..ROUNDS {
        let (count, hash) = run(&mut rng);
        spans += count;
        checksum = mix(checksum, hash);
    }
    println!("spans {}", spans);
    println!("checksum {:016x}", checksum);
}
