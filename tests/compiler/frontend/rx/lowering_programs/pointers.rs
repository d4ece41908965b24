// Slices, trait objects and closures are all that keeps their objects alive.
use std::fmt::Display;

trait Shape {
    fn area(&self) -> f64;
    fn name(&self) -> String { String::from("shape") }
    fn label(&self) -> &str;
    fn grow(&mut self, by: f64);
    fn finish(self: Box<Self>) -> (String, f64);
}

struct Square(f64, String);
struct Dot;

impl Shape for Square {
    fn area(&self) -> f64 { self.0 * self.0 }
    fn name(&self) -> String { format!("square {}", self.1) }
    fn label(&self) -> &str { &self.1[1..] }
    fn grow(&mut self, by: f64) { self.0 += by; }
    fn finish(self: Box<Self>) -> (String, f64) { (self.1, self.0) }
}

impl Shape for Dot {
    fn area(&self) -> f64 { 0.0 }
    fn label(&self) -> &str { "" }
    fn grow(&mut self, _: f64) {}
    fn finish(self: Box<Self>) -> (String, f64) { (String::new(), -1.0) }
}

fn churn() -> usize { vec![String::from("garbage"); 3].len() }

fn counter(name: &str) -> impl FnMut(u32) -> String {
    let (mut total, name) = (0, String::from(name));
    move |n| { total += n; format!("{}={}", name, total) }
}

fn compose(f: Box<dyn Fn(i64) -> i64>, g: fn(i64) -> i64) -> Box<dyn Fn(i64) -> i64> {
    Box::new(move |x| g(f(x)))
}

fn double(x: i64) -> i64 { 2 * x }
const STEPS: [fn(i64) -> i64; 3] = [double, |x| x - 1, i64::abs];
static SHOWN: [&(dyn Display + Sync); 2] = [&7, &"seven"];

fn ends(words: &[String]) -> String {
    match words {
        [] => String::from("none"),
        [only] => only.clone(),
        [first, middle @ .., last] => format!("{}({}){}", first, ends(middle), last),
    }
}

fn main() {
    let mut shapes: Vec<Box<dyn Shape>> = vec![Box::new(Square(1.5, String::from("abc"))), Box::new(Dot)];
    for shape in shapes.iter_mut() {
        shape.grow(churn() as f64);
        println!("{} {} {}", shape.name(), shape.area(), shape.label());
    }
    for shape in shapes {
        println!("{:?}", shape.finish());
    }
    let words: Vec<String> = (0..4).map(|n| n.to_string()).collect();
    let (all, past_the_end) = words.split_at(4);
    churn();
    println!("{} {} {}", ends(all), ends(past_the_end), ends(&words[1..]));
    let nothing: Vec<String> = Vec::new();
    println!("{} {}", ends(&nothing), nothing[..] == *past_the_end);
    let boxed: Box<[String]> = Box::new([String::from("x"), String::from("y")]);
    let copy = boxed.clone();
    churn();
    println!("{} {}", ends(&copy), boxed == copy);

    let mut count = counter("n");
    count(2);
    churn();
    println!("{}", count(3));
    let offset = Box::new(10);
    let mut chain: Box<dyn Fn(i64) -> i64> = Box::new(move |x| x - *offset);
    for step in STEPS {
        chain = compose(chain, step);
    }
    println!("{} {} {}", chain(1), SHOWN[0], SHOWN[1]);
    let make: fn(&'static str) -> String = String::from;
    let wrap: &dyn Fn(u8) -> Option<u8> = &Some;
    println!("{} {:?}", make("made"), wrap(3));

    let mut units = vec![(); 3];
    units.push(());
    let dots = [Dot, Dot];
    println!("{} {:?} {}", units.len(), units.pop(), dots.iter().count());
}
