// Search, and buttons that copy. Every page can be read without it.
"use strict";

/** Cards shown at once, which keeps typing instant among thousands. */
const PAGE = 90;

/** @param {string} text */
const fold = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();

function prepareCommands() {
  const root = new URL(document.documentElement.dataset.root || ".", location.href);
  const address = root.href.replace(/\/$/, "");
  const quoted = /^[\w:/.~%-]+$/.test(address) ? address : `'${address.replaceAll("'", "%27")}'`;
  for (const place of document.querySelectorAll("[data-site-url]")) place.textContent = quoted;

  for (const command of document.querySelectorAll(".command")) {
    const [code, button] = [command.querySelector("code"), command.querySelector("button")];
    if (!code || !button) continue;
    const label = button.textContent;
    button.hidden = false;
    button.addEventListener("click", async () => {
      try {
        await navigator.clipboard.writeText(code.textContent ?? "");
        button.textContent = button.dataset.copied ?? label;
        setTimeout(() => (button.textContent = label), 1500);
      } catch {
        // Plain HTTP has no clipboard, so the reader gets a selection to copy.
        getSelection()?.selectAllChildren(code);
      }
    });
  }
}

function prepareSearch() {
  const [input, select] = [document.querySelector("input"), document.querySelector("select")];
  const [list, count, more] = ["skills", "count", "more"].map((id) => document.getElementById(id));
  if (!input || !list || !count || !more) return;
  const cards = [...list.querySelectorAll("li")].map((element) => ({
    element,
    name: fold(element.querySelector("h2")?.textContent ?? ""),
    text: fold(element.textContent ?? ""),
  }));
  let limit = PAGE;

  const show = () => {
    const words = fold(input.value).split(/\s+/).filter(Boolean);
    const found = cards.filter(
      ({ element, text }) =>
        (!select?.value || element.dataset.category === select.value) &&
        words.every((word) => text.includes(word)),
    );
    /** @param {{name: string}} card */
    const inName = ({ name }) => words.filter((word) => name.includes(word)).length;
    found.sort((a, b) => inName(b) - inName(a));
    list.replaceChildren(...found.slice(0, limit).map((card) => card.element));
    const total = `${found.length} skill${found.length > 1 ? "s" : ""}`;
    count.textContent = found.length ? total : (count.dataset.none ?? "");
    more.hidden = found.length <= limit;
  };

  const restart = () => {
    limit = PAGE;
    show();
  };
  input.addEventListener("input", restart);
  select?.addEventListener("change", restart);
  more.addEventListener("click", () => {
    const next = limit;
    limit *= 2;
    show();
    list.children[next]?.querySelector("a")?.focus();
  });
  document.addEventListener("keydown", (event) => {
    if (event.key === "/" && event.target !== input) {
      event.preventDefault();
      input.focus();
    }
  });
  // The browser restores the fields after this script when the reader comes back.
  addEventListener("pageshow", show);
  input.parentElement?.removeAttribute("hidden");
  show();
}

prepareCommands();
prepareSearch();
