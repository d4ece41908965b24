use std::collections::HashMap;
use std::num::ParseIntError;

#[derive(Debug)]
enum Fault { Parse(ParseIntError), Negative(i64) }
impl From<ParseIntError> for Fault {
    fn from(error: ParseIntError) -> Self { Fault::Parse(error) }
}
fn total(text: &str) -> Result<i64, Fault> {
    let mut sum = 0;
    for word in text.split(' ') {
        let n = word.parse()?;
        sum = add(sum, n)?;
    }
    Ok(sum)
}
fn add(a: i64, b: i64) -> Result<i64, Fault> { if b < 0 { Err(Fault::Negative(b)) } else { Ok(a + b) } }
fn boxed(text: &str) -> Result<u8, Box<dyn std::error::Error>> {
    if text.is_empty() { return Err("empty".into()); }
    Ok(text.parse::<u8>()? + 1)
}
fn sum(values: &[u16]) -> u16 { values.iter().sum() }
fn largest<T: PartialOrd + Copy>(list: &[T]) -> T {
    let mut best = list[0];
    for &item in list { if item > best { best = item; } }
    best
}
fn evens(limit: u32) -> impl Iterator<Item = u32> + Clone { (0..limit).filter(|n| n % 2 == 0) }

fn main() {
    let mut i = 0;
    let a = [10, 20, 30];
    while i < a.len() { print!("{} ", a[i]); i += 1; }
    let big = 1 << 40;
    let wide: u64 = big;
    let tenth = 0.1;
    let single: f32 = tenth;
    println!("{wide} {} {}", single + 0.2, 0.1 + 0.2);

    let mut v = Vec::new();
    let mut best = None;
    for n in 250..=255 { v.push(n); best = Some(n); }
    let last: u8 = best.unwrap();
    println!("{} {}", last.wrapping_add(1), v[0].leading_zeros());
    let late;
    if last > 1 { late = "yes" } else { late = "no" }
    println!("{late} {:?} {:?} {:?}", total("1 2"), total("1 -2"), total("x"));
    println!("{:?} {}", boxed("4").ok(), boxed("").unwrap_err());
    println!("{} {} {}", sum(&[1, 2]), sum(&vec![3, 4]), largest(&['a', 'z', 'c']));

    let mut counts = HashMap::new();
    for word in "a b a".split(' ') { *counts.entry(word).or_insert(0) += 1; }
    let mut pairs: Vec<_> = counts.into_iter().collect();
    pairs.sort();
    println!("{pairs:?}");
    let all: Result<Vec<i8>, _> = "1 2".split(' ').map(str::parse).collect();
    let (even, odd): (Vec<u32>, Vec<u32>) = (0..5).partition(|n| n % 2 == 0);
    println!("{all:?} {even:?} {odd:?} {}", evens(7).clone().zip(evens(9).skip(1)).map(|(a, b)| a * b).sum::<u32>());
    let text = if odd.is_empty() { "none" } else { &pairs[0].0 };
    let found = 'search: { for n in &odd { if *n > 1 { break 'search *n; } } 0 };
    println!("{text} {found} {} {}", i64::from(3u8) + 1, f64::from(2.5f32));
    assert_eq!(odd, vec![1, 3]);
    assert!(Some(&odd[..1]) == odd.get(..1) && String::from("a") == "a");
    println!("{} {} {} {}", 300u32 as u8, -1.5 as u32, 97 as char, 16777217.0f32);
}
