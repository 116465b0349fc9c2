# Writes the files beside it: Rscript make.R
i <- 1:12
study <- data.frame(
  dx = factor(rep(c("ill", "well"), 6), levels = c("well", "ill")),
  ferritin = structure(c(NA, i[-1] * 1.5), label = "Serum ferritin"),
  count = c(3L, NA, 1L, 8L, 9L, 4L, 7L, 2L, 6L, 5L, 3L, 30L),
  grade = factor(c(10, 20, 20, NA, 10, 10, 20, 20, 10, 10, 20, 20)),
  smokes = c(TRUE, TRUE, NA, FALSE, FALSE, TRUE, FALSE, FALSE, TRUE, TRUE, FALSE, FALSE),
  place = rep(c("Zürich", "Zürich", "Genève"), 4),
  seen = as.Date("2020-01-01") + c(NA, i[-1]),
  row.names = sprintf("P%02d", i)
)
labelled <- c("haven_labelled_spss", "haven_labelled", "vctrs_vctr", "double")
study$sex <- structure(c(1, 1, 2, 2, 9, 1, 2, 2, 1, 1, 2, 99), labels = c(male = 1, female = 2), na_values = 9,
                       na_range = c(90, Inf), class = labelled)
save(study, file = "gzip.rda")
save(study, file = "bzip2.rda", compress = "bzip2")
save(study, file = "ascii.rda", ascii = TRUE, compress = TRUE)
saveRDS(study, "xz.rds", compress = "xz")
saveRDS(study, "version2.rds", version = 2)

genes <- matrix(round(sin(1:36), 2), 3, dimnames = list(c("g1", "g2", "g3"), rownames(study)))
later <- study[1:8, ]
helper <- function(x) x + 1
parts <- list(genes = genes, note = "none")
save(study, later, helper, parts, file = "several.rda")
save(study, genes, file = "matrix_and_sheet.rda")

odd <- data.frame(dx = study$dx, a = sqrt(i), a = cos(i), falling = 12:1, check.names = FALSE)
odd$scaled <- scale(i %% 5)
odd$pair <- cbind(u = i %% 3 + 0.5, v = i %% 4 + 0.5)
odd$visits <- as.list(i)
odd$long <- structure((i %% 7 + 1) * 2^-1074, class = "integer64")
names(odd)[2:3] <- "a"
saveRDS(odd, "odd.rds")
saveRDS(helper, "function.rds")
saveRDS(data.frame(dx = rep(c("n\xe9gatif", "positif"), 6), a = sqrt(i)), "cp1252.rds", version = 2)
huge <- structure(list(a = 1:2e9, b = 1:2e9), class = "data.frame", row.names = c(NA, -2000000000L))
saveRDS(huge, "sequences.rds")
