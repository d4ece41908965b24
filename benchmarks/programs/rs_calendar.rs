// Parses ISO dates and expands recurring appointments from them, day by day.
use std::hint::black_box;
use std::iter::successors;
use std::str::FromStr;
const ROUNDS: u32 = 1;
struct Rng(u32);
impl Rng {
    fn below(&mut self, n: u32) -> u32 {
        self.0 = self.0.wrapping_mul(1664525).wrapping_add(1013904223);
        (self.0 >> 8) % n
    }
}

#[derive(Clone, Copy)]
struct Date { year: u32, month: u8, day: u8 }
enum DateError { Syntax, Range }
enum Rule { EveryDays(usize), Weekdays(u8), MonthEnd, Nth { week: u8, weekday: u32 } }

impl Date {
    fn month_length(self) -> u8 {
        match self.month {
            2 if self.year % 4 == 0 && (self.year % 100 != 0 || self.year % 400 == 0) => 29,
            2 => 28,
            4 | 6 | 9 | 11 => 30,
            _ => 31,
        }
    }

    fn weekday(self) -> u32 {
        let (y, m) = (self.year - u32::from(self.month < 3), (u32::from(self.month) + 9) % 12);
        (y + y / 4 - y / 100 + y / 400 + (153 * m + 2) / 5 + u32::from(self.day) + 1) % 7
    }

    fn tomorrow(self) -> Date {
        match (self.day < self.month_length(), self.month) {
            (true, _) => Date { day: self.day + 1, ..self },
            (false, 12) => Date { year: self.year + 1, month: 1, day: 1 },
            (false, month) => Date { month: month + 1, day: 1, ..self },
        }
    }
}

impl FromStr for Date {
    type Err = DateError;
    fn from_str(text: &str) -> Result<Date, DateError> {
        let mut fields = text.split('-');
        let mut field = || fields.next().and_then(|f| f.parse::<u32>().ok()).ok_or(DateError::Syntax);
        let date = Date { year: field()?, month: field()?.min(99) as u8, day: field()?.min(99) as u8 };
        let valid = (1..=12).contains(&date.month) && (1..=date.month_length()).contains(&date.day);
        valid.then_some(date).ok_or(DateError::Range)
    }
}

fn main() {
    let (mut sum, mut events) = (0u32, 0u32);
    for _ in 0..ROUNDS {
        let mut rng = Rng(black_box(1582));
        for _ in 0..200 {
            let text = format!("{}-{:02}-{:02}", 1990 + rng.below(120), rng.below(13), 1 + rng.below(31));
            let Ok(start) = text.parse::<Date>() else { continue };
            let rule = match rng.below(4) {
                0 => Rule::EveryDays(2 + rng.below(20) as usize),
                1 => Rule::Weekdays(rng.below(128) as u8),
                2 => Rule::MonthEnd,
                _ => Rule::Nth { week: rng.below(4) as u8, weekday: rng.below(7) },
            };
            let days = successors(Some(start), |d| Some(d.tomorrow())).take(500).enumerate();
            for (_, d) in days.filter(|&(elapsed, d)| match rule {
                Rule::EveryDays(n) => elapsed % n == 0,
                Rule::Weekdays(mask) => mask >> d.weekday() & 1 == 1,
                Rule::MonthEnd => d.day == d.month_length(),
                Rule::Nth { week, weekday } => (d.day - 1) / 7 == week && d.weekday() == weekday,
            }) {
                events += 1;
                sum = sum.wrapping_mul(31).wrapping_add(d.year + u32::from(d.month) * u32::from(d.day));
            }
        }
    }
    println!("events {events}\nchecksum {sum:08x}");
}
