import { get } from "../api.js";
import { count, time } from "../format.js";
import { Live } from "../live.js";
import { action, card, heading, html, link, note, nothing, search, shown, table } from "../ui.js";
import { salePill } from "./funnel.js";
import { createSale } from "./terms.js";

const columns = [
  ["Sale", (s) => html`<a href=${link("sale", { id: s.id })}>${s.id}</a>`],
  ["Title", (s) => s.title],
  ["State", salePill],
  ["Starts", (s) => time(s.starts_at)],
  ["Stock", (s) => count(s.stock), "number"],
  ...[["Sold", "sold"], ["Queued", "queued"], ["Left", "remaining"]].map(([title, name]) => [title, (s) => (s.archived ? "–" : count(s[name])), "number"]),
];

export default function sales({ q }) {
  const list = new Live(() => get("sales", { search: q, sort: "activity", limit: 100 }), 2000);
  return () => html`
    ${heading("Sales", [search("sales", "Id or title", q), action("New sale", createSale, "solid")])}
    ${card("", shown(list, ({ sales, total }) => html`
      ${table(sales, columns, q ? "No sale matches." : "There is no sale yet.")}
      ${total > sales.length ? note(`The ${sales.length} most active of ${count(total)}. Search for the others.`) : nothing}`))}`;
}
