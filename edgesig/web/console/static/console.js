// Every page works as plain HTML. This keeps its [data-live] parts up to date, and tames badge readers.
import { listenForBadges } from "../shared/scanner.js";

const BUSY_MS = 700;
const IDLE_MS = 5000;
const ALARMS_MS = 2000;
const SENDING_MS = 20_000;

const live = new Set([...document.querySelectorAll("[data-live]")].map((part) => part.id));
const stopped = document.getElementById("stopped");
let sentAt = -Infinity;
let pointer = null; // where the mouse rests
let intruder = null; // the control that a refresh has moved under it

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

const controlOf = (element) => element?.closest("a, button, summary, label, input");
const underPointer = () => pointer && controlOf(document.elementFromPoint(pointer.clientX, pointer.clientY));

function watchPointerDuring(change) {
  const before = underPointer();
  change();
  if (underPointer() !== before) intruder = underPointer();
}

async function refresh(address, ids) {
  const response = await fetch(address).catch(() => null);
  watchPointerDuring(() => (stopped.hidden = Boolean(response) && response.status !== 403));
  if (!stopped.hidden) return;
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  if (performance.now() < sentAt + SENDING_MS) return; // a second press must send the very same form
  watchPointerDuring(() => update(page, ids));
}

function update(page, ids) {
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

// Without leaving the page, which may hold a half-filled form or a PIN.
async function dismiss(form) {
  const notice = form.closest(".notice");
  const request = { method: "POST", body: new URLSearchParams(new FormData(form)), redirect: "manual" };
  const response = await fetch(form.action, request).catch(() => null);
  if (response?.type === "opaqueredirect") notice.remove();
  else if (response) form.submit(); // for the page that says why not
}

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.matches("[data-dismisses]")) {
    event.preventDefault();
    dismiss(form);
  } else if (form.method === "post") {
    sentAt = performance.now();
  }
});

// Back then asks for the form, and does not offer to send it again.
if (document.querySelector("main[data-answer]")) history.replaceState(null, "", location.href);

// Back from the review finds what was typed, unless the person has changed since.
for (const form of document.querySelectorAll("[data-reviewed]")) {
  form.addEventListener("submit", () => history.replaceState([...new FormData(form)], ""));
  const typed = history.state && new URLSearchParams(history.state);
  if (!typed || typed.get("shown") !== new FormData(form).get("shown")) continue;
  for (const field of form.querySelectorAll("input:not([type=hidden])")) {
    const isChoice = field.matches("[type=checkbox], [type=radio]");
    if (isChoice) field.checked = typed.getAll(field.name).includes(field.value);
    else field.value = typed.get(field.name) ?? field.value;
    if (isChoice ? field.checked : field.value) field.closest("details")?.setAttribute("open", "");
  }
}

// A page that Back restores from memory would send its old form, and get the old answer.
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());

// The second click of a double click may land on the next page, and would answer its question unread.
document.addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest("a, button")) event.preventDefault();
});

for (const type of ["pointerover", "pointermove"]) {
  document.addEventListener(type, (event) => {
    pointer = event.pointerType === "touch" ? null : event;
    if (intruder !== underPointer()) intruder = null;
  });
}
document.documentElement.addEventListener("pointerleave", () => (pointer = intruder = null));

// This click was aimed at whatever was there before. The next one counts.
document.addEventListener("click", (event) => {
  if (!event.detail) return; // a key pressed it
  if (intruder && intruder === controlOf(event.target)) event.preventDefault();
  intruder = null;
});

// A swipe is a badge, whichever of the form's text fields has the focus.
const badgeField = document.querySelector("[data-swipe]");
for (const within of badgeField?.form.querySelectorAll("input:is(:not([type]), [type=text]):not([data-swipe])") ?? []) {
  listenForBadges((badge) => (badgeField.value = badge), { within });
}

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
