// Every width, and `as` between them.
fn casts(x: f64) {
    println!("{} {} {} {} {} {} {}", x as i8, x as u16, x as i32, x as u64, x as i128, x as u128, x as f32);
}

fn wide(a: i128, b: u128, shift: u8) {
    println!("{} {} {} {}", a / 7, a % -1000, b / 3, b.wrapping_mul(b));
    println!("{} {} {:#x} {} {}", a >> shift, b >> shift, a << 3, a as f64, b as f32);
    println!("{:?} {:?} {}", a.checked_mul(a), b.checked_add(1), b.leading_zeros());
}

fn narrow(a: i8, b: u8, c: i16) {
    println!("{} {} {} {}", a.wrapping_sub(100), b.wrapping_add(200), a / 3, c >> 3);
    println!("{} {} {} {}", a as u32, b as i8, c as u8 as char, a.saturating_sub(100));
    println!("{:?} {} {}", b.checked_mul(2), a < b as i8, !b);
}

fn kind(x: f32) -> &'static str {
    match x {
        0.0 => "zero",
        -1.0..=1.0 => "small",
        2.5 => "that",
        _ => "other",
    }
}

fn main() {
    for x in [0.99, -1.5, 300.7, -1e10, 1e30, 1e300, f64::NAN] {
        casts(x);
    }
    wide(-123456789012345678901234567890, u128::MAX - 5, 70);
    wide(99, 1 << 64, 0);
    narrow(-100, 200, -12223);
    let (nan, one) = (f32::NAN, 1.0f32);
    println!("{} {} {} {}", nan == nan, nan != nan, nan < one, !(nan >= one));
    println!("{} {} {} {} {}", kind(-0.0), kind(one), kind(2.5), kind(nan), 7.5f64 % -2.0);
    println!("{} {}", 0.1f32 + 0.2, 16777217i32 as f32);
}
