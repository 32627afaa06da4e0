// What outlasts a reload and is shared between tabs. Where the browser refuses storage, it lasts as long as the page.
import { saleID, state } from "./state.js";

const unsaved = new Map();

export function read(key) {
  if (unsaved.has(key)) return unsaved.get(key);
  try {
    return JSON.parse(localStorage.getItem(`sluice:${key}`));
  } catch {
    return null;
  }
}

export function write(key, value) {
  try {
    if (value === null) localStorage.removeItem(`sluice:${key}`);
    else localStorage.setItem(`sluice:${key}`, JSON.stringify(value));
    unsaved.delete(key);
  } catch {
    unsaved.set(key, value);
  }
}

// These two are for one shopper in one sale, so the next person at this browser inherits no order.
const own = (name) => `${saleID}:${state.shopper}:${name}`;
export const recall = (name) => read(own(name));
export const remember = (name, value) => write(own(name), value);
