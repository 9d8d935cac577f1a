// Every page works as plain HTML. This keeps its [data-live] parts up to date, and tames badge readers.

const BUSY_MS = 700;
const IDLE_MS = 5000;

const shown = new Map([...document.querySelectorAll("[data-live]")].map((part) => [part.id, part.innerHTML]));
const stopped = document.getElementById("stopped");

function replace(part, fresh) {
  const focused = part.contains(document.activeElement) && document.activeElement.outerHTML;
  if (fresh.hasAttribute("data-live")) shown.set(part.id, fresh.innerHTML);
  else shown.delete(part.id);
  part.replaceChildren(...fresh.childNodes);
  if (focused) [...part.querySelectorAll("a, button")].find((control) => control.outerHTML === focused)?.focus();
}

async function refresh() {
  const response = await fetch(location).catch(() => null);
  stopped.hidden = Boolean(response) && response.status !== 403;
  if (!stopped.hidden) return;
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  for (const [id, html] of shown) {
    const fresh = page.getElementById(id);
    if (fresh && fresh.innerHTML !== html) replace(document.getElementById(id), fresh);
  }
}

async function keepFresh() {
  for (;;) {
    await new Promise((wake) => setTimeout(wake, document.querySelector("[data-busy]") ? BUSY_MS : IDLE_MS));
    if (!document.hidden) await refresh().catch(() => {});
  }
}

// The answer to a form cannot be asked for again.
if (document.querySelector("main[data-refresh]")) keepFresh();

// A reader types the badge and then Enter, which would send the form half filled in.
for (const field of document.querySelectorAll("[data-swipe]")) {
  field.addEventListener("focus", () => field.select());
  field.addEventListener("keydown", (event) => {
    if (event.key !== "Enter") return;
    event.preventDefault();
    const controls = [...field.form.querySelectorAll("input:not([type=hidden]), button")];
    controls[controls.indexOf(field) + 1].focus();
  });
}

// Ticking one door means "not all doors", and the other way round.
for (const group of document.querySelectorAll("[data-doors]")) {
  const [every, ...single] = group.querySelectorAll("input");
  group.addEventListener("change", ({ target }) => {
    if (target.checked) for (const box of target === every ? single : [every]) box.checked = false;
  });
}
