struct Loud;

impl Clone for Loud {
    fn clone(&self) -> Loud {
        print!("clone ");
        Loud
    }
}

fn main() {
    vec![Loud; 3].resize(5, Loud);
    let mut v: Vec<i32> = (0..10).collect();
    v.insert(3, 30);
    println!("{} {} {:?}", v.swap_remove(1), v.remove(0), v.pop());
    println!("{:?} {v:?}", v.drain(2..4).collect::<Vec<_>>());
    v.splice(1..2, [7, 7, 7]);
    v.extend(&[7, 8]);
    v.dedup();
    v.rotate_left(2);
    println!("{:?} {v:?}", v.split_off(5));
    v.resize(7, 1);
    v.retain(|&n| n != 6);
    v[1..].reverse();
    println!("{v:?} {:?} {:?} {:?}", v.get(9), v.get(1..3), v.split_last());

    // Sorting is stable, at every length.
    let mut seed = 1u32;
    for length in [0, 1, 2, 3, 7, 33] {
        let mut pairs = Vec::new();
        for index in 0..length {
            seed = seed.wrapping_mul(1103515245).wrapping_add(12345);
            pairs.push((seed >> 29, index));
        }
        pairs.sort_by_key(|pair| pair.0);
        println!("{pairs:?} {:?}", pairs.binary_search_by_key(&4, |pair| pair.0));
    }
    let mut grid = vec![vec![0; 2]; 2];
    grid[0][1] = 5;
    println!("{:?} {:?} {}", grid.concat(), grid.join(&9), grid[0] > grid[1]);
    let mut words = vec!["pear".to_string(), "fig".to_string()];
    words.sort();
    println!("{} {} {}", words == ["fig", "pear"], words.concat(), words.contains(&"fig".into()));
    let squares: [usize; 4] = std::array::from_fn(|n| n * n);
    let pair: [usize; 2] = squares[2..].try_into().unwrap();
    let (mut a, mut b);
    [a, b] = pair;
    (a, b) = (b, a + b);
    println!("{a} {b} {:?}", (1, "a") < (1, "b"));
}
