\name{check_fit}
\alias{check_fit}
\alias{select_models}
\alias{prior_sensitivity}
\alias{compare_mode}
\title{Check and Choose a Model}
\description{
\code{check_fit} gives posterior predictive checks, residuals and hold-out scores. \code{select_models}
ranks numbers of states and lengths of memory by evidence, with AIC and BIC. \code{prior_sensitivity}
gives the estimates under weaker and stronger priors. \code{compare_mode} puts the posterior mean beside
the maximum of the likelihood.
}
\usage{
check_fit(fit, hold_out = NULL)
select_models(fit, states = NULL, memory = NULL, state_memory = NULL, bic = NULL)
prior_sensitivity(fit, strengths = NULL)
compare_mode(fit)
}
\arguments{
  \item{fit}{A fit from \code{\link{exact_hmm}} or \code{\link{read_fit}}.}
  \item{hold_out}{The share of the data that is scored under a fit to the rest.}
  \item{states, memory, state_memory}{The values to try, in every combination. By default 1 to 3 states, and
    for symbols a memory of 0 and 1.}
  \item{bic}{Rank by the BIC that counts \code{"observations"} or \code{"sequences"}.}
  \item{strengths}{Multiples of the strength of the priors, by default 0.5 and 2.}
}
\value{
A list with the fields of the command line's JSON, which prints as tables. See
\code{\link{plot.exacthmm}} for its figures and data frames.
}
\examples{
geyser <- read.csv(system.file("extdata", "geyser.csv", package = "exacthmm"))
fit <- exact_hmm(long ~ 1, geyser[1:30, ])
select_models(fit, states = 1:2, memory = 0)
prior_sensitivity(fit)
compare_mode(fit)
as.data.frame(check_fit(fit), table = "predictive")
}
