// The views run every second. These touch the document only on a change, so that screen readers stay quiet.
export const $ = (id) => document.getElementById(id);

export function setText(element, text) {
  if (element.textContent !== (text ?? "")) element.textContent = text;
}

export function show(element, shown) {
  element.toggleAttribute("hidden", !shown);
  return Boolean(shown);
}

export function setAttribute(element, name, value) {
  if (!value) element.removeAttribute(name);
  else if (element.getAttribute(name) !== String(value)) element.setAttribute(name, value);
}

// Gives the list one copy of the template for each item, keeping those that it has, and so the focus.
export function fillList(list, template, items, drawItem) {
  while (list.children.length > items.length) list.lastElementChild.remove();
  while (list.children.length < items.length) list.append(template.content.cloneNode(true));
  [...list.children].forEach((element, i) => drawItem(element, items[i]));
}
