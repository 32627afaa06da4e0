// Stands in for main.js. It draws but never acts, so no timer of the page meets a state that a test made up.
import { sleep } from "./clock.js";
import { logIn, takeLoginFromURL } from "./login.js";
import { lookAtSale } from "./sale.js";
import { onUpdate, state, update } from "./state.js";
import { draw } from "./view/page.js";

takeLoginFromURL();
onUpdate(draw);
while (!state.sale?.logo_url) await Promise.all([lookAtSale(), sleep(0.2)]);
await logIn();
setInterval(update, 1000);
