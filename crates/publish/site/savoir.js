// The commands to copy. Every page can be read without it.
"use strict";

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

prepareCommands();
