//! The extension module behind the Python package. Descriptions arrive as JSON, data as arrays.

mod arrays;
mod fingerprint;
mod fit;
mod hmm;
mod input;
mod job;
mod report;
mod settings;
mod spelling;
mod work;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[pyo3::pymodule]
mod _core {
    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::{
        fingerprint::fingerprint,
        fit::{Distribution, Fit},
        hmm::Hmm,
        input::{Data, is_id_or_time, read_frame},
        job::{Design, Job, simulate_columns},
        report::{Report, save_figure},
        settings::{state_numbers, to_json},
    };

    #[pymodule_init]
    fn init(module: &Bound<'_, PyModule>) -> PyResult<()> {
        // A panic becomes an exception, so it prints nothing. The hook is this library's alone.
        std::panic::set_hook(Box::new(|_| {}));
        module.add("STUDY_LENGTH", exact_hmm::compare::Design::LENGTH)?;
        module.add("STUDY_REPLICATES", exact_hmm::compare::Design::REPLICATES)?;
        module.add("HOLD_OUT", exact_hmm::compare::HoldOut::default().0)?;
        module.add("__version__", env!("CARGO_PKG_VERSION"))
    }
}
