\name{mode_study}
\alias{mode_study}
\title{A Simulation Study of the Mean against the Mode}
\description{
Simulates sequences, estimates each by the posterior mean and by maximum likelihood, and measures how far
both are from the truth.
}
\usage{
mode_study(truth = NULL, lengths = NULL, replicates = NULL, sequences = 1, size = NULL, ...)
}
\arguments{
  \item{truth}{A list of settings of \code{\link{exact_hmm}} that fixes every parameter. By default each
    replicate draws a model of two states and two symbols.}
  \item{lengths}{The lengths to try.}
  \item{replicates}{The number of data sets of each length.}
  \item{sequences}{The number of sequences in each.}
  \item{size}{The trials or the exposure of each step.}
  \item{\dots}{Settings of the fits, as for \code{\link{exact_hmm}}.}
}
\value{
A list with the fields of the command line's JSON, which prints as tables. See
\code{\link{plot.exacthmm}} for its figures and data frames.
}
\examples{
truth <- list(family = "poisson", fixed = list(
  start = c(0.5, 0.5), transition = rbind(c(0.9, 0.1), c(0.2, 0.8)), rate = c(1, 5)
))
mode_study(truth, lengths = 15, replicates = 10)
}
