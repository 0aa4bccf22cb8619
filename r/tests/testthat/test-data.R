test_that("factors are groups, whose levels and labels carry through", {
  data <- transform(
    trial,
    arm = factor(arm, c("treated", "control")), symptoms = factor(symptoms, c("no", "yes"))
  )
  fit <- exact_hmm(
    symptoms ~ 1, data,
    transition = ~arm, id = patient, time = week, fixed = enrolled, state_names = c("well", "ill")
  )
  expect_equal(round(coef(fit)[["transition[ill,well|treated]"]], 4), 0.6467)
  expect_match(names(coef(fit))[3], "treated")
  expect_equal(decode(fit)$observed, data$symptoms)
  expect_equal(levels(predict(fit)), c("well", "ill"))
  expect_equal(unique(decode(fit, sequence = "P3")$sequence), "P3")
  expect_equal(forecast(fit, newdata = data.frame(arm = rep("control", 2)))$time, 5:6)

  unseen <- exact_hmm(factor(c("b", "a"), c("b", "a", "c")), states = 1)
  expect_equal(coef(unseen)[["emission[0,c]"]], 1 / 5)
})

test_that("results follow the rows, whatever their order", {
  shuffled <- c(seq(32, 2, by = -2), seq(1, 31, by = 2))
  fits <- lapply(list(trial, trial[shuffled, ]), function(data) {
    exact_hmm(symptoms ~ 1, data, id = "patient", time = ~week, fixed = enrolled)
  })
  smoothed <- lapply(fits, predict, type = "smoothed")
  expect_equal(smoothed[[2]], smoothed[[1]][shuffled, ])
  expect_equal(predict(fits[[2]]), predict(fits[[1]])[shuffled])

  mode <- function(data) {
    exact_hmm(symptoms ~ 1, data, id = patient, time = week, fixed = enrolled, method = "direct")
  }
  residuals <- lapply(list(trial, trial[shuffled, ]), function(data) residuals(mode(data)))
  expect_equal(residuals[[2]], residuals[[1]][shuffled], tolerance = 1e-5)
  expect_equal(predict(mode(trial), trial[8:5, ]), predict(mode(trial))[8:5])
  expect_equal(dim(simulate(fits[[2]], 3, seed = 1)), c(32, 3))
})

test_that("dates carry through, and a skipped one is missing", {
  months <- seq(as.Date("2024-01-01"), by = "month", length.out = 8)
  data <- data.frame(month = months, y = c(0, 1, NA, 7, 6, 9, 1, 0))
  whole <- exact_hmm(y ~ 1, data, family = poisson, time = month)
  expect_message(gapped <- exact_hmm(y ~ 1, data[-3, ], family = poisson, time = month), "skipped")
  expect_equal(coef(gapped), coef(whole))
  expect_equal(decode(gapped)$time, months)
  expect_equal(predict(gapped), predict(whole)[-3])
  expect_equal(forecast(whole, 2)$time, as.Date(c("2024-09-01", "2024-10-01")))

  data$hour <- as.POSIXct("2024-03-30 22:00", "Europe/Paris") + 3600 * 1:8
  hourly <- exact_hmm(y ~ 1, data[-1], family = poisson, time = hour)
  expect_equal(decode(hourly)$time, data$hour)
  data$hour <- as.POSIXct(paste(as.Date("2024-03-27") + 1:8, "09:00"), "Europe/Paris")
  expect_equal(decode(exact_hmm(y ~ 1, data[-1], family = poisson, time = hour))$time, data$hour)
})

test_that("a forecast carries on the chosen sequence", {
  data <- data.frame(y = c(0, 0, 1, 1, 1, 0), id = rep(c("a", "b"), each = 3))
  for (method in c("exact", "baum-welch")) {
    fit <- exact_hmm(y ~ 1, data, 1, id = id, memory = 1, method = method)
    reordered <- exact_hmm(y ~ 1, data[c(4:6, 1:3), ], 1, id = id, memory = 1, method = method)
    chosen <- forecast(fit, 2, sequence = "a")
    expect_equal(as.data.frame(chosen), as.data.frame(forecast(reordered, 2)))
  }
})

