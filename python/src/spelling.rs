//! The library's settings, under the names that they have in Python.

/// A setting as a keyword argument.
pub fn keyword(name: &str, value: Option<&str>) -> String {
    let name = match name {
        "states" => "n_components",
        "starts" => "n_init",
        "max-iterations" => "n_iter",
        "tolerance" => "tol",
        "seed" => "random_state",
        "size" => "trials or exposure",
        "model" => "truth",
        "covariate" => "covariates",
        "no-id" => return "id=False".into(),
        "missing" => return "None".into(),
        "figure" => "kind",
        name => name,
    };
    match (name.replace('-', "_"), value) {
        (name, None) => name,
        (name, Some(value)) => match value.strip_suffix("MiB") {
            Some(mebibytes) => format!("{name}={mebibytes} * 2**20"),
            None => format!("{name}={:?}", value.trim_matches('"')),
        },
    }
}
