\name{coef.exacthmm}
\alias{coef.exacthmm}
\alias{print.exacthmm}
\alias{summary.exacthmm}
\alias{as.data.frame.exacthmm}
\alias{confint.exacthmm}
\alias{vcov.exacthmm}
\alias{nobs.exacthmm}
\alias{logLik.exacthmm}
\alias{tidy.exacthmm}
\alias{glance.exacthmm}
\alias{as_draws.exacthmm}
\alias{tidy}
\alias{glance}
\title{The Estimates of a Fit}
\description{
Estimates are posterior means with credible intervals, or a maximum with confidence intervals.
\code{logLik} is always at the maximum, where \code{AIC} and \code{BIC} are defined, so for a posterior it
searches for one.
}
\usage{
\method{coef}{exacthmm}(object, ...)
\method{print}{exacthmm}(x, ...)
\method{summary}{exacthmm}(object, level = NULL, ...)
\method{as.data.frame}{exacthmm}(x, ..., table = NULL)
\method{confint}{exacthmm}(object, parm, level = NULL, ...)
\method{vcov}{exacthmm}(object, ...)
\method{nobs}{exacthmm}(object, ...)
\method{logLik}{exacthmm}(object, ...)
\method{tidy}{exacthmm}(x, conf.level = NULL, ...)
\method{glance}{exacthmm}(x, ...)
\method{as_draws}{exacthmm}(x, ndraws = NULL, seed = NULL, derived = FALSE, ...)
}
\arguments{
  \item{object, x}{A fit from \code{\link{exact_hmm}} or \code{\link{read_fit}}.}
  \item{table}{\code{"differences"} for those between groups, in place of the parameters.}
  \item{parm}{The names or positions of some parameters.}
  \item{level, conf.level}{The probability within each interval. By default that of the fit.}
  \item{ndraws}{The number of draws: by default 4,000, or all of a sampler's if it kept fewer.
    Those of an exact fit are independent.}
  \item{seed}{A seed for this call. By default it comes from R's generator, so \code{set.seed} applies.}
  \item{derived}{Whether to draw the stationary distribution, the expected spells and the differences
    between states, in place of the parameters.}
  \item{\dots}{Not used.}
}
\value{
\code{summary} gives a list with the fields of the command line's JSON, such as \code{log_evidence} and
\code{parameters}. \code{tidy} and \code{glance} give data frames, and \code{as_draws} a
\code{draws_array} of the \pkg{posterior} package. The others give what their generics do.
}
\examples{
geyser <- read.csv(system.file("extdata", "geyser.csv", package = "exacthmm"))
fit <- exact_hmm(long ~ 1, geyser[1:60, ])
coef(fit)
confint(fit, "transition[0,0]", level = 0.9)
summary(fit)$log_evidence
glance(fit)
if (requireNamespace("posterior")) posterior::summarise_draws(posterior::as_draws(fit))
}
