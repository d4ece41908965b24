// The runtime's digits, padding and escapes.
#[derive(Debug)]
struct Inner { text: &'static str, list: [Option<u8>; 2] }

struct Nested(u8);
impl std::fmt::Display for Nested {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "<")?;
        if self.0 > 0 {
            let inner = format!("{}", Nested(self.0 - 1));
            write!(f, "{:*^9}", inner)?;
        }
        write!(f, ">")
    }
}

fn main() {
    let specials = [0.0, -0.0, 0.5, 1.5, 2.5, 0.25, 9.995, 99.5, 0.0001, 0.00001234, 1e15, 1e16, 1e23,
        1125899906842624.25, 5e-324, f64::MIN_POSITIVE, f64::INFINITY, f64::NEG_INFINITY, f64::NAN];
    for x in specials {
        println!("{:?} {:e} {:.0} {:+08.2} {:<9.1E}| {:?}", x, x, x, x, x, x as f32);
    }
    let mut state: u64 = 1;
    for _ in 0..40 {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        let (x, y) = (f64::from_bits(state), f32::from_bits((state >> 20) as u32));
        let (long, short) = (format!("{:.20e}", x), format!("{:?}", y));
        println!("{:?} {} {} {:?} {:?}", x, long, short, long.parse::<f64>(), short.parse::<f32>());
    }
    for text in ["", ".", "1.", "+.5", "1e", "1e+2", "-INF", "nan", "1_0", " 1", "1e999", "2.4703282292062328e-324",
        "2.4703282292062327e-324", "9007199254740993", "9007199254740993.000000001", "3.4028236e38", "1e-46", "00.010"] {
        println!("{:?} {:?}", text.parse::<f64>().ok(), text.parse::<f32>().ok());
    }
    for n in [0, 42, -42, i64::MIN] {
        println!("{} {:6}|{:<6}|{:^+7}|{:06} {:#x} {:#012b} {:o} {:é>5X}", n, n, n, n, n, n, n as i8, n as u16, n as i16);
    }
    println!("{} {} {:#x}", i128::MIN, u128::MAX, -1i128);
    for text in ["", "héllo wörld", "a\"b'\\\n\t\0\u{7f}\u{301}€😀"] {
        println!("{:?} [{:8.3}] [{:>4.0}] [{:-^13.2}]", text, text, text, text);
    }
    println!("{:?} {:?} {:?} [{:3}] [{:>3}]", '\'', '"', '\u{1b}', '€', '😀');
    println!("{:#?}", (Inner { text: "a\nb", list: [None, Some(1)] }, 1.0));
    println!("{}", format!("{}{}", Nested(2), Nested(0)));
}
