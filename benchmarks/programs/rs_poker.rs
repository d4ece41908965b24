// Shuffles decks and ranks five-card hands.
#[derive(Clone, Copy)]
struct Card { rank: u8, suit: u8 }

#[derive(PartialEq, PartialOrd)]
enum Hand { High, Pair, TwoPair, Three, Straight, Flush, FullHouse, Four }

fn classify(cards: &[Card]) -> Hand {
    let mut counts = [0u8; 13];
    for c in cards { counts[c.rank as usize] += 1; }
    let pairs = counts.iter().filter(|&&n| n == 2).count();
    match (counts.iter().max(), pairs) {
        (Some(4), _) => Hand::Four,
        (Some(3), 1) => Hand::FullHouse,
        (Some(3), _) => Hand::Three,
        (_, 2) => Hand::TwoPair,
        (_, 1) => Hand::Pair,
        _ if cards.iter().all(|c| c.suit == cards[0].suit) => Hand::Flush,
        _ if counts.windows(5).any(|w| w.iter().all(|&n| n == 1)) => Hand::Straight,
        _ => Hand::High,
    }
}

fn run(rng: &mut Rng) -> (u64, u64) {
    let mut deck: Vec<Card> = (0..4).flat_map(|suit| (0..13).map(move |rank| Card { rank, suit })).collect();
    let (mut strong, mut hash) = (0, 0);
    for _ in 0..700 {
        for i in (1..deck.len()).rev() { deck.swap(i, rng.below(i as u32 + 1) as usize); }
        for hand in deck.chunks_exact(5).map(classify) {
            strong += u64::from(hand >= Hand::Three);
            hash = mix(hash, hand as u64);
        }
    }
    (strong, hash)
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
    let mut rng = Rng(std::hint::black_box(1067));
    let (mut strong, mut checksum) = (0u64, 0u64);
    for _ in 0..ROUNDS {
        let (count, hash) = run(&mut rng);
        strong += count;
        checksum = mix(checksum, hash);
    }
    println!("strong {}", strong);
    println!("checksum {:016x}", checksum);
}
