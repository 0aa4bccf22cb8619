# Fits: made from a formula, and kept in files.

# The object for a fit that the library has just made. `origin` tells of the frame behind it.
new_fit <- function(answer, held, origin = list(), design = NULL, call = NULL) {
  about <- from_json(answer$text)
  if (!is.null(about$complaint)) {
    warning(warningCondition(about$complaint, class = "exacthmm_convergence_warning"))
  }
  origin <- c(origin[names(origin) != "frame"], list(first = about$first, row_of_step = about$rows))
  structure(list(call = call, design = design, origin = origin, held = held), class = "exacthmm")
}

opening <- function(kept, name, max_memory) {
  list(open = list(arguments = present(list(max_memory = max_memory)), kept = kept, name = name))
}

exact_hmm <- function(formula, data = NULL, states = NULL, family = NULL, transition = ~1,
                      id = NULL, time = NULL, ..., start = ~1, trials = NULL, exposure = NULL,
                      known = NULL, frequency = NULL, time_step = NULL) {
  call <- match.call()
  if (!inherits(formula, "formula")) {
    if (!is.atomic(formula)) refuse("`formula` must be a formula such as y ~ 1, or one sequence")
    data <- data.frame(y = formula)
    formula <- stats::reformulate("1", all_columns(data), env = baseenv())
  }
  data <- rows_for(formula, data)
  roles <- list(
    id = substitute(id), time = substitute(time), trials = substitute(trials),
    exposure = substitute(exposure), known = substitute(known), frequency = substitute(frequency)
  )
  roles <- present(Map(role_of, roles, list(data), list(parent.frame()), names(roles)))
  formulas <- list(emission = formula, transition = transition, start = start)
  if (is.character(start)) formulas$start <- NULL
  design <- design_of(formulas, data, families_of(family), roles, parent.frame())
  design$time_step <- if (!is.null(time_step)) as.character(time_step)

  settings <- settings_of(list(..., states = states, start = if (is.character(start)) start))
  origin <- frame_of(design, data)
  arguments <- present(c(described(design, data), settings))
  answer <- ask(list(fit = list(arguments = arguments, frame = origin$frame)))

  held <- holding(NULL, handle = answer$handle)
  fit <- new_fit(answer, held, origin, design, call)
  held$question <- opening(ask_fit(fit, "keep"), "the saved fit", settings$max_memory)
  fit
}

# The left side of a formula that has every column as a response.
all_columns <- function(data) {
  as.call(c(quote(cbind), lapply(names(data), as.name)))
}

# The data as a frame. Without any, the variables are where the formula was written.
rows_for <- function(formula, data) {
  if (!is.null(data)) {
    return(or_refuse("data", as.data.frame(data, optional = TRUE)))
  }
  response <- or_refuse("formula", eval(formula[[2]], environment(formula)))
  data.frame(row.names = seq_len(NROW(response)))
}

write_fit <- function(fit, file) {
  ask_fit(checked(fit), list(save = list(path = path.expand(file))))
  invisible(file)
}

read_fit <- function(file, max_memory = NULL) {
  if (!utils::file_test("-f", file)) refuse("there is no file ", file, kind = "input")
  kept <- paste(readLines(file, warn = FALSE, encoding = "UTF-8"), collapse = "\n")
  question <- opening(kept, file, max_memory)
  answer <- ask(question)
  new_fit(answer, holding(question, handle = answer$handle))
}

checked <- function(fit) {
  if (!inherits(fit, "exacthmm")) refuse("`fit` must come from exact_hmm() or read_fit()")
  fit
}

# Another fit that a question makes of this one.
refitted <- function(fit, question, origin = fit$origin[c("ids", "responses", "time")]) {
  question <- list(of_fit = question)
  answer <- ask(question, fit$held)
  new_fit(answer, holding(question, fit$held, answer$handle), origin, fit$design, fit$call)
}

# The fit for other sequences. A mode keeps its values, and a posterior takes them in.
applied_to <- function(fit, newdata, columns = list()) {
  roles <- c("id", "time", "trials", "exposure", "known", "frequency")
  for (name in setdiff(names(columns), roles)) refuse("there is no argument `", name, "`")
  if (is.null(newdata)) {
    return(fit)
  }
  design <- if (is.null(fit$design)) list(env = baseenv()) else fit$design
  as_role <- function(column) if (isFALSE(column)) column else as.name(column)
  design$roles[names(columns)] <- lapply(columns, as_role)
  for (role in names(Filter(function(own) is.atomic(own) && length(own) > 1, design$roles))) {
    refuse("`", role, "` was not a column of the data, so give the name of one in `newdata`")
  }
  origin <- frame_of(design, or_refuse("newdata", as.data.frame(newdata, optional = TRUE)))
  refitted(fit, list(applied_to = list(frame = origin$frame)), origin)
}
