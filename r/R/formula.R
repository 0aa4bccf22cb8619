# From formulas and families to a design: the expressions that give each column of the model.

family_names <- c(
  gaussian = "normal", Gamma = "gamma", poisson = "poisson", binomial = "binomial"
)

# The library's name for a family, which may be given as `glm` takes it.
family_name <- function(family) {
  if (is.function(family)) family <- family()
  if (!inherits(family, "family")) {
    return(if (isTRUE(family %in% names(family_names))) family_names[[family]] else family)
  }
  if (!family$family %in% names(family_names)) {
    refuse("there is no family ", family$family, "; see ?exact_hmm")
  }
  link <- switch(family$family, gaussian = "identity", binomial = "logit", "log")
  # The default link of Gamma() is the inverse, which matters only in a regression.
  if (!family$link %in% c(link, if (family$family == "Gamma") "inverse")) {
    refuse("the ", family$family, " family takes only the ", link, " link")
  }
  family_names[[family$family]]
}

families_of <- function(family) {
  is_one <- is.function(family) || inherits(family, "family")
  unlist(lapply(if (is_one) list(family) else family, family_name))
}

named_by_text <- function(expressions) {
  given <- as.character(names(expressions))[seq_along(expressions)]
  texts <- vapply(expressions, function(own) deparse1(own, backtick = FALSE), "")
  stats::setNames(expressions, ifelse(is.na(given) | given == "", texts, given))
}

# The expressions on the left of a formula. Those in `cbind` stay apart, so factors stay factors.
responses_of <- function(formula) {
  left <- formula[[2]]
  is_several <- is.call(left) && identical(left[[1]], quote(cbind))
  named_by_text(if (is_several) as.list(left)[-1] else list(left))
}

# The expressions on the right of a formula, with what `poly` or `scale` found in the data.
predictors_of <- function(formula, data, argument) {
  if (!inherits(formula, "formula")) refuse("`", argument, "` must be a formula, such as ~ x")
  if ("." %in% all.vars(formula)) refuse("`", argument, "` must name its covariates, without a dot")
  terms <- stats::delete.response(stats::terms(formula))
  if (argument != "formula" && !is.null(attr(terms, "offset"))) {
    refuse("`", argument, "` takes no offset")
  }
  if (any(attr(terms, "order") > 1) || attr(terms, "intercept") == 0) {
    refuse(
      "`", argument, "` takes a sum of terms with an intercept. ",
      "Factors are always crossed, and I(x * z) is a product of numbers"
    )
  }
  labels <- attr(terms, "term.labels")
  if (length(labels) == 0) {
    return(list())
  }
  kept <- stats::reformulate(labels, env = environment(formula))
  frame <- or_refuse(argument, stats::model.frame(kept, data, na.action = stats::na.pass))
  stats::setNames(as.list(attr(attr(frame, "terms"), "predvars"))[-1], names(frame))
}

# The exposure that the offsets of a formula stand for.
exposure_of <- function(formula, data) {
  terms <- stats::terms(formula, data = data)
  offsets <- as.list(attr(terms, "variables"))[-1][attr(terms, "offset")]
  add <- function(sum, own) call("+", sum, own)
  if (length(offsets) > 0) call("exp", Reduce(add, lapply(offsets, `[[`, 2)))
}

# Gives an error in finding a variable the class of our own.
or_refuse <- function(argument, value) {
  tryCatch(value, error = function(error) {
    refuse("`", argument, "`: ", conditionMessage(error), kind = "input")
  })
}

# The expression for a column that is given as a name, as text or as a one-sided formula.
role_of <- function(expression, data, env, argument) {
  value <- or_refuse(argument, eval(expression, data, env))
  if (inherits(value, "formula")) {
    return(value[[2]])
  }
  if (is.null(value) || identical(value, FALSE)) {
    return(value)
  }
  if (is.character(value) && length(value) == 1 && nrow(data) > 1) {
    return(as.name(value))
  }
  expression
}

