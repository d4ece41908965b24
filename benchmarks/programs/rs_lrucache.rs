// Serves skewed page requests through a generic least-recently-used cache built on an index-linked list.
use std::collections::HashMap;
use std::hash::Hash;
use std::hint::black_box;
const ROUNDS: u32 = 1;

struct Rng(u32);
impl Rng {
    fn below(&mut self, n: u32) -> u32 {
        self.0 = self.0.wrapping_mul(1664525).wrapping_add(1013904223);
        (self.0 >> 8) % n
    }
}

struct Slot<K, V> { key: K, value: V, prev: usize, next: usize }
struct Lru<K, V> { index: HashMap<K, usize>, slots: Vec<Slot<K, V>>, newest: usize, capacity: usize }

impl<K: Hash + Eq + Clone, V> Lru<K, V> {
    fn new(capacity: usize) -> Self {
        Lru { index: HashMap::new(), slots: Vec::new(), newest: 0, capacity }
    }

    fn promote(&mut self, i: usize) {
        if i == self.newest {
            return;
        }
        let Slot { prev, next, .. } = self.slots[i];
        self.slots[prev].next = next;
        self.slots[next].prev = prev;
        let oldest = self.slots[self.newest].prev;
        (self.slots[i].prev, self.slots[i].next) = (oldest, self.newest);
        self.slots[oldest].next = i;
        self.slots[self.newest].prev = i;
        self.newest = i;
    }

    fn get_or_load(&mut self, key: K, load: impl FnOnce(&K) -> V) -> &V {
        let i = if let Some(&i) = self.index.get(&key) {
            i
        } else if self.slots.len() < self.capacity {
            let i = self.slots.len();
            self.slots.push(Slot { value: load(&key), key: key.clone(), prev: i, next: i });
            self.index.insert(key, i);
            i
        } else {
            let i = self.slots[self.newest].prev;
            self.index.remove(&self.slots[i].key);
            self.slots[i].value = load(&key);
            self.slots[i].key = key.clone();
            self.index.insert(key, i);
            i
        };
        self.promote(i);
        &self.slots[i].value
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct PageId { file: u16, page: u32 }

fn main() {
    let (mut sum, mut misses) = (0u32, 0u32);
    for _ in 0..ROUNDS {
        let mut rng = Rng(black_box(4096));
        let mut cache = Lru::new(200);
        for request in 0..7000 {
            let spread = if rng.below(5) == 0 { 500 } else { 30 };
            let id = PageId { file: rng.below(4) as u16, page: rng.below(spread) };
            let &(loaded_at, offset) = cache.get_or_load(id, |id| {
                misses += 1;
                (request, id.page * 4096 + u32::from(id.file))
            });
            sum = sum.wrapping_mul(31).wrapping_add(offset + request - loaded_at);
        }
    }
    println!("misses {misses}\nchecksum {sum:08x}");
}
