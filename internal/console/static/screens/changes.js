// The log of what operators changed.
import { get } from "../api.js";
import { plain, time } from "../format.js";
import { Live } from "../live.js";
import { card, heading, html, link, nothing, shown, table } from "../ui.js";

const pageSize = 50;

// differences lists the fields that an edit changed. Of anything else, it lists the fields that have a value.
function differences({ action, before, after }) {
  if (before && after && /\.(set|update)$/.test(action)) {
    return Object.keys({ ...before, ...after })
      .filter((name) => plain(before[name]) !== plain(after[name]))
      .map((name) => html`<div>${name}: <del>${plain(before[name])}</del> → <ins>${plain(after[name])}</ins></div>`);
  }
  const fields = Object.entries({ ...before, ...after }).filter(([name, value]) => value && name !== "uid" && name !== "next");
  return html`<small>${fields.map(([name, value]) => `${name}: ${plain(value)}`).join(", ")}</small>`;
}

const columns = [
  ["When", (c) => time(c.at), "name"],
  ["Who", (c) => c.who, "name"],
  ["Did", (c) => c.action, "name"],
  ["To", (c) => c.subject, "name"],
  ["Change", differences, "grow"],
];

export default function changes({ before }) {
  const page = new Live(() => get("changes", { before, limit: pageSize }), 3000);
  return () => html`
    ${heading("Changes", before ? html`<a href=${link("changes")}>Newest</a>` : nothing)}
    ${card("", shown(page, ({ changes }) => html`
      ${table(changes, columns, "Nothing has been changed.")}
      ${changes.length === pageSize ? html`<p class="note"><a href=${link("changes", { before: changes.at(-1).id })}>Older</a></p>` : nothing}`))}`;
}
