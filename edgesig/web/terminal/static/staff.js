// What only staff see: starting a transaction, enrolling, and recent receipts.
import { listenForBadges } from "./scanner.js";
import { attend, beginWithBadge, command, observe, send, tell } from "./screen.js";
import { element, say, write } from "./words.js";

const DRAFT_MS = 120_000; // then an order that nobody started goes, as a transaction would
const start = element("start");
const enrol = element("enrol-form");
const hasKeyboard = matchMedia("(pointer: fine)"); // elsewhere, focus would raise a keyboard over the verdict
const isInEnglish = /^en\b/i.test(document.documentElement.lang); // as the daemon's and the site's own words are
let view = {};
let ready = false;
let draftTimer;

const hasOrder = () => Boolean(start.text.value.trim() || start.reference.value.trim());

observe((next, frozen) => {
  const idle = next.phase === "idle";
  // A customer who scans at their own screen does not interrupt staff who are typing their order.
  const waiting = next.staff?.claim_without_order;
  const drafting = Boolean(waiting) && hasOrder();
  if (drafting && !view.staff?.claim_without_order) start.user.value ||= waiting;
  if (!idle && !drafting) start.reset();
  if (!idle) element("more-dialog").close();

  start.hidden = !idle && !drafting;
  element("subject").hidden = !start.hidden;
  element("enrol").hidden = element("more").hidden = !idle;
  element("cancel").hidden = idle;
  element("redo").hidden = !next.step || next.phase === "consent";
  for (const control of document.querySelectorAll("header button, fieldset")) control.disabled = frozen;
  element("passphrase").hidden = !next.staff?.sealed;
  enrol.passphrase.required = Boolean(next.staff?.sealed);
  write("remark", isInEnglish ? next.staff?.remark : "");
  if (next.staff && next.staff !== view.staff) list(next.staff);
  if (idle && !frozen && !ready && hasKeyboard.matches && !document.querySelector("dialog[open]")) start.user.focus();
  [view, ready] = [next, idle && !frozen];
});

function saveLink(phrase, download, type, content) {
  const href = `data:${type},${encodeURIComponent(content)}`;
  return Object.assign(document.createElement("a"), { href, download, textContent: say(phrase) });
}

function list({ receipts, customers_address }) {
  element("customers").href = customers_address;
  element("no-receipts").hidden = receipts.length > 0;
  const rows = element("receipts");
  if (rows.dataset.shown === receipts.map(({ id }) => id).join()) return;
  rows.dataset.shown = receipts.map(({ id }) => id).join();
  rows.replaceChildren();
  for (const { id, time, name, reference, text, receipt } of receipts) {
    const row = rows.insertRow();
    row.insertCell().append(new Date(time * 1000).toLocaleTimeString(document.documentElement.lang, { timeStyle: "short" }));
    row.insertCell().append(name);
    row.insertCell().append(reference ?? "");
    row.insertCell().append(text && saveLink("save_text", `receipt-${id}.txt`, "text/plain;charset=utf-8", text));
    row.insertCell().append(saveLink("save_receipt", `receipt-${id}.jws`, "application/jose", receipt));
  }
}

// While the form shows, a key belongs in it, also if the focus has gone.
addEventListener(
  "keydown",
  (event) => {
    const types = event.key.length === 1 && event.key !== " " && !event.ctrlKey && !event.metaKey;
    if (!types || !ready || event.target.closest("input, dialog")) return;
    start.user.select();
    start.user.focus();
  },
  { capture: true },
);

listenForBadges((badge) => {
  if (element("enrol-dialog").open) return takeBadge(badge);
  element("more-dialog").close();
  if (!hasOrder()) {
    start.reset();
    beginWithBadge(badge);
  } else if (start.user.value.trim()) {
    tell(say("order_has_name")); // a scan must not hand one person's order to another
  } else {
    beginOrder(badge);
  }
});

// The order leaves the form even if its name is unknown, or the next customer's badge would take it up.
async function beginOrder(user) {
  const refusal = await command("begin", { user, reference: start.reference.value.trim() || null, text: start.text.value });
  if (!refusal) start.reset();
}

start.oninput = () => {
  attend();
  clearTimeout(draftTimer);
  draftTimer = setTimeout(() => start.reset(), DRAFT_MS);
};
start.onsubmit = (event) => {
  event.preventDefault();
  beginOrder(start.user.value);
};

function showRefusal(refusal) {
  const values = isInEnglish ? refusal : { ...refusal, reason: say("reason_in_journal") };
  element("enrol-refusal").hidden = !refusal;
  write("enrol-refusal", refusal && say(refusal.key, values));
  element("replace").hidden = refusal?.key !== "already_enrolled";
  element("enrol-begin").hidden = !element("replace").hidden;
}

function leaveBadge() {
  (element("passphrase").hidden ? element("enrol-begin") : enrol.passphrase).focus();
}

function takeBadge(badge) {
  enrol.badge.value = badge;
  showRefusal(null);
  if (document.activeElement === enrol.badge) leaveBadge();
}

element("enrol").onclick = () => {
  const claim = start.user.value || view.staff.unknown_claim;
  (/\d/.test(claim) ? enrol.badge : enrol.user).value = claim;
  showRefusal(view.staff.enrols ? null : { key: "no_site" });
  element("enrol-dialog").showModal();
};
enrol.user.oninput = enrol.badge.oninput = () => showRefusal(null);
// A slow reader's Enter must not send the form.
enrol.badge.addEventListener("keypress", (event) => {
  if (event.key !== "Enter") return;
  event.preventDefault();
  leaveBadge();
});
enrol.onsubmit = async (event) => {
  event.preventDefault();
  const replace = event.submitter === element("replace");
  const refusal = await send("enrol", { ...Object.fromEntries(new FormData(enrol)), replace });
  showRefusal(refusal);
  if (!refusal) return element("enrol-dialog").close();
  // The fields lost the focus while they were frozen.
  const field = { wrong_passphrase: enrol.passphrase, badge_withdrawn: enrol.badge, name_shared: enrol.badge }[refusal.key] ?? enrol.user;
  field.focus();
  field.select();
};
element("enrol-dialog").onclose = () => enrol.reset(); // the passphrase must not wait there for a customer

// The browser's own complaint about an empty field would be in the browser's language.
for (const form of [start, enrol]) {
  form.addEventListener(
    "invalid",
    (event) => {
      event.preventDefault();
      form.querySelector("input:invalid").focus();
      form === start ? tell(say("required")) : showRefusal({ key: "required" });
    },
    { capture: true },
  );
}

element("more").onclick = () => element("more-dialog").showModal();
for (const button of document.querySelectorAll("[data-closes]")) button.onclick = () => button.closest("dialog").close();
element("cancel").onclick = () => command("cancel", { turn: view.turn });
element("redo").onclick = () => command("redo", { turn: view.turn });
