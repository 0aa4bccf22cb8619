# Questions about the model of a fit: which one, how well it fits, and how much its prior matters.

result_of <- function(fit, question) {
  new_result(holding_of_fit(checked(fit), question), fit$origin)
}

select_models <- function(fit, states = NULL, memory = NULL, state_memory = NULL, bic = NULL) {
  choices <- list(
    states = as_array(states), memories = as_array(memory),
    state_memories = as_array(state_memory), bic = bic
  )
  result_of(fit, list(select = choices))
}

check_fit <- function(fit, hold_out = NULL) {
  result_of(fit, list(check = list(hold_out = hold_out)))
}

compare_mode <- function(fit) {
  result_of(fit, "compare")
}

prior_sensitivity <- function(fit, strengths = NULL) {
  result_of(fit, list(sensitivity = list(strengths = as_array(strengths))))
}

count_paths <- function(fit) {
  table_of(ask_fit(checked(fit), "count"))
}

mode_study <- function(truth = NULL, lengths = NULL, replicates = NULL, sequences = 1, size = NULL,
                       ...) {
  design <- list(
    arguments = settings_of(list(...)), truth = if (!is.null(truth)) settings_of(truth),
    lengths = if (!is.null(lengths)) as_array(lengths), replicates = replicates,
    sequences = sequences, size = size
  )
  new_result(holding(list(study = design)))
}
