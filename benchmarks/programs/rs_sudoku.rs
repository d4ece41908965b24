// Solves sudoku puzzles by backtracking, always trying the cell with the fewest candidates first.
use std::hint::black_box;
const ROUNDS: u32 = 1;

struct Rng(u32);
impl Rng {
    fn below(&mut self, n: u32) -> u32 {
        self.0 = self.0.wrapping_mul(1664525).wrapping_add(1013904223);
        (self.0 >> 8) % n
    }
}

#[derive(Default)]
struct Board { cells: [[Option<u8>; 9]; 9], rows: [u16; 9], cols: [u16; 9], boxes: [u16; 9] }

impl Board {
    fn candidates(&self, r: usize, c: usize) -> u16 {
        !(self.rows[r] | self.cols[c] | self.boxes[r / 3 * 3 + c / 3]) & 0x1ff
    }

    fn toggle(&mut self, r: usize, c: usize, digit: u8) {
        self.cells[r][c] = self.cells[r][c].xor(Some(digit));
        self.rows[r] ^= 1 << digit;
        self.cols[c] ^= 1 << digit;
        self.boxes[r / 3 * 3 + c / 3] ^= 1 << digit;
    }

    fn solve(&mut self, guesses: &mut u32) -> bool {
        let open = (0..9).flat_map(|r| (0..9).map(move |c| (r, c)))
            .filter(|&(r, c)| self.cells[r][c].is_none())
            .min_by_key(|&(r, c)| self.candidates(r, c).count_ones());
        let Some((r, c)) = open else { return true };
        let options = self.candidates(r, c);
        for digit in (0..9).filter(|d| options & (1 << d) != 0) {
            *guesses += 1;
            self.toggle(r, c, digit);
            if self.solve(guesses) {
                return true;
            }
            self.toggle(r, c, digit);
        }
        false
    }
}

fn puzzle(rng: &mut Rng) -> Board {
    let mut digits: Vec<u8> = (0..9).collect();
    for i in 1..9 {
        digits.swap(i, rng.below(i as u32 + 1) as usize);
    }
    let mut board = Board::default();
    for (r, c) in (0..81).map(|i| (i / 9, i % 9)) {
        if rng.below(100) < 36 {
            board.toggle(r, c, digits[(r * 3 + r / 3 + c) % 9]);
        }
    }
    board
}

fn main() {
    let (mut sum, mut guesses, mut solved) = (0u32, 0, 0);
    for _ in 0..ROUNDS {
        let mut rng = Rng(black_box(81));
        for _ in 0..20 {
            let mut board = puzzle(&mut rng);
            solved += u32::from(board.solve(&mut guesses));
            let digits = board.cells.iter().flatten().flatten();
            sum = digits.fold(sum, |h, &d| h.wrapping_mul(31).wrapping_add(d.into()));
        }
    }
    println!("solved {solved} with {guesses} guesses\nchecksum {sum:08x}");
}
