test_that("one state gives the Beta posterior of a coin", {
  fit <- exact_hmm(c(1, 0, 1, NA, 1), states = 1)
  expect_equal(coef(fit)[["emission[0,1]"]], 4 / 6)
  expect_equal(summary(fit)$log_evidence, lbeta(4, 2))
  expect_equal(c(confint(fit, "emission[0,1]")), qbeta(c(0.025, 0.975), 4, 2), tolerance = 1e-6)
  half <- confint(fit, "emission[0,1]", level = 0.5)
  expect_equal(c(half), qbeta(c(0.25, 0.75), 4, 2), tolerance = 1e-6)
  expect_equal(colnames(half), c("25 %", "75 %"))
  expect_equal(vcov(fit)["emission[0,0]", "emission[0,1]"], -4 * 2 / (6^2 * 7))
  expect_equal(nobs(fit), 4)
})

test_that("the evidence is the sum over all hidden paths", {
  y <- c(0, 1, 1, 0, 1, 1, 1)
  paths <- as.matrix(expand.grid(rep(list(0:1), length(y))))
  integral <- function(from, to) {
    counts <- table(factor(from, 0:1), factor(to, 0:1))
    prod(beta(counts[, 1] + 1, counts[, 2] + 1))
  }
  weight <- function(path) integral(path[-7], path[-1]) * integral(path, y) / 2
  fit <- exact_hmm(y)
  expect_equal(summary(fit)$log_evidence, log(sum(apply(paths, 1, weight))))
  expect_equal(sum(as.numeric(count_paths(fit)$paths)), nrow(paths))
})

test_that("one state has the likelihood of glm", {
  data <- transform(quakes, area = 1 + year %% 3, era = factor(year > 1950))
  same <- function(formula, family, data) {
    ours <- exact_hmm(formula, data, 1, family, method = "baum-welch")
    theirs <- glm(formula, family, data)
    expect_equal(c(logLik(ours)), c(logLik(theirs)), tolerance = 1e-7)
    expect_equal(c(AIC(ours), BIC(ours)), c(AIC(theirs), BIC(theirs)), tolerance = 1e-7)
  }
  same(count ~ year, poisson(), data)
  same(count ~ poly(year, 2) + offset(log(area)), poisson, data)
  same(count ~ era, "poisson", data)
  same(cbind(count, 50 - count) ~ I(year^2), binomial, data)
  same(count > 20 ~ year, binomial, data)
  same(waiting ~ duration, gaussian, geyser)
})

test_that("the geyser has the maximum that Zucchini, MacDonald and Langrock publish", {
  fit <- exact_hmm(long ~ 1, geyser, start = "stationary")
  expect_equal(round(c(logLik(fit)), 2), -127.31)
})

test_that("tidy, glance and draws agree with the estimates", {
  fit <- exact_hmm(long ~ 1, geyser[1:40, ])
  expect_equal(tidy(fit)$estimate, unname(coef(fit)))
  expect_equal(tidy(fit)$std.error^2, unname(diag(vcov(fit))))
  expect_equal(glance(fit)$AIC, AIC(exact_hmm(long ~ 1, geyser[1:40, ], method = "baum-welch")))
  expect_output(print(fit), "transition")

  skip_if_not_installed("posterior")
  set.seed(1)
  draws <- posterior::as_draws(fit)
  errors <- (apply(draws, 3, mean) - coef(fit)) / sqrt(diag(vcov(fit)) / 4000)
  expect_lt(max(abs(errors)), 4)
  set.seed(1)
  expect_identical(posterior::as_draws(fit), draws)
})

test_that("the analyses of a fit give lists and tables", {
  fit <- exact_hmm(long ~ 1, geyser[1:30, ])
  evidence <- summary(fit)$log_evidence
  chosen <- suppressMessages(select_models(fit, states = 1:2, memory = 0))$models
  expect_equal(chosen$log_evidence[chosen$states == 2], evidence)
  expect_equal(compare_mode(fit)$posterior$log_evidence, evidence)
  expect_setequal(as.data.frame(prior_sensitivity(fit, 4))$strength, c(1, 4))
  checks <- as.data.frame(check_fit(exact_hmm(factor(c("a", "b", "b", "b")))), table = "predictive")
  expect_equal(checks$observed[checks$statistic == "share of a"], 0.25)
  expect_equal(nrow(as.data.frame(mode_study(lengths = c(8, 10), replicates = 3))), 6)
})
