// Applies transactions to accounts and tallies the errors.
use std::collections::BTreeMap;

enum Tx { Deposit(u32, u64), Transfer { from: u32, to: u32, amount: u64 }, Close(u32) }
enum Error { Unknown(u32), Short { by: u64 } }

fn apply(bank: &mut BTreeMap<u32, u64>, tx: Tx) -> Result<(), Error> {
    match tx {
        Tx::Deposit(id, amount) => *bank.entry(id).or_insert(0) += amount,
        Tx::Transfer { from, to, amount } => {
            let balance = bank.get_mut(&from).ok_or(Error::Unknown(from))?;
            *balance = balance.checked_sub(amount).ok_or_else(|| Error::Short { by: amount - *balance })?;
            apply(bank, Tx::Deposit(to, amount))?;
        }
        Tx::Close(id) => { bank.remove(&id).ok_or(Error::Unknown(id))?; }
    }
    Ok(())
}

fn run(rng: &mut Rng) -> (u64, u64) {
    let (mut bank, mut ok, mut hash) = (BTreeMap::new(), 0, 0);
    for _ in 0..9000 {
        let (id, amount) = (rng.below(500), rng.below(900) as u64);
        let tx = match rng.below(10) {
            0 => Tx::Close(id),
            1..=4 => Tx::Deposit(id, amount),
            _ => Tx::Transfer { from: id, to: rng.below(500), amount },
        };
        match apply(&mut bank, tx) {
            Ok(()) => ok += 1,
            Err(Error::Unknown(id)) => hash = mix(hash, id.into()),
            Err(Error::Short { by }) => hash = mix(hash, by),
        }
    }
    (ok, bank.values().copied().fold(hash, mix))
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
    let mut rng = Rng(std::hint::black_box(17858));
    let (mut accepted, mut checksum) = (0u64, 0u64);
    for _ in 0..ROUNDS {
        let (count, hash) = run(&mut rng);
        accepted += count;
        checksum = mix(checksum, hash);
    }
    println!("accepted {}", accepted);
    println!("checksum {:016x}", checksum);
}
