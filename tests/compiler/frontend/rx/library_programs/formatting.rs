use std::collections::BTreeMap;
use std::fmt::{self, Write};

#[derive(Debug, Default)]
struct Unit;

#[derive(Debug)]
enum Shape {
    Dot,
    Circle(f64),
    Box { sides: Vec<(u8, char)>, name: Option<String>, unit: Unit },
}

struct Padded(&'static str);

impl fmt::Display for Padded {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:?}{:?}{}", f.width(), f.precision(), f.alternate())?;
        f.pad(self.0)
    }
}

struct Loud(i32);

impl fmt::Debug for Loud {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let text = format!("<{}>", self.0);
        writeln!(f, "{text}")?;
        fmt::Display::fmt(&self.0, f)
    }
}

fn noisy(n: i32) -> i32 {
    print!("[{n}]");
    n
}

fn main() {
    let (width, name) = (7, "é");
    println!("{0} {1} {0} {name} {{}} {x}", 1, 'c', x = 2.5);
    println!("a{}b{}", noisy(1), noisy(2));
    println!("|{:<5}|{:^5}|{:>5}|{:*^6}|{name:→>width$}|{:1$}|", 1, 2, 3, true, 0);
    println!("|{:+}|{:05}|{:+05}|{:#x}|{:#010b}|{:o}|{:X}|", 1, -2, 3, 255, 5, 8, -1i8);
    println!("|{:.*}|{:8.3}|{:<08.2}|{:.0}|{:.2}|", 2, 1.005, -0.5f32, 1.5, 2.5, "abc");
    println!("{:e} {:.2E} {:?} {:?} {:?} {}", 1234.5, 0.00012, 1.0, 1e21, 1e-7, 0.1f32 + 0.2);
    println!("{} {} {:x} {:x}", u128::MAX, i128::MIN, -1i64, -2i16);
    println!("{:?} {:?} {:?} {:5?}", "a\"\n'", '\'', (), (1,));
    println!("{:02x?} {:.1?} {:>3?}", [1, 171], [0.25, 1.0], Some(7));
    let shapes = vec![
        Shape::Dot,
        Shape::Circle(2.0),
        Shape::Box { sides: vec![(1, 'a')], name: None, unit: Unit },
    ];
    println!("{shapes:?}\n{shapes:#?}");
    let map = BTreeMap::from([(1, vec![]), (2, vec![(3,)])]);
    println!("{map:?} {map:#?} {:?}", map.keys());
    println!("{:>6.2}|{:#}", Padded("abc"), Padded("d"));
    println!("{}", format!("{:#?}", [Loud(1), Loud(2)]));
    let mut text = String::new();
    write!(text, "{}-", format!("{:3}", 1)).unwrap();
    writeln!(&mut text).unwrap();
    print!("{text}");
    println!(concat!("{}", 1, true), stringify!(a + b));
    let r#type = format!("{:>5?}", format_args!("a{}", 1));
    println!("{} {}", r#type, "é\n'".escape_default());
    println!("{:?} {:?} {:?}", 1..2, 1..=2, 'a'..);
}
