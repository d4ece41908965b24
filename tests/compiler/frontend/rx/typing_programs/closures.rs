struct Counter { step: i32, total: i32, name: String }

impl Counter {
    fn above<'a>(&'a self, values: &'a [i32]) -> impl Iterator<Item = i32> + 'a {
        values.iter().filter(|value| **value > self.step).map(|value| value + self.total)
    }
}

impl Counter {
    fn fits(&self, name: &str) -> bool { name.len() as i32 > self.step }
    fn test<'a>(&'a self, part: &'a str) -> impl Fn(&str) -> bool + 'a {
        |name| self.fits(name) && name.len() > part.len()
    }
}

#[derive(Debug)]
enum Side { Left, Right }
fn keep(side: Side) -> impl FnOnce() -> Side { || side }
fn each_afresh(f: impl FnOnce() -> i32 + Copy) -> i32 { f() + f() }

fn twice(mut f: impl FnMut()) { f(); f(); }
fn once<F>(f: F) -> String where F: FnOnce() -> String { f() }
fn compose<A, B, C>(f: impl Fn(A) -> B, g: impl Fn(B) -> C) -> impl Fn(A) -> C { move |x| g(f(x)) }
fn later(text: String) -> impl FnOnce() -> String { || text }
fn counter() -> Box<dyn FnMut() -> u32> {
    let mut count = 0;
    Box::new(move || { count += 1; count })
}
fn pick(name: &str) -> fn(i32, i32) -> i32 {
    fn add(a: i32, b: i32) -> i32 { a + b }
    match name { "add" => add, "max" => i32::max, _ => |a, b| a - b }
}
fn apply(f: &dyn Fn(i32) -> i32, x: i32) -> i32 { f(x) }
fn clobber(depth: u32) -> u32 { let a = [depth; 64]; if depth == 0 { 0 } else { a[7] + clobber(depth - 1) } }

#[derive(Debug)]
struct Meters(u32);

fn main() {
    let mut c = Counter { step: 2, total: 0, name: "c".to_owned() };
    twice(|| c.total += c.step);
    let above = c.above(&[1, 2, 3, 4]);
    clobber(9);
    println!("{:?}", above.collect::<Vec<_>>());
    let (test, side) = (c.test("bc"), keep(Side::Right));
    clobber(9);
    println!("{} {} {:?}", test("abc"), test("bc"), side());
    drop(test);
    let take = || c.name;
    c.total += 1;
    println!("{} {}", once(take), c.total);

    let mut n = 1;
    let mut copy = move || { n += 10; n };
    println!("{} {} {}", copy(), copy(), n);
    println!("{}", each_afresh(copy));
    let mut outer = || { let mut inner = || n *= 3; inner(); inner(); };
    outer();
    println!("{n}");

    let f = compose(|x: u8| x as f32 / 2.0, |y| format!("{y}!"));
    let g = later("kept".to_string());
    clobber(9);
    println!("{} {}", f(5), g());
    let mut next = counter();
    println!("{} {}", next(), next());
    for name in ["add", "max", "sub"] { println!("{}", pick(name)(3, 4)); }
    let add = |a, b| a + b;
    println!("{} {}", add(1u64 << 40, 2), apply(&|x| x * n, 2));
    println!("{:?} {:?}", [1, 2].map(Meters), (1..3).map(Some).collect::<Vec<_>>());
    let steps: [&dyn Fn(i32) -> i32; 2] = [&|x| x + 1, &i32::abs];
    println!("{}", steps.iter().fold(-5, |x, step| step(x)));
    let early = |x: i32| { if x < 0 { return None; } Some(x.checked_mul(2)? + 1) };
    println!("{:?} {:?} {:?}", early(-1), early(2), early(i32::MAX));
    let curried = |a: i32| move |b: i32| a * b;
    println!("{}", curried(6)(7));
}
