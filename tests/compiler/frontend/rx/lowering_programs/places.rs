// What is built in place must not see itself half built, and constants must not be shared.
use std::cell::{Cell, RefCell};
use std::collections::*;
use std::rc::Rc;
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Default)]
struct P {
    x: i32,
    y: i32,
}
fn side(n: &mut i32) -> i32 {
    *n += 1;
    *n
}
fn swap_p(p: P) -> P { P { x: p.y, y: p.x } }
fn first<'a>(o: &'a Option<String>) -> &'a str {
    match o {
        Some(s) => s,
        None => "none",
    }
}
fn promoted() -> &'static [Option<i32>] { &[None, Some(3)] }
fn empty() -> &'static mut [i32] { &mut [] }
fn opt(n: i32) -> Option<(i32, [i32; 3])> { Some((n, [n, if n > 1 { return None } else { 1 }, n])) }
fn tried(a: Option<i32>) -> Option<P> { Some(P { x: 1, y: a? }) }
const FRESH: Cell<i32> = Cell::new(1);
#[derive(Clone, Copy)]
struct Copied(Counted);
#[derive(Copy)]
struct Counted(i32);
impl Clone for Counted {
    fn clone(&self) -> Counted { Counted(self.0 + 1) }
}
fn keep(unit: &()) -> Option<&()> { Some(unit) }
fn main() {
    FRESH.set(5);
    for _ in 0..2 {
        let pair = &(FRESH, 0);
        pair.0.set(pair.0.get() + 1);
        print!("{} ", pair.0.get());
    }
    println!(
        "{} {} {:?}",
        FRESH.get(),
        Copied(Counted(1)).clone().0 .0,
        Some(()).filter(|u| keep(u).is_some())
    );
    let mut p = P { x: 1, y: 2 };
    p = P { x: p.y, ..p };
    println!("{:?}", p);
    p = P { x: 5, y: 6 };
    p = swap_p(p);
    println!("{:?}", p);
    let mut t = (1, 2);
    t = (t.1, t.0);
    (t.0, t.1) = (t.1, t.0 + t.1);
    println!("{:?}", t);
    let mut n = 0;
    let v = [side(&mut n), side(&mut n), n];
    println!("{:?}", v);
    let mut e = Some(Box::new(3));
    e = match e {
        Some(b) if *b > 5 => None,
        Some(b) => Some(Box::new(*b + 1)),
        None => None,
    };
    println!("{:?} {} {:?} {:?}", e, first(&None), promoted(), empty());
    let mut o = Some((1, 2));
    while let Some((a, b)) = o {
        o = if a > 20 { None } else { Some((b, a + b)) };
        print!("{} ", a);
    }
    let mut arr = [[0; 2]; 2];
    for (i, row) in arr.iter_mut().enumerate() {
        for (j, c) in row.iter_mut().enumerate() {
            *c = i * 2 + j;
        }
    }
    arr = [arr[1], arr[0]];
    println!("{:?} {:?} {:?} {:?} {:?}", arr, opt(1), opt(2), tried(None), tried(Some(4)));
    let x = 'a: {
        if n > 1 {
            break 'a P { x: 7, y: 8 };
        }
        P::default()
    };
    let y = 'o: loop {
        loop {
            break 'o "done";
        }
    };
    println!("{:?} {}", x, y);
    let mut q = 3;
    match q {
        ref mut r if *r > 1 => *r += 1,
        _ => {}
    }
    match q {
        z @ 1..=4 => {
            q = 10;
            println!("{} {}", z, q)
        }
        _ => {}
    }
    let mut big = P { x: 1, y: 1 };
    match big {
        w => {
            big.x = 9;
            println!("{:?} {:?}", w, big);
        }
    }
    let mut refs = Vec::new();
    for i in 0..3 {
        let c = move || i * 2;
        refs.push(c);
    }
    println!("{:?}", refs.iter().map(|f| f()).collect::<Vec<_>>());
    let shared = Rc::new(RefCell::new(vec![1]));
    let other = shared.clone();
    other.borrow_mut().push(2);
    let c = Cell::new(1);
    let d = c.clone();
    c.set(2);
    println!("{:?} {:?} {:?} {}", shared, c, d, Rc::ptr_eq(&shared, &other));
    let mut grid = vec![vec![0; 2]; 2];
    grid[0][1] = 5;
    let mut m: BTreeMap<P, Vec<&str>> = BTreeMap::new();
    m.entry(p).or_default().push("a");
    m.entry(x).or_default().push("b");
    println!("{:?} {:#?}", grid, m);
    let s = String::from("abc");
    let mut s2 = s.clone();
    s2.push('d');
    let b = b"ab";
    match &b[..] {
        [b'a', rest @ ..] => println!("{:?}", rest),
        _ => {}
    }
    println!("{} {} {}", s, s2, s < s2);
    let mut a3 = [1, 2, 3, 4, 5];
    let [h, mid @ .., l] = &mut a3;
    *h += *l;
    mid[0] = 0;
    let [_, tail @ ..] = a3;
    println!("{:?} {:?}", a3, tail);
    let mut sum = 0u8;
    for i in 250..=255u8 {
        sum = sum.wrapping_add(i);
    }
    for c in ('a'..='c').rev() {
        print!("{c}");
    }
    let mut r = 1..=2;
    r.next();
    r.next();
    println!("{} {:?} {:?} {:?}", sum, r.next(), r.next_back(), r.nth(0));
    let mut cnt = 0;
    let mut inc = || {
        cnt += 1;
        cnt
    };
    inc();
    let mut inc2 = inc;
    inc2();
    println!("{}", cnt);
    let mut k = 1;
    let kk = k + {
        k += 1;
        k
    };
    let eq = k == {
        k += 1;
        2
    };
    println!("{} {}", kk, eq);
    let mut vv = vec![1, 2];
    vv.push(vv.len());
    let l = vv.len();
    vv[l - 1] += vv[0];
    println!("{:?}", vv);
}
