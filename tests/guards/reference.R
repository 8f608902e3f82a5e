# The analyses of variance and the effect sizes that the tests in this folder compare with. From this folder:
#     python studies.py | LC_ALL=C.UTF-8 Rscript reference.R > reference.json
suppressMessages({library(afex); library(car); library(effectsize); library(jsonlite)})
options(contrasts = c("contr.sum", "contr.poly"))
input <- file("stdin")
cases <- fromJSON(readLines(input), simplifyDataFrame = FALSE)
close(input)

# For each effect: F, its uncorrected dfs, the mean squared error, and Greenhouse and Geisser's epsilon.
effects_of <- function(d, within, type) {
  grouped <- length(unique(d$group)) > 1
  if (!length(within)) {
    # Type II tests the intercept at the weighted mean of the groups, and Type III at the unweighted one.
    design <- if (grouped) model.matrix(~ factor(group), d)[, -1, drop = FALSE]
    if (grouped && type == 2) design <- scale(design, scale = FALSE)
    t <- Anova(if (grouped) lm(d$y ~ design) else lm(d$y ~ 1), type = 3)
    error <- nrow(t)
    rows <- cbind(t$`F value`, t$Df, t$Df[error], t$`Sum Sq`[error] / t$Df[error], 1)[-error, , drop = FALSE]
    rownames(rows) <- c("(Intercept)", if (grouped) "group")
    return(rows)
  }
  fit <- suppressMessages(aov_ez("participant", "y", d, between = if (grouped) "group", within = within, type = type))
  plain <- suppressWarnings(anova(fit, correction = "none", intercept = TRUE))
  corrected <- suppressWarnings(anova(fit, correction = "GG", intercept = TRUE))
  epsilon <- corrected$`num Df` / plain$`num Df`
  # car gives no epsilon where there are fewer people than contrasts, though Box's formula holds there too.
  for (term in names(which(fit$Anova$singular))) {
    roots <- Re(eigen(solve(crossprod(fit$Anova$P[[term]]), fit$Anova$SSPE[[term]]))$values)
    epsilon[rownames(plain) == term] <- sum(roots)^2 / (length(roots) * sum(roots^2))
  }
  rows <- cbind(plain$F, plain$`num Df`, plain$`den Df`, plain$MSE, epsilon)
  rownames(rows) <- rownames(plain)
  rows
}

labelled <- function(rows, measure, suffix = NULL) {
  terms <- lapply(strsplit(rownames(rows), ":"), function(term) c(setdiff(term, "(Intercept)"), suffix))
  labels <- paste0(measure, ": ", sapply(terms, paste, collapse = " × "))
  setNames(asplit(unname(rows), 1), labels)[lengths(terms) > 0]
}

# One orthonormal polynomial of `time` (0 is the constant) in each cell of the other factors.
contrast <- function(d, within, time, degree) {
  n <- max(d[[time]])
  weights <- cbind(1 / sqrt(n), poly(1:n, 2))[d[[time]], degree + 1]
  aggregate(list(y = d$y * weights), d[c("participant", "group", within)], sum)
}

without_single_cases <- function(d) {
  people <- tapply(d$participant, d$group, function(ids) length(unique(ids)))
  d[d$group %in% names(people)[people > 1], ]
}

mixed <- function(d, value, measure, within, type, time = NULL, omnibus = TRUE) {
  d$y <- d[[value]]
  d <- without_single_cases(d)
  if (max(d$session) > 1) within <- c("session", within)
  whole <- if (omnibus) effects_of(d, c(within, time), type) else effects_of(contrast(d, within, time, 0), within, type)
  rows <- labelled(whole, measure)
  for (degree in seq_len(2 * length(time))) {
    trend <- paste0(time, c(" (linear)", " (quadratic)")[degree])
    rows <- c(rows, labelled(effects_of(contrast(d, within, time, degree), within, type), measure, trend))
  }
  rows
}

# Each term of each stratum: after those before it or, if not `sequential`, after all the others.
stratified <- function(d, sequential) {
  d[c("linear", "quadratic")] <- contr.poly(3)[match(d$level, c("low", "moderate", "high")), ]
  d$occasion <- factor(paste(d$participant, d$session, d$block))
  terms <- list(`importance (linear)` = d$linear, `importance (quadratic)` = d$quadratic)
  if (length(unique(d$group)) > 1) {
    group <- model.matrix(~ factor(group), d)[, -1]
    terms <- c(list(group = group), terms, setNames(lapply(terms, `*`, group), paste("group ×", names(terms))))
  }
  columns <- setNames(terms, paste0("x", seq_along(terms)))
  strata <- c("between people", "blocks within a person", "cards within a block")
  rows <- list()
  for (term in seq_along(terms)) {
    order <- if (sequential) names(columns) else c(names(columns)[-term], names(columns)[term])
    formula <- reformulate(c(order, "Error(participant + occasion)"), "use")
    fit <- summary(suppressWarnings(aov(formula, c(d, columns))))
    for (stratum in 1:3) {
      t <- fit[[stratum]][[1]]
      at <- match(c(names(columns)[term], "Residuals"), trimws(rownames(t)))
      label <- paste0("use, ", strata[stratum], ": ", names(terms)[term])
      if (!anyNA(at)) rows[[label]] <- c(t$`F value`[at[1]], t$Df[at], t$`Mean Sq`[at[2]], 1)
    }
  }
  rows
}

lines <- sapply(cases, function(case) {
  blocks <- as.data.frame(case$blocks)
  weights <- as.data.frame(case$weights)
  ratings <- as.data.frame(case$ratings)
  type <- if (case$as_published) 2 else 3
  rows <- c(
    mixed(blocks, "score", "score by block", NULL, 3, "block"),
    mixed(blocks, "optimal", "optimal by block", NULL, type, "block"),
    mixed(weights, "weight", "weights", c("card", "source"), type, "trial", omnibus = FALSE),
    mixed(subset(weights, source == "utilization"), "weight", "utilization", "card", type, "trial", omnibus = FALSE),
    mixed(ratings, "probability", "probability", c("block", "card"), 3),
    stratified(without_single_cases(ratings), case$as_published)
  )
  values <- sapply(rows, function(row) toJSON(as.vector(row), digits = I(8)))
  name <- paste0(case$design, if (case$as_published) ", as published")
  paste0('"', name, '": {\n', paste0('  "', names(rows), '": ', values, collapse = ",\n"), "\n}")
})

first <- sin(1:9) + 0.8
second <- 2 * cos(1:12)
interval <- function(size) as.numeric(size[c(1, 3, 4)])
sizes <- list(
  g = interval(hedges_g(first, second)),
  d = interval(cohens_d(first, mu = 0.5)),
  eta = interval(F_to_eta2(9.5, 2.4, 31.2, alternative = "two.sided")),
  v = interval(cramers_v(rbind(c(20, 5, 9), c(7, 18, 11)), adjust = FALSE, alternative = "two.sided")),
  rank_biserial = rank_biserial(first, second)[[1]],
  epsilon = rank_epsilon_squared(list(first, second, first^2), ci = NULL)[[1]]
)
cat("{\n", paste0(lines, ",\n"), '"effect sizes": ', toJSON(sizes, digits = I(8)), "\n}\n", sep = "")