test_that("new data give the exposure of a forecast, and their own ids", {
  data <- data.frame(y = c(0, 3, 1, 7), area = c(1, 1, 1, 2), site = c(1, 1, 2, 2))
  fit <- exact_hmm(y ~ offset(log(area)), data, 1, poisson, id = data$site, prior_rate = c(2, 1))
  expect_equal(forecast(fit, newdata = data.frame(area = 12))$mean, 12 * 13 / 6)
  expect_error(predict(fit, data[4:1, ]), "`id` was not a column")
  expect_length(predict(fit, data[4:1, ], id = "site"), 4)
})

test_that("several responses keep their own families", {
  data <- data.frame(ill = factor(c("no", "no", "yes", "yes")), visits = c(0, 1, NA, 6))
  fit <- exact_hmm(cbind(ill, visits) ~ 1, data, 1, list("categorical", poisson))
  alone <- function(...) summary(exact_hmm(data = data, states = 1, ...))$log_evidence
  expect_equal(summary(fit)$log_evidence, alone(ill ~ 1) + alone(visits ~ 1, family = poisson))
  expect_equal(colnames(residuals(fit)), c("ill", "visits"))
  expect_equal(levels(simulate(fit, seed = 1)$ill), c("no", "yes"))
})

test_that("errors are conditions in R's terms", {
  refused <- function(call, pattern, kind = "argument") {
    expect_error(call, pattern, class = sprintf("exacthmm_%s_error", kind))
  }
  refused(exact_hmm(symptoms ~ 1, trial), "`id = FALSE`", "input")
  refused(exact_hmm(symptom ~ 1, trial), "symptom", "input")
  refused(exact_hmm(c(1, 2, -3), family = poisson), "row 3", "input")
  refused(exact_hmm(c(1, Inf, 3), family = gaussian), "row 2", "input")
  refused(exact_hmm(long ~ 1, geyser, prior_stray = 2), "`prior_stray`", "input")
  refused(exact_hmm(long ~ waiting * duration, geyser), "sum of terms")
  refused(exact_hmm(long ~ 1, geyser, family = binomial("probit")), "logit")
  refused(exact_hmm(long ~ 1, geyser, 4, method = "exact"), "`method", "too_large")
})

test_that("numbers and ids keep every digit, and labels lose only their spaces", {
  y <- 1 + c(1, 2, 4, 9) * 2^-50
  expect_identical(from_json(to_json(list(y = y)))$y, y)
  data <- data.frame(id = 1234567890123456 + c(0, 0, 1, 1), t = c(0, 0.5), y = c("a ", "b"))
  data$y <- factor(data$y)
  fit <- exact_hmm(y ~ 1, data, id = id, time = t, time_step = 0.5)
  expect_equal(decode(fit)$time, data$t)
  expect_equal(decode(fit)$observed, data$y)
  expect_identical(decode(fit)$sequence, data$id)
  expect_equal(levels(simulate(fit, seed = 1)$sim_1), levels(data$y))
})

test_that("named values go by their names", {
  fixed <- list(emission = rbind(c(yes = 0.1, no = 0.9), c(0.8, 0.2)), start = c(ill = 1))
  fit <- exact_hmm(symptoms ~ 1, trial, id = patient, state_names = c("well", "ill"), fixed = fixed)
  expect_equal(unname(coef(fit)[c("emission[well,yes]", "start[ill]")]), c(0.1, 1))
  families <- list(waiting = gaussian, long = "categorical")
  both <- exact_hmm(cbind(long, waiting) ~ 1, geyser, 1, families, method = "baum-welch")
  expect_equal(coef(both)[["waiting.mean[0]"]], mean(geyser$waiting))
})
