mod geometry {
    pub const SIDES: usize = super::triangle(3) - 2;
    pub mod units {
        #[derive(Debug, Clone, Copy)]
        pub enum Unit { Inch = 25, Foot = 12 * 25, Next }
        pub(crate) fn sides() -> usize { super::SIDES }
    }
    pub use self::units::Unit as Measure;
}
use geometry::{units::{self, *}, Measure};

const fn triangle(n: usize) -> usize { if n == 0 { 0 } else { n + triangle(n - 1) } }
const fn squares<const N: usize>() -> [u32; N] {
    let mut table = [0; N];
    let mut i = 0;
    while i < N { table[i] = (i * i) as u32; i += 1; }
    table
}

type Row<T> = [T; geometry::SIDES];
static TABLE: Row<u32> = squares();
const NAMES: &[&str] = &["a", "bc"];
const LIMIT: u64 = 2u64.pow(40) + u8::MAX as u64 + NAMES.len() as u64;
const THIRD: f32 = 1.0 / 3.0;
const NOTHING: Option<String> = None;
const EMPTY: Vec<i32> = Vec::new();
static DOUBLE: fn(i32) -> i32 = |x| x * 2;

trait Zero { const ZERO: Self; }
impl Zero for i16 { const ZERO: i16 = 0; }
impl<T: Zero> Zero for (T, T) { const ZERO: Self = (T::ZERO, T::ZERO); }

fn main() {
    println!("{TABLE:?} {NAMES:?} {LIMIT} {THIRD} {:?}", [NOTHING; 2]);
    let mut list = EMPTY;
    list.push(DOUBLE(4));
    println!("{list:?} {:?}", EMPTY);
    println!("{} {} {} {}", Unit::Inch as i32, Measure::Next as u16, units::sides(), sides());
    println!("{:?} {} {}", <((i16, i16), (i16, i16))>::ZERO, std::i32::MAX, std::f64::consts::PI);
}
