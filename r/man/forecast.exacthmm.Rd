\name{forecast.exacthmm}
\alias{forecast.exacthmm}
\alias{forecast}
\alias{draw_futures}
\title{Forecasts}
\description{
The distribution of the states and the observations after the end of a sequence, or draws of them.
}
\usage{
\method{forecast}{exacthmm}(object, h = NULL, newdata = NULL, sequence = NULL, size = NULL,
         scenario = NULL, at_least = NULL, ...)
draw_futures(fit, h = NULL, n = 1000, newdata = NULL, sequence = NULL, size = NULL,
             scenario = NULL, seed = NULL)
}
\arguments{
  \item{object, fit}{A fit from \code{\link{exact_hmm}} or \code{\link{read_fit}}.}
  \item{h}{The number of steps. By default the rows of \code{newdata}, or 1.}
  \item{newdata}{The covariates, with one row for all steps or one for each. One that the sequence
    never changes can be left out.}
  \item{sequence}{The id of the sequence to carry on. By default the last.}
  \item{size}{The trials or the exposure of the steps, unless \code{newdata} has them.}
  \item{scenario}{Hidden states to hold the steps in, by number or name.}
  \item{at_least}{Values whose upper tail probabilities are wanted.}
  \item{n}{The number of draws.}
  \item{seed}{A seed for this call. By default it comes from R's generator, so \code{set.seed} applies.}
  \item{\dots}{Not used.}
}
\value{
A data frame with a row for each step, or for each draw and step. Of a forecast,
\code{as.data.frame(x, table = "distribution")} has the probability of each count.
}
\examples{
quakes <- read.csv(system.file("extdata", "earthquakes.csv", package = "exacthmm"))
fit <- exact_hmm(count ~ 1, quakes[1:40, ], family = poisson, time = year)
forecast(fit, 3, at_least = 30)
futures <- draw_futures(fit, 5, n = 200, seed = 1)
quantile(tapply(futures$observed, futures$draw, sum))
}
