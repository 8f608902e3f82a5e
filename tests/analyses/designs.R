# What test_designs_against_r.py compares with. From the project's root:
#     PYTHONPATH=tests python tests/analyses/test_designs_against_r.py | Rscript tests/analyses/designs.R > tests/analyses/designs.json
suppressMessages({library(afex); library(car); library(emmeans); library(jsonlite)})
options(contrasts = c("contr.sum", "contr.poly"))
afex_options(emmeans_model = "multivariate")
input <- file("stdin")
tables <- lapply(fromJSON(readLines(input)), as.data.frame, stringsAsFactors = TRUE)
close(input)
tables <- lapply(tables, function(d) data.frame(lapply(d, function(x) if (is.character(x)) factor(x) else x)))

# The estimate, the ends of its unadjusted interval, and p, for each contrast.
estimates <- function(contrasts, adjust = "none") {
  ends <- confint(contrasts, adjust = "none")
  unname(cbind(ends$estimate, ends$lower.CL, ends$upper.CL, summary(contrasts, adjust = adjust)$p.value))
}
difference <- function(fit, ...) estimates(contrast(emmeans(fit, c(...)), interaction = "pairwise"))
follow_ups <- function(fit, name) estimates(pairs(emmeans(fit, name)), "holm")
# F, both df and p for each term.
f_tests <- function(fit) {
  t <- anova(fit, correction = "GG")
  setNames(asplit(unname(cbind(t$F, t$`num Df`, t$`den Df`, t$`Pr(>F)`)), 1), rownames(t))
}
ez <- function(d, ...) suppressWarnings(suppressMessages(aov_ez("participant", "earned", d, ...)))
out <- list()

fit <- ez(tables$factorial, between = c("stress", "load"))
out$factorial <- list(
  tests = f_tests(fit), stress = difference(fit, "stress"), load = difference(fit, "load"),
  `stress:load` = difference(fit, "stress", "load"),
  cells = unname(with(tables$factorial, t(sapply(split(earned, list(load, stress)), function(y) {
    c(mean(y), sd(y), length(y), t.test(y)$conf.int)
  }))))
)
fit <- ez(tables$two_by_three, between = c("stress", "dose"))
out$two_by_three <- list(tests = f_tests(fit), stress = difference(fit, "stress"), dose = follow_ups(fit, "dose"))

fit <- lm(earned ~ group + age + site, tables$ancova)
out$ancova <- list(group = difference(fit, "group"), F = Anova(fit, type = 3)["group", "F value"])

fit <- ez(tables$mixed, between = "group", within = "day")
out$mixed <- list(tests = f_tests(fit), group = difference(fit, "group"), day = follow_ups(fit, "day"))
d <- transform(tables$mixed, age = age - mean(age))
out$mixed_ancova <- list(tests = f_tests(ez(d, between = "group", within = "day", covariate = "age", factorize = FALSE)))

fit <- ez(tables$two_within, between = "group", within = c("cue", "load"))
out$two_within <- list(
  tests = f_tests(fit), cue = difference(fit, "cue"), `cue:load` = difference(fit, "cue", "load"),
  `group:cue:load` = difference(fit, "group", "cue", "load")
)

# With the order as a between factor, its interaction with the drug is the period.
fit <- ez(tables$crossover, between = "order", within = "med")
drug <- pairs(emmeans(fit, "med"))
out$crossover <- list(med = estimates(drug), tost = test(drug, delta = 0.04, side = "equivalence")$p.value)
fit <- ez(tables$crossover_groups, between = c("group", "order"), within = "med")
out$crossover_groups <- list(
  med = difference(fit, "med"), `group:med` = difference(fit, "group", "med"),
  group = difference(ez(tables$crossover_groups, between = "group", within = "med"), "group")
)
fit <- lm(earned ~ participant + factor(session) + med, tables$latin_square)
t <- Anova(fit)
out$latin_square <- list(
  overall = c(t["med", "F value"], t["med", "Pr(>F)"]), med = follow_ups(fit, "med")
)

# The change from the first of four blocks to the last, along each person's straight line.
slopes <- sapply(split(tables$time, tables$time$participant), function(d) 3 * coef(lm(earned ~ block, d))[[2]])
fit <- lm(slopes ~ group, subset(tables$time, block == 1))
out$time <- list(time = estimates(contrast(emmeans(fit, "group"), list(c(0.5, 0.5)))), `group:time` = difference(fit, "group"))

controls <- lm(earned ~ age + site, subset(tables$case, group == "control"))
patient <- subset(tables$case, group == "patient")
predicted <- predict(controls, patient, interval = "prediction", se.fit = TRUE)
gap <- patient$earned - predicted$fit[c(1, 3, 2)]
out$case <- list(group = rbind(c(gap, 2 * pt(-abs(gap[1]) / sqrt(predicted$se.fit^2 + sigma(controls)^2), predicted$df))))

# Shrout and Fleiss's ICC(3,1) and ICC(3,k), from people's mean square within groups over the residual one.
icc <- function(d, single) {
  t <- anova(lm(earned ~ group * factor(occasion) + participant, d))
  df <- t[c("participant", "Residuals"), "Df"]
  f <- t["participant", "F value"] * c(1, 1 / qf(0.975, df[1], df[2]), qf(0.975, df[2], df[1]))
  if (single) (f - 1) / (f + 1) else 1 - 1 / f
}
out$retest <- icc(tables$retest, TRUE)
out$halves <- icc(tables$halves, FALSE)

shift <- function(first, second, exact) {
  test <- wilcox.test(first, second, conf.int = TRUE, exact = exact, tol.root = 1e-10)
  c(median(outer(first, second, "-")), test$conf.int, test$p.value)
}
out$shifts <- list(
  exact = shift(sin(1:6) + 0.9, cos(1:11), TRUE), normal = shift(sin(1:9) + 0.9, cos(1:16), FALSE),
  tied = shift(pmax(sin(1:9), 0) + 0.3, pmax(round(cos(1:16), 1), 0), FALSE)
)
lines <- sapply(out, toJSON, digits = I(9), auto_unbox = TRUE)
cat("{\n", paste0('"', names(out), '": ', lines, collapse = ",\n"), "\n}\n", sep = "")
