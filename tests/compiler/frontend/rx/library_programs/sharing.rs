use std::cell::{Cell, RefCell};
use std::error::Error;
use std::io::{self, BufRead, Write};
use std::rc::Rc;

trait Speak {
    fn speak(&self) -> String;
}

#[derive(Debug, Default, Clone, PartialEq)]
struct Node {
    visits: Cell<u8>,
    children: Vec<Rc<RefCell<Node>>>,
}

impl Speak for Node {
    fn speak(&self) -> String {
        format!("{} children", self.children.len())
    }
}

fn number(text: &str) -> Result<i32, Box<dyn Error>> {
    if text.is_empty() {
        Err("nothing")?;
    }
    Ok(text.parse::<i32>()?)
}

fn main() -> io::Result<()> {
    let leaf = Rc::new(RefCell::new(Node::default()));
    let root = Node { children: vec![leaf.clone(), Rc::clone(&leaf)], ..Default::default() };
    leaf.borrow().visits.set(2);
    leaf.borrow_mut().children.clear();
    println!("{root:?} {}", Rc::ptr_eq(&root.clone().children[0], &leaf));
    let speaker: Rc<dyn Speak> = Rc::new(root);
    println!("{}", speaker.clone().speak());
    for text in ["", "x", "4"] {
        println!("{:?} {:?}", number(text), number(text).map_err(|error| error.to_string()));
    }
    println!("{:?}", io::Error::new(io::ErrorKind::Other, "broken"));

    println!("{:?}", "a\r\nb".as_bytes().lines().collect::<io::Result<Vec<_>>>()?);
    let mut line = String::new();
    println!("{} {line:?}", io::stdin().read_line(&mut line)?);
    let mut out = io::stdout().lock();
    for line in io::stdin().lock().lines() {
        writeln!(out, "{:?}", line?)?;
    }
    out.write_all(b"end\n")?;
    out.flush()
}
