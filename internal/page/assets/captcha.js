// Pictures, their audio, and proofs of work.
import { insist, passing, request } from "./api.js";
import { secondsUntil, sleep } from "./clock.js";
import { call, loginNamesDevice } from "./login.js";
import { state, update } from "./state.js";

// Gives the fields that answer a proof of work, or null if the worker could not be loaded.
export function solve(challenge) {
  const worker = new Worker(new URL("worker/solve.js", import.meta.url), { type: "module" });
  worker.postMessage(challenge);
  return new Promise((resolve) => {
    worker.onmessage = ({ data }) => resolve({ captcha_id: challenge.id, captcha_answer: data });
    worker.onerror = () => resolve(null);
  }).finally(() => worker.terminate());
}

let device;

// Without a device of its own, a browser shares one allowance with its whole network.
export function earnDevice() {
  if (!state.sale.per_device || loginNamesDevice()) return;
  return (device ??= insist(async () => {
    const asked = await request("/v1/devices", { body: {} });
    if (!asked.body) return asked;
    const proof = await solve(asked.body);
    return proof ? request("/v1/devices", { body: proof }) : { code: "offline", retryAfter: 3 };
  }));
}

let drawing = false;

// Sees to it that there is a picture with time left to answer it. Pictures are dear, so a hidden tab gets none.
export async function keepPicture() {
  if (drawing || document.hidden || (state.picture && secondsUntil(state.picture.expires_at) > 5)) return;
  drawing = true;
  const reply = await call("/captcha", {});
  if (reply.body) {
    update({ picture: reply.body, ...(passing({ code: state.notice }) && { notice: "" }) });
  } else {
    // The next look at the sale tells of a door that has closed.
    update({ picture: null, ...(reply.code !== "sold_out" && reply.code !== "ended" && { notice: reply.code }) });
    await sleep(reply.retryAfter ?? 3);
  }
  drawing = false;
}

// Gives the picture's digits as speech, or nothing.
export async function speak(lang) {
  const { body } = await call("/captcha/audio", { captcha_id: state.picture.id, lang });
  if (!body && state.shopper) update({ notice: "no_audio" });
  return body;
}
