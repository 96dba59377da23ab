// The list of skills. The page's address holds its search, its category and its length.
/* global Searcher, WORDS */
"use strict";

/** Cards shown at first, which keeps typing instant among thousands. */
const PAGE = 48;

/** @typedef {{request: string, category: string, shown: number}} State */

/** @returns {State} */
function readAddress() {
  const values = new URLSearchParams(location.search);
  const shown = Math.max(PAGE, Number(values.get("shown")) || 0);
  return { request: values.get("q") ?? "", category: values.get("category") ?? "", shown };
}

/** @param {State} state */
function writeAddress({ request, category, shown }) {
  const values = { q: request, category, shown: shown > PAGE ? String(shown) : "" };
  const address = new URL(location.href);
  address.search = new URLSearchParams(Object.entries(values).filter(([, it]) => it)).toString();
  try {
    history.replaceState(null, "", address);
  } catch {
    // Safari refuses a hundred changes in a row. The next one will be written.
  }
}

function prepareList() {
  const [input, select] = [document.querySelector("input"), document.querySelector("select")];
  const [list, count, more] = ["skills", "count", "more"].map((id) => document.getElementById(id));
  if (!input || !list || !count || !more) return;
  const cards = [...list.querySelectorAll("li")];
  const categories = cards.map((card) => card.dataset.categories?.split("\n") ?? []);
  const names = cards.map((card) => card.querySelector("h2")?.textContent ?? "");
  // @ts-expect-error `words.js` is written with the site.
  const searcher = new Searcher(WORDS, names);

  /** @param {number} shown */
  const show = (shown) => {
    const [request, category] = [input.value, select?.value ?? ""];
    const isAllowed = (/** @type {number} */ skill) => !category || categories[skill].includes(category);
    const { skills, isGood } = request.trim()
      ? searcher.search(request, isAllowed)
      : { skills: [...cards.keys()].filter(isAllowed), isGood: true };
    list.replaceChildren(...skills.slice(0, shown).map((skill) => cards[skill]));
    const total = `${skills.length} skill${skills.length > 1 ? "s" : ""}`;
    count.textContent = isGood ? total : (count.dataset.none ?? "");
    more.hidden = skills.length <= shown;
    writeAddress({ request, category, shown });
  };

  const restore = () => {
    const { request, category, shown } = readAddress();
    input.value = request;
    if (select) select.selectedIndex = Math.max(0, [...select.options].findIndex((it) => it.value === category));
    show(shown);
  };

  input.addEventListener("input", () => show(PAGE));
  select?.addEventListener("change", () => show(PAGE));
  more.addEventListener("click", () => {
    const before = list.children.length;
    show(before * 2);
    list.children[before]?.querySelector("a")?.focus();
  });
  document.addEventListener("keydown", (event) => {
    if (event.key === "/" && event.target !== input) {
      event.preventDefault();
      input.focus();
    }
  });
  // When the reader comes back, the browser fills the fields in its own way after this script.
  addEventListener("pageshow", restore);
  input.parentElement?.removeAttribute("hidden");
  list.classList.add("paged");
  restore();
}

prepareList();
