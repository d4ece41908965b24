#[derive(Debug, Clone, Copy, PartialEq)]
struct Point { x: i32, y: i32 }
enum Message { Quit, Move { to: Point }, Write(String), Color(u8, u8, u8) }
use Message::*;

const ORIGIN: Point = Point { x: 0, y: 0 };
const GREETING: &str = "hi";

fn describe(message: &Message) -> String {
    match message {
        Quit => "quit".into(),
        Move { to: ORIGIN } => "home".into(),
        Move { to: Point { x: n, y: 0 } | Point { x: 0, y: n } } => format!("axis {n}"),
        Move { to: whole @ Point { x: i32::MIN..0, .. } } => format!("left {whole:?}"),
        Move { .. } => "away".into(),
        Write(text) if text == GREETING => "greeting".into(),
        Write(text) => text.clone(),
        &Color(red @ 128.., ..) => format!("bright {red}"),
        Color(.., blue) => format!("blue {blue}"),
    }
}

fn total(values: &[i32]) -> i32 {
    match values { [] => 0, [first, rest @ ..] => first + total(rest) }
}

fn main() {
    let at = |x, y| Move { to: Point { x, y } };
    for message in [Quit, at(0, 0), at(0, 4), at(-1, 1), at(1, 1), Write("hi".into()), Color(200, 0, 0), Color(1, 2, 3)] {
        println!("{}", describe(&message));
    }
    let mut pair = (1, Some([2, 3, 4]));
    if let (a, Some([b, .., c])) = &mut pair { *a += *b; *c = 0; }
    let (ref mut first, _) = pair;
    *first *= 2;
    let (_, Some([_, tail @ ..])) = pair else { return };
    println!("{pair:?} {tail:?} {}", total(&[1, 2, 3]));
    for word in &["hi", "there"] {
        println!("{}", match *word { GREETING => 1, "there" | "here" => 2, _ => 3 });
    }
    println!("{}", match 0.5f32 { 0.0..0.5 => "low", 0.5 => "half", _ => "high" });
    println!("{}", match &b"ab"[..] { b"ab" => true, _ => false });
}
