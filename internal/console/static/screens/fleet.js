// The overview's cards about the machinery: consumers, stores, processes and webhooks.
import { count, counted, span } from "../format.js";
import { card, facts, html, note, pill, shown, table } from "../ui.js";

const storeNames = { postgres: "Postgres", kafka: "Kafka", redis: "Redis" };

// runs writes 0, 1, 2, 5 as "0–2, 5".
function runs(numbers) {
  const sorted = numbers.toSorted((a, b) => a - b);
  const starts = sorted.filter((n) => !sorted.includes(n - 1)), ends = sorted.filter((n) => !sorted.includes(n + 1));
  return starts.map((start, i) => (start === ends[i] ? start : `${start}–${ends[i]}`)).join(", ");
}

const breaker = (state) => (state === "open" ? pill("breaker open", "bad") : pill("reachable", "good"));

const consumers = (s) => table(s.consumers, [
  ["Name", (c) => c.name],
  ["Partitions", (c) => runs(c.partitions ?? []) || "idle"],
  ["Lag", (c) => count(c.lag), "number"],
], "No consumer is running.");

const stores = (s) => facts([
  ...Object.entries(storeNames).map(([store, name]) => [name, breaker(s.breakers[store])]),
  ["Events waiting", s.missing.includes("queue") ? "–" : count(s.events_backlog)],
]);

const processes = (s) => facts([
  ...Object.entries(Object.groupBy(s.processes, (p) => p.service)).map(([service, all]) => {
    const versions = new Set(all.map((p) => p.version)).size;
    return [service, `${count(all.length)} running${versions > 1 ? `, in ${counted(versions, "version")}` : ""}`];
  }),
  ["Repair runs in", s.repair.leader || "nobody"],
]);

const webhooks = (s) => table(s.webhooks ?? [], [
  ["Endpoint", (w) => html`${w.url} ${w.breaker === "open" ? breaker(w.breaker) : ""} ${w.gave_up ? pill(`gave up on ${count(w.gave_up)}`, "bad") : ""}`],
  ["Oldest", (w) => span(w.oldest_seconds), "number"],
  ["Lag", (w) => count(w.lag), "number"],
], "No webhook is set.");

export function fleetCards(status) {
  const part = (title, source, view) => card(title, shown(status, (s) => (s.missing.includes(source) ? note("Cannot be read now.") : view(s))));
  return [part("Consumers", "queue", consumers), part("Stores", "", stores), part("Processes", "fleet", processes), part("Webhooks", "webhooks", webhooks)];
}
