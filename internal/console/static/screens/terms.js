// The form that creates a sale or edits its terms.
import { get, patch, request, salePath } from "../api.js";
import { ask, prepared } from "../dialog.js";
import { money } from "../format.js";
import { link } from "../ui.js";

const noLimit = "Units. 0 is no limit.";

export const termFields = [
  { name: "title", label: "Title" },
  { name: "stock", label: "Stock", kind: "number", hint: "Units in all, sold ones included. Ignored if there are variants." },
  { name: "variants", label: "Variants", kind: "pairs", numbers: true, example: "42 = 120", hint: "One a line, as name = units." },
  { name: "price", label: "Price", kind: "number", hint: "In minor units, such as cents.", echo: (price, { currency }) => price && `In minor units. That is ${money(price, currency)}.` },
  { name: "currency", label: "Currency", hint: "Such as EUR." },
  { name: "starts_at", label: "Starts", kind: "time", hint: "Empty is now." },
  { name: "ends_at", label: "Ends", kind: "time", hint: "Empty is never." },
  { section: "Purchase limits, which only loosen once the sale has opened" },
  { name: "per_shopper", label: "Per shopper", kind: "number", required: true, hint: noLimit },
  { name: "per_device", label: "Per device", kind: "number", required: true, hint: noLimit },
  { name: "per_ip", label: "Per address", kind: "number", required: true, hint: noLimit },
  { name: "requires", label: "Required claims", kind: "pairs", example: "tier = gold", hint: "What a login must carry, one a line." },
  { section: "The gate" },
  { name: "captcha", label: "Captcha", options: ["image", "pow", "none"] },
  { name: "admission", label: "Admission", options: ["first_come", "fair"] },
  { name: "gate_multiple", label: "Gate multiple", kind: "number", required: true, hint: "Live tokens for each unclaimed unit." },
  { name: "token_ttl", label: "A token lasts", required: true, hint: "Such as 90s or 2m." },
  { name: "pay_within", label: "Time to pay", required: true, hint: "Such as 15m. 0s never expires an order." },
  { name: "test", label: "Test sale", kind: "switch", hint: "Takes rehearsal logins, and can always be deleted." },
  { section: "The shopper's page" },
  { name: "login_url", label: "Login URL" },
  { name: "checkout_url", label: "Checkout URL", hint: "{order_id} is filled in." },
  { name: "logo_url", label: "Logo URL" },
  { name: "color", label: "Colour", hint: "Such as #1a73e8." },
];

// Only what the operator edits is sent, so these show the API's defaults and do not set them.
const defaults = { per_shopper: 1, per_device: 0, per_ip: 0, captcha: "image", gate_multiple: 5, token_ttl: "2m", pay_within: "0s" };

// withStock sends the variants or the stock, never both. A variant that is gone goes as null.
function withStock({ stock, variants, ...terms }, values, old = {}) {
  const removed = Object.keys(old).filter((name) => !Object.hasOwn(values.variants, name)).map((name) => [name, null]);
  const edited = Object.entries(values.variants).filter(([name, units]) => units !== old[name]);
  if (variants) terms.variants = Object.fromEntries([...removed, ...edited]);
  if (Object.keys(values.variants).length === 0 && (variants || stock !== undefined)) terms.stock = values.stock;
  return terms;
}

export const createSale = () => ask({
  title: "New sale",
  fields: [{ name: "id", label: "Id", required: true, hint: "Goes into URLs, such as runner-2." }, ...termFields],
  values: defaults,
  verb: "Create sale",
  async run({ values, changed: { id, ...changed } }) {
    await request("PUT", salePath(id), { body: withStock(changed, values), headers: { "If-None-Match": "*" } });
    location.hash = link("sale", { id });
    return `Created ${id}.`;
  },
});

export const editSale = prepared(async (id) => {
  const sale = await get(salePath(id));
  ask({
    title: `Edit ${id}`,
    fields: termFields,
    values: sale,
    verb: "Save",
    async run({ values, changed }) {
      if (changed.starts_at === null) changed.starts_at = new Date().toISOString();
      await patch(salePath(id), withStock(changed, values, sale.variants));
      return `Saved ${id}.`;
    },
  });
});
