// The server's clock. A reading is late by the network and by any cache, so the most advanced of the last few is the truest.
let offsets = [];

export function setClock(serverTime) {
  offsets = [Date.parse(serverTime) - Date.now(), ...offsets.slice(0, 4)];
}

export const now = () => Date.now() + (offsets.length ? Math.max(...offsets) : 0);
export const secondsUntil = (time) => (new Date(time) - now()) / 1000;

// Spreads a wait, so that a crowd does not come back together.
export const about = (seconds) => seconds * (1 + Math.random() / 2);

// Ends early if the signal is aborted.
export function sleep(seconds, signal) {
  return new Promise((resolve) => {
    const wake = () => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", wake);
      resolve();
    };
    const timer = setTimeout(wake, signal?.aborted ? 0 : Math.min(seconds, 86400) * 1000);
    signal?.addEventListener("abort", wake);
  });
}
