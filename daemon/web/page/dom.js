// Making and finding elements. A string always becomes text, never markup.

import { explain } from "./api.js";

/**
 * @template {Element} T
 * @param {string} selector @param {new () => T} type @param {ParentNode} within
 */
export function find(selector, type, within = document) {
  const element = within.querySelector(selector);
  if (!(element instanceof type)) throw new Error(`The page lacks ${selector}.`);
  return element;
}

/** @param {string} id */
export const byId = (id) => find(`#${id}`, HTMLElement);

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {Partial<HTMLElementTagNameMap[Tag]>} properties @param {(Node | string)[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function html(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/** @param {string} tag @param {Record<string, string | number>} attributes @param {(Node | string)[]} children */
export function svg(tag, attributes = {}, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  element.append(...children);
  return element;
}

/** @template {HTMLElement | SVGElement} T @param {T} element @param {string} colour */
export function tinted(element, colour) {
  element.style.setProperty("--colour", colour);
  return element;
}

/**
 * Replaces only the children that differ, so that the others keep their focus and are not read out again.
 * @param {Element} parent @param {Node[]} children
 */
export function show(parent, children) {
  children.forEach((child, index) => {
    const old = parent.childNodes[index];
    if (!old) parent.append(child);
    else if (!old.isEqualNode(child)) old.replaceWith(child);
  });
  while (parent.childNodes.length > children.length) parent.lastChild?.remove();
}

/** @param {string} id @param {string} text */
export const write = (id, text) => show(byId(id), text ? [new Text(text)] : []);

let toastTimer = 0;

/** @param {string} text */
export function toast(text) {
  write("toast", text);
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => write("toast", ""), 3000 + 50 * text.length);
}

/**
 * Runs a form's action, one at a time, and shows in the form why it failed.
 * @param {HTMLFormElement} form @param {() => Promise<void>} action
 */
export async function attempt(form, action) {
  if (form.ariaBusy === "true") return;
  const message = find(".error", HTMLElement, form);
  message.textContent = "";
  form.ariaBusy = "true";
  try {
    await action();
  } catch (error) {
    message.textContent = explain(error);
  }
  form.ariaBusy = "false";
}

/** @param {HTMLFormElement} form */
export function clear(form) {
  form.reset();
  find(".error", HTMLElement, form).textContent = "";
}
