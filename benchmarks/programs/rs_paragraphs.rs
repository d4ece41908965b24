// Breaks prose into lines with the least raggedness and sets it flush left, centred or justified.
use std::hint::black_box;
use std::iter::repeat;
const ROUNDS: u32 = 1;
const SYLLABLES: [&str; 10] = ["a", "ter", "né", "con", "is", "über", "the", "ing", "o", "stra"];

struct Rng(u32);
impl Rng {
    fn below(&mut self, n: u32) -> u32 {
        self.0 = self.0.wrapping_mul(1664525).wrapping_add(1013904223);
        (self.0 >> 8) % n
    }
}

#[derive(Clone, Copy)]
enum Style { Left, Centre, Justify }
struct Word<'a> { text: &'a str, width: usize }

fn break_lines<'a, 'b>(words: &'b [Word<'a>], width: usize) -> Vec<&'b [Word<'a>]> {
    let mut best = vec![(0u32, words.len()); words.len() + 1];
    for start in (0..words.len()).rev() {
        let fits = words[start..].iter().zip(start + 1..).scan(0, |used, (word, end)| {
            *used += word.width + 1;
            let slack = (width + 1).checked_sub(*used)? as u32;
            Some((if end == words.len() { 0 } else { slack * slack + best[end].0 }, end))
        });
        best[start] = fits.min().expect("a word is wider than the page");
    }
    let (mut lines, mut start) = (Vec::new(), 0);
    while start < words.len() {
        lines.push(&words[start..best[start].1]);
        start = best[start].1;
    }
    lines
}

fn set_line(page: &mut String, line: &[Word], width: usize, style: Style) {
    let gaps = line.len() - 1;
    let slack = width - gaps - line.iter().map(|word| word.width).sum::<usize>();
    for (i, word) in line.iter().enumerate() {
        let spaces = match (style, i) {
            (Style::Centre, 0) => slack / 2,
            (_, 0) => 0,
            (Style::Justify, _) => 1 + slack / gaps + usize::from(i <= slack % gaps),
            _ => 1,
        };
        page.extend(repeat(' ').take(spaces));
        page.push_str(word.text);
    }
    page.push('\n');
}

fn main() {
    let (mut sum, mut lines) = (0u32, 0u32);
    for _ in 0..ROUNDS {
        let mut rng = Rng(black_box(1455));
        let mut prose = String::new();
        for _ in 0..1500 {
            prose.extend((0..=rng.below(3)).map(|_| SYLLABLES[rng.below(10) as usize]));
            prose.push_str(if rng.below(90) == 0 { ".\n" } else { " " });
        }
        for (width, style) in [(72, Style::Justify), (40, Style::Centre), (56, Style::Left)] {
            let mut page = String::new();
            for paragraph in prose.lines() {
                let measure = |text| Word { text, width: str::chars(text).count() };
                let words: Vec<Word> = paragraph.split_whitespace().map(measure).collect();
                for line in break_lines(&words, width) {
                    set_line(&mut page, line, width, style);
                    lines += 1;
                }
            }
            sum = page.chars().fold(sum, |h, c| h.wrapping_mul(31).wrapping_add(c.into()));
        }
    }
    println!("lines {lines}\nchecksum {sum:08x}");
}
