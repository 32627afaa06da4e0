// From the button to a ticket. An order is stored before it is sent, and the same token never makes two,
// so after a reload or a lost answer the page just sends it again.
import { getToken, lineWasLost, waitOut } from "./admission.js";
import { passing } from "./api.js";
import { call } from "./login.js";
import { recall, remember } from "./memory.js";
import { fair, heldToken, lookAtSale } from "./sale.js";
import { state, update } from "./state.js";
import { keepTicket, lookUpShopper, recallTickets } from "./tickets.js";

let attempt = null;
let startedAt = 0;

// Runs one try at a time. steps gives the code that ended it without an order, if one did.
async function run(wish, steps) {
  if (attempt) return;
  attempt = new AbortController();
  startedAt = Date.now();
  update({ wish, notice: "" });
  const code = await steps(attempt.signal);
  if (code !== "unauthenticated") remember("line", null);
  attempt = null;
  update({ wish: null, wait: null, place: null, lineLost: false, picture: null, notice: code ?? "" });
  if (code) lookAtSale();
  if (code === "limit_reached") lookUpShopper();
}

// Stops in every tab.
export function stop() {
  remember("stopped", Date.now());
  attempt?.abort();
}

export function buy(wish, proof) {
  return run(wish, async (signal) => {
    for (;;) {
      if (!heldToken()) {
        const { body, code } = await getToken(proof, signal);
        if (!body) return code;
        keepToken(body);
      }
      // Another tab may have got further.
      if (recallTickets() || signal.aborted) return;
      const code = await send(recall("order") ?? { ...wish, token: state.token.token }, signal);
      if (code !== "token_expired" || state.sale.captcha === "image") return code;
      proof = null;
    }
  });
}

function keepToken(token) {
  remember("token", token);
  update({ token, place: null });
}

async function send(order, signal) {
  remember("order", order);
  let reply;
  for (;;) {
    reply = await call("/orders", order);
    // A turn outlasts a pause or an outage, though its token does not. Asking renews it.
    // Without a captcha, asking could also join the line anew, which is for buy to decide.
    if (reply.code === "token_expired" && fair() && state.sale.captcha !== "none") {
      const turn = await call("/tokens", {});
      if (turn.body?.token) {
        keepToken(turn.body);
        order = { ...order, token: turn.body.token };
        remember("order", order);
        continue;
      }
      if (passing(turn)) reply = turn.code === "offline" ? { ...turn, code: "unavailable" } : turn; // the order was surely refused
    }
    if (!passing(reply)) break;
    // While the outcome is unknown there is no stopping: the order may exist.
    if (reply.code === "offline" || reply.code === "outcome_unknown") {
      await waitOut({ ...reply, code: "outcome_unknown" });
      continue;
    }
    await waitOut(reply, signal);
    if (signal.aborted) break;
  }
  if (reply.code === "unauthenticated") return reply.code; // it is sent again after the next login

  if (reply.body) keepTicket(reply.body);
  if (reply.code === "token_used") await lookUpShopper();
  if (reply.body || reply.code.startsWith("token_")) keepToken(null);
  remember("order", null);
  return passing(reply) || reply.code === "token_used" ? undefined : reply.code;
}

// Takes up what another tab did.
export function catchUp() {
  if (recallTickets() || recall("stopped") >= startedAt) attempt?.abort();
  if (!attempt) update({ token: recall("token") });
}

// Takes up what the shopper did before this page was loaded, here or elsewhere.
export async function resume() {
  catchUp();
  const order = recall("order");
  if (order) await run(order, (signal) => send(order, signal));
  const place = await lookUpShopper();
  if (attempt) return;
  const joined = recall("line");
  update({ place, lineLost: !place && lineWasLost() });
  if (!joined) return;
  if (place || state.lineLost) return buy(joined.wish);
  // A turn that came while the page was away is no longer a place.
  const { body } = state.sale.captcha === "none" ? {} : await call("/tokens", {});
  remember("line", null);
  if (body?.token) keepToken(body);
  else if (!attempt) update({ notice: "place_lapsed" });
}
