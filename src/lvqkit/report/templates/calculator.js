const byId = (id) => document.getElementById(id);
const form = document.querySelector("form");
const MOST_PARTS = 12;
const BELOW = /^(<|≤|below|b?l?(od|oq|dl)$)/i, UNKNOWN = /^(n\/?a|nan|not measured|\?|-)$/i;

const stale = new Set(); // fields that a pasted row did not fill, and that still hold an earlier value

const refused = (note) => ({ note, stops: true });

// One field's features, a note for the user, and whether the note stops the calculation.
function read(input, i) {
  const field = byId(`input-${i}`), text = field.value.trim().replace("−", "-");
  if (stale.has(i)) return refused("This value is not from the pasted row. Click the field to keep it, or change it.");
  const gap = { values: input.places.map(() => NaN) };
  if (byId(`input-${i}-gap`)?.checked) return text ? refused("Type a value or tick the box, not both.") : gap;
  if (input.low && BELOW.test(text)) return gap;
  if (!text || (!input.levels && UNKNOWN.test(text))) {
    if (input.needed || input.low) return { ...refused(text ? "The model needs this value." : ""), lacks: true };
    return input.anchor && !text ? { ...refused(""), lacks: true } : gap;
  }
  if (!input.levels) return readNumber(input, text);
  const level = input.levels[field.selectedIndex - 1];
  return { values: input.indicates.map((own) => +(own === level)), echo: level.length > 24 ? level : "" };
}

function readNumber(input, text) {
  const [low, high] = input.range ?? [];
  if (BELOW.test(text)) return refused("This model has no rule for values below a limit. Type a number.");
  if (!/^[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d{1,2})?$/i.test(text)) return refused("This is not a number. Type it without a unit.");
  const value = Number(text.replace(",", ".")), outside = value < low || value > high;
  const mayBeThousands = /^[1-9]\d{0,2}[.,]\d{3}$/.test(text) && 1000 * value < 2 * high && (value < low || text.includes(","));
  if (mayBeThousands) return refused(`Is this ${value} or ${Math.round(1000 * value)}? Use no thousands separator.`);
  if (model.codes.includes(String(value)) && outside) return refused("This is a code for a missing value, not a measurement.");
  return { values: [value], note: outside ? "Outside the training range." : "", outside };
}

function addRow(table, name, text, value, start, width) {
  const row = table.insertRow(), data = document.createElement("data"), bar = document.createElement("div");
  row.insertCell().textContent = name;
  Object.assign(data, { value, textContent: text });
  row.insertCell().append(data);
  bar.className = value < 0 ? "bar against" : "bar";
  Object.assign(bar.style, { marginLeft: `${100 * start}%`, width: `${100 * width}%` });
  row.insertCell().append(bar);
}

function percent(probability) {
  return probability > 0.999 ? "over 99.9%" : probability < 0.001 ? "under 0.1%" : `${(100 * probability).toFixed(1)}%`;
}

const signed = (value) => `${value < 0 ? "−" : "+"}${Math.abs(value).toFixed(2)}`;

// Shows a classifier's call, and returns the words for the table of contributions.
function showCall(answer) {
  const [named, other] = [model.classes[answer.predicted], model.classes[answer.second]];
  const positive = model.decision?.positive;
  if (model.decision) {
    const result = answer.predicted === positive ? "positive" : "negative";
    byId("answer").className = result;
    byId("prediction").textContent = `Test ${result}: ${named}`;
    byId("risk").textContent = `The risk of “${model.classes[positive]}” is ${percent(answer.probabilities[positive])}.`;
  } else {
    byId("prediction").textContent = `Best match: ${named}`;
  }
  answer.probabilities.forEach((p, c) => addRow(byId("probabilities"), model.classes[c], percent(p), p, 0, p));
  return {
    heading: `What speaks for ${named} (+) or for ${other} (−)`,
    total: `the natural logarithm of the odds of ${named} against ${other}`,
  };
}

