\name{write_fit}
\alias{write_fit}
\alias{read_fit}
\title{Keep a Fit in a File}
\description{
The file is the one that the command line writes with \code{--save} and Python with \code{save}, and each
reads the others'. It holds the data and the settings. Unlike \code{saveRDS}, it does not keep the formula
or the order of the rows.
}
\usage{
write_fit(fit, file)
read_fit(file, max_memory = NULL)
}
\arguments{
  \item{fit}{A fit from \code{\link{exact_hmm}} or \code{\link{read_fit}}.}
  \item{file}{A path.}
  \item{max_memory}{The bytes allowed.}
}
\value{
\code{read_fit} gives the fit, and \code{write_fit} the path, invisibly.
}
\examples{
geyser <- read.csv(system.file("extdata", "geyser.csv", package = "exacthmm"))
fit <- exact_hmm(long ~ 1, geyser[1:60, ])
file <- write_fit(fit, tempfile(fileext = ".json"))
identical(coef(read_fit(file)), coef(fit))
}
