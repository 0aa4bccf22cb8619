//! Text without columns: FASTA, runs of characters, and a sequence on one line.

use super::rows::{Row, Rows, TextRows, lines};
use super::separator::separate;
use super::value::{is_digits, is_missing, is_number, is_text, trim};
use super::{Header, Input, Separator, quoted, steps::Steps};
use crate::data::Data;
use crate::error::{Error, Result};
use hashbrown::HashSet;

/// The lines that bare text is judged by.
const SAMPLE_LINES: usize = 200;

/// Reads bare text, or returns `None` if the text is a table.
pub(super) fn read(text: &str, input: &mut Input) -> Result<Option<Data>> {
    let options = input.options;
    if options.named_columns().next().is_some() {
        return Ok(None);
    }
    let filled = (1..).zip(lines(text).map(str::trim)).filter(|(_, line)| !line.is_empty());
    let skipped = options.skip.unwrap_or(0);
    let filled = filled.filter(|&(row, _)| row > skipped);
    let filled = filled.skip(usize::from(options.header == Some(Header::Yes)));
    let mut steps = Steps::default();
    if is_fasta(filled.clone().map(|(_, line)| line)) {
        read_fasta(filled, &mut steps, input)?;
    } else if options.separator == Some(Separator::None) {
        for (row, line) in filled {
            if options.wide {
                steps.begin("", row, input)?;
            }
            push_characters(line, row, &mut steps, input)?;
        }
    } else {
        let sample: Vec<(u32, &str)> = filled.take(SAMPLE_LINES).collect();
        match sample[..] {
            [(row, line)] if !options.wide && options.header != Some(Header::Yes) => {
                read_line(line, row, &mut steps, input)?;
            }
            [(row, line), _, ..]
                if options.separator.is_none() && !options.wide && are_runs(&sample) =>
            {
                return Err(unclear(line, row, input)
                    .advise("if each line is a sequence, give `wide` `separator=none`"));
            }
            _ => return Ok(None),
        }
    }
    steps.into_data(input).map(Some)
}

/// The error for text that could be one value, or one for each character.
fn unclear(text: &str, row: u32, input: &Input) -> Error {
    input
        .error_at(row, format!("{} could be one value, or one for each character", quoted(text)))
        .advise("give `separator=comma` for the first or `separator=none` for the second")
}

/// Whether lines such as `0110100` or `HTTHHT` are unlikely to be one value each.
fn are_runs(sample: &[(u32, &str)]) -> bool {
    const SHORTEST_RUN_OF_LETTERS: usize = 6;
    const MOST_LETTERS: usize = 5;
    let lines = || sample.iter().map(|&(_, line)| line);
    if lines().all(is_digits) {
        let is_no_count = |line: &str| line.len() > 15 || line.len() > 2 && line.starts_with('0');
        return lines().any(is_no_count)
            || lines().all(|line| line.len() > 3 && line.bytes().all(|digit| digit <= b'1'));
    }
    lines()
        .all(|line| line.len() >= SHORTEST_RUN_OF_LETTERS && line.chars().all(char::is_alphabetic))
        && lines().flat_map(str::chars).collect::<HashSet<_>>().len() <= MOST_LETTERS
}

/// Labels such as `>5` also start with `>`, but FASTA goes on with residues. After a name that is
/// a number, they must not look like a word.
fn is_fasta<'a>(lines: impl Iterator<Item = &'a str>) -> bool {
    let mut lines = lines.filter(|line| !line.starts_with(';'));
    let Some(name) = lines.next().and_then(|line| line.strip_prefix('>')) else { return false };
    let is_residue = |c: char| c.is_ascii_alphanumeric() || " *-.?".contains(c);
    let is_no_word = |line: &str| {
        is_text(line)
            && (!line.contains(char::is_lowercase)
                || line.len() > 15
                || line.chars().all(|c| "acgtun-".contains(c)))
    };
    let body = lines.find(|line| !line.starts_with('>'));
    body.is_some_and(|line| line.chars().all(is_residue) && (!is_number(name) || is_no_word(line)))
}

fn read_fasta<'a>(
    lines: impl Iterator<Item = (u32, &'a str)>,
    steps: &mut Steps,
    input: &mut Input,
) -> Result<()> {
    let mut lines = lines.filter(|(_, line)| !line.starts_with(';')).peekable();
    while let Some((row, line)) = lines.next() {
        match line.strip_prefix('>') {
            None => push_characters(line, row, steps, input)?,
            Some(_) if lines.peek().is_none_or(|(_, next)| next.starts_with('>')) => {
                input.note(format!("skipped row {row}, {}, which has no sequence", quoted(line)));
            }
            Some(name) => steps.begin(name.split_whitespace().next().unwrap_or(""), row, input)?,
        }
    }
    Ok(())
}

fn push_characters(line: &str, row: u32, steps: &mut Steps, input: &Input) -> Result<()> {
    let mut characters = line.matches(|c: char| !c.is_whitespace());
    characters.try_for_each(|character| steps.push(character.into(), row, input))
}

fn read_line(line: &str, row: u32, steps: &mut Steps, input: &mut Input) -> Result<()> {
    // A list as Python or JSON prints it.
    let line = line.strip_prefix('[').and_then(|line| line.strip_suffix(']')).unwrap_or(line);
    let word = trim(line);
    if input.options.separator.is_none() && is_run(word, row, input)? {
        input.note("read each character as an observation");
        return push_characters(word, row, steps, input);
    }
    let (line, separator) = separate(line, 0, input);
    let mut cells = Row::default();
    TextRows::new(&line, separator, input).read(&mut cells, input)?;
    let mut seen = HashSet::new();
    let like_names =
        cells.filled().all(|cell| is_text(cell) && cell.len() > 1 && seen.insert(cell));
    if like_names && seen.len() > 1 && input.options.header.is_none() {
        let problem = "this could be a header with no data below it";
        return Err(input.error_at(row, problem).advise("if it is data, give `header=no`"));
    }
    if cells.width() < cells.len() {
        input.note("skipped the empty cells at the end of the line; write NA to keep them");
    }
    cells.cells().take(cells.width()).try_for_each(|cell| steps.push(cell.into(), row, input))
}

/// Whether a line is a run of one-character observations, such as `0110100` or `HTTH`.
fn is_run(line: &str, row: u32, input: &Input) -> Result<bool> {
    let length = line.chars().count();
    let separated = line.contains([',', ';', '\t', '|', ' ']);
    if separated || length < 2 || is_missing(line) || is_number(line) && !is_digits(line) {
        return Ok(false);
    }
    let clear = if is_digits(line) {
        line.starts_with('0') || length > 9 || length > 2 && line.bytes().all(|b| b <= b'1')
    } else {
        let distinct = line.chars().collect::<HashSet<_>>().len();
        !line.contains(char::is_lowercase) || distinct <= 2 && length > 2 || distinct * 2 <= length
    };
    if clear { Ok(true) } else { Err(unclear(line, row, input)) }
}
