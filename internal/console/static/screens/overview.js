// One screen that answers "is the sale healthy?".
import { get } from "../api.js";
import { bucketChart } from "../chart.js";
import { count, counted, span, time } from "../format.js";
import { Live } from "../live.js";
import { button, card, html, link, note, nothing, shown } from "../ui.js";
import { drainControls } from "./controls.js";
import { fleetCards } from "./fleet.js";
import { funnelCard, readSale, refusalsCard, stockCard } from "./funnel.js";

const windows = { 60: "1 min", 180: "3 min", 600: "10 min" };
let chart, seconds = "60";

const absences = {
  ingest: "No ingest is running, so nobody can order.",
  notifier: "No notifier is running, so shoppers and webhooks hear of no result.",
};

// absent names the services that nobody runs. `sluice dev` is all of them in one.
function absent(s) {
  const running = s.processes.map((p) => p.service);
  if (s.missing.includes("fleet") || running.includes("dev")) return [];
  return Object.keys(absences).filter((service) => !running.includes(service)).map((service) => absences[service]);
}

function verdict(status) {
  const s = status.data;
  if (status.stale) return ["bad", "Unknown", html`<p>No fresh figures for ${span(status.ageSeconds)}. ${status.error?.message} The sale may well be running.</p>`];
  const lines = [...absent(s), ...s.problems, ...s.alarms.map((alarm) => `${time(alarm.at)}: ${alarm.message}`)];
  const list = html`<ul>${lines.map((line) => html`<li>${line}</li>`)}</ul>`;
  const down = absent(s).length || s.consumers.length === 0 || Object.values(s.breakers).includes("open");
  if (down || s.missing.length) return ["bad", "In trouble", list];
  if (lines.length) return ["warn", "Needs attention", list];
  return ["good", "Healthy", html`<p>${s.advice || (s.backlog ? `${counted(s.backlog, "order")} in the queue.` : "No order is waiting.")}</p>`];
}

function banner(status) {
  const [tone, title, detail] = verdict(status);
  return html`
    <section class="verdict ${tone}">
      <div><h1 aria-live="polite">${title}</h1>${detail}${tone !== "good" && !status.stale && status.data.advice ? html`<p>${status.data.advice}</p>` : nothing}</div>
      <div class="tools">${drainControls(status.data)}</div>
    </section>`;
}

function tiles(s) {
  const tile = (part, name, value, detail, tone = "") => html`
    <div class="tile ${tone}">
      <dt>${name}</dt>
      ${s.missing.includes(part) ? html`<dd>–<small>cannot be read</small></dd>` : html`<dd>${value}<small>${detail}</small></dd>`}
    </div>`;
  const cap = s.drain_paused ? "paused" : s.drain_rate ? `cap ${count(s.drain_rate)}/s` : "uncapped";
  const empties = s.empty_seconds !== null;
  return html`
    <dl class="tiles">
      ${tile("queue", "Arriving", count(s.arrival_rate), "orders a second")}
      ${tile("queue", "Draining", count(s.drained_rate), cap, s.drain_paused ? "warn" : "")}
      ${tile("queue", "Backlog", count(s.backlog), `of at most ${count(s.max_backlog)}`, s.backlog >= 0.8 * s.max_backlog ? "warn" : "")}
      ${tile("queue", "Oldest wait", span(s.oldest_seconds), "in the queue")}
      ${tile("queue", "Time to empty", empties ? span(s.empty_seconds) : "–", empties ? "at these rates" : "not shrinking")}
      ${tile("fleet", "Failed", html`<a href=${link("failed")}>${count(s.failed)}</a>`, "to replay or discard", s.failed ? "bad" : "")}
    </dl>`;
}

function picker(sales, chosen) {
  const ids = [...new Set([...sales.map((sale) => sale.id), chosen])];
  return html`
    <select aria-label="Sale" @change=${(event) => (location.hash = link("overview", { sale: event.target.value }))}>
      ${ids.map((id) => html`<option .selected=${id === chosen}>${id}</option>`)}
    </select>`;
}

export default function overview(params, status) {
  chart ??= bucketChart();
  const history = new Live(async () => {
    // The history stands still while the queue cannot be read, and must not look live then.
    if (status.data?.missing.includes("queue")) throw new Error("The queue cannot be read.");
    return get("history", { seconds });
  }, 1000);
  // Until the operator picks a sale, the screen follows the busiest.
  const focus = new Live(async () => {
    const { sales } = await get("sales", { sort: "activity", limit: 20 });
    const id = params.sale ?? sales[0]?.id;
    return id ? { sales, ...(await readSale(id)) } : null;
  }, 2000);

  const zoom = () => Object.entries(windows).map(([value, label]) => button(label, () => {
    seconds = value;
    history.refresh();
  }, value === seconds ? "quiet chosen" : "quiet"));

  return () => html`
    ${status.data ? banner(status) : nothing}
    ${shown(status, tiles)}
    <div class="grid">
      <div class="double">${card("Arrivals against the drain", shown(history, ({ samples }) => chart(samples, status.data?.drain_rate)), zoom())}</div>
      ${focus.data === null
        ? card("Funnel", note(html`There is no sale yet. <a href=${link("sales")}>Create one.</a>`))
        : [funnelCard(focus, focus.data && picker(focus.data.sales, focus.data.sale.id)), stockCard(focus), refusalsCard(focus)]}
      ${fleetCards(status)}
    </div>`;
}
