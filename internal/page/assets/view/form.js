// The shopper's choices, the picture, and the one button.
import { buy } from "../buy.js";
import { keepPicture, speak } from "../captcha.js";
import { read, write } from "../memory.js";
import { allowance, doorOpen, fair, heldToken, phase, waitingList } from "../sale.js";
import { saleID, state, update } from "../state.js";
import { $, fillList, setAttribute, setText, show } from "./dom.js";
import { money, number, words } from "./words.js";

const SIZES = ["XXS", "XS", "S", "M", "L", "XL", "XXL", "2XL", "XXXL", "3XL", "4XL"];
const collator = new Intl.Collator("en", { numeric: true });
const sizeOf = (name) => SIZES.indexOf(name.toUpperCase()) + 1 || SIZES.length + 1;
const inShopOrder = ([a], [b]) => sizeOf(a) - sizeOf(b) || collator.compare(a, b);

// The choice outlasts a reload, and the trip to the shop's login.
let choice = read(`${saleID}:choice`) ?? { variant: "", quantity: 1 };

function choose(changes) {
  choice = { ...choice, ...changes };
  write(`${saleID}:choice`, choice);
  update({ notice: "" });
}

const variants = () => Object.entries(state.sale.variants ?? {});
const offered = (left) => left > 0 || waitingList();
const needsPicture = () => state.sale.captcha === "image" && state.shopper && doorOpen() && !heldToken() && !state.place;

// The variant is null while there is still one to choose.
function variant() {
  if (variants().length < 2) return variants()[0]?.[0] ?? "";
  return variants().some(([name, left]) => name === choice.variant && offered(left)) ? choice.variant : null;
}

// Low stock does not lower the quantity behind the shopper's back: the server says so if too few are left.
const quantity = () => Math.max(1, Math.min(choice.quantity, allowance()));

$("variants").onchange = ({ target }) => choose({ variant: target.value });
$("fewer").onclick = () => choose({ quantity: Math.max(1, quantity() - 1) });
$("more").onclick = () => choose({ quantity: quantity() + 1 });
$("quantity").oninput = ({ target }) => choose({ quantity: Math.floor(target.valueAsNumber) || 1 });
$("quantity").onblur = () => update();
$("redraw").onclick = () => update({ picture: null, notice: "" });

$("listen").onclick = async () => {
  const { picture } = state;
  const speech = picture && (await speak(words.tag));
  if (!speech || picture !== state.picture) return;
  URL.revokeObjectURL($("audio").src);
  $("audio").src = URL.createObjectURL(speech);
  show($("audio"), true);
  $("audio").play().catch(() => {}); // a browser that will not start by itself still shows the controls
  $("answer").focus();
};

$("form").onsubmit = async (event) => {
  event.preventDefault();
  if (!ready()) return;
  if (variant() === null) return ask("variant_needed", $("variants").querySelector("input:enabled"));
  const answer = $("answer").value.trim();
  if (needsPicture() && !answer) return ask("captcha_needed", $("answer"));
  await buy({ variant: variant(), quantity: quantity() }, needsPicture() ? { captcha_id: state.picture.id, captcha_answer: answer } : null);
  if (state.notice && needsPicture()) $("answer").focus();
};

function ask(notice, field) {
  update({ notice });
  field?.focus();
}

const ready = () => state.shopper && !state.wish && doorOpen() && (!needsPicture() || state.picture);

export function drawForm(shown) {
  const { sale, shopper, wish } = state;
  show($("login"), shown && !shopper && sale.login_url);
  setAttribute($("login"), "href", sale?.login_url);
  if (!show($("form"), shown)) return;

  show($("choice"), variants().length);
  const chosen = variant();
  fillList($("variants"), $("variant"), variants().sort(inShopOrder), ({ children: [input, label, note] }, [name, left]) => {
    Object.assign(input, { value: name, checked: name === chosen, disabled: !offered(left) });
    setText(label, name);
    setText(note, left > 0 ? words.left(number(left)) : words.phases.sold_out);
  });

  show($("amount"), allowance() > 1);
  setAttribute($("quantity"), "max", allowance());
  if (document.activeElement !== $("quantity") || $("quantity").value > quantity()) $("quantity").value = quantity();
  setAttribute($("fewer"), "aria-disabled", quantity() <= 1);
  setAttribute($("more"), "aria-disabled", quantity() >= allowance());

  if (show($("captcha"), wish ? state.picture : needsPicture())) drawPicture();

  // A button that is disabled outright would drop the keyboard's focus.
  show($("buy"), shopper || !sale.login_url);
  setAttribute($("buy"), "aria-disabled", !ready());
  setText($("buy"), buttonText());
}

function drawPicture() {
  if (!state.wish) keepPicture();
  show($("listen"), state.sale.audio);
  show($("picture"), state.picture);
  setAttribute($("picture"), "alt", words.picture);
  if ($("picture").getAttribute("src") === (state.picture?.image ?? null)) return;
  setAttribute($("picture"), "src", state.picture?.image);
  $("answer").value = "";
  $("audio").pause();
  show($("audio"), false);
}

function buttonText() {
  if (state.wish) return words.working;
  if (!doorOpen()) return words.phases[phase()];
  if (state.place) return words.keepPlace;
  if (fair() && !heldToken()) return waitingList() ? words.joinWaitingList : words.joinLine;
  return [words.buy, money(state.sale.price * quantity(), state.sale.currency)].filter(Boolean).join(" · ");
}
