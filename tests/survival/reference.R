# Writes reference.json: Rscript reference.R cohort.csv, where the file holds designs.cohort().
suppressMessages({library(survival); library(survey); library(MASS)})
d <- read.csv(commandArgs(TRUE)[1])
both <- function(fit) c(coef(fit), sqrt(diag(vcov(fit))))
tight <- glm.control(1e-14, 100)
design <- svydesign(~psu, strata = ~stratum, weights = ~w, data = d, nest = TRUE)
delayed <- coxph(Surv(entry, exit, died) ~ x + g, d, control = coxph.control(1e-11, 1e-12))
curve <- summary(survfit(Surv(entry, exit, died) ~ 1, d, conf.type = "log-log"), times = c(3, 10, 20))
weighted <- summary(survfit(Surv(entry, exit, died) ~ 1, d, weights = w, id = seq_len(nrow(d)), robust = TRUE), times = c(3, 10, 20))
linear <- svyglm(cost ~ holed + g, design)
counts <- glm.nb(count ~ x + g + offset(log(end)), d, control = glm.control(1e-12, 100))
costs <- glm(cost ~ x + g, Gamma("log"), d, control = tight)
figures <- list(
  cox = both(coxph(Surv(exit, died) ~ x + g, d, control = coxph.control(1e-11, 1e-12))),
  delayed = both(delayed),
  survey_cox = both(svycoxph(Surv(entry, exit, died) ~ x + g, design, control = coxph.control(1e-11, 1e-12))),
  checks = cox.zph(delayed)$table[, "chisq"],
  curve = with(curve, c(surv, std.err, lower, upper, n.risk)),
  weighted_curve = with(weighted, c(surv, std.err)),
  survey_rate = both(svyratio(~died, ~I(exit - entry), design)),
  survey_mean = both(svymean(~cost, design)),
  survey_linear = c(both(linear), linear$df.residual),
  survey_logistic = both(svyglm(died ~ x + g, design, family = quasibinomial, control = tight)),
  weights_alone = both(svyglm(count ~ x, svydesign(~1, weights = ~w, data = d), family = quasipoisson, control = tight)),
  negative_binomial = c(both(counts), 1 / counts$theta, AIC(counts)),
  gamma = c(both(costs), AIC(costs))
)
lines <- sprintf('"%s": [%s]', names(figures), sapply(figures, function(v) paste(signif(v, 10), collapse = ", ")))
writeLines(c("{", paste(lines, collapse = ",\n"), "}"), "reference.json")
