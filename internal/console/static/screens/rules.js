// The live rules and the request limits.
import { get, patch, request } from "../api.js";
import { ask } from "../dialog.js";
import { count, plain, words } from "../format.js";
import { Live } from "../live.js";
import { action, card, facts, heading, html, nothing, pill, shown, table } from "../ui.js";
import { drainControls } from "./controls.js";

const number = (name, label, hint) => ({ name, label, hint, kind: "number", required: true });
const toggle = (name, label, hint) => ({ name, label, hint, kind: "switch" });

const groups = {
  "Queue and orders": [
    number("drain_rate", "Drain rate", "Orders a second, for the whole fleet. 0 is uncapped."),
    number("max_backlog", "Largest backlog", "New orders are refused beyond it."),
    number("max_line", "Longest line", "Shoppers who may wait in a fair sale."),
    { name: "archive_after", label: "Archive after", required: true, hint: "Counted from a sale's end, such as 168h." },
    toggle("expiry_paused", "Expiry paused", "Unpaid orders keep their stock, as when payments are down."),
  ],
  "Features": [
    toggle("limits_enabled", "Request limits", "Off lets every request past the limits below."),
    toggle("streams_enabled", "Event streams", "Off makes pages poll."),
    toggle("estimates_enabled", "Wait estimates"),
    toggle("audio_enabled", "Audio captcha"),
    { name: "low_priority", label: "Shed first", kind: "list", hint: "Calling applications, one a line." },
  ],
  "Caps of each process": [
    number("max_in_flight", "Requests in flight"),
    number("max_connections", "Connections"),
    number("max_queue", "Orders waiting to publish"),
    number("database_pool", "Postgres connections"),
  ],
};

const limitFields = [
  { name: "name", label: "Name", required: true },
  { name: "route", label: "Route", options: ["all", "sale", "guests", "devices", "captcha", "tokens", "orders", "tickets", "me"] },
  { name: "key", label: "Counted for each", options: ["everyone", "shopper", "address", "device", "app"] },
  { name: "scope", label: "Scope", options: ["process", "fleet"], hint: "A fleet's limit counts in Redis." },
  number("rate", "Requests"),
  { name: "per", label: "Per", required: true, hint: "Such as 1s or 1m." },
  { name: "algorithm", label: "Algorithm", options: ["token_bucket", "fixed_window", "sliding_window"] },
  { name: "burst", label: "Burst", kind: "number", hint: "A token bucket's size. Empty is the rate." },
  { name: "wait", label: "May wait", hint: "For its turn, before it is refused. Such as 200ms." },
  toggle("watch", "Only watch", "Count what it would refuse, and refuse nothing."),
];

const editGroup = (title, rules) => ask({
  title,
  fields: groups[title],
  values: rules,
  verb: "Save",
  run: ({ changed }) => patch("rules", changed).then(() => "Saved. Every process has it within a second."),
});

const limitPath = (limit) => `limits/${encodeURIComponent(limit.name)}`;

const addLimit = (values) => request("POST", "limits", {
  body: { ...values, wait: values.wait || undefined, burst: values.algorithm === "token_bucket" ? values.burst : undefined },
  headers: { "If-None-Match": "*" },
});

// A field that is left out stays, so one that was emptied goes as its zero.
const changeLimit = (limit, changed) => patch(limitPath(limit), {
  ...changed,
  ...("wait" in changed && { wait: changed.wait || "0s" }),
  ...("burst" in changed && { burst: changed.burst ?? 0 }),
});

const editLimit = (limit) => ask({
  title: limit ? `Edit the limit ${limit.name}` : "New limit",
  fields: limitFields,
  values: limit ?? { per: "1s", key: "address" },
  verb: "Save limit",
  async run({ values, changed }) {
    await (limit ? changeLimit(limit, changed) : addLimit(values));
    return `Saved the limit ${values.name}.`;
  },
});

const allowance = (limit) => `${count(limit.rate)} per ${limit.per}${limit.burst ? `, burst ${count(limit.burst)}` : ""}`;

const removeLimit = (limit) => ask({
  title: `Remove the limit ${limit.name}?`,
  body: html`<p>Requests on the route “${limit.route}” will no longer be held to ${allowance(limit)}.</p>`,
  verb: "Remove limit",
  danger: true,
  run: () => request("DELETE", limitPath(limit)).then(() => `Removed the limit ${limit.name}.`),
});

const limitColumns = [
  ["Name", (l) => html`${l.name} ${l.watch ? pill("watching") : nothing}`],
  ["Route", (l) => l.route],
  ["For each", (l) => l.key],
  ["Allows", allowance],
  ["Counted by", (l) => `${words(l.algorithm)}, ${l.scope}`],
  ["", (l) => html`<div class="tools">${action("Edit", () => editLimit(l))}${action("Remove", () => removeLimit(l), "danger")}</div>`],
];

function show({ kind }, value) {
  if (kind === "switch") return value ? "on" : "off";
  return kind === "number" ? count(value) : plain(kind === "list" ? value.join(", ") : value);
}

export default function rules(_, status) {
  const live = new Live(() => get("rules"), 2000);
  const group = ([title, fields]) => card(
    title,
    shown(live, (r) => facts(fields.map((field) => [field.label, show(field, r[field.name])]))),
    live.data && action("Edit", () => editGroup(title, live.data)),
  );
  return () => html`
    ${heading("Rules", status.data && drainControls(status.data))}
    <div class="grid">${Object.entries(groups).map(group)}</div>
    ${card("Request limits", shown(live, (r) => table(r.limits, limitColumns, "There is no limit.")), action("New limit", () => editLimit()))}`;
}
