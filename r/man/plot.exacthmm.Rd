\name{plot.exacthmm}
\alias{plot.exacthmm}
\alias{plot.exacthmm_result}
\alias{plot.exacthmm_table}
\alias{as.data.frame.exacthmm_result}
\alias{as.data.frame.exacthmm_table}
\alias{print.exacthmm_result}
\alias{[.exacthmm_table}
\title{Figures and Tables of Results}
\description{
A figure is drawn on the current device as an image. For a paper, give a \code{file} that ends in
\file{.pdf} or \file{.svg}, which hold vectors and text.
}
\usage{
\method{plot}{exacthmm}(x, type = NULL, ...)
\method{plot}{exacthmm_result}(x, type = NULL, ..., main = NULL, xlab = NULL, ylab = NULL,
     sub = NULL, file = NULL)
\method{as.data.frame}{exacthmm_result}(x, ..., table = NULL)
}
\arguments{
  \item{x}{A fit, a decoding, a forecast or another result.}
  \item{type}{A fit has \code{"parameters"}, \code{"transitions"}, \code{"distribution"} and
    \code{"effects"}. A fit or a decoding has \code{"series"} and \code{"index"}. A forecast has
    \code{"series"} and \code{"distribution"}, and a check \code{"residuals"} and \code{"predictive"}.}
  \item{main, xlab, ylab, sub}{The title, the axis labels and the footer. \code{""} leaves one out.}
  \item{file}{A path that ends in \file{.svg}, \file{.png} or \file{.pdf}.}
  \item{table}{In place of the main table, \code{"distribution"} of a forecast or \code{"predictive"} of a check.}
  \item{\dots}{For a fit, the labels and the file.}
}
\value{
\code{plot} gives \code{x}, invisibly.
}
\examples{
geyser <- read.csv(system.file("extdata", "geyser.csv", package = "exacthmm"))
fit <- exact_hmm(long ~ 1, geyser[1:60, ])
plot(fit, "transitions", main = "Old Faithful")
plot(forecast(fit, 5), file = tempfile(fileext = ".pdf"))
}
