// The three levers that an operator reaches for first: the drain's rate, its pause, and the mode.
import { get, patch } from "../api.js";
import { ask, prepared } from "../dialog.js";
import { count, counted, span, words } from "../format.js";
import { action, html } from "../ui.js";

const modes = {
  normal: "Shoppers are served as usual.",
  read_only: "Every sale stops taking orders. Queued orders still complete.",
  wait: "In every sale, shoppers without a token are told to wait.",
  sold_out: "In every sale, shoppers without a token are told “sold out”, whatever the stock.",
  busy: "In every sale, shoppers without a token are told that the shop is too busy.",
};

function rateEffect(rate, backlog) {
  if (rate === 0) return "0 is uncapped: Postgres gets orders as fast as it can write them.";
  return rate > 0 && backlog > 0 && `The ${counted(backlog, "order")} in the queue would take ${span(backlog / rate)}.`;
}

const changeRate = (status) => ask({
  title: "Change the drain rate",
  body: html`<p>The cap holds for all sales and all consumers together, from the moment that you set it.</p>`,
  fields: [{ name: "drain_rate", label: "Orders a second", kind: "number", required: true, hint: "0 is uncapped.", echo: (rate) => rateEffect(rate, status.backlog) }],
  values: status,
  verb: "Set rate",
  async run({ values }) {
    const { drain_rate: rate } = await patch("rules", values);
    return rate ? `The drain rate is ${count(rate)} a second.` : "The drain is uncapped.";
  },
});

const pauseDrain = (status) => ask({
  title: "Pause the drain?",
  body: html`
    <p>No order of any sale is confirmed until you resume. ${counted(status.backlog, "order")} in the queue will wait, and none is lost.</p>
    <p>Shoppers can still order, until the backlog reaches ${count(status.max_backlog)}.</p>`,
  verb: "Pause drain",
  danger: true,
  run: () => patch("rules", { drain_paused: true }).then(() => "The drain is paused."),
});

const resumeDrain = (status) => ask({
  title: "Resume the drain?",
  body: html`<p>${counted(status.backlog, "order")} will go to Postgres ${status.drain_rate ? `at ${count(status.drain_rate)} a second` : "with no cap"}.</p>`,
  verb: "Resume drain",
  run: () => patch("rules", { drain_paused: false }).then(() => "The drain runs again."),
});

const changeMode = prepared(async () => ask({
  title: "Change the mode",
  fields: [
    { name: "mode", label: "Mode", options: Object.keys(modes), echo: (mode) => modes[mode] },
    { name: "message", label: "Message to shoppers", hint: "Optional, such as “Back in five minutes”." },
  ],
  values: await get("rules"),
  verb: "Set mode",
  run: ({ values }) => patch("rules", values).then((rules) => `The mode is ${words(rules.mode)}.`),
}));

export const drainControls = (status) => [
  action("Change rate", () => changeRate(status)),
  status.drain_paused ? action("Resume drain", () => resumeDrain(status), "solid") : action("Pause drain", () => pauseDrain(status)),
  action(`Mode: ${words(status.mode)}`, changeMode),
];