# An expression with the values of its variables that are not columns, so that it works anywhere.
in_terms_of <- function(expression, data, env) {
  if (!is.language(expression)) {
    return(expression)
  }
  is_free_of_data <- is.call(expression) && deparse1(expression[[1]]) %in% c("$", "[[")
  if (is_free_of_data || !any(all.vars(expression) %in% names(data))) {
    return(or_refuse(deparse1(expression), eval(expression, env)))
  }
  outside <- setdiff(all.vars(expression), names(data))
  do.call(substitute, list(expression, mget(outside, env, inherits = TRUE)))
}

# `caller` is where the expressions in `roles` were written.
design_of <- function(formulas, data, families, roles, caller) {
  formula <- formulas$emission
  if (length(formula) != 3) refuse("`formula` needs a response, as in y ~ 1")
  responses <- responses_of(formula)
  roles <- lapply(roles, in_terms_of, data, caller)
  if (identical(unname(families), "binomial") && is.null(roles$trials)) {
    if (length(responses) == 2) {
      # As in glm, the columns are successes and failures.
      roles$trials <- call("+", responses[[1]], responses[[2]])
      responses <- responses[1]
    } else {
      families <- "categorical"
    }
  }
  if (!is.null(exposure <- exposure_of(formula, data))) {
    if (!is.null(roles$exposure)) refuse("give an offset or `exposure`, not both")
    roles$exposure <- exposure
  }
  arguments <- sub("emission", "formula", names(formulas))
  list(
    responses = responses, families = families, roles = roles, env = environment(formula),
    predictors = Map(predictors_of, formulas, list(data), arguments)
  )
}

all_predictors <- function(design) {
  Reduce(c, design$predictors, list())
}

# The values of some expressions. One that gives a matrix has a column for each of its own.
evaluated <- function(expressions, data, env) {
  spread <- function(expression, name) {
    value <- or_refuse(name, eval(expression, data, env))
    if (NCOL(value) == 1) {
      return(stats::setNames(list(if (is.matrix(value)) value[, 1] else value), name))
    }
    keys <- if (is.null(colnames(value))) seq_len(ncol(value)) else colnames(value)
    stats::setNames(as.list(as.data.frame(unclass(value))), paste0(name, keys))
  }
  do.call(c, c(list(list()), unname(Map(spread, expressions, names(expressions)))))
}

# The library's description of the covariates of one part. Factors group, and numbers regress.
described_part <- function(part, design, data) {
  columns <- evaluated(design$predictors[[part]], data, design$env)
  for (name in names(Filter(is_time, columns))) {
    refuse("`", name, "` holds dates, so wrap it in as.numeric() or factor()")
  }
  is_number <- vapply(columns, is.numeric, TRUE)
  if (any(is_number) && !all(is_number)) {
    message("Each group has its own slopes, like x * group in glm")
  }
  lists <- list(as_array(names(columns)[is_number]), as_array(names(columns)[!is_number]))
  stats::setNames(lists, paste0(part, c("_on", "_by")))
}

# One family for all responses, or one for each in their order.
families_for <- function(responses, families) {
  if (!is.null(names(families))) {
    if (!setequal(names(families), responses)) {
      refuse("the names in `family` must be those of the responses: ", toString(responses))
    }
    families <- families[responses]
  }
  if (length(families) > 1 && length(families) != length(responses)) {
    refuse("`family` has ", length(families), " values for ", length(responses), " responses")
  }
  unname(families)
}

described <- function(design, data) {
  settings <- do.call(c, lapply(names(design$predictors), described_part, design, data))
  responses <- names(evaluated(design$responses, data, design$env))
  families <- families_for(responses, design$families)
  if (length(responses) > 1) {
    own <- if (length(families) > 1) families else list(NULL)
    response <- function(name, family) present(list(column = name, family = family))
    settings$responses <- unname(Map(response, responses, own))
  }
  c(settings, list(family = if (length(families) == 1) families))
}
