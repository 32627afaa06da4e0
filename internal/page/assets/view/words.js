// The shopper's language, and numbers, prices and times in it.
import en from "../lang/en.js";
import zh from "../lang/zh.js";
import { read, write } from "../memory.js";

const languages = new Map(Object.entries({ en, zh }));
const wishes = [new URLSearchParams(location.search).get("lang"), read("lang"), ...navigator.languages];
let code = wishes.map((tag) => tag?.toLowerCase().split(/[-_]/)[0]).find((wish) => languages.has(wish)) ?? "en";

export let words = languages.get(code);

const nextCode = () => {
  const codes = [...languages.keys()];
  return codes[(codes.indexOf(code) + 1) % codes.length];
};
export const nextLanguage = () => languages.get(nextCode());

export function switchLanguage() {
  code = nextCode();
  words = languages.get(code);
  write("lang", code);
}

// The browser's own region decides between 14:00 and 2:00 PM.
const locale = () => navigator.languages.find((tag) => code === "en" && /^en-[A-Z]{2}$/.test(tag)) ?? words.tag;

export const number = (n) => n.toLocaleString(locale());

// Minor units by ISO 4217, where they are not two. Intl gives the decimals in common use,
// which would make a price in rupiah or Iraqi dinar a hundred or a thousand times too high.
const DECIMALS = {
  0: "BIF CLP DJF GNF ISK JPY KMF KRW PYG RWF UGX UYI VND VUV XAF XOF XPF",
  3: "BHD IQD JOD KWD LYD OMR TND",
  4: "CLF UYW",
};

export function money(minorUnits, currency) {
  if (!currency) return "";
  const decimals = Number(Object.keys(DECIMALS).find((n) => DECIMALS[n].includes(currency)) ?? 2);
  const options = { style: "currency", currency, minimumFractionDigits: decimals, maximumFractionDigits: decimals };
  return (minorUnits / 10 ** decimals).toLocaleString(locale(), options);
}

export function moment(time) {
  return new Date(time).toLocaleString(locale(), { month: "short", day: "numeric", hour: "numeric", minute: "2-digit", timeZoneName: "short" });
}

// A length of time in one unit, such as "15 minutes".
export function span(seconds) {
  const [unit, size] = [["day", 86400], ["hour", 3600], ["minute", 60]].find(([, size]) => seconds >= 2 * size) ?? ["second", 1];
  return Math.max(1, Math.round(seconds / size)).toLocaleString(locale(), { style: "unit", unit, unitDisplay: "long" });
}

export function countdown(seconds) {
  const left = Math.max(0, Math.ceil(seconds));
  const [days, hours] = [Math.floor(left / 86400), Math.floor(left / 3600) % 24];
  const parts = [...(left >= 3600 ? [hours] : []), Math.floor(left / 60) % 60, left % 60];
  return (days ? `${words.days(days)} ` : "") + parts.map((part) => String(part).padStart(2, "0")).join(":");
}
