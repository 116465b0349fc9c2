// What core/model.py and its steps compute, for one row. NaN is a missing value.
const sum = (values) => values.reduce((a, b) => a + b, 0);
const dot = (a, b) => sum(a.map((value, i) => value * b[i]));
const minus = (a, b) => a.map((value, i) => value - b[i]);
const column = (rows, i) => rows.map((row) => row[i]);
const observed = (values) => values.filter((value) => !Number.isNaN(value));
const onColumns = (change) => (step, x) => {
  const result = [...x];
  step.columns.forEach((place, i) => (result[place] = change(x[place], step, i)));
  return result;
};

function median(values) {
  const sorted = observed(values).sort((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

function interpolated(value, step, i) {
  const knots = column(step.knots, i), scores = column(step.scores, i), inside = Math.max(value, knots[0]);
  const k = knots.findIndex((knot) => knot > inside);
  if (k < 0) return Number.isNaN(value) ? NaN : scores.at(-1);
  return scores[k - 1] + (scores[k] - scores[k - 1]) * (inside - knots[k - 1]) / (knots[k] - knots[k - 1]);
}

function ranked(value, step, i) {
  const low = step.knots[0][i], high = step.knots.at(-1)[i];
  const beyond = (value - Math.min(Math.max(value, low), high)) / (high - low);
  return interpolated(value, step, i) + Math.sign(beyond) * Math.log1p(Math.abs(beyond));
}

function normalized(step, x) {
  let part = step.columns.map((place) => x[place]);
  if (!sum(observed(part))) throw new RangeError("The assay's values add up to zero");
  const total = sum(observed(part)) / sum(step.reference.filter((_, i) => !Number.isNaN(part[i])));
  const quotient = median(part.map((value, i) => (step.reference[i] > 0 ? value / step.reference[i] : NaN)));
  const level = step.method === "pqn" && quotient > 0 ? quotient : Number.isFinite(total) ? total : 1;
  part = part.map((value) => value / (level > 0 ? level : NaN));
  if (step.method === "clr") {
    const logs = part.map((value) => Math.log(Math.max(value, step.floor)));
    part = logs.map((value) => value - sum(observed(logs)) / observed(logs).length);
  }
  return onColumns((_, __, i) => part[i])(step, x);
}

function levelled(step, x) {
  const anchors = [...step.columns.keys()].filter((i) => step.anchors[i] && !Number.isNaN(x[step.columns[i]]));
  const cells = anchors.map((i) => x[step.columns[i]]), reference = anchors.map((i) => step.reference[i]);
  const offsets = observed(cells.map((value, k) =>
    (value === 0 ? NaN : step.are_logarithms ? value - reference[k] : Math.log(value / reference[k]))));
  const middle = step.method === "pqn" ? median(offsets) : sum(offsets) / offsets.length;
  const factor = step.method === "total" ? sum(cells) / sum(reference) : Math.exp(middle);
  if (step.columns.length && (Number.isNaN(middle) || 2 * anchors.length < sum(step.anchors))) {
    throw new RangeError("Too little of the assay is there to normalise it");
  }
  return onColumns((value, _, i) => {
    const plain = value === 0 ? 0 : step.are_logarithms ? value - middle : value / factor;
    return step.floors ? Math.log(Math.max(plain, step.floors[i])) - step.centre : plain;
  })(step, x);
}

function divided(step, x) {
  if (step.are_logarithms) return onColumns((value) => value - x[step.divisor])(step, x);
  if (step.columns.length && !(x[step.divisor] > 0)) throw new RangeError("The value to divide by must be above zero");
  return onColumns((value) => value / x[step.divisor])(step, x);
}

const STEPS = {
  divide: divided,
  level: levelled,
  normalize: normalized,
  fill: onColumns((value, step, i) => (Number.isNaN(value) ? step.values[i] : value)),
  bounds: (step, x) => x,
  logarithm: onColumns((value, { least, offset }, i) =>
    Math.log(Math.max(value, least[i]) + offset[i]) + Math.min(value - least[i], 0) / (least[i] + offset[i])),
  ranks: onColumns(ranked),
  percentiles: onColumns(interpolated),
  adjust: (step, x) => {
    const offsets = minus(step.covariates.map((place) => x[place]), step.centre);
    return x.map((value, i) => value - dot(offsets, column(step.slopes, i)));
  },
  standardize: (step, x) => x.map((value, i) => (Number.isNaN(value) ? 0 : (value - step.mean[i]) / step.scale[i])),
};

const logSumExp = (values, top = Math.max(...values)) => top + Math.log(sum(values.map((v) => Math.exp(v - top))));
const LINKS = {
  power: (link, own) => -Math.log(Math.min(...own) + link.offset),
  linear: (link, own) => -Math.min(...own),
  mixture: (link, own) => logSumExp(own.map((value) => -value)),
};

function weighed(vector, prototype) {
  const matrix = model.matrices[model.matrixOf[prototype]], projected = matrix.map((row) => dot(row, vector));
  return vector.map((_, i) => dot(column(matrix, i), projected) * (model.link.scales?.[prototype] ?? 1));
}

// The row without its level, in the data's units.
function withoutLevel(x) {
  return model.steps.filter((step) => step.isLevelling).reduce((row, step) => {
    const result = STEPS[step.kind](step, row), areRatios = step.floors || (step.kind === "normalize" && step.method === "clr");
    const back = (value, _, i) => {
      const amount = Math.exp(value + (step.centre ?? step.level));
      return amount <= step.floors?.[i] * (1 + 1e-9) ? 0 : amount;
    };
    return areRatios ? onColumns(back)(step, result) : result;
  }, x);
}

function predict(x) {
  const z = model.steps.reduce((row, step) => STEPS[step.kind](step, row), x), link = model.link;
  const terms = model.prototypes.map((w, k) => weighed(minus(z, w), k).map((value, i) => value * (z[i] - w[i])));
  const decisive = terms.map((own, k) => sum(own) - (link.offsets?.[k] ?? 0));
  const ofClass = (c) => decisive.filter((_, k) => model.owners[k] === c);
  const logits = model.classes.map((_, c) => link.sharpness * LINKS[link.kind](link, ofClass(c)));
  const shifted = logits.map((logit, c) => logit + (model.priorShift?.[c] ?? 0));
  const cut = logits.map((logit, c) => logit - (c === model.decision?.positive ? model.decision.cutoff : 0));
  const byOdds = [...cut.keys()].sort((a, b) => cut[b] - cut[a]);
  // A linear predictor is the log-odds of the last prototype against the first.
  const [predicted, second] = model.response ? [cut.length - 1, 0] : byOdds;
  const [near, far] = [predicted, second].map((c) =>
    decisive.findIndex((value, k) => model.owners[k] === c && value === Math.min(...ofClass(c))));
  const [a, b] = [model.prototypes[near], model.prototypes[far]];
  const parts = model.matrices.length > 1 ? minus(terms[far], terms[near])
    : weighed(minus(a, b), near).map((value, i) => value * (2 * z[i] - a[i] - b[i]));
  const scale = link.kind === "power" ? (logits[predicted] - logits[second]) / (sum(parts) || 1) : link.sharpness;
  return {
    predicted,
    second,
    nearest: byOdds[0],
    logits: cut,
    probabilities: shifted.map((logit) => Math.exp(logit - logSumExp(shifted))),
    logOdds: shifted[predicted] - shifted[second],
    contributions: parts.map((part) => scale * part),
    isFar: Math.min(...terms.map((own, k) => sum(own) / (link.scales?.[k] ?? 1))) > model.reach,
  };
}
