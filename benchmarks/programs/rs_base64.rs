// Encodes attachments as line-wrapped Base64, corrupts a few, and decodes them with error reporting.
use std::hint::black_box;
const ROUNDS: u32 = 1;
const ALPHABET: &[u8; 64] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

struct Rng(u32);
impl Rng {
    fn below(&mut self, n: u32) -> u32 {
        self.0 = self.0.wrapping_mul(1664525).wrapping_add(1013904223);
        (self.0 >> 8) % n
    }
}

enum DecodeError { BadCharacter { offset: usize }, Truncated }

fn encode(data: &[u8]) -> String {
    let mut out = String::new();
    for line in data.chunks(57) {
        for group in line.chunks(3) {
            let bits = group.iter().zip([16, 8, 0]).fold(0u32, |v, (&b, shift)| v | u32::from(b) << shift);
            for i in 0..4 {
                let digit = ALPHABET[(bits >> (18 - 6 * i)) as usize & 63];
                out.push(if i <= group.len() { char::from(digit) } else { '=' });
            }
        }
        out.push_str("\r\n");
    }
    out
}

fn decode(text: &str) -> Result<Vec<u8>, DecodeError> {
    let mut out = Vec::with_capacity(text.len() * 3 / 4);
    let (mut bits, mut count) = (0u32, 0);
    for (offset, byte) in text.bytes().enumerate().filter(|(_, b)| !b.is_ascii_whitespace()) {
        let value = match byte {
            b'A'..=b'Z' => byte - b'A',
            b'a'..=b'z' => byte - b'a' + 26,
            b'0'..=b'9' => byte - b'0' + 52,
            b'+' => 62,
            b'/' => 63,
            b'=' => break,
            _ => return Err(DecodeError::BadCharacter { offset }),
        };
        bits = bits << 6 | u32::from(value);
        count += 6;
        if count >= 8 {
            count -= 8;
            out.push((bits >> count) as u8);
        }
    }
    if count == 6 { Err(DecodeError::Truncated) } else { Ok(out) }
}

fn main() {
    let (mut sum, mut intact) = (0u32, 0);
    for _ in 0..ROUNDS {
        let mut rng = Rng(black_box(2045));
        for _ in 0..40 {
            let data: Vec<u8> = (0..100 + rng.below(1800)).map(|_| rng.below(256) as u8).collect();
            let mut text = encode(&data);
            let spot = rng.below(text.len() as u32) as usize;
            match rng.below(8) {
                0 => text.insert(spot, '%'),
                1 => text.truncate(spot),
                _ => {}
            }
            sum = sum.rotate_left(5) ^ match decode(&text) {
                Ok(bytes) => {
                    intact += u32::from(bytes == data);
                    bytes.iter().map(|&b| u32::from(b)).sum()
                }
                Err(DecodeError::BadCharacter { offset }) => offset as u32,
                Err(DecodeError::Truncated) => 1,
            };
        }
    }
    println!("intact {intact}\nchecksum {sum:08x}");
}
