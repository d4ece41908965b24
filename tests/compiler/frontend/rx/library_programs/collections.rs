use std::cmp::Reverse;
use std::collections::hash_map::Entry;
use std::collections::*;

#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Key {
    Low,
    Pair(u8, String),
    High { n: i64 },
}

fn main() {
    // Enough keys to split leaves and to grow the table, with deletions among them.
    let (mut hashed, mut ordered) = (HashMap::new(), BTreeMap::new());
    let mut seed = 1u32;
    for step in 0..600 {
        seed = seed.wrapping_mul(1103515245).wrapping_add(12345);
        let key = (seed >> 16) % 400;
        if step % 4 == 3 {
            assert_eq!(hashed.remove(&key), ordered.remove(&key));
        } else {
            *hashed.entry(key).or_insert(0) += step;
            *ordered.entry(key).or_insert(0) += step;
        }
    }
    assert!(ordered.iter().all(|(key, value)| hashed[key] == *value));
    println!("{} {} {}", hashed.len(), ordered.len(), hashed.values().sum::<i32>());
    println!("{:?}", ordered.range(100..=110).rev().collect::<Vec<_>>());
    println!("{} {:?}", ordered.range(200..).count(), ordered.range(..200).next_back());
    println!("{:?} {:?}", ordered.pop_first(), ordered.split_off(&390));
    *ordered.first_entry().unwrap().get_mut() += 1000;
    println!("{:?} {:?}", ordered.last_entry().map(|e| e.remove()), ordered.first_key_value());

    let mut ages: HashMap<String, Vec<u8>> = HashMap::new();
    ages.entry("a".into()).or_default().push(1);
    if let Entry::Occupied(entry) = ages.entry("a".into()) {
        println!("{:?} {:?}", entry.remove(), ages.get("a"));
    }
    let keys = [Key::High { n: 1 }, Key::Pair(1, "b".into()), Key::Low, Key::Pair(1, "a".into())];
    let set: HashSet<Key> = keys.iter().cloned().chain([Key::Low]).collect();
    println!("{:?}", set.into_iter().collect::<BTreeSet<_>>());
    let (a, b) = (BTreeSet::from([1, 3, 5]), BTreeSet::from([2, 3]));
    println!("{:?} {:?} {:?} {:?} {}", &a | &b, &a & &b, &a - &b, &a ^ &b, b.is_subset(&a));

    let mut queue = VecDeque::from([1, 2, 3]);
    for n in 4..9 {
        queue.push_front(n);
        queue.rotate_left(2);
    }
    queue.insert(2, 0);
    println!("{:?} {:?} {queue:?} {}", queue.remove(4), queue.pop_back(), queue[1]);

    let mut heap = BinaryHeap::from(vec![3, 1, 4, 1, 5, 9, 2, 6]);
    heap.extend([5, 3]);
    println!("{:?} {heap:?}", heap.pop());
    println!("{:?}", heap.into_sorted_vec());
    let mut least: BinaryHeap<_> = [(2, 'a'), (1, 'b')].into_iter().map(Reverse).collect();
    println!("{:?}", least.pop());
}
