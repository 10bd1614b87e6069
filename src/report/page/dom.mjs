// Every string enters the page here, as text.
import { labelOf, projects } from "./data.mjs";

/** @typedef {Node | string | false | undefined} Child */

// Control characters, and those that reorder or hide the text around them.
const UNSEEN = /(?![\n\t])[\p{Cc}\p{Bidi_Control}\u2028\u2029\u200b\ufeff]/gu;

/** @param {string} text */
export const visible = (text) =>
  text.replace(UNSEEN, (letter) => `\\u${letter.charCodeAt(0).toString(16).padStart(4, "0")}`);

/**
 * @template {Element} Parent
 * @param {Parent} parent
 * @param {Child[]} children
 */
export function fill(parent, children) {
  for (const child of children) {
    if (child) parent.append(typeof child === "string" ? visible(child) : child);
  }
  return parent;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} classes
 * @param {Child[]} children
 */
export function make(tag, classes = "", ...children) {
  const element = document.createElement(tag);
  if (classes) element.className = classes;
  return fill(element, children);
}

/**
 * @param {keyof SVGElementTagNameMap} tag
 * @param {Record<string, string | number>} attributes
 * @param {Child[]} children
 */
export function shape(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  return fill(element, children);
}

/** @param {string} id */
export const part = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/**
 * A click on the element then shows that project.
 * @template {HTMLElement | SVGElement} Target
 * @param {Target} element
 * @param {number} at
 */
export function leadingTo(element, at) {
  element.dataset.project = String(at);
  return element;
}

/** @param {number} at */
export const linkTo = (at) => leadingTo(make("button", "link", projects[at].name), at);

/**
 * A click on the element then shows what that changed file selects.
 * @template {HTMLElement | SVGElement} Target
 * @param {Target} element
 * @param {string} file
 */
export function leadingToFile(element, file) {
  element.dataset.file = file;
  return element;
}

/** @param {string} file */
export const fileLink = (file) =>
  leadingToFile(make("button", "link", make("code", "", file)), file);

/** @param {import("./data.mjs").Ending} [ending] */
export const badge = (ending) =>
  ending && make("span", `badge ${labelOf(ending)}`, labelOf(ending));

/** @param {number} number */
export const figure = (number) => number.toLocaleString("en");

/**
 * @param {number} number
 * @param {string} noun
 */
export const counted = (number, noun) => `${figure(number)} ${noun}${number === 1 ? "" : "s"}`;

/** @param {number} seconds */
export function duration(seconds) {
  if (seconds < 1) return `${Math.round(seconds * 1000)} ms`;
  if (seconds < 60) return `${seconds.toFixed(1)} s`;
  return `${Math.floor(seconds / 60)} min ${Math.floor(seconds % 60)} s`;
}

/**
 * Adds the first items, and a button for more.
 * @template Item
 * @param {HTMLElement} parent
 * @param {Item[]} items
 * @param {number} first
 * @param {(item: Item, at: number) => HTMLElement} render
 */
export function paged(parent, items, first, render) {
  const more = make("button", "link more");
  let shown = 0;
  /** @param {number} count */
  const show = (count) => {
    const rows = items.slice(shown, shown + count).map((item, at) => render(item, shown + at));
    shown += rows.length;
    more.textContent = `Show more (${figure(items.length - shown)} left)`;
    fill(parent, [...rows, more]);
    if (shown === items.length) more.remove();
    return rows[0];
  };
  more.addEventListener("click", () => {
    const row = show(Math.max(first, 200));
    /** @type {HTMLElement} */ (row.querySelector("summary, button") ?? row).focus();
  });
  show(first);
  return parent;
}

/**
 * Its content is made when it is first opened.
 * @param {Child[]} summary
 * @param {() => Child[]} content
 * @param {boolean} isOpen
 */
export function folded(summary, content, isOpen) {
  const element = make("details", "", make("summary", "", ...summary));
  element.open = isOpen;
  if (isOpen) return fill(element, content());
  element.addEventListener("toggle", () => fill(element, content()), { once: true });
  return element;
}
