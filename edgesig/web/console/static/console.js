// Every page works as plain HTML. This keeps its [data-live] parts up to date, and tames badge readers.

const BUSY_MS = 700;
const IDLE_MS = 5000;
const ALARMS_MS = 2000;
const SENDING_MS = 20_000;

const live = new Set([...document.querySelectorAll("[data-live]")].map((part) => part.id));
const stopped = document.getElementById("stopped");
let sentAt = -Infinity;

// Idiomorph reuses an element only for one with the same id. Named after what it does, the button that has
// the focus can never turn into another person's.
function nameControls(part) {
  const counts = new Map();
  const names = [...part.querySelectorAll("a, form, button, summary")].map((control) => {
    const place = control.parentElement.closest("[id]:not(form)").id;
    const target = control.getAttribute("href") ?? control.closest("form")?.getAttribute("action");
    const name = [place, control.tagName, target, control.textContent.trim()].join(" ");
    counts.set(name, (counts.get(name) ?? 0) + 1);
    return [control, encodeURIComponent(`${name} ${counts.get(name)}`)];
  });
  for (const [control, name] of names) control.id ||= name;
}

// The console forgets a PIN once it is on the screen.
function reportPinShown() {
  const pin = document.querySelector("[data-shown-once]");
  pin?.removeAttribute("data-shown-once");
  if (pin) navigator.sendBeacon(location);
}

const topOf = (element) => element.getBoundingClientRect().top;

async function refresh(address, ids) {
  const response = await fetch(address).catch(() => null);
  stopped.hidden = Boolean(response) && response.status !== 403;
  if (!stopped.hidden) return;
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  if (performance.now() < sentAt + SENDING_MS) return; // a second press must send the very same form
  const focused = document.activeElement?.id;
  const row = scrollY > 0 && [...document.querySelectorAll("tr[id]")].find((each) => topOf(each) >= 0);
  const place = row && topOf(row);
  for (const id of ids) {
    const fresh = page.getElementById(id);
    if (!fresh) continue;
    if (!fresh.hasAttribute("data-live")) live.delete(id);
    nameControls(fresh);
    Idiomorph.morph(document.getElementById(id), fresh, {
      callbacks: { beforeAttributeUpdated: (name) => name !== "open" },
    });
  }
  if (focused && document.activeElement === document.body) document.getElementById(focused)?.focus({ preventScroll: true });
  if (row && row.isConnected) scrollBy(0, topOf(row) - place); // new rows above must not push it away
  reportPinShown();
}

async function keepFresh() {
  for (const id of live) nameControls(document.getElementById(id));
  for (;;) {
    await new Promise((wake) => setTimeout(wake, document.querySelector("[data-busy]") ? BUSY_MS : IDLE_MS));
    if (!document.hidden) await refresh(location, live).catch(() => {});
  }
}

// Also on a form, and in a tab that is not in front, whose title then tells.
async function keepAlarmsFresh() {
  const alarms = document.getElementById("alarms");
  const title = document.title;
  nameControls(alarms);
  for (;;) {
    document.title = alarms.querySelector(".bad") ? `Alarm · ${title}` : title;
    await new Promise((wake) => setTimeout(wake, ALARMS_MS));
    await refresh(alarms.dataset.source, [alarms.id]).catch(() => {});
  }
}

keepAlarmsFresh();
// The answer to a form cannot be asked for again.
if (document.querySelector("main[data-refresh]")) keepFresh();
reportPinShown();

document.addEventListener("submit", ({ target }) => {
  if (target.method === "post") sentAt = performance.now();
});

// A page that Back restores from memory would send its old form, and get the old answer.
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());

// The second click of a double click may land on the next page, and would answer its question unread.
document.addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest("a, button")) event.preventDefault();
});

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
