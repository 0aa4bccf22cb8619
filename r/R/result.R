# Results of the library: lists that print as its text, or data frames. Both can be plotted.

new_result <- function(held, origin = list()) {
  fields <- from_json(form_of(held, "json"))
  text <- form_of(held, "text")
  structure(fields, text = text, held = held, origin = origin, class = "exacthmm_result")
}

table_in <- function(held, origin, table = NULL) {
  restored(table_of(form_of(held, list(table = table))), origin)
}

new_table <- function(held, origin, table = table_in(held, origin)) {
  structure(table, held = held, origin = origin, class = c("exacthmm_table", "data.frame"))
}

print.exacthmm_result <- function(x, ...) {
  writeLines(trimws(attr(x, "text"), "right"))
  invisible(x)
}

as.data.frame.exacthmm_result <- function(x, ..., table = NULL) {
  table_in(attr(x, "held"), attr(x, "origin"), table)
}

as.data.frame.exacthmm_table <- function(x, ..., table = NULL) {
  if (!is.null(table)) {
    return(table_in(attr(x, "held"), attr(x, "origin"), table))
  }
  structure(x, held = NULL, origin = NULL, class = "data.frame")
}

# A part of a table is a plain data frame, since the figures show the whole.
`[.exacthmm_table` <- function(x, ...) {
  x <- as.data.frame(x)
  NextMethod()
}
