// Decides random three-literal formulas by backtracking with unit propagation.
use std::hint::black_box;
const ROUNDS: u32 = 1;
const VARIABLES: u32 = 30;

struct Rng(u32);
impl Rng {
    fn below(&mut self, n: u32) -> u32 {
        self.0 = self.0.wrapping_mul(1664525).wrapping_add(1013904223);
        (self.0 >> 8) % n
    }
}

#[derive(Clone, Copy)]
struct Literal { variable: usize, positive: bool }
enum Status { Satisfied, Conflict, Unit(Literal), Open(Literal) }
struct Solver { clauses: Vec<Vec<Literal>>, values: Vec<Option<bool>>, trail: Vec<usize>, decisions: u32 }

impl Solver {
    fn status(&self, clause: &[Literal]) -> Status {
        if clause.iter().any(|l| self.values[l.variable] == Some(l.positive)) {
            return Status::Satisfied;
        }
        let mut free = clause.iter().filter(|l| self.values[l.variable].is_none());
        match (free.next(), free.next()) {
            (None, _) => Status::Conflict,
            (Some(&l), None) => Status::Unit(l),
            (Some(&l), Some(_)) => Status::Open(l),
        }
    }

    fn assign(&mut self, literal: Literal) {
        self.values[literal.variable] = Some(literal.positive);
        self.trail.push(literal.variable);
    }

    fn solve(&mut self) -> bool {
        let branch = loop {
            let (before, mut open) = (self.trail.len(), None);
            for i in 0..self.clauses.len() {
                match self.status(&self.clauses[i]) {
                    Status::Satisfied => {}
                    Status::Conflict => return false,
                    Status::Unit(literal) => self.assign(literal),
                    Status::Open(literal) => open = open.or(Some(literal)),
                }
            }
            if self.trail.len() == before {
                break open;
            }
        };
        let Some(literal) = branch else { return true };
        let mark = self.trail.len();
        self.decisions += 1;
        [literal.positive, !literal.positive].into_iter().any(|positive| {
            for variable in self.trail.drain(mark..) {
                self.values[variable] = None;
            }
            self.assign(Literal { positive, ..literal });
            self.solve()
        })
    }
}

fn main() {
    let (mut sum, mut satisfiable) = (0u32, 0);
    for _ in 0..ROUNDS {
        let mut rng = Rng(black_box(1962));
        let mut literal = || Literal { variable: rng.below(VARIABLES) as usize, positive: rng.below(7) < 3 };
        for _ in 0..8 {
            let clauses = (0..126).map(|_| vec![literal(), literal(), literal()]).collect();
            let values = vec![None; VARIABLES as usize];
            let mut solver = Solver { clauses, values, trail: Vec::new(), decisions: 0 };
            satisfiable += u32::from(solver.solve());
            let trues = solver.values.iter().filter(|&&v| v == Some(true)).count() as u32;
            sum = sum.wrapping_mul(31).wrapping_add(solver.decisions * 64 + trues);
        }
    }
    println!("satisfiable {satisfiable}\nchecksum {sum:08x}");
}
