// Draws the situation, and the shopper's other orders.
import { stop } from "../buy.js";
import { allowance, doorOpen, holds } from "../sale.js";
import { state, update } from "../state.js";
import { $, fillList, setAttribute, setText, show } from "./dom.js";
import { number, words } from "./words.js";

const ICONS = {
  good: "M5 12.5l4.5 4.5L19 7.5",
  wait: "M12 7v5l3 2M21 12a9 9 0 1 1-18 0 9 9 0 0 1 18 0",
  hold: "M9 6v12M15 6v12",
  over: "M5.7 5.7l12.6 12.6M21 12a9 9 0 1 1-18 0 9 9 0 0 1 18 0",
};

// Any other situation is one of waiting.
const TONES = {
  good: ["confirmed", "paid", "your_turn"],
  hold: ["paused", "busy", "unavailable", "offline", "queue_full", "line_full", "rate_limited", "failed", "overdue"],
  over: ["sold_out", "waiting_list", "ended", "not_found", "blocked", "not_eligible", "rejected", "cancelled", "expired"],
};

const STEPS = ["stepHeld", "stepConfirmed", "stepPaid"];
const STEPS_DONE = { queued: 1, failed: 1, confirmed: 2, paid: 3 };

$("stop").onclick = stop;
$("again").onclick = () => update({ again: true, notice: "" });

const checkoutURL = (ticket) => ticket?.status === "confirmed" && state.sale.checkout_url?.replaceAll("{order_id}", ticket.order_id);

// Gives the headline.
export function drawStatus({ name, details = {}, figure, order, ticket, stoppable }) {
  drawOthers(ticket);
  setAttribute($("status"), "data-name", name);
  if (!show($("status"), name)) return "";

  const [headline, explanation] = words.situations[name] ?? words.situations.unavailable;
  const tone = Object.keys(TONES).find((tone) => TONES[tone].includes(name)) ?? "wait";
  setAttribute($("status"), "class", tone);
  setAttribute($("icon").firstChild, "d", ICONS[tone]);
  setText($("headline"), headline);
  setText($("explanation"), typeof explanation === "function" ? explanation(details) : explanation);
  setText($("message"), ticket ? "" : state.sale?.message);

  show($("figure"), figure);
  for (const part of ["label", "value", "note"]) setText($(`figure-${part}`), figure?.[part]);
  drawSteps(STEPS_DONE[ticket?.status]);
  drawSummary(order);

  show($("checkout"), checkoutURL(ticket));
  setAttribute($("checkout"), "href", checkoutURL(ticket));
  show($("again"), ticket && !["queued", "failed"].includes(ticket.status) && doorOpen() && allowance() > 0);
  setText($("again"), ticket && holds(ticket) ? words.buyMore : words.tryAgain);
  show($("stop"), stoppable);
  return headline;
}

function drawSteps(done) {
  show($("steps"), done);
  [...$("steps").children].forEach((step, i) => {
    step.classList.toggle("done", i < done);
    setAttribute(step, "aria-current", i === done - 1 && "step");
  });
}

function drawSummary(order) {
  if (!show($("summary"), order)) return;
  for (const [row, text] of Object.entries({ variant: order.variant, quantity: number(order.quantity), order: order.order_id })) {
    show($(`summary-${row}`).parentElement, text);
    setText($(`summary-${row}`), text);
  }
}

function drawOthers(shown) {
  const others = state.tickets.filter((ticket) => ticket !== shown && holds(ticket));
  show($("others"), others.length);
  fillList($("others").lastElementChild, $("other"), others, ({ children: [text, link] }, ticket) => {
    setText(text, [ticket.variant, words.units(number(ticket.quantity)), words[STEPS[STEPS_DONE[ticket.status] - 1]]].filter(Boolean).join(" · "));
    show(link, checkoutURL(ticket));
    setAttribute(link, "href", checkoutURL(ticket));
  });
}
