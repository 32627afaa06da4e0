// The log of what operators changed.
import { get } from "../api.js";
import { plain, time } from "../format.js";
import { Live } from "../live.js";
import { card, heading, html, link, nothing, shown, table } from "../ui.js";

const pageSize = 50;

const isObject = (value) => typeof value === "object" && value !== null;
const brief = (value) => (isObject(value) ? Object.entries(value).map(([name, part]) => `${name}: ${plain(part)}`).join(", ") : plain(value));
// Limits are compared by name, so that one more in the list is one line.
const keyed = (value) => (Array.isArray(value) ? Object.fromEntries(value.map((item) => [item.name ?? item, item])) : value);

function differences(before, after, path = []) {
  if (plain(before) === plain(after)) return [];
  if (!isObject(before) || !isObject(after)) return [html`<div>${path.join(".")}: <del>${brief(before)}</del> → <ins>${brief(after)}</ins></div>`];
  const [was, is] = [keyed(before), keyed(after)];
  return Object.keys({ ...was, ...is }).flatMap((name) => differences(was[name], is[name], [...path, name]));
}

// Of an edit, what changed. Of anything else, the fields that have a value.
function detail({ action, before, after }) {
  if (before && after && !action.startsWith("failed.")) return differences(before, after);
  const fields = Object.entries({ ...before, ...after }).filter(([name, value]) => value && name !== "uid" && name !== "next");
  return html`<small>${brief(Object.fromEntries(fields))}</small>`;
}

const columns = [
  ["When", (c) => time(c.at), "name"],
  ["Who", (c) => c.who, "name"],
  ["Did", (c) => c.action, "name"],
  ["To", (c) => c.subject, "name"],
  ["Change", detail, "grow"],
];

export default function changes({ before }) {
  const page = new Live(() => get("changes", { before, limit: pageSize }), 3000);
  return () => html`
    ${heading("Changes", before ? html`<a href=${link("changes")}>Newest</a>` : nothing)}
    ${card("", shown(page, ({ changes }) => html`
      ${table(changes, columns, "Nothing has been changed.")}
      ${changes.length === pageSize ? html`<p class="note"><a href=${link("changes", { before: changes.at(-1).id })}>Older</a></p>` : nothing}`))}`;
}
