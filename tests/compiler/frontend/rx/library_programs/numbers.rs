fn main() {
    for text in ["", "-", "+7", "-128", "-129", "128", "12a", " 1", "999x"] {
        println!("{:?} {:?}", text.parse::<i8>(), text.parse::<u8>().map_err(|e| e.to_string()));
    }
    for text in ["", ".", "1.", "-.5e1", "inf", "NaN", "1e", "16777217"] {
        println!("{:?} {:?}", text.parse::<f64>(), text.parse::<f32>().ok());
    }
    println!("{:?} {}", i64::from_str_radix("-ff", 16), u64::MAX.to_string());
    for (a, b) in [(i8::MIN, -1), (-7, 2), (7, -2), (100, 100), (0, 3)] {
        print!("{:?} {:?} {:?} ", a.checked_div(b), a.checked_mul(b), a.overflowing_sub(b));
        print!("{} {} {} ", a.saturating_mul(b), a.saturating_add(b), a.abs_diff(b));
        println!("{} {:?} {}", a.signum(), a.checked_pow(3), a.wrapping_pow(3));
    }
    println!("{:?}", [(-7i32, 2), (7, -2), (-7, -2)].map(|(a, b)| (a.div_euclid(b), a.rem_euclid(b))));
    for n in [1u8, 2, 3, 4, 15, 16, 99, 100, 128] {
        print!("{} {} {} {} ", n.isqrt(), n.ilog2(), n.ilog10(), n.next_power_of_two());
        println!("{} {} {} {}", n.count_ones(), n.leading_zeros(), n.rotate_left(9), n.div_ceil(3));
    }
    println!("{:?} {}", 0x01020304u32.to_be_bytes(), i16::from_le_bytes([1, 0xFF]));
    println!("{:?} {:?} {:?}", u8::try_from(256), u32::try_from(-1), i8::try_from(127u64));
    println!("{} {} {} {}", i128::MIN, u16::MAX, i64::BITS, std::i32::MAX);
    println!("{} {}", i64::from(7u32) + i64::from(true), f64::from(0.1f32));
    let x = -2.5f64;
    println!("{:?}", [x.floor(), x.ceil(), x.round(), x.fract(), x.signum(), x.powi(-3)]);
    println!("{:?}", [x.rem_euclid(2.0), x.clamp(0.0, 1.0), x.max(f64::NAN), x.to_radians()]);
    println!("{:?} {} {}", (-0.0f64).total_cmp(&0.0), f32::EPSILON, std::f32::consts::PI);
    println!("{:?} {} {}", x.partial_cmp(&f64::NAN), f64::INFINITY.is_finite(), 5.clamp(1, 3));
}
