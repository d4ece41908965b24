use std::collections::VecDeque;

fn main() {
    for n in [0i64, 7, 1200, -1250, 1350, 1251, 995, 99999, i64::MIN] {
        println!("{n:e} {n:.1E} {n:.0e} {n:+.6e} [{n:9.2e}] [{n:*<9.2e}] [{n:^+010.1e}]");
    }
    println!("{:e} {:e}", u128::MAX, &&200u8);
    for (a, b) in [(-7i8, 0), (0, 7), (-128, 127), (-128, -127), (127, 126), (-4, -2)] {
        print!("{} ", a.midpoint(b));
    }
    let (short, long) = (VecDeque::from([1, 2]), VecDeque::from([1, 2, 0]));
    println!("{} {:?}", short < long, long.cmp(&short));
    let reals = VecDeque::from([1.0, f64::NAN]);
    println!("{:?} {:?}", reals.partial_cmp(&reals), reals.iter().partial_cmp(&[2.0]));
    println!("{:?}", <(Box<[u8]>, Box<str>, Box<u8>)>::default());
}
