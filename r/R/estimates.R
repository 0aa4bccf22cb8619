# The estimates of a fit, through the generics of R.

estimates_of <- function(fit) {
  remembered(fit$held, "estimates", new_result(holding_of_fit(fit, "estimates")))
}

print.exacthmm <- function(x, ...) {
  if (!is.null(x$call)) cat("Call: ", paste(deparse(x$call), collapse = "\n"), "\n\n", sep = "")
  print(estimates_of(x))
  invisible(x)
}

summary.exacthmm <- function(object, level = NULL, ...) {
  chkDots(...)
  at_level(object, level)
}

as.data.frame.exacthmm <- function(x, ..., table = NULL) {
  as.data.frame(estimates_of(x), table = table)
}

coef.exacthmm <- function(object, ...) {
  parameters <- estimates_of(object)$parameters
  stats::setNames(parameters$estimate, parameters$name)
}

at_level <- function(fit, level) {
  if (is.null(level) || identical(level, estimates_of(fit)$level)) {
    return(estimates_of(fit))
  }
  estimates_of(refitted(fit, list(at_level = list(level = level))))
}

confint.exacthmm <- function(object, parm, level = NULL, ...) {
  estimates <- at_level(object, level)
  parameters <- estimates$parameters
  ends <- paste(format(50 * (1 + c(-1, 1) * estimates$level), trim = TRUE, digits = 3), "%")
  intervals <- matrix(
    as.double(c(parameters$lower, parameters$upper)),
    ncol = 2, dimnames = list(parameters$name, ends)
  )
  if (missing(parm)) intervals else or_refuse("parm", intervals[parm, , drop = FALSE])
}

vcov.exacthmm <- function(object, ...) {
  parameters <- estimates_of(object)$parameters
  entries <- as.double(from_json(ask_fit(object, "covariance")))
  covariance <- matrix(entries, nrow(parameters), dimnames = rep(list(parameters$name), 2))
  # A maximum has no standard error on a boundary.
  is_unknown <- is.na(parameters$sd) & !parameters$fixed
  replace(covariance, outer(is_unknown, is_unknown, `|`), NA)
}

nobs.exacthmm <- function(object, ...) {
  estimates_of(object)$observations
}

logLik.exacthmm <- function(object, ...) {
  maximum <- remembered(object$held, "maximum", from_json(ask_fit(object, "maximum")))
  structure(
    c(maximum$log_likelihood, -Inf)[1],
    df = maximum$free_parameters, nobs = stats::nobs(object), class = "logLik"
  )
}

tidy.exacthmm <- function(x, conf.level = NULL, ...) { # nolint: object_name_linter.
  table <- as.data.frame(at_level(x, conf.level))
  brooms <- c(
    name = "term", estimate = "estimate", sd = "std.error", lower = "conf.low", upper = "conf.high",
    mc_error = "mc.error"
  )
  brooms <- brooms[names(brooms) %in% names(table)]
  stats::setNames(table[names(brooms)], brooms)
}

glance.exacthmm <- function(x, ...) {
  estimates <- estimates_of(x)
  or_na <- function(name) c(estimates[[name]], NA_real_)[1]
  data.frame(
    method = estimates$method, states = estimates$states, log_evidence = or_na("log_evidence"),
    log_evidence_mc_error = or_na("log_evidence_mc_error"), logLik = c(stats::logLik(x)),
    AIC = stats::AIC(x), BIC = stats::BIC(x), df = attr(stats::logLik(x), "df"),
    nobs = stats::nobs(x), sequences = estimates$sequences
  )
}

as_draws.exacthmm <- function(x, # nolint: object_name_linter.
                              ndraws = NULL, seed = NULL, derived = FALSE, ...) {
  question <- list(draws = list(count = ndraws, seed = seed_of(seed), derived = derived))
  draws <- from_json(ask_fit(x, question))
  rows <- matrix(draws$values, ncol = length(draws$names), byrow = TRUE)
  shape <- c(nrow(rows) / draws$chains, draws$chains, ncol(rows))
  posterior::as_draws_array(array(rows, shape, list(NULL, NULL, draws$names)))
}
