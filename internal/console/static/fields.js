// Form fields. A field is {name, label, kind, hint, options, required, echo}, under the name that the API uses.
import { html, nothing } from "./ui.js";

const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
const lines = (text) => text.split("\n").map((line) => line.trim()).filter(Boolean);

function localTime(at) {
  const date = new Date(at);
  return new Date(date - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 19);
}

function readPairs(text, field) {
  const pairs = new Map();
  for (const line of lines(text)) {
    const [, name, value] = line.match(/^(.+?)\s*[=\t]\s*(.*)$/) ?? [];
    if (!name || (field.numbers && !/^\d+$/.test(value))) throw new Error(`${field.label}: “${line}” must look like ${field.example}.`);
    if (pairs.has(name)) throw new Error(`${field.label}: “${name}” is there twice.`);
    pairs.set(name, field.numbers ? Number(value) : value);
  }
  return Object.fromEntries(pairs);
}

// Each kind turns the API's value into a control's text, and back.
const kinds = {
  text: { type: "text", write: (value) => value ?? "", read: (text) => text.trim() },
  number: { type: "number", write: (value) => value ?? "", read: (text) => (text === "" ? undefined : Number(text)) },
  time: {
    type: "datetime-local",
    write: (value) => (value ? localTime(value) : ""),
    read: (text) => (text ? new Date(text).toISOString() : null),
    echo: (value) => value && `In ${zone}. That is ${value.slice(0, 19).replace("T", " ")} UTC.`,
  },
  list: { write: (value) => (value ?? []).join("\n"), read: lines },
  pairs: { write: (value) => Object.entries(value ?? {}).map((pair) => pair.join(" = ")).join("\n"), read: readPairs },
};

const kindOf = (field) => kinds[field.kind] ?? kinds.text;

function control(field, value) {
  const { name, required = false } = field, { type, write } = kindOf(field);
  if (field.kind === "switch") return html`<input name=${name} type="checkbox" ?checked=${value}>`;
  if (field.options) {
    return html`<select name=${name}>${field.options.map((option) => html`<option ?selected=${option === value}>${option}</option>`)}</select>`;
  }
  if (!type) return html`<textarea name=${name} rows="3" placeholder=${field.example ?? ""} .defaultValue=${write(value)}></textarea>`;
  return html`<input name=${name} type=${type} step="1" value=${write(value)} ?required=${required} autocomplete="off">`;
}

// fieldView shows the first value, and under it how the present one is understood.
export function fieldView(field, first, present) {
  if (field.section) return html`<h3>${field.section}</h3>`;
  const hint = (field.echo ?? kindOf(field).echo)?.(present[field.name], present) || field.hint;
  return html`
    <label class="field ${field.kind ?? ""}">
      <span>${field.label}</span>${control(field, first[field.name])}${hint ? html`<small>${hint}</small>` : nothing}
    </label>`;
}

export function readForm(form, fields) {
  const read = (field, input) => (field.kind === "switch" ? input.checked : kindOf(field).read(input.value, field));
  return Object.fromEntries(fields.filter((field) => field.name).map((field) => [field.name, read(field, form.elements[field.name])]));
}
