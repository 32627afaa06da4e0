// The blocklist.
import { get, post, query, request } from "../api.js";
import { ask } from "../dialog.js";
import { counted, time } from "../format.js";
import { Live } from "../live.js";
import { action, card, heading, html, link, note, nothing, search, shown, table } from "../ui.js";

export const block = (values = {}) => ask({
  title: "Block",
  body: html`<p>Whoever matches is turned away at the door of every sale. Orders that they already have stay.</p>`,
  fields: [
    { name: "kind", label: "Kind", options: ["shopper", "device", "address"] },
    { name: "value", label: "Who", required: true, hint: "A shopper's id, a device's, an address, or a range such as 203.0.113.0/24." },
    { name: "reason", label: "Reason" },
    { name: "expires_at", label: "Until", kind: "time", hint: "Empty is until you lift it." },
  ],
  values,
  verb: "Block",
  danger: true,
  run: ({ values }) => post("blocks", values).then(({ kind, value }) => `Blocked the ${kind} ${value}.`),
});

const lift = ({ kind, value }) => ask({
  title: "Lift this block?",
  body: html`<p>The ${kind} <b>${value}</b> can order again.</p>`,
  verb: "Lift block",
  run: () => request("DELETE", `blocks${query({ kind, value })}`).then(() => `Lifted the block of ${value}.`),
});

const columns = [
  ["Kind", (b) => b.kind, "name"],
  ["Who", (b) => (b.kind === "shopper" ? html`<a href=${link("lookup", { shopper: b.value })}>${b.value}</a>` : b.value)],
  ["Reason", (b) => b.reason],
  ["Until", (b) => time(b.expires_at) || "no end"],
  ["", (b) => html`<div class="tools">${action("Lift", () => lift(b))}</div>`],
];

export default function blocks({ q, after }) {
  // Read only on arrival and after a change, since counting a long list is work for Postgres.
  const page = new Live(() => get("blocks", { value: q, after, limit: 100 }));
  return () => html`
    ${heading("Blocks", [search("blocks", "Shopper, device or address", q), action("New block", () => block(), "solid")])}
    ${card("", shown(page, ({ blocks, total, next }) => html`
      ${table(blocks, columns, q ? "No block matches." : "Nobody is blocked.")}
      ${total ? note(html`${counted(total, "block")} in all. ${next ? html`<a href=${link("blocks", { q, after: next })}>Next page</a>` : nothing}`) : nothing}`))}`;
}
