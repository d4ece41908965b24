// Matches limit orders and cancellations in an order book with price and time priority.
use std::collections::{BTreeMap, VecDeque};
use std::hint::black_box;
const ROUNDS: u32 = 1;

struct Rng(u32);
impl Rng {
    fn below(&mut self, n: u32) -> u32 {
        self.0 = self.0.wrapping_mul(1664525).wrapping_add(1013904223);
        (self.0 >> 8) % n
    }
}

#[derive(Clone, Copy)]
enum Side { Buy, Sell }
struct Order { id: u32, quantity: u32 }
struct Trade { maker: u32, price: u32, quantity: u32 }
type Levels = BTreeMap<u32, VecDeque<Order>>;
#[derive(Default)]
struct Book { bids: Levels, asks: Levels, trades: Vec<Trade> }

impl Book {
    fn submit(&mut self, side: Side, limit: u32, mut order: Order) {
        while order.quantity > 0 {
            let best = match side {
                Side::Buy => self.asks.first_entry().filter(|level| *level.key() <= limit),
                Side::Sell => self.bids.last_entry().filter(|level| *level.key() >= limit),
            };
            let Some(mut level) = best else {
                return self.levels(side).entry(limit).or_default().push_back(order);
            };
            let price = *level.key();
            let Some(maker) = level.get_mut().front_mut() else {
                level.remove();
                continue;
            };
            let quantity = maker.quantity.min(order.quantity);
            maker.quantity -= quantity;
            order.quantity -= quantity;
            self.trades.push(Trade { maker: maker.id, price, quantity });
            if maker.quantity == 0 {
                level.get_mut().pop_front();
            }
        }
    }

    fn levels(&mut self, side: Side) -> &mut Levels {
        match side { Side::Buy => &mut self.bids, Side::Sell => &mut self.asks }
    }

    fn cancel(&mut self, side: Side, price: u32, id: u32) -> Option<Order> {
        let queue = self.levels(side).get_mut(&price)?;
        queue.remove(queue.iter().position(|order| order.id == id)?)
    }
}

fn main() {
    let (mut sum, mut volume, mut cancelled) = (0u32, 0u64, 0);
    for _ in 0..ROUNDS {
        let mut rng = Rng(black_box(930));
        let (mut book, mut placed) = (Book::default(), Vec::new());
        for id in 0..8000 {
            let (side, base) = if rng.below(2) == 0 { (Side::Buy, 980) } else { (Side::Sell, 996) };
            let price = base + rng.below(24);
            book.submit(side, price, Order { id, quantity: 1 + rng.below(200) });
            placed.push((side, price, id));
            if rng.below(3) == 0 {
                let (side, price, id) = placed.swap_remove(rng.below(placed.len() as u32) as usize);
                cancelled += u32::from(book.cancel(side, price, id).is_some());
            }
        }
        for trade in &book.trades {
            volume += u64::from(trade.quantity);
            sum = sum.wrapping_mul(31).wrapping_add(trade.maker ^ (trade.price * trade.quantity));
        }
    }
    println!("volume {volume}, cancelled {cancelled}\nchecksum {sum:08x}");
}
