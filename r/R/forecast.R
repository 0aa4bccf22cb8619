# The steps after the end of a sequence.

# The covariates of future steps. One whose variables are not in `newdata` is left out.
covariates_in <- function(fit, newdata) {
  columns <- if (is.null(fit$design)) {
    as.list(newdata)
  } else {
    predictors <- all_predictors(fit$design)
    is_given <- function(expression) any(all.vars(expression) %in% names(newdata))
    evaluated(Filter(is_given, predictors), newdata, fit$design$env)
  }
  present(lapply(columns, function(own) as_array(labels_of(own))))
}

# The trials or the exposure of future steps, if `newdata` has what they are made of.
sizes_in <- function(fit, newdata) {
  expression <- c(fit$design$roles$trials, fit$design$roles$exposure, list(NULL))[[1]]
  if (is.language(expression) && all(all.vars(expression) %in% names(newdata))) {
    or_refuse("newdata", eval(expression, newdata, fit$design$env))
  }
}

future_of <- function(fit, h, newdata, size, scenario, at_least = NULL) {
  if (is.null(size)) size <- sizes_in(fit, newdata)
  covariates <- covariates_in(fit, newdata)
  new <- list(sizes = as_array(size), covariates = covariates, at_least = as_array(at_least))
  steps <- if (is.null(h)) max(1, lengths(newdata)) else h
  list(steps = steps, new = new, scenario = as_array(as.character(scenario)))
}

ending_with <- function(fit, sequence) {
  if (is.null(sequence)) fit else refitted(fit, list(ending_with = list(id = labels_of(sequence))))
}

forecast.exacthmm <- function(object, h = NULL, newdata = NULL, sequence = NULL, size = NULL,
                              scenario = NULL, at_least = NULL, ...) {
  chkDots(...)
  question <- list(forecast = future_of(object, h, newdata, size, scenario, at_least))
  held <- holding_of_fit(ending_with(object, sequence), question)
  for (note in jsonlite::parse_json(form_of(held, "json"))$notes) message(note)
  new_table(held, object$origin)
}

draw_futures <- function(fit, h = NULL, n = 1000, newdata = NULL, sequence = NULL, size = NULL,
                         scenario = NULL, seed = NULL) {
  future <- future_of(checked(fit), h, newdata, size, scenario)
  question <- list(future_paths = c(future, list(count = n, seed = seed_of(seed))))
  restored(table_of(ask_fit(ending_with(fit, sequence), question)), fit$origin)
}
