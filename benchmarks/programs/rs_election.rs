// Ranked-ballot elections: count each district by instant runoff and compare with the Condorcet winner.
use std::hint::black_box;
const ROUNDS: u32 = 1;
const CANDIDATES: usize = 8;

struct Rng(u64);
impl Rng {
    fn below(&mut self, n: u32) -> u32 {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) as u32 % n
    }
}
struct Ballot {
    ranking: Vec<usize>,
    weight: u32,
}

fn cast(rng: &mut Rng, platforms: &[(u32, u32)]) -> Ballot {
    let (x, y) = (rng.below(100), rng.below(100));
    let mut ranking: Vec<usize> = (0..platforms.len()).collect();
    ranking.sort_by_key(|&c| platforms[c].0.abs_diff(x) + platforms[c].1.abs_diff(y));
    ranking.truncate(3 + rng.below(6) as usize);
    Ballot { ranking, weight: 1 + rng.below(20) }
}

fn runoff(ballots: &[Ballot]) -> Option<(usize, u32)> {
    let mut standing = [true; CANDIDATES];
    loop {
        let mut votes = [0u32; CANDIDATES];
        for ballot in ballots {
            if let Some(&choice) = ballot.ranking.iter().find(|&&c| standing[c]) {
                votes[choice] += ballot.weight;
            }
        }
        let (leader, &most) = votes.iter().enumerate().max_by_key(|&(_, v)| v)?;
        if most * 2 > votes.iter().sum() {
            return Some((leader, most));
        }
        let loser = (0..CANDIDATES).filter(|&c| standing[c]).min_by_key(|&c| votes[c])?;
        standing[loser] = false;
    }
}

fn condorcet(ballots: &[Ballot]) -> Option<usize> {
    let mut prefer = [[0u32; CANDIDATES]; CANDIDATES];
    for ballot in ballots {
        let mut below = [true; CANDIDATES];
        for &choice in &ballot.ranking {
            below[choice] = false;
            for (count, _) in prefer[choice].iter_mut().zip(below).filter(|(_, lower)| *lower) {
                *count += ballot.weight;
            }
        }
    }
    (0..CANDIDATES).find(|&a| (0..CANDIDATES).all(|b| a == b || prefer[a][b] > prefer[b][a]))
}

fn main() {
    let (mut agreed, mut checksum) = (0u32, 0u64);
    for _ in 0..ROUNDS {
        let mut rng = Rng(black_box(1867));
        for _ in 0..16 {
            let platforms: Vec<_> = (0..CANDIDATES).map(|_| (rng.below(100), rng.below(100))).collect();
            let ballots: Vec<_> = (0..250).map(|_| cast(&mut rng, &platforms)).collect();
            if let Some((winner, votes)) = runoff(&ballots) {
                agreed += u32::from(condorcet(&ballots) == Some(winner));
                checksum = checksum.wrapping_mul(1_000_003) ^ (u64::from(votes) << 3 | winner as u64);
            }
        }
    }
    println!("methods agree in {agreed} districts");
    println!("checksum {checksum:016x}");
}
