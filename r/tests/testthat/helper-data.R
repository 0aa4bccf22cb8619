example_data <- function(name) {
  utils::read.csv(system.file("extdata", paste0(name, ".csv"), package = "exacthmm"))
}

geyser <- example_data("geyser")
quakes <- example_data("earthquakes")
trial <- example_data("trial")

# Everyone starts ill, and a report is wrong one time in ten.
enrolled <- list(start = c(0, 1), emission = rbind(c(0.9, 0.1), c(0.1, 0.9)))
