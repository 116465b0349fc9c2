const byId = (id) => document.getElementById(id);
const form = document.querySelector("form");
const MOST_PARTS = 12;
const BELOW = /^(<|≤|below|b?l?(od|oq|dl)$)/i, UNKNOWN = /^(n\/?a|nan|not measured|\?|-)$/i;

const refused = (note) => ({ note, stops: true });

// One field's features, a note for the user, and whether the note stops the calculation.
function read(input, i) {
  const field = byId(`input-${i}`), text = field.value.trim().replace("−", "-");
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
  if (value < 0 && low >= 0) return refused("It cannot be negative.");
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

function show(answer, readings) {
  const [named, other] = [model.classes[answer.predicted], model.classes[answer.second]];
  byId("prediction").textContent = `Class: ${named}`;
  answer.probabilities.forEach((p, c) => addRow(byId("probabilities"), model.classes[c], percent(p), p, 0, p));
  byId("against").textContent = `What speaks for ${named} (+) or for ${other} (−)`;
  let parts = model.inputs.flatMap((input, i) => {
    const mark = !Number.isNaN(readings[i].values[0]) ? "" : input.low ? " (below the limit)" : " (filled in)";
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
  byId("total").textContent = `Together ${signed(answer.logOdds)}: the natural logarithm of the odds of ${named} against ${other}.`;
  byId("doubts").textContent = readings.some((one) => one.outside) ? "A value is outside the training range, so the answer is less sure." : "";
}

// Throws a RangeError that says why, if there is no answer.
function answerFor(readings) {
  if (readings.some((one) => one.stops && !one.lacks)) throw new RangeError("Correct the marked fields");
  const lacking = model.inputs.filter((_, i) => readings[i].lacks);
  if (!model.inputs.some((_, i) => byId(`input-${i}`).value.trim())) throw new RangeError("Type the values");
  if (lacking.length) {
    const more = lacking.length > 3 ? ` and ${lacking.length - 3} more` : "";
    throw new RangeError(`Still needed: ${lacking.slice(0, 3).map((input) => input.title).join(", ")}${more}`);
  }
  const x = [], used = model.inputs.filter((input) => input.used);
  model.inputs.forEach((input, i) => input.places.forEach((place, k) => (x[place] = readings[i].values[k])));
  const blank = used.find(({ assay }) => assay && !used.some((other) => other.assay === assay && !Number.isNaN(x[other.places[0]])));
  if (blank && !blank.low) throw new RangeError(`No answer without the assay ${blank.assay}`);
  if (2 * used.filter((input) => !input.low && Number.isNaN(x[input.places[0]])).length > used.length) {
    throw new RangeError("Too few values for an answer");
  }
  const plain = withoutLevel(x), [floors, ceilings] = model.limits;
  const far = [...model.inputs.keys()].filter((i) => {
    const place = model.inputs[i].places[0];
    return plain[place] < (floors[place] ?? -Infinity) || plain[place] > (ceilings[place] ?? Infinity);
  });
  for (const i of far) mark(i, refused("Far outside the training range. Check the unit."));
  const answer = predict(x);
  if (far.length || answer.isFar) throw new RangeError("No answer: the values are unlike those that the model learned from");
  return answer;
}

function mark(i, reading) {
  byId(`input-${i}`).setAttribute("aria-invalid", Boolean(reading.stops && reading.note));
  byId(`input-${i}-note`).textContent = reading.note || reading.echo || "";
  byId(`input-${i}-note`).className = reading.note ? "flag" : "soft";
}

function update() {
  const readings = model.inputs.map(read);
  readings.forEach((reading, i) => mark(i, reading));
  for (const id of ["probabilities", "contributions", "against", "total", "doubts"]) byId(id).replaceChildren();
  try {
    show(answerFor(readings), readings);
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    byId("prediction").textContent = error.message;
  }
}

// An assay's own file has its columns without the assay's name. That will do unless two fields share one.
function isNamed(input, name) {
  const hasBare = (one) => (one.assay ? one.name.slice(one.assay.length + 1) : one.name).toLowerCase() === name;
  return input.name.toLowerCase() === name || (hasBare(input) && model.inputs.filter(hasBare).length === 1);
}

// A row of names above a row of values, as a spreadsheet copies them; or the values alone, in the order of the fields.
function paste() {
  const lines = byId("pasted").value.split(/\r?\n/).filter((line) => line.trim());
  const separator = ["\t", ";", ","].find((one) => lines[0]?.includes(one)) ?? "\t";
  const [first, second] = lines.map((line) => line.split(separator).map((cell) => cell.trim().replace(/^"(.*)"$/, "$1")));
  const names = (second ? first : model.inputs.map((input) => input.name)).map((name) => name.toLowerCase());
  const cells = second ?? first ?? [];
  const fits = lines.length <= 2 && cells.length === names.length;
  const found = model.inputs.map((input) => names.findIndex((name) => isNamed(input, name)));
  byId("pasted-note").textContent = !lines.length ? ""
    : !fits || found.every((at) => at < 0) ? `Paste a row of names above one row of values, or ${model.inputs.length} values.` : "";
  model.inputs.forEach((input, i) => {
    const cell = (fits && cells[found[i]]) || "";
    const level = input.levels?.find((own) => own.toLowerCase() === cell.toLowerCase());
    if (input.levels && cell && level === undefined) byId("pasted-note").textContent = `${input.title} has no level “${cell}”.`;
    byId(`input-${i}`).value = input.levels ? (level === "" ? "(blank)" : level ?? "") : cell;
    if (byId(`input-${i}-gap`)) byId(`input-${i}-gap`).checked = false;
  });
  if (byId("pasted-note").textContent) model.inputs.forEach((_, i) => (byId(`input-${i}`).value = ""));
}

byId("pasted").addEventListener("input", paste);
form.addEventListener("input", update);
form.addEventListener("submit", (event) => event.preventDefault());
form.addEventListener("reset", () => {
  byId("pasted-note").textContent = "";
  setTimeout(update);
});
update();
