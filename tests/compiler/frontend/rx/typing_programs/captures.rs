// A capture by value loses the closure's writes, and one by reference must not outlive its frame.

#[derive(PartialEq, Debug)]
enum State {
    Off,
    On,
}

#[derive(Clone, Debug)]
enum ByHand {
    Old,
    New,
}

impl Copy for ByHand {}

#[derive(Debug)]
struct Point<T> {
    x: T,
    y: i32,
}

fn enums() {
    let mut state = State::Off;
    let mut states = vec![State::Off];
    let mut switch = || {
        if state == State::Off && states[0] != State::On {
            state = State::On;
            states = vec![State::On];
        }
    };
    switch();
    println!("{state:?} {states:?}");

    let (mut copied, mut best) = (ByHand::Old, None);
    let mut renew = || {
        let before = (copied, best);
        (copied, best) = (ByHand::New, Some(&state));
        before
    };
    println!("{:?}", renew());
    println!("{copied:?} {best:?}");
}

fn parts() {
    let mut pair = ((String::from("name"), 1), 1);
    let take = || {
        let ((name, ref mut inner), _) = pair;
        *inner += 1;
        pair.1 += 2;
        name
    };
    println!("{}", take());
    println!("{} {}", pair.0.1, pair.1);

    let mut tagged = (Some(String::from("tag")), 1);
    let take = || match tagged {
        (Some(name), count) => tagged.1 = count + name.len(),
        _ => {}
    };
    take();
    println!("{}", tagged.1);

    let mut point = Point { x: 1u8, y: 2 };
    let mut step = || point = Point { y: point.y + 1, ..point };
    step();
    step();
    println!("{point:?}");
}

fn calls_once(text: String) -> impl FnOnce() -> String {
    let inner = || text;
    || inner()
}

fn takes_part(mut pair: (String, i32)) -> impl FnOnce() -> String {
    || {
        pair.0.push('!');
        let (text, _) = pair;
        text
    }
}

fn looks_behind<'a>(number: &'a Option<i32>) -> impl Fn() -> i32 + 'a {
    || match number {
        Some(n) => *n,
        _ => 0,
    }
}

fn moves_enum(state: State) -> impl FnOnce() -> i32 {
    || state as i32
}

fn overwrite_stack(depth: usize) -> usize {
    let words = [depth; 20];
    if depth == 0 { 0 } else { words[depth] + overwrite_stack(depth - 1) }
}

fn main() {
    enums();
    parts();
    let escaped = (calls_once(String::from("once")), looks_behind(&Some(7)), moves_enum(State::On));
    let part = takes_part((String::from("part"), 1));
    println!("{}", overwrite_stack(5));
    println!("{}", part());
    println!("{} {} {}", escaped.0(), escaped.1(), escaped.2());
}
