// The shopper's page. state.js holds what is known, buy.js acts on it, and view/ draws it.
import { catchUp, resume } from "./buy.js";
import { earnDevice } from "./captcha.js";
import { now, sleep } from "./clock.js";
import { guestsWelcome, logIn, storedShopper, takeLoginFromURL } from "./login.js";
import { watchSale } from "./sale.js";
import { onUpdate, state, update } from "./state.js";
import { draw } from "./view/page.js";

let loggingIn = false;

// A guest whose login has run out gets another. Anyone else comes back from the shop's login, as a new page.
async function start() {
  loggingIn = true;
  await logIn();
  if (state.shopper) resume();
  await sleep(5);
  loggingIn = !guestsWelcome();
}

addEventListener("storage", () => {
  if (!state.sale) return;
  if (storedShopper() && storedShopper() !== state.shopper) location.reload();
  else if (state.shopper) catchUp();
});

// Countdowns turn with the server's seconds.
function tick() {
  update();
  setTimeout(tick, 1005 - (now() % 1000));
}

takeLoginFromURL();
addEventListener("hashchange", () => takeLoginFromURL() && location.reload());
onUpdate(() => {
  if (state.sale && !state.shopper && !loggingIn) start();
  if (state.shopper) earnDevice();
  draw();
});
watchSale();
tick();
