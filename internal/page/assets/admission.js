// The way to a token: the captcha, then the gate or a fair sale's line.
import { insist, passing } from "./api.js";
import { earnDevice, solve } from "./captcha.js";
import { now, sleep } from "./clock.js";
import { call } from "./login.js";
import { recall, remember } from "./memory.js";
import { lookAtSale } from "./sale.js";
import { state, update } from "./state.js";
import { lookUpShopper } from "./tickets.js";

// Tells the shopper why nothing is happening, for as long as the server asked.
export async function waitOut({ code, retryAfter }, signal) {
  update({ wait: { code, until: now() + retryAfter * 1000 } });
  await sleep(retryAfter, signal);
}

// Gives {body} with the token, {code} with the reason why there is none, or {} if the signal stopped it.
// proof is the answer to a picture. A refusal that passes has not spent it, so it is sent again.
export async function getToken(proof, signal) {
  await earnDevice();
  while (!signal.aborted) {
    let reply;
    if (!proof && !state.place && state.sale.captcha === "image") return { code: state.lineLost ? "line_lost" : "captcha_needed" };
    if (!proof && !state.place && state.sale.captcha === "pow") {
      reply = await call("/captcha", {});
      if (reply.body) proof = await solve(reply.body);
      if (reply.body && !proof) reply = { code: "offline", retryAfter: 3 };
    }
    if (!reply?.code) reply = await call("/tokens", proof ?? {});

    if (reply.body?.token) return reply;
    if (signal.aborted) break;
    if (reply.body) {
      proof = null;
      takePlace(reply.body);
      await sleep(reply.body.retry_after, signal);
    } else if (passing(reply)) {
      await waitOut(reply, signal);
    } else if (reply.code === "captcha_failed" && state.place) {
      if (!(await mayRejoin())) return { code: "place_lapsed" };
    } else if (reply.code === "captcha_failed" && state.wait) {
      proof = null; // it ran out during the wait
      update({ wait: null, picture: null });
    } else {
      return reply;
    }
  }
  return {};
}

// The line's epoch changes when Redis has lost it.
export const lineWasLost = () => Boolean(recall("line")?.epoch) && recall("line").epoch !== state.sale.line_epoch;

function takePlace(place) {
  // Without a captcha there is no refusal to tell of a lost line: the shopper is simply given a new place.
  const lineLost = state.lineLost || (state.sale.captcha === "none" && lineWasLost());
  remember("line", { wish: state.wish, epoch: state.sale.line_epoch });
  update({ place, lineLost, wait: null, picture: null });
}

// The place is gone. The page takes another only if that was Sluice's fault, and no other browser has ordered with it.
async function mayRejoin() {
  const orders = state.tickets.length;
  await sleep(1.5); // until no cache holds the old epoch
  await Promise.all([insist(lookAtSale), lookUpShopper()]);
  update({ place: null, wait: null, lineLost: lineWasLost() });
  return state.lineLost && state.tickets.length === orders;
}
