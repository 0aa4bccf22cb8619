# Questions to the compiled library, and its answers.

# Stands for this R process. A copy that comes back from a file is not identical to it.
this_process <- new.env()

# Signals an error of class `exacthmm_<kind>_error`.
refuse <- function(..., kind = "argument") {
  classes <- c(sprintf("exacthmm_%s_error", kind), "exacthmm_error")
  stop(errorCondition(paste0(...), class = classes))
}

# jsonlite keeps 15 digits of a number, and it takes 17 to carry every double.
in_full <- function(x) {
  cells <- paste(ifelse(is.finite(x), sprintf("%.17g", x), "null"), collapse = ",")
  is_array <- length(x) != 1 || inherits(x, "AsIs")
  structure(if (is_array) sprintf("[%s]", cells) else cells, class = "json")
}

with_all_digits <- function(x) {
  if (is.list(x)) {
    x[] <- lapply(x, with_all_digits)
  }
  if (is.double(x)) in_full(x) else x
}

to_json <- function(x) {
  json <- jsonlite::toJSON(
    with_all_digits(x),
    auto_unbox = TRUE, json_verbatim = TRUE, na = "null", null = "null"
  )
  enc2utf8(as.character(json))
}

from_json <- function(text) {
  jsonlite::parse_json(text, simplifyVector = TRUE, simplifyMatrix = FALSE)
}

# A list without its NULLs, which is a JSON object even if empty.
present <- function(x) {
  kept <- Filter(Negate(is.null), x)
  stats::setNames(kept, as.character(names(kept)))
}

# A vector that is a JSON array even if it has one value.
as_array <- function(x) {
  I(if (is.null(x)) list() else unname(x))
}

# Waits for an answer, and shows the library's notes. An interrupt stops the work.
ask <- function(question, about = NULL) {
  json <- to_json(question)
  task <- if (is.null(about)) Task$new(json) else Task$on(json, handle_of(about))
  on.exit(task$cancel())
  repeat {
    has_ended <- task$wait()
    for (line in task$messages()) message(line)
    if (has_ended) break
    Sys.sleep(0) # Here R looks for an interrupt.
  }
  outcome <- task$outcome()
  if (!is.null(outcome$error)) refuse(outcome$error, kind = outcome$kind)
  outcome
}

# A fit or a result in the library's memory. After `readRDS`, it is made again from its question.
holding <- function(question, about = NULL, handle = ask(question, about)$handle) {
  list2env(
    list(handle = handle, process = this_process, question = question, about = about),
    parent = emptyenv()
  )
}

handle_of <- function(held) {
  if (!identical(held$process, this_process)) {
    held$handle <- suppressMessages(ask(held$question, held$about))$handle
    held$process <- this_process
  }
  .savvy_wrap_Handle(held$handle)
}

# Works out `value` once for each thing held. What is remembered survives `saveRDS`.
remembered <- function(held, name, value) {
  if (is.null(held[[name]])) held[[name]] <- value
  held[[name]]
}

ask_fit <- function(fit, question) {
  ask(list(of_fit = question), fit$held)$text
}

holding_of_fit <- function(fit, question) {
  holding(list(of_fit = question), fit$held)
}

form_of <- function(held, form) {
  ask(list(of_result = form), held)$text
}

# A seed for the library. Without one it comes from R's generator, so `set.seed` works.
seed_of <- function(seed) {
  if (is.null(seed)) sample.int(.Machine$integer.max, 1) else seed
}
