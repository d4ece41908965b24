use std::iter;

fn show<T: std::fmt::Debug>(items: impl Iterator<Item = T>) {
    println!("{:?}", items.collect::<Vec<_>>());
}

fn main() {
    let v = [3, 1, 4, 1, 5, 9, 2, 6];
    show((0..10).step_by(3).rev());
    show((1..=10).rev().step_by(4));
    show((250..=255u8).skip(3));
    show(('x'..='z').chain('a'..'c').rev());
    show(v.iter().enumerate().skip(2).take(3).rev());
    show(v.iter().zip("abc".bytes()).rev());
    show(v.iter().copied().skip_while(|&n| n < 4).take_while(|&n| n != 2));
    show(v.iter().scan(0, |sum, n| Some(std::mem::replace(sum, *sum + n))));
    show((1..4).flat_map(|n| 0..n).rev());
    show(vec![Some(1), None, Some(3)].into_iter().flatten());
    show([1, 2].iter().cycle().take(5));
    show(iter::successors(Some(1u8), |n| n.checked_mul(7)));
    show(iter::once(0).chain(iter::repeat(7).take(2)));
    show(v.windows(3).map(|w| w.iter().sum::<i32>()));
    show(v.chunks(3).rev());
    show(v.rchunks(3).chain(v.rchunks(3).rev()));
    show(v.chunk_by(|a, b| a < b));
    show(v.split(|&n| n == 1));
    show(v.iter().inspect(|n| print!("{n} ")).filter(|&&n| n > 3).take(2));
    let pairs = [(1, 'a'), (2, 'b'), (1, 'c'), (2, 'd')];
    println!("{:?} {:?}", pairs.iter().max_by_key(|p| p.0), pairs.iter().min_by_key(|p| p.0));
    let (numbers, letters): (Vec<i32>, String) = pairs.iter().cloned().unzip();
    let (even, odd): (Vec<i32>, Vec<i32>) = v.iter().partition(|&n| n % 2 == 0);
    println!("{numbers:?} {letters} {even:?} {odd:?}");
    println!("{:?} {:?}", v.iter().rposition(|&n| n == 1), v.iter().copied().reduce(i32::max));
    println!("{:?}", v.iter().try_fold(100i8, |sum, &n| sum.checked_add(n as i8)));
    let all: Result<Vec<u8>, _> = "1 x 300".split(' ').map(str::parse::<u8>).collect();
    let sum: Option<i32> = v.iter().map(|&n| Some(n)).sum();
    println!("{all:?} {sum:?} {:?}", [0.0f64; 0].iter().sum::<f64>());
    let mut ahead = v.iter().peekable();
    while ahead.next_if(|&&n| n != 5).is_some() {}
    println!("{:?} {} {:?}", ahead.peek().copied(), ahead.len(), ahead.next_back());
    let mut rest = 0..10;
    let first: i32 = rest.by_ref().take(3).sum();
    println!("{first} {:?} {rest:?} {}", rest.nth(2), (1..=5).product::<u64>());
    let boxed: Box<dyn Iterator<Item = u32>> = Box::new((1..).filter(|n| n % 7 == 0));
    println!("{:?}", boxed.map(|n| n * n).find(|&n| n > 200));
}
