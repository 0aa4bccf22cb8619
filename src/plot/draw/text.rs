//! Text that is safe in XML and fits its room, measured without a font.

/// A generous estimate of the width in pixels, so that any common sans-serif font fits.
pub fn width(text: &str, size: f64) -> f64 {
    let ems = |c: char| match c {
        ' ' | ',' | '.' | ':' | ';' | 'i' | 'j' | 'l' | '\'' => 0.34,
        '[' | ']' | '(' | ')' | '-' | 'f' | 'r' | 't' => 0.42,
        'm' | 'w' | 'M' | 'W' | '%' | '@' => 1.0,
        'a'..='z' | '0'..='9' => 0.64,
        ..='\u{52f}' => 0.84,
        _ => 1.05,
    };
    size * text.chars().map(ems).sum::<f64>()
}

/// The text without the characters that XML forbids, and with its middle left out if it is wider
/// than `room`. The ends are kept since they tell names such as `emission[0,long]` apart.
pub fn fitted(text: &str, size: f64, room: f64) -> String {
    let printable = |c: char| match c {
        _ if c.is_whitespace() => ' ',
        _ if c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}') => char::REPLACEMENT_CHARACTER,
        _ => c,
    };
    let chars: Vec<char> = text.chars().map(printable).collect();
    let shortened = |kept: usize| -> String {
        let (head, tail) = (&chars[..kept - kept / 3], &chars[chars.len() - kept / 3..]);
        head.iter().chain((kept < chars.len()).then_some(&'…')).chain(tail).collect()
    };
    let most = chars.len().min((3.0 * room / size) as usize);
    (0..=most).rev().map(shortened).find(|text| width(text, size) <= room).unwrap_or_default()
}
