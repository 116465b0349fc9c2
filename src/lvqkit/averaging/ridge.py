"""Ridge discriminants in closed form, for a grid of penalties and of scales for the columns."""

import numpy as np

from lvqkit._base.arrays import Array

PENALTIES = np.array([30, 10, 3, 1, 0.3, 0.1, 0.01, 0.001])
POWERS = (0, 1, 2)  # of a column's own effect size, in its scale
# The discriminants that hold best at a new centre: strong penalties, and no scale by the squared effect.
TRAVELS = np.outer([True, True, False, True], PENALTIES >= 1).ravel()
_PILOT = 3  # the place of the penalty 1, whose coefficients scale the adaptive ridge
_LEAST_UNEXPLAINED = 0.02  # of a column's variance, so that a perfect one does not silence all others


def ridge_directions(Z: Array, targets: Array, factors: Array) -> Array:
    """The coefficients of 32 ridge regressions, 32 x p x k, each scaled to a score of unit variance.

    With Z (n x p) and the targets M (n x k) as `Design.residuals`, and D a diagonal scale of mean square 1,

        B = D (D ZᵀZ D + λ p/n I)⁻¹ D ZᵀM.

    D is `factors` times each power of the columns' effect sizes, or times the size of their coefficients in a plain
    ridge (an adaptive ridge), which also keeps a column that matters only beside another.
    """
    n_rows, n_columns = Z.shape
    products = Z.T @ Z if n_columns < n_rows else None
    variances = np.einsum("ij,ij->j", Z, Z)
    effects = _effect_sizes(Z, targets, variances)
    paths = [_ridge_path(Z, products, targets, factors * effects**power) for power in POWERS]
    pilot = np.linalg.norm(paths[0][_PILOT], axis=1) * np.sqrt(variances)
    paths.append(_ridge_path(Z, products, targets, pilot))
    return np.concatenate(paths)


def _effect_sizes(Z: Array, targets: Array, variances: Array) -> Array:
    """Cohen's f of each column, √(R² / (1 − R²)), where R² is the share of its variance that the targets explain."""
    explained = np.einsum("kj,kj->j", targets.T @ Z, np.linalg.pinv(targets) @ Z)
    shares = np.maximum(explained, 0.0) / (variances + 1e-12)
    return np.sqrt(shares / np.maximum(1 - shares, _LEAST_UNEXPLAINED))


def _ridge_path(Z: Array, products: Array | None, targets: Array, scale: Array) -> Array:
    """The coefficients for every penalty, from one eigendecomposition of ZᵀZ (`products`), or else of ZZᵀ."""
    n_rows, n_columns = Z.shape
    scale = scale / np.sqrt(np.mean(scale**2) + 1e-300)
    penalties = PENALTIES[:, None, None] * n_columns / n_rows
    if products is not None:
        eigenvalues, vectors = np.linalg.eigh(products * np.outer(scale, scale))
        rotated = vectors.T @ (scale[:, None] * (Z.T @ targets)) / (eigenvalues[:, None] + penalties)
        coefficients = vectors @ rotated
        variances = (eigenvalues[:, None] * rotated**2).sum(axis=(1, 2))
    else:
        scaled = Z * scale
        eigenvalues, vectors = np.linalg.eigh(scaled @ scaled.T)
        rotated = vectors.T @ targets / (eigenvalues[:, None] + penalties)
        duals = np.hstack(list(vectors @ rotated))  # side by side, so that a wide table is read once
        coefficients = np.stack(np.hsplit(scaled.T @ duals, len(PENALTIES)))
        variances = (eigenvalues[:, None] ** 2 * rotated**2).sum(axis=(1, 2))
    deviations = np.sqrt(np.where(variances > 1e-24, variances, np.inf))
    return scale[:, None] * coefficients / deviations[:, None, None]
