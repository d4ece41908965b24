// Variants hold pointers in different places, and integers that look like pointers.
#[derive(Clone, PartialEq)]
struct Named { id: u64, name: String }

#[derive(Clone, PartialEq)]
enum Item {
    Nothing,
    Number(u64),
    Text(String),
    Both(u8, String, f64),
    Record { named: Named, extra: Option<Box<Item>> },
    Many(Vec<Item>),
    Pair([String; 2], i128),
}

fn text(n: u64) -> String { format!("text {}", n) }

fn make(n: u64) -> Item {
    match n % 7 {
        0 => Item::Nothing,
        1 => Item::Number(n << 33),
        2 => Item::Text(text(n)),
        3 => Item::Both(n as u8, text(n), n as f64 / 4.0),
        4 => Item::Record { named: Named { id: n, name: text(n) }, extra: Some(Box::new(make(n - 1))) },
        5 => Item::Many(vec![make(n - 1), make(n - 2), make(n - 3)]),
        _ => Item::Pair([text(n), text(n + 1)], -(n as i128) << 70),
    }
}

fn show(item: &Item) -> String {
    match item {
        Item::Nothing => String::from("nothing"),
        Item::Number(n) => n.to_string(),
        Item::Text(s) | Item::Both(0, s, _) => s.clone(),
        Item::Both(a, s, x) => format!("{} {} {}", a, s, x),
        Item::Record { named: Named { id, name }, extra: Some(inner) } => format!("{} {} <{}>", id, name, show(inner)),
        Item::Record { extra: None, .. } => String::new(),
        Item::Many(items) => {
            let mut all = String::new();
            for each in items {
                all.push_str(&show(each));
                all.push_str(";");
            }
            all
        }
        Item::Pair([a, b], n) => format!("{} {} {}", a, b, n),
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Code { Low = -5, Next, High = 1000 }
const CODES: [Code; 12] = [Code::Low; 12];
static TABLE: [(Option<&str>, Result<u8, Code>); 3] = [(Some("a"), Ok(1)), (None, Err(Code::Next)), (Some(""), Err(Code::Low))];

struct Loud(u32);
impl Clone for Loud {
    fn clone(&self) -> Loud { Loud(self.0 + 1) }
}
impl PartialEq for Loud {
    fn eq(&self, other: &Loud) -> bool { self.0 / 10 == other.0 / 10 }
}

fn main() {
    let mut kept = Vec::new();
    let mut current = Item::Nothing;
    for n in 7..14 {
        kept.push(current.clone());
        current = make(n);
        kept[0] = make(n + 1);
    }
    kept.push(current);
    for (i, item) in kept.iter().enumerate() {
        println!("{} {} {}", show(item), *item == make(i as u64 + 6), item.clone() != *item);
    }
    println!("{} {} {}", CODES[11] as i32, Code::Next as u8, [Code::Low; 20][7] == Code::High);
    for (name, result) in TABLE {
        let number = match result { Ok(n) => n as i32, Err(code) => code as i32 };
        println!("{} {}", name.unwrap_or("none"), number);
    }
    let loud = (Some(Box::new(Loud(8))), vec![[Loud(3)]]);
    let once = loud.clone();
    println!("{} {} {}", once.1[0][0].0, once == loud, once.clone() == loud);
    let nested: [Option<Option<&u8>>; 3] = [None, Some(None), Some(Some(&0))];
    println!("{:?} {}", nested, Some(f64::NAN) == Some(f64::NAN));
}
