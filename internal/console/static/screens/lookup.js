// Finding an order, a shopper's orders, or a sale's.
import { get, post, request } from "../api.js";
import { ask } from "../dialog.js";
import { count, counted, money, plain, time } from "../format.js";
import { Live } from "../live.js";
import { action, alert, card, facts, heading, html, link, note, nothing, pill, search, shown, table } from "../ui.js";
import { block } from "./blocks.js";

const uuid = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/i;
const shopperPath = (id) => `shoppers/${encodeURIComponent(id)}`;
const saleLink = (order) => html`<a href=${link("sale", { id: order.sale })}>${order.sale}</a>`;
const shopperLink = (order) => html`<a href=${link("lookup", { shopper: order.shopper_id })}>${order.shopper_id}</a>`;

const cancel = (order) => ask({
  title: "Cancel this order?",
  body: html`
    <p>The order of <b>${order.shopper_id}</b> in ${order.sale} ends for good, and its ${counted(order.quantity, "unit")} will go back on sale.</p>
    ${order.status === "paid" ? html`<p>It was paid under <b>${order.payment_ref}</b>. The shop must refund that.</p>` : nothing}`,
  verb: "Cancel order",
  danger: true,
  run: () => post(`orders/${order.order_id}/cancel`, {}).then(() => "The order is cancelled."),
});

const erase = (id, orders) => ask({
  title: "Erase this shopper?",
  body: html`<p><b>${id}</b> is taken off ${counted(orders.length, "order")} for good. The orders themselves stay, under a random id.</p>`,
  verb: "Erase shopper",
  danger: true,
  run: () => request("DELETE", shopperPath(id), { slow: true }).then(() => `Erased ${id}.`),
});

const columns = [
  ["Order", (o) => html`<a href=${link("lookup", { q: o.order_id })}><code>${o.order_id}</code></a>`],
  ["Sale", saleLink],
  ["Shopper", shopperLink],
  ["Status", (o) => pill(o.status)],
  ["Accepted", (o) => time(o.accepted_at)],
  ["Units", (o) => count(o.quantity), "number"],
];

const orderCard = (o) => card("Order", html`<div class="columns">${facts([
  ["Id", html`<code>${o.order_id}</code>`],
  ["Status", html`${pill(o.status)} ${o.reason}`],
  ["Sale", saleLink(o)],
  ["Shopper", shopperLink(o)],
  ["Variant", plain(o.variant)],
  ["Units", `${count(o.quantity)} at ${money(o.unit_price, o.currency)}`],
  ["Accepted", time(o.accepted_at)],
  ["Last change", time(o.changed_at)],
  ["Pay by", plain(time(o.pay_by))],
  ["Payment", plain(o.payment_ref)],
])}</div>`, ["confirmed", "paid"].includes(o.status) ? action("Cancel order", () => cancel(o), "danger") : nothing);

async function findShopper(id) {
  const { orders, incomplete } = await get(shopperPath(id));
  return () => card(`Shopper ${id}`, [
    incomplete ? alert(incomplete) : nothing,
    table(orders, columns, "No order has this id or this shopper. An order that is still queued is found only by its shopper."),
  ], [
    action("Block", () => block({ kind: "shopper", value: id }), "danger"),
    orders.length ? action("Erase", () => erase(id, orders), "danger") : nothing,
  ]);
}

// A shop's ids of shoppers may be UUIDs too.
async function findOrder(id) {
  try {
    const order = await get(`orders/${id}`);
    return () => orderCard(order);
  } catch (error) {
    if (error.code !== "not_found") throw error;
    return findShopper(id);
  }
}

async function listSale(sale, after) {
  const { orders, next } = await get("orders", { sale, after, limit: 100 });
  return () => card(`Orders of ${sale}`, table(orders, columns, "There is none."), next ? html`<a href=${link("lookup", { sale, after: next })}>Next page</a>` : nothing);
}

export default function lookup({ q, shopper, sale, after }) {
  const found = new Live(async () => {
    if (sale) return listSale(sale, after);
    if (uuid.test(q)) return findOrder(q);
    if (q || shopper) return findShopper(q || shopper);
    return () => card("", note("Give an order's id to see how it stands, or a shopper's id to see their orders in every sale."));
  });
  return () => html`${heading("Look up", search("lookup", "Order id or shopper id", q ?? shopper))}${shown(found, (view) => view())}`;
}
