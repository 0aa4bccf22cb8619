# The R part of wide.py. Its arguments are those of `exact_hmm` as text, and a limit in seconds.
# Prints the seconds of each function on data.csv, or NA where that is refused.

library(exacthmm)

arguments <- commandArgs(TRUE)
limit <- as.double(arguments[2])
data <- utils::read.csv("data.csv")

timed <- function(name, work) {
  start <- Sys.time()
  setTimeLimit(elapsed = limit)
  value <- tryCatch(suppressMessages(suppressWarnings(work)), error = identity)
  setTimeLimit()
  seconds <- as.double(Sys.time() - start, units = "secs")
  cat(name, if (inherits(value, "exacthmm_error")) NA else seconds, "\n")
  if (inherits(value, "error") && !inherits(value, "exacthmm_error") && seconds < limit) stop(value)
  invisible(value)
}

call <- str2lang(sprintf("exact_hmm(%s, data = data, id = id)", arguments[1]))
fit <- timed("exact_hmm", eval(call))
if (inherits(fit, "error")) quit()
ahead <- data[rep(nrow(data), 10), ]
grDevices::pdf(NULL)

timed("summary", utils::capture.output(summary(fit)))
timed("confint", confint(fit, level = 0.9))
timed("vcov", vcov(fit))
timed("glance", glance(fit))
timed("plot", plot(fit))
timed("predict", predict(fit))
timed("decode", decode(fit))
timed("forecast", forecast(fit, newdata = ahead))
timed("draw_futures", draw_futures(fit, newdata = ahead))
timed("draw_paths", draw_paths(fit, 100))
timed("as_draws", posterior::as_draws(fit))
timed("residuals", residuals(fit))
timed("simulate", simulate(fit, 100))
timed("read_fit", read_fit(write_fit(fit, "kept.json")))
timed("prior_sensitivity", prior_sensitivity(fit))
timed("compare_mode", compare_mode(fit))
timed("check_fit", check_fit(fit))
timed("select_models", select_models(fit))
