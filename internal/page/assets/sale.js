// Keeps the sale's JSON fresh, and says what it allows.
import { request, salePath } from "./api.js";
import { about, secondsUntil, setClock, sleep } from "./clock.js";
import { state, update } from "./state.js";

// The most that one order, and one turn in a fair sale, can take where the sale sets no limit.
const MAX_QUANTITY = 10_000;
const TURN_UNITS = 10;

export async function lookAtSale() {
  const reply = await request(salePath);
  if (reply.body) setClock(reply.body.now);
  update({ sale: reply.body ?? state.sale, trouble: reply.code ?? "" });
  return reply;
}

export async function watchSale() {
  for (;;) {
    const { retryAfter } = await lookAtSale();
    const shown = new AbortController();
    if (document.hidden) document.addEventListener("visibilitychange", () => shown.abort(), { once: true });
    await sleep(state.trouble === "not_found" ? about(10) : (retryAfter ?? about(interval())), shown.signal);
  }
}

function interval() {
  if (document.hidden || phase() === "ended") return 30;
  if (state.place || (state.tickets.length && !state.again)) return 10;
  if (phase() === "upcoming") return Math.min(10, secondsUntil(state.sale.starts_at) + 1);
  return 2;
}

// The sale opens and ends by the clock, without waiting for the next look.
export function phase() {
  const { state: said, starts_at, ends_at } = state.sale;
  if (ends_at && secondsUntil(ends_at) <= 0) return "ended";
  return said === "upcoming" && secondsUntil(starts_at) <= 0 ? "open" : said;
}

export const fair = () => state.sale.admission === "fair";
export const heldToken = () => (state.token && secondsUntil(state.token.expires_at) > 0 ? state.token : null);

// A fair sale's line takes shoppers before the opening, and after the last unit has gone.
export const waitingList = () => fair() && phase() === "sold_out" && state.sale.mode !== "sold_out";
export const doorOpen = () => phase() === "open" || (fair() && phase() === "upcoming") || waitingList();

export const holds = (ticket) => ["queued", "failed", "confirmed", "paid"].includes(ticket.status);

// How many more units the sale's limits leave this shopper, as far as the page knows.
export function allowance() {
  const held = state.tickets.filter(holds).reduce((sum, ticket) => sum + ticket.quantity, 0);
  const limit = Math.min((state.sale.per_shopper || Infinity) - held, state.sale.per_device || Infinity);
  return fair() && limit === Infinity ? TURN_UNITS : Math.min(limit, MAX_QUANTITY);
}
