\name{decode}
\alias{decode}
\alias{predict.exacthmm}
\alias{draw_paths}
\alias{residuals.exacthmm}
\alias{simulate.exacthmm}
\title{Hidden States, Residuals and Replicates}
\description{
What a fit says of each step. A posterior has its parameters integrated out. Smoothed probabilities are
given all the data. Filtered ones are given the steps so far, with the parameters from all the data.
}
\usage{
decode(fit, newdata = NULL, sequence = NULL, ...)
\method{predict}{exacthmm}(object, newdata = NULL, type = c("state", "smoothed", "filtered"), ...)
draw_paths(fit, n = 1, seed = NULL)
\method{residuals}{exacthmm}(object, type = c("ordinary", "forecast"), ...)
\method{simulate}{exacthmm}(object, nsim = 1, seed = NULL, long = FALSE, ...)
}
\arguments{
  \item{fit, object}{A fit from \code{\link{exact_hmm}} or \code{\link{read_fit}}.}
  \item{newdata}{Other sequences. A maximum keeps its values, and a posterior takes them in beside its own.}
  \item{sequence}{The ids of the sequences to keep.}
  \item{type}{For \code{predict}, the best path or the probabilities. For \code{residuals}, normal
    pseudo-residuals given all other steps, or given the earlier ones.}
  \item{n, nsim}{The number of draws. Each has its own draw of the parameters.}
  \item{seed}{A seed for this call. By default it comes from R's generator, so \code{set.seed} applies.}
  \item{long}{Whether to give a row for each replicate and step, with the hidden states. Fits with
    several responses or with frequencies always do.}
  \item{\dots}{With \code{newdata}, names of its columns, such as \code{id = "patient"}. By default they are
    those of the fit; one from \code{read_fit} has none.}
}
\value{
\code{decode} and \code{draw_paths} give data frames with a row for each step, skipped times included.
\code{predict}, \code{residuals} and \code{simulate} follow the rows of the data, whatever their order.
\code{predict} gives a factor of states, or a matrix with a column for each.
}
\examples{
geyser <- read.csv(system.file("extdata", "geyser.csv", package = "exacthmm"))
fit <- exact_hmm(long ~ 1, geyser[1:60, ])
head(decode(fit))
table(predict(fit), geyser$long[1:60])
qqnorm(residuals(fit))
colMeans(simulate(fit, 5, seed = 1))
}
