# Data frames on their way to the library's reader, and its tables on their way back.

is_time <- function(x) {
  inherits(x, c("Date", "POSIXt"))
}

# Values as the library spells them.
labels_of <- function(x) {
  labels <- if (inherits(x, "POSIXt")) {
    time_labels(as.POSIXct(x))
  } else if (is.numeric(x)) {
    sprintf(ifelse((x %% 1) %in% 0, "%.0f", "%.15g"), as.double(x))
  } else {
    trimws(x)
  }
  replace(labels, is.na(x), NA)
}

# Dates if all are at midnight, and otherwise local times with their offsets.
time_labels <- function(x) {
  if (all(format(x, "%H%M%OS6") %in% c("000000.000000", NA))) {
    return(format(x, "%Y-%m-%d"))
  }
  # `format` cuts fractions off, so half a microsecond makes it round.
  sub(".000000", "", format(x + 5e-7, "%Y-%m-%dT%H:%M:%OS6%z"), fixed = TRUE)
}

zone_of <- function(x) {
  c(attr(x, "tzone"), "")[1]
}

encoded <- function(values, name) {
  if (!is.atomic(values) && !is_time(values)) {
    refuse("`", name, "` must have one value in each row", kind = "input")
  }
  # As text, an infinity reaches the reader, which names its row.
  is_plain <- is.numeric(values) && !any(is.infinite(values))
  cells <- if (is_plain) as.double(values) else labels_of(values)
  levels <- if (is.factor(values)) as_array(levels(values))
  list(name = name, values = as_array(cells), levels = levels)
}

# The columns with the ids, the times and so on, and the name of the one in each role.
roles_in <- function(design, data) {
  columns <- layout <- list()
  for (role in names(Filter(Negate(isFALSE), design$roles))) {
    expression <- design$roles[[role]]
    name <- if (is.name(expression)) as.character(expression) else sprintf("(%s)", role)
    values <- or_refuse(role, eval(expression, data, design$env))
    columns[[name]] <- if (length(values) == 1) rep(values, nrow(data)) else values
    layout[[role]] <- if (role %in% c("trials", "exposure")) as_array(name) else name
  }
  list(columns = columns, layout = c(layout, no_id = isFALSE(design$roles$id)))
}

check_lengths <- function(columns, rows) {
  for (name in names(columns)[lengths(columns) != rows]) {
    count <- length(columns[[name]])
    refuse("`", name, "` has ", count, " values for ", rows, " rows", kind = "input")
  }
}

# The library's frame for a design in some data, with what it takes to hand results back.
frame_of <- function(design, data) {
  predictors <- evaluated(all_predictors(design), data, design$env)
  predictors <- lapply(predictors, function(own) if (is.factor(own)) droplevels(own) else own)
  responses <- evaluated(design$responses, data, design$env)
  roles <- roles_in(design, data)
  columns <- c(responses, predictors, roles$columns)
  if (is.null(design$roles$id) || length(responses) == 0) {
    # The reader looks through the other columns for signs of a panel.
    columns <- c(columns, Filter(function(own) is.atomic(own) && is.null(dim(own)), data))
  }
  columns <- columns[!duplicated(names(columns))]
  check_lengths(columns, nrow(data))
  frame <- list(
    table = unname(Map(encoded, columns, names(columns))), time_step = design$time_step,
    column = if (length(responses) == 1) names(responses)
  )
  in_role <- function(role) if (role %in% names(roles$layout)) columns[[roles$layout[[role]]]]
  list(
    frame = present(c(frame, roles$layout)), rows = nrow(data), ids = unique(in_role("id")),
    responses = lapply(responses, `[`, 0), time = in_role("time")[0]
  )
}

table_of <- function(json) {
  data.frame(from_json(json), check.names = FALSE)
}

# Symbols in the type of the column that they came from, which `like` is an empty copy of.
symbols_like <- function(values, like) {
  if (is.factor(like)) {
    factor(values, trimws(levels(like)), levels(like), ordered = is.ordered(like))
  } else if (is.null(like)) {
    utils::type.convert(values, as.is = TRUE, na.strings = character())
  } else {
    as.vector(values, if (is.numeric(like)) "numeric" else typeof(like))
  }
}

times_like <- function(values, like) {
  if (!all(grepl("^\\d{4}-\\d\\d-\\d\\d", values))) {
    return(if (is.numeric(like)) as.numeric(values) else values)
  }
  if (all(nchar(values) == nchar("2000-01-31"))) {
    return(if (inherits(like, "POSIXt")) as.POSIXct(values, zone_of(like)) else as.Date(values))
  }
  zone <- if (is.null(like)) "UTC" else zone_of(like)
  written_in <- if (all(endsWith(values, "Z"))) "UTC" else zone
  structure(as.POSIXct(values, written_in, format = "%Y-%m-%dT%H:%M:%OS"), tzone = zone)
}

# A table with the ids, times and labels in the types that they came in.
restored <- function(table, origin) {
  if (!is.null(table[["sequence"]]) && !is.null(origin$ids)) {
    table$sequence <- origin$ids[match(table$sequence, labels_of(origin$ids))]
  }
  for (name in intersect(c("time", "after"), names(table))) {
    table[[name]] <- times_like(table[[name]], origin$time)
  }
  # Other tables have statistics in `observed`, or the values of all responses.
  if (is.null(table[["state"]])) {
    return(table)
  }
  responses <- as.list(origin$responses)
  likes <- list(observed = if (length(responses) > 0) responses[[1]])
  if (length(responses) > 1) {
    is_decoding <- !is.null(table[["likeliest"]])
    if (is_decoding) names(responses) <- sprintf("responses[%s]", names(responses))
    likes <- c(likes, responses)
  }
  for (name in intersect(names(likes), names(table))) {
    table[[name]] <- symbols_like(table[[name]], likes[[name]])
  }
  table
}

# For each row of the user's data, its row in a table of the library's steps.
places_in <- function(table, fit) {
  steps <- table_of(ask_fit(fit, list(steps = list(first = fit$origin$first))))
  places <- match(paste(steps$sequence, steps$time), paste(table$sequence, table$time))
  origin <- fit$origin
  if (is.null(origin$rows)) places else places[match(seq_len(origin$rows), origin$row_of_step)]
}
