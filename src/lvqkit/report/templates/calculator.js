const byId = (id) => document.getElementById(id);
const form = document.querySelector("form");
const gapsAreLow = model.steps.some((step) => step.is_low);
const amounts = new Set(model.steps.flatMap((step) => (step.kind === "normalize" ? step.columns : [])));

// One field's features, a note for the user, and whether the note stops the calculation.
function read(input, field) {
  const text = field.value.trim().replace("−", "-"), gaps = input.places.map(() => NaN);
  if (!text) return { values: gaps, note: input.needed ? "The model needs this value." : "", stops: input.needed };
  if (input.levels) return { values: input.indicates.map((level) => +(level === input.levels[field.selectedIndex - 1])) };
  const value = /^[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?$/i.test(text) ? Number(text.replace(",", ".")) : NaN;
  if (!(Math.abs(value) < 1e100)) return { values: gaps, note: "This is not a number.", stops: true };
  if (value < 0 && amounts.has(input.places[0])) return { values: gaps, note: "It cannot be negative.", stops: true };
  const outside = input.range && (value < input.range[0] || value > input.range[1]);
  const notes = [/^[1-9]\d{0,2},\d{3}$/.test(text) && `Read as ${value}.`, outside && "Outside the training range."];
  return { values: [value], note: notes.filter(Boolean).join(" "), outside };
}

function addRow(table, name, text, value, start, width) {
  const row = table.insertRow(), data = document.createElement("data"), bar = document.createElement("div");
  row.insertCell().textContent = name;
  Object.assign(data, { value, title: value, textContent: text });
  row.insertCell().append(data);
  bar.className = value < 0 ? "bar against" : "bar";
  Object.assign(bar.style, { marginLeft: `${100 * start}%`, width: `${100 * width}%` });
  row.insertCell().append(bar);
}

function percent(probability) {
  return probability > 0.999 ? "over 99.9%" : probability < 0.001 ? "under 0.1%" : `${(100 * probability).toFixed(1)}%`;
}

function show(answer, readings) {
  const [named, other] = [model.classes[answer.predicted], model.classes[answer.second]];
  byId("prediction").textContent = `Class: ${named}`;
  answer.probabilities.forEach((p, c) => addRow(byId("probabilities"), model.classes[c], percent(p), p, 0, p));
  byId("against").textContent = `What speaks for ${named} (+) or for ${other} (−)`;
  const parts = model.inputs.map((input) => model.link.sharpness * sum(input.places.map((i) => answer.contributions[i])));
  const reach = 2 * Math.max(...parts.map(Math.abs), 1e-12);
  model.inputs.forEach((input, i) => {
    const name = input.name + (Number.isNaN(readings[i].values[0]) ? " (filled in)" : ""), part = parts[i];
    const text = `${part < 0 ? "−" : "+"}${Math.abs(part).toFixed(2)}`;
    if (input.used) addRow(byId("contributions"), name, text, part, 0.5 + Math.min(part, 0) / reach, Math.abs(part) / reach);
  });
  byId("doubts").textContent = answer.isFar ? "These values are unlike any that the model learned from. Check the units."
    : readings.some((one) => one.outside) ? "A value is outside the training range, so the answer is less sure." : "";
}

function update() {
  const x = [];
  const readings = model.inputs.map((input, i) => {
    const field = byId(`input-${i}`), reading = read(input, field);
    input.places.forEach((place, k) => (x[place] = reading.values[k]));
    field.setAttribute("aria-invalid", Boolean(reading.stops && field.value));
    byId(`input-${i}-note`).textContent = reading.note ?? "";
    return reading;
  });
  for (const id of ["probabilities", "contributions", "against", "doubts"]) byId(id).replaceChildren();
  const used = readings.filter((_, i) => model.inputs[i].used), known = used.filter((one) => !Number.isNaN(one.values[0]));
  if (!known.length || (!gapsAreLow && 2 * known.length < used.length)) {
    byId("prediction").textContent = known.length ? "Too few values for an answer" : "Type the values";
  } else if (readings.some((one) => one.stops)) {
    byId("prediction").textContent = "Correct the marked fields";
  } else {
    try {
      show(predict(x), readings);
    } catch (error) { // a step refuses what it cannot take
      if (!(error instanceof RangeError)) throw error;
      byId("prediction").textContent = error.message;
    }
  }
}

form.addEventListener("input", update);
form.addEventListener("submit", (event) => event.preventDefault());
form.addEventListener("reset", () => setTimeout(update));
update();
