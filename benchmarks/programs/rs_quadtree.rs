// Indexes map markers in a quadtree and looks up those inside moving viewports.
use std::hint::black_box;
const ROUNDS: u32 = 1;
const LEAF_SIZE: usize = 12;

struct Rng(u32);
impl Rng {
    fn below(&mut self, n: u32) -> u32 {
        self.0 = self.0.wrapping_mul(1664525).wrapping_add(1013904223);
        (self.0 >> 8) % n
    }
}

#[derive(Clone, Copy)]
struct Square { x: f32, y: f32, side: f32 }
struct Marker<T> { x: f32, y: f32, data: T }
enum Node<T> { Leaf(Vec<Marker<T>>), Branch(Box<[Tree<T>; 4]>) }
struct Tree<T> { area: Square, node: Node<T> }

impl Square {
    fn contains(&self, x: f32, y: f32) -> bool {
        (self.x..self.x + self.side).contains(&x) && (self.y..self.y + self.side).contains(&y)
    }

    fn overlaps(&self, o: &Square) -> bool {
        self.x < o.x + o.side && o.x < self.x + self.side
            && self.y < o.y + o.side && o.y < self.y + self.side
    }
}

impl<T> Tree<T> {
    fn new(area: Square) -> Self {
        Tree { area, node: Node::Leaf(Vec::new()) }
    }

    fn insert(&mut self, marker: Marker<T>) {
        let (Square { x, y, .. }, side) = (self.area, self.area.side / 2.0);
        match &mut self.node {
            Node::Branch(children) => {
                let quadrant = usize::from(marker.x >= x + side) + 2 * usize::from(marker.y >= y + side);
                children[quadrant].insert(marker);
            }
            Node::Leaf(markers) if markers.len() < LEAF_SIZE || side < 1.0 => markers.push(marker),
            Node::Leaf(markers) => {
                let old = std::mem::take(markers);
                let corners = [(x, y), (x + side, y), (x, y + side), (x + side, y + side)];
                self.node = Node::Branch(Box::new(corners.map(|(x, y)| Tree::new(Square { x, y, side }))));
                old.into_iter().chain([marker]).for_each(|m| self.insert(m));
            }
        }
    }

    fn visit(&self, view: &Square, found: &mut impl FnMut(&T)) {
        match &self.node {
            _ if !self.area.overlaps(view) => {}
            Node::Leaf(all) => all.iter().filter(|m| view.contains(m.x, m.y)).for_each(|m| found(&m.data)),
            Node::Branch(children) => children.iter().for_each(|child| child.visit(view, found)),
        }
    }
}

fn main() {
    let (mut sum, mut seen) = (0u32, 0u32);
    for _ in 0..ROUNDS {
        let mut rng = Rng(black_box(512));
        let mut coordinate = || (rng.below(4096) + rng.below(4096)) as f32 / 8.0;
        let mut tree = Tree::new(Square { x: 0.0, y: 0.0, side: 1024.0 });
        for id in 0..2000u32 {
            tree.insert(Marker { x: coordinate(), y: coordinate(), data: id });
        }
        for _ in 0..1000 {
            let view = Square { x: coordinate(), y: coordinate(), side: 10.0 + coordinate() / 8.0 };
            tree.visit(&view, &mut |&id| {
                seen += 1;
                sum = sum.wrapping_mul(31).wrapping_add(id);
            });
        }
    }
    println!("markers seen {seen}\nchecksum {sum:08x}");
}
