// Decides what the shopper most needs to know. A situation is named by its entry in the language files, and may
// have details for its words, a large figure, the order that it is about, and a form beneath it.
import { secondsUntil } from "../clock.js";
import { fair, heldToken, phase, waitingList } from "../sale.js";
import { state } from "../state.js";
import { countdown, moment, number, span, words } from "./words.js";

export function situation() {
  const { sale, trouble, wish, wait, place, tickets, notice } = state;
  if (trouble === "not_found") return { name: trouble };
  if (!sale) return { name: trouble || "loading" };
  if (wish && place && wait?.code !== "paused") return { ...inLine(place), order: wish, stoppable: true };
  if (wish && wait) return waiting(wait);
  if (tickets.length && !state.again && !wish) return ordered(tickets[0]);
  if (phase() === "ended") return { name: "ended" };
  if (notice === "blocked" || notice === "not_eligible") return { name: notice };
  if (heldToken() && fair() && !wish) return { name: "your_turn", form: true, figure: timer(words.heldFor, state.token.expires_at) };
  if (place) return { ...inLine(place), name: "has_place", form: true };
  return atTheDoor(sale);
}

const timer = (label, time) => ({ label, value: countdown(secondsUntil(time)), note: moment(time) });
const opening = () => timer(words.opensIn, state.sale.starts_at);

function rank(label, { position, eta_seconds }) {
  return position && { label, value: number(position), note: eta_seconds ? words.estimate(span(eta_seconds)) : "" };
}

function atTheDoor({ mode, pay_within_seconds }) {
  const details = { payWithin: pay_within_seconds && span(pay_within_seconds) };
  switch (phase()) {
    case "upcoming":
      return { name: fair() ? "upcoming_fair" : "upcoming", form: true, figure: opening() };
    case "paused":
      return { name: "paused", form: true };
    case "sold_out":
      return { name: waitingList() ? "waiting_list" : "sold_out", details, form: waitingList() || Boolean(state.wish) };
    default:
      return { name: { wait: "gate_full", busy: "busy" }[mode] ?? "", form: true };
  }
}

function inLine(place) {
  const details = { lost: state.lineLost, slim: place.chance === "small" };
  if (place.position) return { name: "in_line", details, figure: rank(words.placeInLine, place) };
  return { name: "in_draw", details, figure: phase() === "upcoming" && opening() };
}

function waiting({ code, until }) {
  const seconds = Math.ceil(secondsUntil(until));
  const figure = { note: seconds > 0 ? words.retryIn(span(seconds)) : words.retrying };
  return { name: code, figure, order: state.wish, stoppable: code !== "outcome_unknown" };
}

function ordered(ticket) {
  const { status, pay_by, reason } = ticket;
  const late = pay_by && secondsUntil(pay_by) <= 0;
  const figure = status === "queued" ? rank(words.placeInQueue, ticket) : pay_by && !late && timer(words.payWithin, pay_by);
  return { name: late ? "overdue" : status, details: { reason, due: Boolean(pay_by), checkout: Boolean(state.sale.checkout_url) }, figure, order: ticket, ticket };
}
