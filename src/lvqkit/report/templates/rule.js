// When a row cannot be judged: what deployment/row_checks.py and gaps.py decide, for one row.
class NoCall extends RangeError {
  // `inputs` are the fields to blame, and `note` is what to say at each.
  constructor(message, inputs = [], note = "") {
    super(message);
    Object.assign(this, { inputs, note });
  }
}

const isGap = (x, input) => Number.isNaN(x[input.places[0]]);
const withValues = (x, inputs, valueAt) => {
  const result = [...x];
  for (const input of inputs) for (const place of input.places) result[place] = valueAt(place);
  return result;
};

function checkReadable(x) {
  const used = model.inputs.filter((input) => input.used);
  const measured = model.inputs.filter((input) => !input.needed);
  if (measured.every((input) => isGap(x, input))) throw new NoCall("No answer without any value");
  const blank = used.find(({ assay }) => assay && measured.every((input) => input.assay !== assay || isGap(x, input)));
  if (blank) throw new NoCall(`No answer without the assay ${blank.assay}`);
  const lacking = used.filter((input) => !input.low && isGap(x, input));
  if (2 * lacking.length > used.length) throw new NoCall("Too few values for an answer");
}

function checkRange(x, answer) {
  const { floors, ceilings, weights, relevant, noticeable } = model.rule;
  const plain = withoutLevel(x);
  const far = model.inputs.filter(({ places: [place] }) =>
    plain[place] < (floors[place] ?? -Infinity) || plain[place] > (ceilings[place] ?? Infinity));
  let matters = answer.isFar || sum(far.map((input) => weights[input.places[0]])) >= relevant;
  if (far.length && !matters) {
    const without = predict(withValues(x, far, () => NaN));
    const moved = Math.max(...minus(without.probabilities, answer.probabilities).map(Math.abs));
    matters = moved > noticeable || without.nearest !== answer.nearest;
  }
  if (matters) {
    const note = "Far outside the training range. Check the number and its unit.";
    throw new NoCall("No answer: the values are unlike those that the model learned from", far, note);
  }
}

function checkGaps(x, answer) {
  const { markers, trials, mostGaps, atWorst, tolerance } = model.rule;
  const inputs = markers.map((name) => model.inputs.find((input) => input.name === name));
  const gaps = inputs.filter((input) => isGap(x, input)).slice(0, mostGaps);
  const leadsOf = ({ logits, logOdds }) => (model.response
    ? [1, -1].map((sign) => tolerance + sign * (logOdds - answer.logOdds))
    : logits.map((logit) => logits[answer.predicted] - logit));
  const leads = leadsOf(answer);
  const costs = gaps.map((input) => {
    const tried = trials.map((values) => leadsOf(predict(withValues(x, [input], (place) => values[place] ?? NaN))));
    return leads.map((lead, c) => Math.max(0, ...column(tried, c).map((other) => lead - other)));
  });
  const isOpen = leads.some((lead, c) => {
    const ordered = column(costs, c).sort((a, b) => b - a);
    return sum(ordered.slice(0, atWorst)) + Math.hypot(...ordered.slice(atWorst)) > lead;
  });
  if (isOpen) {
    const more = gaps.length > 3 ? ` and ${gaps.length - 3} more` : "";
    const names = gaps.slice(0, 3).map((input) => input.title).join(", ");
    throw new NoCall(`No answer without ${names}${more}`, gaps, "Its value could change the answer.");
  }
}

// The answer for a row, or a RangeError that says why there is none.
function judge(x) {
  checkReadable(x);
  const answer = predict(x);
  checkRange(x, answer);
  checkGaps(x, answer);
  return answer;
}
