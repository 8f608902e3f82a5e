# lme4's fits of the studies in studies.py. From this folder, with WPT.rda in the folder CUELENS_TEST_DATA:
#     python studies.py | Rscript reference.R > reference.json
suppressMessages({library(lme4); library(emmeans); library(jsonlite)})
options(contrasts = c("contr.sum", "contr.poly"))
input <- file("stdin")
studies <- fromJSON(readLines(input))
close(input)

formulas <- list(
  amnesia = optimal ~ group * time + (time | participant),
  singular = optimal ~ group * time + (time | participant),
  factorial = optimal ~ dose * site * time + (time | participant),
  covariate = optimal ~ (dose + age) * time + (time | participant),
  crossover = optimal ~ (med + period) * time + (time + med | participant)
)
# By default glmer stops its inner search early, which moves the log likelihood in the third decimal.
control <- glmerControl(optimizer = "bobyqa", tolPwrss = 1e-12, optCtrl = list(rhoend = 1e-8, maxfun = 1e5))

values_of <- function(name) {
  d <- as.data.frame(studies[[name]], stringsAsFactors = TRUE)
  d$period <- factor(d$session)
  if (!is.null(d$age)) d$age <- d$age - mean(d$age[!duplicated(d$participant)])
  fit <- glmer(formulas[[name]], d, binomial, control = control)
  values <- list(
    term = names(fixef(fit)), estimate = fixef(fit), se = sqrt(diag(as.matrix(vcov(fit)))),
    covariance = VarCorr(fit)$participant[, ], log_likelihood = unbox(c(logLik(fit))), singular = unbox(isSingular(fit))
  )
  compared <- switch(name, factorial = "site", crossover = "med", covariate = "dose", "group")
  pairs <- summary(pairs(suppressMessages(emmeans(fit, compared, at = list(time = 0, age = 0)))))
  c(values, list(contrast = as.character(pairs$contrast), difference = pairs$estimate))
}
cat(toJSON(sapply(names(formulas), values_of, simplify = FALSE), digits = 6, pretty = TRUE), "\n", sep = "")
