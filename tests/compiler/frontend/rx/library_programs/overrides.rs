// The library must respect a program's own `cmp` and `nth`.

use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet};

#[derive(Debug, Clone, Copy, Eq)]
struct Ranked(i32, char);

impl PartialEq for Ranked {
    fn eq(&self, other: &Self) -> bool { self.0 == other.0 }
}

impl PartialOrd for Ranked {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> { Some(self.cmp(other)) }
}

impl Ord for Ranked {
    fn cmp(&self, other: &Self) -> Ordering { self.0.cmp(&other.0) }
}

struct Jumping;

impl Iterator for Jumping {
    type Item = &'static str;
    fn next(&mut self) -> Option<Self::Item> { Some("next") }
    fn nth(&mut self, _: usize) -> Option<Self::Item> { Some("nth") }
}

fn main() {
    let ties = [Ranked(1, 'a'), Ranked(0, 'b'), Ranked(1, 'c')];
    let mut extended = BTreeSet::new();
    extended.extend(ties);
    let numbered: BTreeMap<_, _> = ties.into_iter().zip(0..).collect();
    println!("{:?} {extended:?} {numbered:?}", BTreeSet::from(ties));
    let mut boxed: Box<dyn Iterator<Item = &str>> = Box::new(Jumping);
    println!("{:?} {:?}", boxed.nth(5), Jumping.by_ref().skip(1).take(2).collect::<Vec<_>>());
    println!("{}", "ΟΔΟ\u{301}Σ ΑΣ'Α Σ".to_lowercase());
}
