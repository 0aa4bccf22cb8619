\name{count_paths}
\alias{count_paths}
\title{Hidden Paths by Sufficient Statistic}
\description{
The table behind an exact fit: how many hidden paths share each sufficient statistic.
}
\usage{
count_paths(fit)
}
\arguments{
  \item{fit}{A fit from \code{\link{exact_hmm}} or \code{\link{read_fit}}.}
}
\value{
A data frame with a column for each part of the statistic. The column \code{paths} is text, since the
counts pass what R's numbers hold exactly.
}
\examples{
counts <- count_paths(exact_hmm(c("a", "b", "b", "a", "b")))
sum(as.numeric(counts$paths)) == 2^5
}
