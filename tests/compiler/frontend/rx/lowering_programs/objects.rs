// Trait objects, function pointers and generic constants.
use std::fmt::{self, Debug, Display};
use std::rc::Rc;
trait Animal: Debug {
    fn name(&self) -> String;
    fn hi(&self) -> String { format!("I am {}", self.name()) }
    fn boxed(&self) -> Box<dyn Animal>;
    fn rc(self: Rc<Self>) -> usize { 7 }
}
#[derive(Debug, Clone)]
struct Dog(String);
#[derive(Debug, Clone)]
struct Cat;
impl Animal for Dog {
    fn name(&self) -> String { self.0.clone() }
    fn boxed(&self) -> Box<dyn Animal> { Box::new(self.clone()) }
    fn rc(self: Rc<Self>) -> usize { self.0.len() }
}
impl Animal for Cat {
    fn name(&self) -> String { "cat".into() }
    fn boxed(&self) -> Box<dyn Animal> { Box::new(Cat) }
}
impl Clone for Box<dyn Animal> {
    fn clone(&self) -> Self { self.boxed() }
}
impl PartialEq for dyn Animal {
    fn eq(&self, o: &Self) -> bool { self.name() == o.name() }
}
#[derive(Debug, Clone)]
struct Zoo {
    all: Vec<Box<dyn Animal>>,
    best: Option<Box<dyn Animal>>,
}
#[derive(Debug)]
enum E {
    A(std::num::ParseIntError),
    B,
}
impl Display for E {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result { write!(f, "E:{:?}", self) }
}
impl std::error::Error for E {}
fn p(s: &str) -> Result<i32, Box<dyn std::error::Error>> {
    if s == "b" {
        return Err(Box::new(E::B));
    }
    if s == "c" {
        Err("bad")?
    }
    Ok(s.parse::<i32>()? + 1)
}
fn evens(n: u32) -> Box<dyn Iterator<Item = u32>> {
    if n == 0 {
        Box::new(std::iter::empty())
    } else {
        Box::new((0..n).filter(|x| x % 2 == 0))
    }
}
fn once(f: Box<dyn FnOnce(i32) -> String>) -> String { f(2) }
fn each(f: &mut dyn FnMut(&str) -> &str) {
    println!("{}", f("hello"));
}
fn never() -> ! { std::process::exit(0) }
struct Ops {
    f: fn(f64, f64) -> f64,
    g: Option<fn(&[i32]) -> &[i32]>,
}
fn tail(x: &[i32]) -> &[i32] { &x[1..] }
struct M<const N: usize>([i32; N]);
impl<const N: usize> M<N> {
    const TWICE: usize = N * 2;
    fn n(&self) -> usize { N + Self::TWICE }
}
trait Z {
    const ZERO: Self;
}
impl Z for f32 {
    const ZERO: f32 = 0.5;
}
impl Z for (u8, &'static str) {
    const ZERO: Self = (1, "z");
}
fn z<T: Z>() -> T { T::ZERO }
const EMPTY: Vec<i32> = Vec::new();
static NAMES: &[&str] = &["a", "bc"];
static FLOATS: [f64; 2] = [1.5, -0.0];
#[derive(Debug, Clone, Copy, PartialEq, PartialOrd)]
#[repr(u8)]
enum L {
    A = 200,
    B = 3,
}
#[derive(Debug, Clone, PartialEq)]
enum U {
    X(()),
    Y(Cat2),
    Z,
}
#[derive(Debug, Clone, PartialEq)]
struct Cat2;
fn main() {
    let z0 =
        Zoo { all: vec![Box::new(Dog("rex".into())), Box::new(Cat)], best: Some(Box::new(Cat)) };
    let z1 = z0.clone();
    println!("{:?} {} {} {}", z1, z1.all[0].hi(), *z0.all[0] == *z1.all[0], z0.all == z1.all);
    let r: Rc<dyn Animal> = Rc::new(Dog("four".into()));
    println!("{} {}", r.name(), r.clone().rc());
    for s in ["1", "b", "c", "x"] {
        match p(s) {
            Ok(n) => println!("{n}"),
            Err(e) => println!("{e} {e:?}"),
        }
    }
    println!("{:?} {}", evens(7).map(|x| x + 1).collect::<Vec<_>>(), evens(0).count());
    let s = String::from("s");
    println!("{}", once(Box::new(move |n| s.repeat(n as usize))));
    let mut n = 0;
    each(&mut |s| {
        n += 1;
        &s[n..]
    });
    let o = Ops { f: f64::max, g: Some(tail) };
    println!("{} {:?}", (o.f)(1.0, 2.0), o.g.map(|g| g(&[1, 2])));
    println!("{} {} {:?}", M([0; 3]).n(), z::<f32>(), z::<(u8, &str)>());
    let mut a = EMPTY;
    a.push(1);
    println!("{:?} {:?} {:?} {:?}", a, EMPTY, NAMES, FLOATS);
    println!(
        "{} {} {:?}",
        L::A as u8,
        L::A < L::B,
        [U::X(()), U::Y(Cat2), U::Z].iter().map(|u| u.clone() == U::Y(Cat2)).collect::<Vec<_>>()
    );
    let items: [&dyn Debug; 4] = [&1, &"a", &(1.0, 'c'), &vec![Some(())]];
    println!("{:?}", items);
    let strs: Vec<String> = ["a", "b"].into_iter().map(String::from).map(Some).flatten().collect();
    println!("{:?}", strs.iter().map(String::len).map(Box::new).collect::<Vec<_>>());
    let f: fn() -> ! = never;
    let x: i32 = if n > 0 { f() } else { 3 };
    println!("{x}");
}
