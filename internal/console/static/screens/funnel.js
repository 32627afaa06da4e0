// The cards about one sale, for the overview and for the sale's own screen.
import { get, salePath } from "../api.js";
import { count, span, sum, words } from "../format.js";
import { bars, card, facts, html, link, note, nothing, pill, shown } from "../ui.js";

export async function readSale(id) {
  const [sale, funnel] = await Promise.all([get(salePath(id)), get(`${salePath(id)}/funnel`)]);
  return { sale, funnel };
}

export const salePill = (sale) => html`${pill(sale.archived ? "archived" : sale.state)} ${sale.test ? pill("test") : nothing}`;

function steps({ sale, funnel }) {
  const { orders } = funnel;
  const rows = [
    ...(sale.captcha === "none" && !funnel.captchas ? [] : [["Captchas", funnel.captchas]]),
    ["Tokens", funnel.tokens],
    ["Accepted", sum(Object.values(orders))],
    ["Confirmed", sum([orders.confirmed, orders.paid, orders.cancelled, orders.expired])],
    ["Paid", orders.paid ?? 0],
  ];
  const of = Math.max(...rows.map(([, value]) => value));
  return html`
    <p class="lead"><a href=${link("sale", { id: sale.id })}>${sale.title || sale.id}</a> ${salePill(sale)}</p>
    ${bars(rows.map(([name, value]) => ({ name, value, of })))}
    ${facts([
      ...(sale.admission === "fair" ? [["Waiting in line", count(sale.waiting)]] : []),
      ...["queued", "failed", "rejected", "cancelled", "expired"].map((status) => [status, count(orders[status])]),
    ])}
    ${funnel.age_seconds >= 3 ? note(`Orders were counted ${span(funnel.age_seconds)} ago. A large sale is counted less often, to spare Postgres.`) : nothing}`;
}

function stock({ sale }) {
  if (sale.archived) return note("An archived sale keeps no live counts.");
  const row = (name, value, of) => ({ name, value, of, text: `${count(value)} of ${count(of)}` });
  const variants = Object.entries(sale.variants ?? {}).sort(([a], [b]) => a.localeCompare(b, "en", { numeric: true }));
  return bars([row("All", sale.remaining, sale.stock), ...variants.map(([name, units]) => row(name, sale.variants_left[name], units))], "good");
}

function refusals({ funnel }) {
  const rows = Object.entries(funnel.refusals).sort(([, a], [, b]) => b - a);
  if (rows.length === 0) return note("Nobody was refused.");
  return bars(rows.map(([code, value]) => ({ name: words(code), value, of: rows[0][1] })), "arrive");
}

export const funnelCard = (live, tools) => card("Funnel", shown(live, steps), tools);
export const stockCard = (live) => card("Stock left", shown(live, stock));
export const refusalsCard = (live) => card("Refusals", shown(live, refusals));
