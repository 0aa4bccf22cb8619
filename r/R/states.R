# What a fit says of each step: its hidden state, its residual and its replicates.

holding_states <- function(fit, sequence = NULL) {
  ids <- as_array(if (!is.null(sequence)) labels_of(sequence))
  question <- list(decode = list(ids = ids, first = fit$origin$first))
  decoded <- function() holding_of_fit(fit, question)
  if (is.null(sequence)) remembered(fit$held, "states", decoded()) else decoded()
}

decode <- function(fit, newdata = NULL, sequence = NULL, ...) {
  fit <- applied_to(checked(fit), newdata, list(...))
  new_table(holding_states(fit, sequence), fit$origin)
}

predict.exacthmm <- function(object, newdata = NULL, type = c("state", "smoothed", "filtered"),
                             ...) {
  type <- match.arg(type)
  fit <- applied_to(object, newdata, list(...))
  table <- table_of(form_of(holding_states(fit), list(table = NULL)))
  table <- table[places_in(table, fit), ]
  prefix <- if (type == "filtered") "filtered[" else "probabilities["
  columns <- names(table)[startsWith(names(table), prefix)]
  if (length(columns) == 0) {
    refuse("no draws meet the order, so there are no filtered probabilities", kind = "unavailable")
  }
  states <- substring(columns, nchar(prefix) + 1, nchar(columns) - 1)
  if (type == "state") {
    return(factor(states[table$state + 1], states))
  }
  matrix(unlist(table[columns]), nrow(table), dimnames = list(NULL, states))
}

draw_paths <- function(fit, n = 1, seed = NULL) {
  question <- list(paths = list(count = n, seed = seed_of(seed)))
  restored(table_of(ask_fit(checked(fit), question)), fit$origin)
}

residuals.exacthmm <- function(object, type = c("ordinary", "forecast"), ...) {
  type <- match.arg(type)
  table <- remembered(object$held, "residuals", table_of(ask_fit(object, "residuals")))
  by_row <- function(own) as.double(own[[type]][places_in(own, object)])
  response <- table[["response"]]
  if (is.null(response)) {
    return(by_row(table))
  }
  sapply(split(table, factor(response, unique(response))), by_row)
}

simulate.exacthmm <- function(object, nsim = 1, seed = NULL, long = FALSE, ...) {
  table <- table_of(ask_fit(object, list(replicates = list(count = nsim, seed = seed_of(seed)))))
  if (long || is.null(table[["observed"]]) || !is.null(object$design$roles$frequency)) {
    return(restored(table, object$origin))
  }
  places <- places_in(table[table$replicate == table$replicate[1], ], object)
  columns <- split(restored(table[c("state", "observed")], object$origin)$observed, table$replicate)
  stats::setNames(data.frame(lapply(columns, `[`, places)), paste0("sim_", seq_len(nsim)))
}
