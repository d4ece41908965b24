fn traced<T>(mark: char, value: T) -> T { print!("{mark}"); value }

fn apply<A, R>(argument: A, f: impl FnOnce(A) -> R) -> R { f(argument) }

fn compose<A, B, C>(f: impl Fn(A) -> B, g: impl Fn(B) -> C) -> impl Fn(A) -> C { move |a| g(f(a)) }

fn constantly<T: Clone + 'static>(value: T) -> Box<dyn Fn() -> T> { Box::new(move || value.clone()) }

fn longer<'a, T: PartialOrd>(a: &'a T, b: &'a T) -> &'a T { if a > b { a } else { b } }

fn total<T: Copy + Default + std::ops::Add<Output = T>, const N: usize>(all: [T; N]) -> T {
    let mut sum = T::default();
    for i in 0..N { sum = sum + all[i]; }
    sum
}

#[derive(Clone, Copy)]
enum Kind { Low = -3, Next, High = 300 }
impl Kind { const ALL: [Self; 3] = [Self::Low, Self::Next, Kind::High]; }

struct Countdown<T>(u8, T);
impl<T: Clone> Iterator for Countdown<T> {
    type Item = T;
    fn next(&mut self) -> Option<T> { self.0 = self.0.checked_sub(1)?; Some(self.1.clone()) }
}

enum Tree<T> { Leaf, Node(Box<Tree<T>>, T, Box<Self>) }
impl<T: PartialOrd> Tree<T> {
    fn insert(&mut self, new: T) {
        match self {
            Tree::Leaf => *self = Tree::Node(Box::new(Tree::Leaf), new, Box::new(Tree::Leaf)),
            Tree::Node(left, key, _) if new < *key => left.insert(new),
            Tree::Node(.., right) => right.insert(new),
        }
    }
    fn visit(&self, f: &mut dyn FnMut(&T)) {
        if let Self::Node(left, key, right) = self { left.visit(f); f(key); right.visit(f); }
    }
}

mod stacks {
    pub struct Stack<T> { items: Vec<T> }
    impl<T> Stack<T> {
        pub fn new() -> Self { Self { items: Vec::new() } }
        pub fn push(&mut self, item: T) -> &mut Self { self.items.push(item); self }
    }
    impl<T> std::ops::Deref for Stack<T> { type Target = [T]; fn deref(&self) -> &[T] { &self.items } }
    impl<T> std::ops::DerefMut for Stack<T> { fn deref_mut(&mut self) -> &mut [T] { &mut self.items } }
}

fn parse_both<T: std::str::FromStr>(a: &str, b: &str) -> Result<(T, T), Failure<T::Err>> {
    if a.is_empty() { return Err(Failure::Empty); }
    Ok((a.parse()?, b.parse()?))
}
#[derive(Debug)]
enum Failure<E> { Empty, Bad(E) }
impl<E> From<E> for Failure<E> { fn from(error: E) -> Self { Failure::Bad(error) } }

fn halves<T: Clone>(all: &[T]) -> Halves<'_, T> {
    match all {
        [] => Halves::Neither,
        [only] => Halves::One(vec![only.clone()], only),
        [_, rest @ ..] => Halves::Two(rest, Box::new(halves(rest)), &all[all.len()..]),
    }
}
#[derive(Debug)]
enum Halves<'a, T> { Neither, One(Vec<T>, &'a T), Two(&'a [T], Box<Halves<'a, T>>, &'a [T]) }
