//! Work on several threads. Results come in the order of the items, so they never depend on the
//! number of threads.

use rayon::prelude::*;
use std::sync::Mutex;

/// Maps some items, of which a thread takes at least `grain` at a time.
pub fn map<I: Send, T: Send>(
    items: impl IntoIterator<Item = I>,
    grain: usize,
    work: impl Fn(I) -> T + Sync,
) -> Vec<T> {
    let slots: Vec<_> = items.into_iter().map(|item| Mutex::new((Some(item), None))).collect();
    for_each_index(slots.len(), grain, &|index| {
        let mut slot = slots[index].lock().expect("only this job locks it");
        slot.1 = slot.0.take().map(&work);
    });
    slots
        .into_iter()
        .map(|slot| slot.into_inner().ok().and_then(|slot| slot.1).expect("each job has run"))
        .collect()
}

/// The same for work that can fail. The error is that of the first item to have one.
pub fn try_map<I: Send, T: Send, E: Send>(
    items: impl IntoIterator<Item = I>,
    grain: usize,
    work: impl Fn(I) -> Result<T, E> + Sync,
) -> Result<Vec<T>, E> {
    map(items, grain, work).into_iter().collect()
}

/// Maps two items side by side.
pub fn pair<I: Send, T: Send>(items: [I; 2], work: impl Fn(I) -> T + Sync) -> [T; 2] {
    map(items, 1, work).try_into().ok().expect("there are two results")
}

/// It is not generic, so that the scheduler is compiled once and not for every caller.
fn for_each_index(count: usize, grain: usize, work: &(dyn Fn(usize) + Sync)) {
    if count <= grain {
        return (0..count).for_each(work);
    }
    (0..count).into_par_iter().with_min_len(grain).with_max_len(grain).for_each(work);
}
