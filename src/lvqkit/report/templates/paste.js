// A row of names above a row of values, as a spreadsheet copies them; or the values alone, in the order of the fields.
const plainName = (name) => name.toLowerCase().replace(/[\s_]+/g, " ").trim();
const withoutUnit = (name) => name.replace(/\s*[([][^()[\]]*[)\]]$/, "");

// An assay's own file has its columns without the assay's name. That will do unless two fields share one.
function isNamed(input, name) {
  const hasBare = (one) => plainName(one.assay ? one.name.slice(one.assay.length + 1) : one.name) === plainName(name);
  const isOwn = [input.name, input.title].some((own) => plainName(own) === plainName(name));
  return isOwn || (hasBare(input) && model.inputs.filter(hasBare).length === 1);
}

// The place of a field's column among the names, or -1. A name may end with a unit, if only one such name fits.
function placeOf(input, names) {
  const exact = names.findIndex((name) => isNamed(input, name));
  const isFree = (name) => !model.inputs.some((other) => isNamed(other, name));
  const withUnits = [...names.keys()].filter((at) => isFree(names[at]) && isNamed(input, withoutUnit(names[at])));
  return exact >= 0 ? exact : withUnits.length === 1 ? withUnits[0] : -1;
}

// What a cell selects in a field, or undefined if the field has no such choice.
function choiceFor(input, cell) {
  if (!cell || UNKNOWN.test(cell)) return input.levels?.includes("") && !cell ? "(blank)" : "";
  if (input.choices) return input.choices.find((own) => Number(own) === Number(cell.replace(",", ".")));
  return input.levels.find((own) => own.toLowerCase() === cell.toLowerCase());
}

function paste() {
  const lines = byId("pasted").value.split(/\r?\n/).filter((line) => line.trim());
  const separator = ["\t", ";", ","].find((one) => lines[0]?.includes(one)) ?? "\t";
  const [first, second] = lines.map((line) => line.split(separator).map((cell) => cell.trim().replace(/^"(.*)"$/, "$1")));
  const names = second ? first : model.inputs.map((input) => input.name);
  const cells = second ?? first ?? [];
  const places = model.inputs.map((input) => placeOf(input, names));
  const isNameRow = !second && model.inputs.some((input) => placeOf(input, cells) >= 0);
  if (lines.length > 2 || cells.length !== names.length || isNameRow || places.every((at) => at < 0)) {
    const advice = `Nothing was filled in. Paste a row of names above one row of values, or ${model.inputs.length} values.`;
    byId("pasted-note").textContent = lines.length ? advice : "";
    return;
  }
  const notes = [], lacking = [];
  stale.clear();
  model.inputs.forEach((input, i) => {
    const cell = cells[places[i]];
    const value = cell !== undefined && (input.levels || input.choices) ? choiceFor(input, cell) : cell;
    if (value === undefined) {
      if (cell === undefined) lacking.push(input.title);
      else notes.push(`${input.title} has no choice “${cell}”.`);
      // What the field holds may be the last patient's.
      if (byId(`input-${i}`).value || byId(`input-${i}-gap`)?.checked) stale.add(i);
      return;
    }
    if (!isNamed(input, names[places[i]])) notes.push(`Read “${names[places[i]]}” as ${input.title}: check its unit.`);
    byId(`input-${i}`).value = value;
    if (byId(`input-${i}-gap`)) byId(`input-${i}-gap`).checked = false;
  });
  const more = lacking.length > 8 ? ` and ${lacking.length - 8} more` : "";
  if (lacking.length) notes.unshift(`Not found in the pasted names: ${lacking.slice(0, 8).join(", ")}${more}.`);
  byId("pasted-note").textContent = notes.join(" ");
}
