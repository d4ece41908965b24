fn show<'a>(parts: impl Iterator<Item = &'a str>) {
    println!("{:?}", parts.collect::<Vec<_>>());
}

fn main() {
    let text = "  Größe, ΟΔΟΣ;é\u{a0}€ 😀\r\n\nend\n";
    println!("{} {} {:?}", text.len(), text.chars().count(), text.trim());
    println!("{:?} {:?}", text.to_uppercase(), text.to_lowercase());
    show(text.lines());
    show(text.lines().rev());
    show(text.split_whitespace());
    show(text.split_whitespace().rev());
    show(text.split([',', ';']));
    show("aé".split(""));
    show("aé".rsplit(""));
    show("a--b----c--".split("--"));
    show("a.b.c".splitn(2, '.').chain("a.b.c".rsplitn(2, '.')));
    show("a;b;".split_terminator(';').chain("a;b".split_inclusive(';')));
    println!("{:?} {:?} {:?}", text.find('e'), text.rfind("e"), text.find(char::is_uppercase));
    println!("{:?} {:?} {:?}", text.get(4..5), text.get(2..6), "k=v=w".split_once('='));
    println!("{} {}", "aaa".replace("aa", "b"), "ab".replace("", "-"));
    println!("{:?}", "xxaxx".trim_matches('x').strip_prefix("a"));
    println!("{:?}", "é€".char_indices().rev().collect::<Vec<_>>());
    for c in ['a', '7', '_', 'ß', 'Ж', '²', '中', '€', 'ǅ', 'İ'] {
        let sorts = [c.is_alphabetic(), c.is_numeric(), c.is_uppercase(), c.is_lowercase()];
        println!("{sorts:?} {} {} {:?}", c.to_uppercase(), c.to_lowercase(), c.to_digit(16));
    }
    println!("{:?} {:?}", "नमस्ते", ['\u{378}', '\u{200d}', '\u{e000}', '\u{10ffff}', '¡', '😀']);
    let mut s = String::from("héllo");
    s.insert(0, '¡');
    s.push('!');
    println!("{} {:?}", s.remove(3), s.pop());
    s.replace_range(2..3, "HH");
    s.retain(|c| c != 'l');
    s += &"ab".repeat(2);
    println!("{s} {} {}", s < "z".to_string(), ["a", "b"].join(&s));
    println!("{:?} {:?}", String::from_utf8(vec![97, 0xE2, 0x82]), std::str::from_utf8(b"a\xC0"));
    println!("{}", String::from_utf8_lossy(b"a\xE2\x82b\xFF"));
    println!("{:?} {:?} {:?}", "ab".parse::<char>(), "true".parse::<bool>(), "".parse::<bool>());
}