function show(answer, readings) {
  byId("answer").className = "called";
  const words = model.response ? RESPONSES[model.response.kind](model.response, answer.logOdds) : showCall(answer);
  byId("against").textContent = words.heading;
  let parts = model.inputs.flatMap((input, i) => {
    const mark = !Number.isNaN(readings[i].values[0]) ? "" : input.low ? " (below the limit)" : " (not known)";
    return input.used ? [[input.title + mark, sum(input.places.map((place) => answer.contributions[place]))]] : [];
  });
  if (parts.length > MOST_PARTS) {
    parts.sort((a, b) => Math.abs(b[1]) - Math.abs(a[1]));
    parts = [...parts.slice(0, MOST_PARTS), ["The other markers", sum(column(parts.slice(MOST_PARTS), 1))]];
  }
  parts.push(["Before any marker", answer.logOdds - sum(column(parts, 1))]);
  const reach = 2 * Math.max(...column(parts, 1).map(Math.abs), 1e-12);
  for (const [name, part] of parts) {
    addRow(byId("contributions"), name, signed(part), part, 0.5 + Math.min(part, 0) / reach, Math.abs(part) / reach);
  }
  byId("total").textContent = `Together ${signed(answer.logOdds)}: ${words.total}.`;
  const unknown = model.inputs.filter((input, i) => input.used && !input.low && Number.isNaN(readings[i].values[0]));
  byId("doubts").textContent = [
    unknown.length && `Without ${unknown.length > 3 ? `${unknown.length} markers` : unknown.map((input) => input.title).join(", ")}`
      + (model.response ? ": no usual value there would change this answer much, but it is less sure."
        : ": no usual value there would change this answer, but the probability is less sure."),
    readings.some((one) => one.outside) && "A value is outside the training range, so the answer is less sure.",
  ].filter(Boolean).join(" ");
}

// Throws a RangeError that says why, if there is no answer.
function answerFor(readings) {
  if (readings.some((one) => one.stops && !one.lacks)) throw new NoCall("Correct the marked fields");
  const isTouched = (_, i) => byId(`input-${i}`).value.trim() || byId(`input-${i}-gap`)?.checked;
  if (!model.inputs.some(isTouched)) throw new NoCall("Type the values");
  const lacking = model.inputs.filter((_, i) => readings[i].lacks);
  if (lacking.length) {
    const more = lacking.length > 3 ? ` and ${lacking.length - 3} more` : "";
    throw new NoCall(`Still needed: ${lacking.slice(0, 3).map((input) => input.title).join(", ")}${more}`);
  }
  const x = [];
  model.inputs.forEach((input, i) => input.places.forEach((place, k) => (x[place] = readings[i].values[k])));
  return judge(x);
}

function mark(i, reading) {
  byId(`input-${i}`).setAttribute("aria-invalid", Boolean(reading.stops && reading.note));
  byId(`input-${i}-note`).textContent = reading.note || reading.echo || "";
  byId(`input-${i}-note`).className = reading.note ? "flag" : "soft";
}

function update() {
  const readings = model.inputs.map(read);
  readings.forEach((reading, i) => mark(i, reading));
  for (const id of ["prediction", "risk", "probabilities", "contributions", "against", "total", "doubts", "drawing"]) byId(id)?.replaceChildren();
  byId("answer").className = "";
  try {
    show(answerFor(readings), readings);
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    byId("prediction").textContent = error.message;
    for (const input of error.inputs ?? []) mark(model.inputs.indexOf(input), refused(error.note));
  }
}

byId("pasted").addEventListener("input", paste);
form.addEventListener("input", ({ target }) => {
  stale.delete(Number(target.id.split("-")[1]));
  update();
});
form.addEventListener("click", ({ target }) => stale.delete(Number(target.id.split("-")[1])) && update());
form.addEventListener("submit", (event) => event.preventDefault());
form.addEventListener("reset", () => {
  byId("pasted-note").textContent = "";
  stale.clear();
  setTimeout(update);
});
update();
