// All that the page shows. Whoever changes it calls update, and the views draw it again.
export const state = {
  sale: null, // the sale's JSON
  trouble: "", // why the last look at the sale failed
  shopper: "", // who is logged in
  picture: null, // the picture captcha on show
  token: null, // {token, expires_at}, until an order spends it
  place: null, // the place in a fair sale's line
  lineLost: false,
  wish: null, // {variant, quantity}, while the page is trying to buy
  wait: null, // {code, until}, while it waits to try again
  notice: "", // why the last try ended without an order
  tickets: [], // the newest first
  again: false, // the shopper has a ticket, and asked for the form
};

export const saleID = location.pathname.split("/")[2];

const listeners = [];
export const onUpdate = (listener) => listeners.push(listener);

export function update(changes) {
  Object.assign(state, changes);
  for (const listener of listeners) listener();
}
