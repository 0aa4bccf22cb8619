test_that("fits and results survive saveRDS and kept files", {
  fit <- exact_hmm(count ~ 1, quakes[1:30, ], family = poisson, time = year)
  file <- tempfile()
  saveRDS(list(fit, forecast(fit, 2)), file)
  back <- readRDS(file)
  expect_identical(coef(back[[1]]), coef(fit))
  expect_identical(predict(back[[1]], type = "filtered"), predict(fit, type = "filtered"))
  counts <- as.data.frame(back[[2]], table = "distribution")
  expect_equal(sum(counts$probability), 2, tolerance = 1e-6)
  kept <- read_fit(write_fit(fit, tempfile(fileext = ".json")))
  expect_identical(coef(kept), coef(fit))
  expect_equal(decode(kept)$observed, quakes$count[1:30])
  expect_length(predict(kept, quakes[31:35, ], time = "year"), 5)
})

test_that("long work stops at an interrupt, and the session goes on", {
  system(sprintf("sleep 1 && kill -INT %d", Sys.getpid()), wait = FALSE)
  outcome <- tryCatch(
    mode_study(lengths = 100, replicates = 100000),
    interrupt = function(condition) "interrupted"
  )
  expect_equal(outcome, "interrupted")
  expect_equal(coef(exact_hmm(c(0, 1, 1), states = 1))[["emission[0,1]"]], 3 / 5)
})

test_that("figures go to a device or a file", {
  fit <- exact_hmm(long ~ 1, geyser[1:30, ])
  svg <- tempfile(fileext = ".svg")
  plot(fit, "transitions", main = "Short & long", file = svg)
  expect_match(readLines(svg), "Short &amp; long", all = FALSE)

  drawn <- tempfile(fileext = ".pdf")
  pdf(drawn)
  plot(fit, "series")
  dev.off()
  expect_match(readLines(drawn, skipNul = TRUE), "/Subtype /Image", all = FALSE, useBytes = TRUE)
})
