// Compares two revisions of a document line by line and checks that the edit script rebuilds the newer one.
use std::hint::black_box;
const ROUNDS: u32 = 1;

struct Rng(u32);
impl Rng {
    fn below(&mut self, n: u32) -> u32 {
        self.0 = self.0.wrapping_mul(1664525).wrapping_add(1013904223);
        (self.0 >> 8) % n
    }
}

#[derive(Clone, PartialEq)]
enum Line { Blank, Heading { level: u8, id: u32 }, Text { indent: u8, id: u32 } }
enum Edit<'a, T> { Keep(usize), Delete, Insert(&'a T) }

fn random_line(rng: &mut Rng) -> Line {
    match rng.below(10) {
        0 | 1 => Line::Blank,
        2 => Line::Heading { level: 1 + rng.below(3) as u8, id: rng.below(40) },
        _ => Line::Text { indent: rng.below(3) as u8, id: rng.below(200) },
    }
}

fn diff<'a, T: PartialEq>(old: &[T], new: &'a [T]) -> Vec<Edit<'a, T>> {
    let mut common = vec![vec![0u16; new.len() + 1]; old.len() + 1];
    for (i, a) in old.iter().enumerate().rev() {
        for (j, b) in new.iter().enumerate().rev() {
            common[i][j] =
                if a == b { common[i + 1][j + 1] + 1 } else { common[i + 1][j].max(common[i][j + 1]) };
        }
    }
    let (mut i, mut j, mut script) = (0, 0, Vec::new());
    while i < old.len() || j < new.len() {
        let same = old[i..].iter().zip(&new[j..]).take_while(|(a, b)| a == b).count();
        if same > 0 {
            script.push(Edit::Keep(same));
            (i, j) = (i + same, j + same);
        } else if i < old.len() && (j == new.len() || common[i + 1][j] >= common[i][j + 1]) {
            script.push(Edit::Delete);
            i += 1;
        } else {
            script.push(Edit::Insert(&new[j]));
            j += 1;
        }
    }
    script
}

fn main() {
    let (mut sum, mut reproduced) = (0u32, 0);
    for _ in 0..ROUNDS {
        let mut rng = Rng(black_box(1974));
        let mut old: Vec<Line> = (0..150).map(|_| random_line(&mut rng)).collect();
        for _ in 0..6 {
            let mut new: Vec<Line> = old.iter().filter(|_| rng.below(10) > 0).cloned().collect();
            for _ in 0..15 {
                new.insert(rng.below(new.len() as u32) as usize, random_line(&mut rng));
            }
            let (mut source, mut patched) = (old.into_iter(), Vec::new());
            for edit in diff(source.as_slice(), &new) {
                match edit {
                    Edit::Keep(n) => patched.extend(source.by_ref().take(n)),
                    Edit::Delete => drop(source.next()),
                    Edit::Insert(line) => patched.push(line.clone()),
                }
                sum = sum.wrapping_mul(31).wrapping_add(patched.len() as u32);
            }
            reproduced += u32::from(patched == new);
            old = new;
        }
    }
    println!("revisions reproduced {reproduced}\nchecksum {sum:08x}");
}
