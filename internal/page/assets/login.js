// Who is buying: the shop's login where there is one, or else a guest.
import { insist, request, salePath } from "./api.js";
import { now } from "./clock.js";
import { read, write } from "./memory.js";
import { state, update } from "./state.js";

// The login leaves the address at once, so that it is neither shared with the link nor kept in the history.
export function takeLoginFromURL() {
  const jwt = new URLSearchParams(location.hash.slice(1)).get("jwt");
  if (jwt === null) return false;
  write("login", jwt);
  history.replaceState(null, "", location.pathname + location.search);
  if (!claimsOf(jwt).sub) state.notice = "unauthenticated";
  return true;
}

// The server judges a login. The page reads it only to tell shoppers apart, and to ask for a new one in time.
function claimsOf(jwt) {
  try {
    return JSON.parse(atob(jwt.split(".")[1].replaceAll("-", "+").replaceAll("_", "/"))) ?? {};
  } catch {
    return {};
  }
}

export const guestsWelcome = () => state.sale.guests && !state.sale.login_url;

function current() {
  return [read("login"), guestsWelcome() && read("guest")].find((jwt) => claimsOf(jwt).exp * 1000 > now());
}

export const storedShopper = () => String(claimsOf(current()).sub ?? "");
export const loginNamesDevice = () => Boolean(claimsOf(current()).device);

export async function logIn() {
  if (!current() && guestsWelcome()) {
    const { body } = await insist(() => request("/v1/guests", { body: {} }));
    if (body && !current()) write("guest", body.jwt); // another tab may have been quicker
  }
  const shopper = storedShopper();
  update({ shopper, ...(shopper && { notice: "" }) });
}

// Calls one of the sale's routes as the shopper.
export async function call(route, body) {
  const jwt = current();
  const reply = jwt && storedShopper() === state.shopper ? await request(salePath + route, { body, jwt }) : { code: "unauthenticated" };
  if (reply.code === "unauthenticated") {
    for (const key of ["login", "guest"]) if (read(key) === jwt && storedShopper() === state.shopper) write(key, null);
    update({ shopper: "", notice: reply.code });
  }
  return reply;
}
