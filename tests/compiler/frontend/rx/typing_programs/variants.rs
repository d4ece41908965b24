#[derive(Debug)]
enum Holder<T> { Named { value: T }, Empty {} }

fn main() {
    // The type arguments may follow the variant's name, whatever its shape.
    let Holder::Named { value } = (Holder::Named::<u8> { value: 200 }) else { return };
    println!("{} {:?}", !value, Holder::Empty::<char> {});
    if let Holder::Named::<u16> { value } = (Holder::Named { value: 1 }) {
        println!("{}", !value);
    }
}
