# The settings in `...`, as the library takes them.

# Those that are lists even if they have one value, and those that give values by parameter.
listed_settings <- c("symbols", "state_names", "tie")
by_parameter <- c("fixed", "prior", "initial")

settings_of <- function(settings) {
  settings <- or_refuse("...", settings)
  if (length(settings) > 0 && (is.null(names(settings)) || any(names(settings) == ""))) {
    refuse("every argument in `...` needs a name")
  }
  settings <- present(settings)
  for (name in names(settings)) {
    settings[[name]] <- setting_of(settings[[name]], name)
  }
  settings
}

setting_of <- function(value, name) {
  if (name == "family") {
    return(family_name(value))
  }
  if (grepl(".", name, fixed = TRUE)) refuse("there is no setting `", name, "`; see ?exact_hmm")
  if (is.language(value) || is.function(value)) {
    refuse("`", name, "` takes values. Covariates go in `formula`, `transition` or `start`")
  }
  if (name %in% by_parameter) {
    if (is.null(names(value))) refuse("`", name, "` must be a list with names")
    return(present(do.call(c, unname(Map(entries_of, value, names(value))))))
  }
  if (name %in% listed_settings) as_array(labels_of(value)) else value
}

# The name of one entry of a parameter or a row, such as emission[0,yes] in emission[0].
entry_name <- function(name, key) {
  if (grepl("^[^(\\[]+\\[", key)) {
    key
  } else if (endsWith(name, "]")) {
    paste0(substring(name, 1, nchar(name) - 1), ",", key, "]")
  } else {
    paste0(name, "[", key, "]")
  }
}

# Values by the library's names. They go by their own names if they have any, and else row by row.
entries_of <- function(values, name) {
  if (is.matrix(values) && !is.null(dimnames(values))) {
    states <- if (is.null(rownames(values))) seq_len(nrow(values)) - 1 else rownames(values)
    values <- stats::setNames(lapply(seq_along(states), function(row) values[row, ]), states)
  }
  if (!is.null(names(values))) {
    names <- vapply(names(values), entry_name, "", name = name)
    return(do.call(c, unname(Map(entries_of, unname(values), names))))
  }
  # NA leaves a parameter as it is.
  cells <- lapply(c(t(values)), function(own) if (anyNA(own)) "free" else own)
  stats::setNames(list(if (length(cells) == 1) cells[[1]] else cells), name)
}
