\name{exact_hmm}
\alias{exact_hmm}
\alias{exacthmm}
\title{Fit a Hidden Markov Model}
\description{
Gives the posterior means of the parameters, with intervals and the evidence. They are exact where the
hidden paths can be counted within the budget. Otherwise they come from quadrature or sampling, and
carry their error. \code{method = "baum-welch"} gives maximum likelihood.
}
\usage{
exact_hmm(formula, data = NULL, states = NULL, family = NULL, transition = ~1,
          id = NULL, time = NULL, ..., start = ~1, trials = NULL, exposure = NULL,
          known = NULL, frequency = NULL, time_step = NULL)
}
\arguments{
  \item{formula}{\code{response ~ covariates}, or a vector with one sequence. Factors, text and logical
    values give each group its own emission parameters, and numbers are regressed on. Each group has
    its own slopes too, and several factors are crossed, so \code{x + group} is \code{x * group} in
    \code{glm}. Intercepts are at the means of the numbers. \code{cbind(a, b)} gives several responses, or successes and failures if the family is
    binomial. \code{offset(log(x))} gives a Poisson exposure.}
  \item{data}{A data frame with a row for each step. \code{NA} in a response is a missing observation, over
    which time moves on.}
  \item{states}{The number of hidden states, 2 by default. They are numbered from 0 in every interface.}
  \item{family}{\code{"categorical"} (the default), \code{"poisson"}, \code{"binomial"}, \code{"normal"},
    \code{"negative-binomial"}, \code{"gamma"}, \code{"multivariate-normal"} or \code{"multinomial"}, or
    one for each response. \code{poisson()}, \code{binomial()}, \code{gaussian()} and \code{Gamma()} work
    too. Regressions use the logit link for probabilities, and the log link for positive means, those of
    \code{Gamma()} included. A binomial response without trials is categorical.}
  \item{transition}{Covariates of the transitions. The transition into a step uses that step's values.}
  \item{id}{The column that tells the sequences apart. Data that look like a panel are refused without
    it, unless it is \code{FALSE}.}
  \item{time}{The column of numbers or dates to sort by. A skipped time is a missing observation.}
  \item{\dots}{The settings below.}
  \item{start}{Covariates of the first state, or \code{"uniform"} or \code{"stationary"}.}
  \item{trials, exposure}{The binomial trials or the Poisson exposure: a column, or one number.}
  \item{known}{A column of hidden states by number or name, with \code{NA} where they are unknown.}
  \item{frequency}{A column that says how many times each sequence occurred.}
  \item{time_step}{The time from one step to the next, such as \code{1} or \code{"month"}. By default it is inferred.}
}
\section{Settings}{
They are the options of the \code{exact-hmm} command line, with \code{_} for \code{-}.
\describe{
  \item{\code{method}}{\code{"auto"}, \code{"exact"}, \code{"quadrature"}, \code{"sample"},
    \code{"baum-welch"} or \code{"direct"}.}
  \item{\code{level}, \code{seed}}{The probability within each interval, and the seed of any sampling or
    search. A fit does not depend on \code{set.seed}.}
  \item{\code{max_memory}, \code{max_seconds}}{The bytes allowed, and the nominal seconds of
    deterministic work before \code{"auto"} samples.}
  \item{\code{state_names}, \code{order}}{Names for the states, and what puts them in order:
    \code{"matched"}, \code{"emission"}, \code{"emission:SYMBOL"}, \code{"sd"}, \code{"persistence"} or
    \code{"none"}.}
  \item{\code{symbols}}{The alphabet. By default the levels of a factor, or else the values seen.}
  \item{\code{memory}, \code{state_memory}, \code{mtd}, \code{condition_on}}{How many earlier symbols and
    states a step depends on, whether through a mixture transition distribution, and how many first
    steps are conditioned on.}
  \item{\code{shared_path}}{Whether all sequences follow one hidden path.}
  \item{\code{covariance_type}, \code{zero_inflated}, \code{tie}}{\code{"full"}, \code{"diagonal"},
    \code{"spherical"} or \code{"tied"}; a further mass at zero; and emission parameters that all states
    share, such as \code{"sd"}.}
  \item{\code{fixed}, \code{initial}, \code{prior}}{Lists of values, starting values and prior weights by
    name, such as \code{list("transition[1,0]" = 0)}. A matrix has a row for each state, names on
    values, rows or columns are matched, and \code{NA}
    leaves an entry as it is.}
  \item{\code{prior_stay}, \code{prior_switch}, \code{prior_emission}}{Dirichlet weights.}
  \item{\code{prior_rate}, \code{prior_range}, \code{prior_normal}, \code{prior_mean},
    \code{prior_slope}}{The priors of other parameters. By default they are weak and scaled to the data.}
  \item{\code{starts}, \code{max_iterations}, \code{tolerance}, \code{winner}, \code{floor}, \code{min_sd},
    \code{bootstrap}}{The search for a maximum, and the replicates behind its intervals.}
}
}
\section{Conditions}{
Errors have the class \code{exacthmm_error}, and one of \code{exacthmm_input_error},
\code{exacthmm_argument_error}, \code{exacthmm_too_large_error} and \code{exacthmm_unavailable_error}. A
fit that has not converged gives an \code{exacthmm_convergence_warning}. Notes on the data are messages.
}
\value{
An object of class \code{exacthmm}, which survives \code{saveRDS}. See \code{\link{coef.exacthmm}},
\code{\link{decode}}, \code{\link{forecast.exacthmm}}, \code{\link{check_fit}} and \code{\link{plot.exacthmm}}.
}
\examples{
geyser <- read.csv(system.file("extdata", "geyser.csv", package = "exacthmm"))
exact_hmm(long ~ 1, geyser[1:60, ])

trial <- read.csv(system.file("extdata", "trial.csv", package = "exacthmm"))
exact_hmm(symptoms ~ 1, trial, transition = ~arm, id = patient, time = week,
          state_names = c("well", "ill"),
          fixed = list(start = c(0, 1), emission = rbind(c(0.9, 0.1), c(0.1, 0.9))))
}
