//! Marks within a pair of axes.

use super::canvas::{Align, Canvas, Font};
use super::{Axis, GREY, Mark, Point, text};

const TITLE: f64 = 13.0;
const LABEL: f64 = 12.0;
const TICK: f64 = 11.0;
/// The widest label of a tick.
const TICK_ROOM: f64 = 240.0;
pub(super) const RIGHT_MARGIN: f64 = 18.0;
/// The room for the label of the vertical axis, beside that for its ticks.
pub(super) const LEFT_MARGIN: f64 = 32.0;

pub struct Panel {
    /// May be empty, and then takes no room. So may the label of the horizontal axis.
    pub title: String,
    pub x: Axis,
    pub y: Axis,
    pub marks: Vec<Mark>,
    /// The height within the axes, in pixels.
    pub height: f64,
}

fn tick_width(label: &str) -> f64 {
    text::width(label, TICK).min(TICK_ROOM)
}

impl Panel {
    /// The room that the vertical axis needs.
    pub(super) fn left_margin(&self) -> f64 {
        LEFT_MARGIN + self.y.ticks.iter().map(|(_, label)| tick_width(label)).fold(0.0, f64::max)
    }

    fn top_margin(&self) -> f64 {
        if self.title.is_empty() { 8.0 } else { 30.0 }
    }

    pub(super) fn outer_height(&self) -> f64 {
        self.top_margin() + self.height + if self.x.label.is_empty() { 24.0 } else { 46.0 }
    }

    /// Draws the panel from its top left corner, with its vertical axis `margin` further in.
    pub(super) fn draw(&self, canvas: &mut Canvas, corner: Point, width: f64, margin: f64) {
        let (left, right) = (corner[0] + margin, corner[0] + width - RIGHT_MARGIN);
        let top = corner[1] + self.top_margin();
        let (bottom, middle) = (top + self.height, 0.5 * (left + right));
        let pixel =
            |[x, y]: Point| [self.x.pixel(x, [left, right]), self.y.pixel(y, [bottom, top])];
        let (ink, room) = (GREY, right - left + 2.0 * RIGHT_MARGIN);

        for (value, label) in &self.y.ticks {
            let y = self.y.pixel(*value, [bottom, top]);
            canvas.line(&[[left, y], [right, y]], GREY.faded(0.15), 0.8);
            canvas.line(&[[left - 4.0, y], [left, y]], ink, 0.8);
            canvas.text(label, [left - 7.0, y], Font(TICK, Align::Right), TICK_ROOM);
        }
        let mut free_from = corner[0];
        for (value, label) in &self.x.ticks {
            let (x, reach) = (self.x.pixel(*value, [left, right]), 0.5 * tick_width(label));
            canvas.line(&[[x, bottom], [x, bottom + 4.0]], ink, 0.8);
            if x - reach >= free_from && x + reach <= corner[0] + width {
                canvas.text(label, [x, bottom + 13.0], Font(TICK, Align::Centre), TICK_ROOM);
                free_from = x + reach + 4.0;
            }
        }
        self.marks.iter().for_each(|mark| mark.draw(canvas, pixel));
        if !self.x.ticks.is_empty() || !self.y.ticks.is_empty() {
            canvas.line(&[[left, top], [left, bottom], [right, bottom]], ink, 0.8);
        }

        canvas.text(&self.title, [middle, top - 15.0], Font(TITLE, Align::Centre), room);
        canvas.text(&self.x.label, [middle, bottom + 31.0], Font(LABEL, Align::Centre), room);
        let beside = [corner[0] + 12.0, 0.5 * (top + bottom)];
        canvas.text(&self.y.label, beside, Font(LABEL, Align::Upright), self.height + 30.0)
    }
}
