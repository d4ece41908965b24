use std::cell::RefCell;
use std::fmt::{self, Debug, Display};
use std::ops::{Add, AddAssign, Deref, DerefMut, Index, IndexMut, Mul, Neg};
use std::rc::Rc;

trait Named {
    const KIND: &'static str = "thing";
    fn name() -> String;
    fn describe(&self) -> String { format!("{} {}", Self::KIND, Self::name()) }
}
struct Dog;
struct Cat;
impl Named for Dog { fn name() -> String { "dog".into() } }
impl Named for Cat {
    const KIND: &'static str = "pet";
    fn name() -> String { String::from("cat") }
}

trait Container {
    type Item: Display;
    fn get(&self, at: usize) -> Option<&Self::Item>;
    fn first(&self) -> Option<&Self::Item> { self.get(0) }
}
struct Stack<T>(Vec<T>);
impl<T: Display> Container for Stack<T> {
    type Item = T;
    fn get(&self, at: usize) -> Option<&T> { self.0.get(at) }
}
fn show_first<C: Container>(c: &C) -> String where C::Item: Clone {
    c.first().cloned().map_or("none".to_string(), |item| item.to_string())
}

trait Shape: Debug {
    fn area(&self) -> f64;
    fn twice(self: Box<Self>) -> f64 { self.area() * 2.0 }
    fn scaled(&self, by: f64) -> Self where Self: Sized;
}
#[derive(Debug)]
struct Square(f64);
impl Shape for Square {
    fn area(&self) -> f64 { self.0 * self.0 }
    fn scaled(&self, by: f64) -> Self { Self(self.0 * by) }
}
impl dyn Shape { fn is_big(&self) -> bool { self.area() > 10.0 } }

trait Loud { fn loud(&self) -> String; }
impl<T: Display + ?Sized> Loud for T {
    fn loud(&self) -> String { self.to_string().to_uppercase() }
}

trait Convert<T> { fn convert(&self) -> T; }
impl Convert<i64> for u8 { fn convert(&self) -> i64 { -(*self as i64) } }
impl Convert<String> for u8 { fn convert(&self) -> String { format!("<{self}>") } }

trait Pilot { fn fly(&self) -> u8; }
trait Wizard { fn fly(&self) -> u8; }
impl Pilot for Dog { fn fly(&self) -> u8 { 1 } }
impl Wizard for Dog { fn fly(&self) -> u8 { 2 } }
impl Dog { fn fly(&self) -> u8 { 3 } }

#[derive(Debug, Clone, Copy, PartialEq, PartialOrd, Default)]
struct V<T> { x: T, y: T }
impl<T: Add<Output = T>> Add for V<T> {
    type Output = Self;
    fn add(self, o: Self) -> Self::Output { V { x: self.x + o.x, y: self.y + o.y } }
}
impl<T: AddAssign> AddAssign for V<T> {
    fn add_assign(&mut self, o: Self) { self.x += o.x; self.y += o.y; }
}
impl Mul<V<f32>> for f32 {
    type Output = V<f32>;
    fn mul(self, v: V<f32>) -> V<f32> { V { x: self * v.x, y: self * v.y } }
}
impl<T: Neg<Output = T>> Neg for &V<T> where T: Copy {
    type Output = V<T>;
    fn neg(self) -> V<T> { V { x: -self.x, y: -self.y } }
}
impl<T: Display> Display for V<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result { write!(f, "({}, {})", self.x, self.y) }
}

struct Grid<const W: usize, const H: usize>([[u8; W]; H]);
impl<const W: usize, const H: usize> Grid<W, H> {
    const CELLS: usize = W * H;
    fn new() -> Self { Grid([[0; W]; H]) }
}
impl<const W: usize, const H: usize> Index<(usize, usize)> for Grid<W, H> {
    type Output = u8;
    fn index(&self, (x, y): (usize, usize)) -> &u8 { &self.0[y][x] }
}
impl<const W: usize, const H: usize> IndexMut<(usize, usize)> for Grid<W, H> {
    fn index_mut(&mut self, (x, y): (usize, usize)) -> &mut u8 { &mut self.0[y][x] }
}

struct Counted<T>(T, u32);
impl<T> Deref for Counted<T> {
    type Target = T;
    fn deref(&self) -> &T { &self.0 }
}
impl<T> DerefMut for Counted<T> {
    fn deref_mut(&mut self) -> &mut T { self.1 += 1; &mut self.0 }
}
fn length(text: &str) -> usize { text.len() }

trait Bag {
    fn items(&self) -> impl Iterator<Item = u32>;
    fn total(&self) -> impl Display { self.items().sum::<u32>() }
}
impl Bag for Stack<u32> {
    fn items(&self) -> impl Iterator<Item = u32> { self.0.iter().map(|n| n * 2) }
}
fn total_of(bag: &impl Bag) -> String { format!("{} in {}", bag.total(), bag.items().count()) }

trait Observer { fn notify(&mut self, event: u32); }
impl Observer for Stack<u32> {
    fn notify(&mut self, event: u32) { self.0.push(event) }
}

fn main() {
    let stack = Rc::new(RefCell::new(Stack(vec![1])));
    let observers: Vec<Rc<RefCell<dyn Observer>>> = vec![stack.clone(), stack.clone()];
    for observer in &observers { observer.borrow_mut().notify(5); }
    println!("{}", total_of(&*stack.borrow()));
    println!("{} / {} / {}", Dog.describe(), Cat.describe(), <Cat as Named>::KIND);
    println!("{}", show_first(&Stack(vec![1.5, 2.0])));
    let shapes: Vec<Box<dyn Shape>> = vec![Box::new(Square(2.0)), Box::new(Square(2.0).scaled(2.0))];
    for shape in shapes {
        println!("{:?} {}", shape, shape.is_big());
        println!("{}", shape.twice());
    }
    println!("{} {}", "abc".loud(), true.loud());
    let (a, b): (i64, String) = (7u8.convert(), 7u8.convert());
    println!("{a} {b} {}", <u8 as Convert<i64>>::convert(&1));
    println!("{} {} {}", Dog.fly(), Pilot::fly(&Dog), <Dog as Wizard>::fly(&Dog));
    let mut v = V { x: 1.0, y: 2.0 } + V::default();
    v += 2.0 * v;
    println!("{} {} {}", v, -&v, v > -&v);
    let mut grid: Grid<3, 2> = Grid::new();
    grid[(2, 1)] += 9;
    println!("{:?} {} {}", grid.0, grid[(2, 1)], Grid::<3, 2>::CELLS);
    let mut text = Counted(String::new(), 0);
    text.push('a');
    *text += "bc";
    println!("{} {} {}", length(&text), text.len(), text.1);
}
