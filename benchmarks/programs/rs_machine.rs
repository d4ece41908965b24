// Runs a register machine that counts Collatz steps.
#[derive(Clone, Copy)]
enum Op { Set(usize, u64), Add(usize, u64), Mul(usize, u64), Half(usize), IfOne(usize, usize), IfOdd(usize, usize), Jump(usize) }

#[derive(Default)]
struct Machine { regs: [u64; 4], executed: u64 }

impl Machine {
    fn execute(&mut self, program: &[Op]) {
        let mut pc = 0;
        while let Some(&op) = program.get(pc) {
            pc += 1;
            self.executed += 1;
            match op {
                Op::Set(r, v) => self.regs[r] = v,
                Op::Add(r, v) => self.regs[r] += v,
                Op::Mul(r, v) => self.regs[r] *= v,
                Op::Half(r) => self.regs[r] /= 2,
                Op::IfOne(r, to) if self.regs[r] == 1 => pc = to,
                Op::IfOdd(r, to) if self.regs[r] % 2 == 1 => pc = to,
                Op::Jump(to) => pc = to,
                _ => {}
            }
        }
    }
}

fn run(rng: &mut Rng) -> (u64, u64) {
    use Op::*;
    let mut m = Machine::default();
    for _ in 0..250 {
        let start = 1 + rng.below(100000) as u64;
        m.execute(&[Set(0, start), IfOne(0, 9), Add(1, 1), IfOdd(0, 6), Half(0), Jump(1), Mul(0, 3), Add(0, 1), Jump(1)]);
    }
    (m.executed, m.regs[1])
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
    let mut rng = Rng(std::hint::black_box(28320));
    let (mut executed, mut checksum) = (0u64, 0u64);
    for _ in 0..ROUNDS {
        let (count, hash) = run(&mut rng);
        executed += count;
        checksum = mix(checksum, hash);
    }
    println!("executed {}", executed);
    println!("checksum {:016x}", checksum);
}
