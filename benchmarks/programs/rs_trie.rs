// Stores words in a trie and counts prefixes.
#[derive(Default)]
struct Trie { children: [Option<Box<Trie>>; 5], ends: u32 }

impl Trie {
    fn insert(&mut self, word: &[u8]) {
        let mut node = self;
        for &b in word { node = node.children[(b - b'a') as usize].get_or_insert_with(Default::default); }
        node.ends += 1;
    }

    fn find(&self, prefix: &[u8]) -> Option<&Trie> {
        prefix.iter().try_fold(self, |node, &b| node.children[(b - b'a') as usize].as_deref())
    }

    fn total(&self) -> u32 { self.ends + self.children.iter().flatten().map(|c| c.total()).sum::<u32>() }
}

fn run(rng: &mut Rng) -> (u64, u64) {
    let text: Vec<u8> = (0..6000).map(|_| b'a' + rng.below(5) as u8).collect();
    let mut trie = Trie::default();
    for word in text.chunks(6) { trie.insert(word); }
    text.windows(3).map(|p| trie.find(p).map_or(0, Trie::total) as u64).fold((0, 0), |(n, h), k| (n + k, mix(h, k)))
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
    let mut rng = Rng(std::hint::black_box(13474));
    let (mut completions, mut checksum) = (0u64, 0u64);
    for _ in 0..ROUNDS {
        let (count, hash) = run(&mut rng);
        completions += count;
        checksum = mix(checksum, hash);
    }
    println!("completions {}", completions);
    println!("checksum {:016x}", checksum);
}
