// Requests never throw. Each gives {body} or, if it was refused or went unanswered, {code, retryAfter}.
import { about, sleep } from "./clock.js";
import { saleID } from "./state.js";

const TIMEOUT_MS = 20_000;

// The refusals that waiting can cure. "offline" is the page's own word for no answer, or one that is not Sluice's.
const PASSING = new Set([
  "offline", "outcome_unknown", "unavailable", "busy", "rate_limited",
  "gate_full", "line_full", "queue_full", "paused", "not_started",
]);
export const passing = (reply) => PASSING.has(reply.code);

export const salePath = `/v1/sales/${saleID}`;

let silences = 0;

export async function request(path, { body, jwt } = {}) {
  let response;
  try {
    response = await fetch(path, {
      method: body ? "POST" : "GET",
      body: body && JSON.stringify(body),
      headers: { ...(body && { "Content-Type": "application/json" }), ...(jwt && { Authorization: `Bearer ${jwt}` }) },
      signal: AbortSignal.timeout?.(TIMEOUT_MS),
    });
    const content = await contentOf(response);
    if (response.ok) {
      silences = 0;
      return { body: content };
    }
    if (response.headers.get("Content-Type") === "application/problem+json") {
      silences = 0;
      return { code: content.code, retryAfter: retryAfter(response) || about(2) };
    }
  } catch {
    // The same as a proxy's error: the request may or may not have arrived.
  }
  return { code: "offline", retryAfter: retryAfter(response) || about(Math.min(1.5 ** silences++, 10)) };
}

async function contentOf(response) {
  if (response.headers.get("Content-Type") === "audio/wav") return response.blob();
  return JSON.parse((await response.text()) || "null");
}

const retryAfter = (response) => Number(response?.headers.get("Retry-After"));

// Sends a request of the background until waiting cannot help.
export async function insist(send) {
  for (;;) {
    const reply = await send();
    if (!passing(reply)) return reply;
    await sleep(reply.retryAfter);
  }
}
