# The library's figures, on R's device or in a file.

plot.exacthmm_result <- function(x, type = NULL, ..., main = NULL, xlab = NULL, ylab = NULL,
                                 sub = NULL, file = NULL) {
  chkDots(...)
  labels <- present(list(title = main, x_label = xlab, y_label = ylab, footer = sub))
  svg <- form_of(attr(x, "held"), list(figure = list(kind = type, labels = labels)))
  if (is.null(file)) {
    draw(svg)
  } else {
    ask(list(save_figure = list(svg = svg, path = path.expand(file))))
  }
  invisible(x)
}

plot.exacthmm_table <- plot.exacthmm_result

plot.exacthmm <- function(x, type = NULL, ...) {
  is_of_states <- isTRUE(type %in% c("series", "index"))
  plot(if (is_of_states) decode(x) else estimates_of(x), type = type, ...)
  invisible(x)
}

# The pixels across a figure on a vector device, and for each of another device's own.
vector_pixels <- 2700
oversampling <- 2

draw <- function(svg) {
  settings <- graphics::par(mar = rep(0, 4))
  on.exit(graphics::par(settings))
  graphics::plot.new()
  # Devices drop thin lines when they shrink an image much further.
  own <- diff(graphics::grconvertX(0:1, "npc", "device"))
  is_vector <- grepl("pdf|svg|postscript|_ps", names(grDevices::dev.cur()))
  raster <- raster_of(svg, as.integer(if (is_vector) vector_pixels else oversampling * own))
  graphics::plot.window(c(0, ncol(raster)), c(0, nrow(raster)), asp = 1, xaxs = "i", yaxs = "i")
  graphics::rasterImage(raster, 0, 0, ncol(raster), nrow(raster))
}
