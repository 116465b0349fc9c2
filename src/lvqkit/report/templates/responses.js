// What core/response.py makes of a linear predictor. Each shows its answer, and returns words for the contributions.
function svgElement(parent, tag, attributes, text = "") {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  parent.append(element);
  return element;
}

function drawRiskCurves({ times, horizon, unit }, risks, typical) {
  const longest = times.at(-1), top = Math.min(1, Math.ceil(5 * Math.max(risks.at(-1), typical.at(-1), 0.01)) / 5);
  const x = (time) => 42 + 308 * time / longest, y = (risk) => 118 - 108 * risk / top;
  const svg = svgElement(byId("drawing"), "svg", { viewBox: "0 0 360 156", role: "img", "aria-label": "The risk over time" });
  for (const risk of [0, top / 2, top]) {
    svgElement(svg, "line", { x1: x(0), x2: x(longest), y1: y(risk), y2: y(risk), class: "grid" });
    svgElement(svg, "text", { x: 38, y: y(risk) + 4, "text-anchor": "end" }, `${Math.round(100 * risk)}%`);
  }
  const power = 10 ** Math.floor(Math.log10(longest / 2)), step = power * [1, 2, 5, 10].find((k) => longest / (k * power) < 6);
  for (let k = 0; k * step < 0.97 * longest; k++) {
    svgElement(svg, "text", { x: x(k * step), y: 133, "text-anchor": "middle" }, +(k * step).toPrecision(6));
  }
  svgElement(svg, "text", { x: 196, y: 151, "text-anchor": "middle" }, `Time${unit ? ` (${unit})` : ""}. Dashed: the study's median patient.`);
  for (const [name, curve] of Object.entries({ typical, own: risks })) {
    svgElement(svg, "polyline", { points: curve.map((risk, i) => `${x(times[i])},${y(risk)}`).join(" "), class: name });
  }
  svgElement(svg, "circle", { cx: x(horizon), cy: y(risks[times.indexOf(horizon)]), r: 3.5 });
}

function showRisk(baseline, eta) {
  const risksFor = (value) => baseline.cumulative_hazard.map((hazard) => -Math.expm1(-hazard * Math.exp(Math.min(value, 50))));
  const risks = risksFor(eta), risk = risks[baseline.times.indexOf(baseline.horizon)];
  byId("answer").className = eta > 0 ? "positive" : "negative";
  byId("prediction").append(Object.assign(document.createElement("data"), { value: risk, textContent: `Risk: ${percent(risk)}` }));
  byId("risk").textContent = `${eta > 0 ? "High" : "Low"}-risk group`;
  drawRiskCurves(baseline, risks, risksFor(0));
  return { heading: "What raises (+) or lowers (−) the risk", total: "the natural logarithm of the hazard ratio against the median patient" };
}

function showLevels({ labels, thresholds }, eta) {
  const upTo = [0, ...thresholds.map((threshold) => 1 / (1 + Math.exp(eta - threshold))), 1];
  const probabilities = labels.map((_, k) => upTo[k + 1] - upTo[k]);
  byId("prediction").textContent = `Most probable: ${labels[probabilities.indexOf(Math.max(...probabilities))]}`;
  probabilities.forEach((p, k) => addRow(byId("probabilities"), labels[k], percent(p), p, 0, p));
  return { heading: "What speaks for a higher (+) or a lower (−) level", total: "the natural logarithm of the odds ratio against the median sample" };
}

function showAmount({ intercept, slope, limits, shift, floor }, eta) {
  const [value, low, high] = [0, ...limits].map((residual) => {
    const onScale = intercept + slope * eta + residual;
    return Math.max(shift === null ? onScale : Math.exp(Math.min(onScale, 700)) - shift, floor);
  });
  const digits = Math.min(Math.max(2 - Math.floor(Math.log10(high - low || 1)), 0), 20);
  const shown = (number) => Object.assign(document.createElement("data"), { value: number, textContent: number.toFixed(digits) });
  byId("prediction").append("Predicted: ", shown(value));
  byId("risk").append("95% interval: ", shown(low), " to ", shown(high));
  return { heading: "What raises (+) or lowers (−) the prediction", total: "standard deviations of the outcome, from the median sample" };
}

const RESPONSES = { baseline_hazard: showRisk, thresholds: showLevels, line: showAmount };
