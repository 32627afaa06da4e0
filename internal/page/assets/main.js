// The shopper's page. state.js holds what is known, buy.js acts on it, and view/ draws it.
import { catchUp, resume } from "./buy.js";
import { earnDevice } from "./captcha.js";
import { now } from "./clock.js";
import { logIn, storedShopper, takeLoginFromURL } from "./login.js";
import { watchSale } from "./sale.js";
import { onUpdate, state, update } from "./state.js";
import { draw } from "./view/page.js";

let started = false;

async function start() {
  started = true;
  await logIn();
  addEventListener("storage", () => {
    if (storedShopper() && storedShopper() !== state.shopper) location.reload();
    else if (state.shopper) catchUp();
  });
  if (state.shopper) await resume();
}

// Countdowns turn with the server's seconds.
function tick() {
  update();
  setTimeout(tick, 1005 - (now() % 1000));
}

takeLoginFromURL();
addEventListener("hashchange", () => takeLoginFromURL() && location.reload());
onUpdate(() => {
  if (state.sale && !started) start();
  if (state.shopper) earnDevice();
  draw();
});
watchSale();
tick();
