"""The sources that a methods paragraph cites, by their keys."""

SOURCES = {
    "glvq": "Sato A, Yamada K (1996). Generalized learning vector quantization. Advances in Neural Information "
    "Processing Systems 8, 423–429.",
    "grlvq": "Hammer B, Villmann T (2002). Generalized relevance learning vector quantization. Neural Networks "
    "15(8–9), 1059–1068.",
    "gmlvq": "Schneider P, Biehl M, Hammer B (2009). Adaptive relevance matrices in learning vector quantization. "
    "Neural Computation 21(12), 3532–3561.",
    "penalty": "Schneider P, Bunte K, Stiekema H, Hammer B, Villmann T, Biehl M (2010). Regularization in matrix "
    "relevance learning. IEEE Transactions on Neural Networks 21(5), 831–840; first as Machine Learning Reports "
    "02/2008.",
    "soft": "Seo S, Obermayer K (2003). Soft learning vector quantization. Neural Computation 15(7), 1589–1604.",
    "nafes": "Otoo NA (2023). Prototype-based feature selection with the Nafes package. Preprint, viXra:2309.0076.",
    "discriminant": "Hastie T, Buja A, Tibshirani R (1995). Penalized discriminant analysis. The Annals of Statistics "
    "23(1), 73–102.",
    "projection": "Piironen J, Paasiniemi M, Vehtari A (2020). Projective inference in high-dimensional problems: "
    "prediction and feature selection. Electronic Journal of Statistics 14(1), 2155–2197.",
    "centres": "Steyerberg EW, Harrell FE (2016). Prediction models need appropriate internal, internal-external, and "
    "external validation. Journal of Clinical Epidemiology 69, 245–247.",
    "knapp": "Knapp G, Hartung J (2003). Improved tests for a random effects meta-regression with a single covariate. "
    "Statistics in Medicine 22(17), 2693–2710.",
    "bootstrap": "Rubin DB (1981). The Bayesian bootstrap. The Annals of Statistics 9(1), 130–134.",
    "shuffles": "Westfall PH, Young SS (1993). Resampling-based multiple testing. Wiley.",
    "cox": "Cox DR (1972). Regression models and life-tables. Journal of the Royal Statistical Society B 34(2), "
    "187–220.",
    "odds": "McCullagh P (1980). Regression models for ordinal data. Journal of the Royal Statistical Society B 42(2), "
    "109–142.",
    "signs": "Lin DY, Wei LJ, Ying Z (1993). Checking the Cox model with cumulative sums of martingale-based "
    "residuals. Biometrika 80(3), 557–572.",
    "survival": "McLernon DJ, Giardiello D, Van Calster B, et al. (2023). Assessing performance and clinical "
    "usefulness in prediction models with survival outcomes: practical guidance for Cox proportional hazards models. "
    "Annals of Internal Medicine 176(1), 105–114.",
    "added": "Tibshirani RJ, Efron B (2002). Pre-validation and inference in microarrays. Statistical Applications in "
    "Genetics and Molecular Biology 1(1), 1.",
    "fdr": "Benjamini Y, Hochberg Y (1995). Controlling the false discovery rate: a practical and powerful approach "
    "to multiple testing. Journal of the Royal Statistical Society B 57(1), 289–300.",
}
