// One sale: how it stands, its terms, and all that can be done to it.
import { patch, request, salePath } from "../api.js";
import { ask } from "../dialog.js";
import { count, counted, money, plain, time } from "../format.js";
import { Live, redraw } from "../live.js";
import { action, alert, button, card, facts, heading, html, link, note, nothing, pill, shown } from "../ui.js";
import { funnelCard, readSale, refusalsCard, stockCard } from "./funnel.js";
import { editSale, termFields } from "./terms.js";

const pause = (sale) => ask({
  title: `${sale.paused ? "Resume" : "Pause"} ${sale.id}?`,
  body: html`<p>${sale.paused
    ? `Shoppers can order the ${counted(sale.remaining, "unit")} left again.`
    : `Shoppers cannot order until you resume. ${counted(sale.queued, "queued order")} will still complete.`}</p>`,
  verb: sale.paused ? "Resume sale" : "Pause sale",
  danger: !sale.paused,
  run: () => patch(salePath(sale.id), { paused: !sale.paused }).then(() => `${sale.paused ? "Resumed" : "Paused"} ${sale.id}.`),
});

const end = (sale, status) => ask({
  title: `End ${sale.id} now?`,
  body: html`<p>${counted(sale.remaining, "unit")} will go off sale. ${counted(sale.queued, "queued order")} will still complete.</p>`,
  verb: "End sale",
  danger: true,
  // The server's clock, since this browser's may be ahead of it.
  run: () => patch(salePath(sale.id), { ends_at: status.data.now }).then(() => `Ended ${sale.id}.`),
});

const remove = (sale) => ask({
  title: `Delete ${sale.id}?`,
  body: html`<p>${sale.test
    ? `This test sale goes for good with all its orders: ${counted(sale.sold, "unit")} sold, and ${counted(sale.queued, "order")} queued.`
    : "The sale goes for good. If it has any order or claim, Sluice refuses and changes nothing."}</p>`,
  verb: "Delete sale",
  danger: true,
  async run() {
    await request("DELETE", salePath(sale.id), { slow: true });
    location.hash = link("sales");
    return `Deleted ${sale.id}.`;
  },
});

function terms({ sale }) {
  const text = ({ name, kind }) => (name === "price" ? money(sale.price, sale.currency) : plain(kind === "time" ? time(sale[name]) : sale[name]));
  return html`<div class="columns">${facts(termFields.filter(({ name }) => name && name !== "variants").map((field) => [field.label, text(field)]))}</div>`;
}

// auditCard runs only when asked, since an audit reads every order of the sale.
function auditCard(id) {
  let body = note("Checks Postgres, Kafka and Redis against each other. It reads every order of the sale."), busy = false;
  const found = (audit) => html`
    <p class="lead">${audit.ok ? pill("The stores agree", "good") : pill("The stores differ", "bad")} <small>${time(Date.now())}</small></p>
    ${audit.problems.map(alert)}
    ${facts(["stock", "sold", "queued", "failed", "available"].map((name) => [name, count(audit[name])]))}`;

  async function audit() {
    [body, busy] = [html`<progress aria-label="Auditing"></progress>`, true];
    redraw();
    [body, busy] = [await request("GET", `${salePath(id)}/audit`, { slow: true }).then(found, (error) => alert(error.message)), false];
    redraw();
  }

  const repair = () => ask({
    title: `Repair ${id}?`,
    body: html`<p>Counts the sold units again from the orders, and brings Redis in line with Postgres and Kafka. It deletes no order.</p>`,
    verb: "Repair sale",
    async run() {
      body = found(await request("POST", `${salePath(id)}/repair`, { slow: true }));
      return `The repair of ${id} has run.`;
    },
  });
  return () => card("Audit", body, busy ? nothing : [button("Run audit", audit), action("Repair", repair)]);
}

export default function sale({ id = "" }, status) {
  const live = new Live(() => readSale(id), 2000), audit = auditCard(id);
  const tools = (s) => [
    html`<a href=${link("lookup", { sale: id })}>Orders</a>`,
    s.archived ? nothing : action("Edit", () => editSale(id)),
    s.state === "ended" ? nothing : [action(s.paused ? "Resume" : "Pause", () => pause(s)), action("End now", () => end(s, status), "danger")],
    action("Delete", () => remove(s), "danger"),
  ];
  return () => html`
    ${heading(id, live.data && tools(live.data.sale))}
    ${live.data ? html`
      <div class="grid">
        ${funnelCard(live)}${stockCard(live)}${refusalsCard(live)}
        <div class="double">${card("Terms", shown(live, terms))}</div>
        ${audit()}
      </div>` : shown(live)}`;
}
