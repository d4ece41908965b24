// Plays the opening of a four-in-a-row game with alpha-beta search.
use std::hint::black_box;
const ROUNDS: u32 = 1;
const COLUMNS: usize = 7;
const ROWS: usize = 6;
const WIN: i32 = 10_000;

struct Rng(u32);
impl Rng {
    fn below(&mut self, n: u32) -> u32 {
        self.0 = self.0.wrapping_mul(1664525).wrapping_add(1013904223);
        (self.0 >> 8) % n
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Player { Red, Yellow }
#[derive(Default)]
struct Game { columns: [Vec<Player>; COLUMNS], nodes: u32 }

impl Player {
    fn other(self) -> Player {
        match self { Player::Red => Player::Yellow, Player::Yellow => Player::Red }
    }
}

impl Game {
    fn at(&self, x: i32, y: i32) -> Option<Player> {
        self.columns.get(usize::try_from(x).ok()?)?.get(usize::try_from(y).ok()?).copied()
    }

    fn move_value(&self, column: usize, who: Player) -> i32 {
        let (x, y) = (column as i32, self.columns[column].len() as i32);
        let run = |dx: i32, dy: i32| {
            (1..4).take_while(|i| self.at(x + dx * i, y + dy * i) == Some(who)).count()
        };
        let lines = [(1, 0), (0, 1), (1, 1), (1, -1)].map(|(dx, dy)| run(dx, dy) + run(-dx, -dy));
        let shape: i32 = lines.iter().map(|&n| match n { 0 => 0, 1 => 3, 2 => 10, _ => WIN }).sum();
        shape + 3 - (x - 3).abs()
    }

    fn search(&mut self, who: Player, depth: u32, mut alpha: i32, beta: i32) -> (i32, Option<usize>) {
        let mut best = None;
        for column in [3, 2, 4, 1, 5, 0, 6] {
            if self.columns[column].len() == ROWS || alpha >= beta {
                continue;
            }
            self.nodes += 1;
            let mut score = self.move_value(column, who);
            if score < WIN && depth > 1 {
                self.columns[column].push(who);
                score -= self.search(who.other(), depth - 1, score - beta, score - alpha).0;
                self.columns[column].pop();
            }
            if score > alpha {
                (alpha, best) = (score, Some(column));
            }
        }
        (alpha, best)
    }
}

fn main() {
    let (mut sum, mut nodes) = (0u32, 0);
    for _ in 0..ROUNDS {
        let mut rng = Rng(black_box(76));
        let (mut game, mut who) = (Game::default(), Player::Red);
        for turn in 0..16 {
            let opening = (turn < 4).then(|| (0, Some(rng.below(COLUMNS as u32) as usize)));
            let (score, choice) = opening.unwrap_or_else(|| game.search(who, 5, -9 * WIN, 9 * WIN));
            let Some(column) = choice.filter(|&c| game.move_value(c, who) < WIN) else { break };
            game.columns[column].push(who);
            who = who.other();
            sum = sum.wrapping_mul(31).wrapping_add(column as u32).wrapping_add_signed(score);
        }
        nodes += game.nodes;
    }
    println!("positions {nodes}\nchecksum {sum:08x}");
}
