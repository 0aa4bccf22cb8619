//! A page: a title, a legend, a grid of panels and notes.

use super::canvas::{Align, Canvas, Font};
use super::{Mark, Panel, Point, text};

const WIDTH: f64 = 900.0;
const MARGIN: f64 = 14.0;
const ROOM: f64 = WIDTH - 2.0 * MARGIN;
const TITLE: Font = Font(17.0, Align::Left);
const SMALL: Font = Font(12.0, Align::Left);
const LINE: f64 = 18.0;
/// The characters in a line of notes.
const NOTE_COLUMNS: usize = 118;
/// The widest name in the legend.
const NAME_ROOM: f64 = 280.0;

pub struct Figure {
    title: String,
    rows: Vec<(usize, Vec<Panel>)>,
    notes: Vec<String>,
}

impl Figure {
    pub fn new(title: impl Into<String>) -> Self {
        Self { title: title.into(), rows: Vec::new(), notes: Vec::new() }
    }

    /// Adds panels below those so far, so many to a row.
    pub fn grid(&mut self, columns: usize, panels: impl IntoIterator<Item = Panel>) {
        let mut panels = panels.into_iter().peekable();
        while panels.peek().is_some() {
            self.rows.push((columns, panels.by_ref().take(columns).collect()));
        }
    }

    /// Adds a sentence below the panels, unless it is there already.
    pub fn note(&mut self, note: impl Into<String>) {
        let note = note.into();
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    /// Cuts a list down to `most` items, with a note if any are lost.
    pub fn keep_first<T>(&mut self, most: usize, items: &mut Vec<T>, noun: &str) {
        if items.len() > most {
            self.note(format!("Showing the first {most} of {} {noun}.", items.len()));
            items.truncate(most);
        }
    }

    /// The first visible mark of each name, and where it stands in the legend.
    fn legend(&self) -> Vec<(&Mark, Point)> {
        let marks = self.rows.iter().flat_map(|(_, row)| row).flat_map(|panel| &panel.marks);
        let (mut entries, mut x, mut y) = (Vec::<(&Mark, Point)>::new(), MARGIN, 50.0);
        for mark in marks.filter(|mark| !mark.name.is_empty() && mark.runs().next().is_some()) {
            if entries.iter().all(|(other, _)| other.name != mark.name) {
                let width = 24.0 + text::width(&mark.name, SMALL.0).min(NAME_ROOM);
                if x + width > WIDTH - MARGIN {
                    (x, y) = (MARGIN, y + LINE);
                }
                entries.push((mark, [x, y]));
                x += width + 16.0;
            }
        }
        entries
    }

    pub fn svg(&self) -> String {
        let (legend, notes) = (self.legend(), self.notes.join(" "));
        let notes = textwrap::wrap(&notes, NOTE_COLUMNS);
        let row_height = |row: &[Panel]| row.iter().map(Panel::outer_height).fold(0.0, f64::max);
        let mut top = legend.last().map_or(40.0, |(_, [_, y])| y + 14.0);
        let bottom = top + self.rows.iter().map(|(_, row)| row_height(row)).sum::<f64>();
        let mut canvas = Canvas::default();
        canvas.text(&self.title, [MARGIN, 23.0], TITLE, ROOM);
        for &(mark, [x, y]) in &legend {
            mark.draw_key(&mut canvas, [x + 9.0, y]);
            canvas.text(&mark.name, [x + 24.0, y], SMALL, NAME_ROOM);
        }
        for (columns, row) in &self.rows {
            let width = (WIDTH - MARGIN) / *columns as f64;
            for (column, panel) in row.iter().enumerate() {
                // Panels above one another share a margin, so that their axes line up.
                let alike = self.rows.iter().filter(|(row_columns, _)| row_columns == columns);
                let margins = alike.filter_map(|(_, row)| row.get(column)).map(Panel::left_margin);
                let corner = [0.5 * MARGIN + width * column as f64, top];
                panel.draw(&mut canvas, corner, width, margins.fold(0.0, f64::max));
            }
            top += row_height(row);
        }
        for (index, line) in notes.iter().enumerate() {
            canvas.text(line, [MARGIN, bottom + 11.0 + LINE * index as f64], SMALL, ROOM);
        }
        canvas.svg([WIDTH, bottom + LINE * notes.len() as f64 + MARGIN])
    }
}
