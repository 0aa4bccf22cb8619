//! A page: a title, a legend, a grid of panels and notes.

use super::canvas::{Align, Canvas, Font};
use super::{Mark, Panel, Point, text};

const WIDTH: f64 = 900.0;
const MARGIN: f64 = 14.0;
const ROOM: f64 = WIDTH - 2.0 * MARGIN;
/// The width within a panel that has a row to itself and no axes.
pub const BARE_WIDTH: f64 = WIDTH - MARGIN - super::panel::LEFT_MARGIN - super::panel::RIGHT_MARGIN;
const TITLE: Font = Font(17.0, Align::Left);
const SMALL: Font = Font(12.0, Align::Left);
const LINE: f64 = 18.0;
/// The characters in a line of notes.
const NOTE_COLUMNS: usize = 118;
/// The widest name in the legend.
const NAME_ROOM: f64 = 280.0;

/// Words to put in place of a figure's own. An empty text leaves them out.
#[derive(Debug, Clone, Default, PartialEq, serde::Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Labels {
    /// The line at the top.
    pub title: Option<String>,
    /// The label of the first horizontal axis, and of all that are labelled like it.
    pub x_label: Option<String>,
    /// The same for the vertical axes.
    pub y_label: Option<String>,
    /// The notes at the bottom.
    pub footer: Option<String>,
}

/// A figure, ready to be labelled and written.
pub struct Figure {
    title: String,
    rows: Vec<(usize, Vec<Panel>)>,
    notes: Vec<String>,
}

impl Figure {
    pub(crate) fn new(title: impl Into<String>) -> Self {
        Self { title: title.into(), rows: Vec::new(), notes: Vec::new() }
    }

    /// Adds panels below those so far, so many to a row.
    pub(crate) fn grid(&mut self, columns: usize, panels: impl IntoIterator<Item = Panel>) {
        let mut panels = panels.into_iter().peekable();
        while panels.peek().is_some() {
            self.rows.push((columns, panels.by_ref().take(columns).collect()));
        }
    }

    /// Adds a sentence below the panels, unless it is there already.
    pub(crate) fn note(&mut self, note: impl Into<String>) {
        let note = note.into();
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    /// Cuts a list down to `most` items, with a note if any are lost.
    pub(crate) fn keep_first<T>(&mut self, most: usize, items: &mut Vec<T>, noun: &str) {
        if items.len() > most {
            self.note(format!("Showing the first {most} of {} {noun}.", items.len()));
            items.truncate(most);
        }
    }

    /// The figure with other words.
    #[must_use]
    pub fn labelled(mut self, labels: &Labels) -> Self {
        self.title = labels.title.clone().unwrap_or(self.title);
        self.notes = labels.footer.clone().map_or(self.notes, |footer| vec![footer]);
        let panels = self.rows.iter_mut().flat_map(|(_, row)| row);
        let (horizontal, vertical): (Vec<_>, Vec<_>) =
            panels.map(|panel| (&mut panel.x.label, &mut panel.y.label)).unzip();
        for (all, new) in [(horizontal, &labels.x_label), (vertical, &labels.y_label)] {
            let Some((first, new)) = all
                .iter()
                .find(|label| !label.is_empty())
                .map(|label| label.to_string())
                .zip(new.as_ref())
            else {
                continue;
            };
            all.into_iter()
                .filter(|label| **label == first)
                .for_each(|label| label.clone_from(new));
        }
        self
    }

    /// Where the legend, or else the first panel, begins.
    fn below_title(&self) -> f64 {
        if self.title.is_empty() { 4.0 } else { 40.0 }
    }

    /// The first visible mark of each name, and where it stands in the legend.
    fn legend(&self) -> Vec<(&Mark, Point)> {
        let marks = self.rows.iter().flat_map(|(_, row)| row).flat_map(|panel| &panel.marks);
        let (mut entries, mut x, mut y) =
            (Vec::<(&Mark, Point)>::new(), MARGIN, self.below_title() + 10.0);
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

    /// A complete SVG document. [`save`](crate::plot::save) writes it in any format.
    pub fn svg(&self) -> String {
        let (legend, notes) = (self.legend(), self.notes.join(" "));
        let notes =
            if notes.is_empty() { Vec::new() } else { textwrap::wrap(&notes, NOTE_COLUMNS) };
        let row_height = |row: &[Panel]| row.iter().map(Panel::outer_height).fold(0.0, f64::max);
        let mut top = legend.last().map_or(self.below_title(), |(_, [_, y])| y + 14.0);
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
