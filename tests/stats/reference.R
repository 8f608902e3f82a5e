# Writes reference.json, which test_against_r.py compares with: Rscript tests/stats/reference.R > tests/stats/reference.json
suppressMessages({library(afex); library(car); library(jsonlite)})
options(contrasts = c("contr.sum", "contr.poly"))
d <- expand.grid(card = 0:2, block = 0:3, id = 0:20)
d$group <- factor(ifelse(d$id < 5, "a", ifelse(d$id < 12, "b", "c")))
d$site <- factor(d$id %% 2)
d$y <- with(d, sin(id^2 + 3 * block * card + id * block) * (1 + block / 2) + cos(7 * id * card) + 0.3 * block + (id < 5) * card / 2)
d$level <- with(d, (id * 7 + block * block + card * (id %% 4 + 1) + (id * block) %% 5) %% 3)
f <- transform(d, id = factor(id), block = factor(block), card = factor(card))

table <- function(correction) {
  fit <- suppressMessages(aov_ez("id", "y", f, between = c("group", "site"), within = c("block", "card")))
  t <- anova(fit, correction = correction, es = "pes")
  data.frame(effect = rownames(t), F = t$F, df1 = t$`num Df`, df2 = t$`den Df`, p = t$`Pr(>F)`, pes = t$pes)
}
cells <- tapply(d$y, list(d$id, d$block), mean)
group <- d$group[d$block == 0 & d$card == 0]
trend <- function(k) Anova(lm(cells %*% contr.poly(4)[, k] ~ group), type = 3)$`F value`[1:2]
wilks <- summary(manova(cells ~ group), test = "Wilks")$stats[1, 2:6]

f$linear <- contr.poly(3)[d$level + 1, 1]
f$quadratic <- contr.poly(3)[d$level + 1, 2]
strata <- lapply(summary(aov(y ~ group * (linear + quadratic) + Error(id / block), f)), function(s) {
  list(F = head(s[[1]]$`F value`, -1), df = tail(s[[1]]$Df, 1))
})
a <- cells[group == "a", 4]; b <- cells[group == "c", 4]
welch <- t.test(a, b)
cat(toJSON(list(
  corrected = table("GG"), uncorrected = table("none"), linear = trend(1), quadratic = trend(2), wilks = unname(wilks),
  strata = unname(strata), welch = unname(c(welch$statistic, welch$parameter, welch$p.value, welch$conf.int)),
  wilcoxon = unname(unlist(wilcox.test(a, b)[c("statistic", "p.value")])),
  tost = max(t.test(a, b, mu = -2, alternative = "greater")$p.value, t.test(a, b, mu = 2, alternative = "less")$p.value),
  pearson = unname(unlist(cor.test(cells[, 1], cells[, 2])[c("estimate", "p.value", "conf.int")])),
  holm = p.adjust(c(0.01, 0.04, 0.03, 0.2), "holm")
), digits = 10, auto_unbox = TRUE))
