// What only staff see: starting a transaction, enrolling, and recent receipts.
import { listenForBadges } from "../shared/scanner.js";
import { call } from "./link.js";
import { attend, beginWithBadge, command, observe, send, tell } from "./screen.js";
import { element, say, write } from "./words.js";

const DRAFT_MS = 120_000; // then an order that nobody started goes, as a transaction would
const start = element("start");
const startFields = start.querySelector("fieldset");
const enrol = element("enrol-form");
const hasKeyboard = matchMedia("(pointer: fine)"); // elsewhere, focus would raise a keyboard over the verdict
const isInEnglish = /^en\b/i.test(document.documentElement.lang); // as the daemon's and the site's own words are
let view = {};
let ready = false;
let draftTimer;
let unknownName = null; // of an order that stays in the form only so that staff can correct it

const hasOrder = () => Boolean(start.text.value.trim() || start.reference.value.trim());
const hasDraft = () => hasOrder() || Boolean(start.user.value.trim());

function keepDraftAWhile() {
  clearTimeout(draftTimer);
  draftTimer = setTimeout(() => (start.hidden ? keepDraftAWhile() : start.reset()), DRAFT_MS);
}

// The next customer must neither see it nor take it up.
function dropUnknownOrder() {
  if (start.user.value === unknownName) start.reset();
  unknownName = null;
}

// An order's name is not selected, or a slow reader would replace it with the next customer's badge.
function focusName() {
  const { length } = start.user.value;
  start.user.focus();
  start.user.setSelectionRange(hasOrder() ? length : 0, length);
}

observe((next, frozen) => {
  const idle = next.phase === "idle";
  // A customer who scans at their own screen does not interrupt staff. An order without a name is for them.
  const waiting = next.staff?.waiting_claim;
  const wasShown = !start.hidden;
  if (!idle && !frozen) dropUnknownOrder();
  if (!idle) element("more-dialog").close();

  start.hidden = !idle && !waiting;
  start.user.placeholder = waiting ? next.name || waiting : "";
  start.user.required = !waiting;
  element("enrol").hidden = element("more").hidden = !idle;
  element("cancel").hidden = idle;
  element("redo").hidden = !next.step || next.phase === "consent";
  for (const control of document.querySelectorAll("header button, dialog fieldset")) control.disabled = frozen;
  startFields.disabled = frozen && !waiting;
  element("passphrase").hidden = !next.staff?.sealed;
  enrol.passphrase.required = Boolean(next.staff?.sealed);
  write("remark", isInEnglish ? next.staff?.remark : "");
  if (next.staff && next.staff !== view.staff) list(next.staff);
  const wasReady = ready;
  [view, ready] = [next, !start.hidden && !startFields.disabled];
  if (ready && !wasReady && hasKeyboard.matches && !document.querySelector("dialog[open]")) focusName();
  if (wasShown && start.hidden && !frozen && hasDraft()) tell(say("draft_waits"));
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
    if (types && ready && !event.target.closest("input, dialog")) focusName();
  },
  { capture: true },
);

// Only the daemon can tell a badge from the barcode on an order.
const isBadge = (code) => call("is-badge", { user: code }).then(({ is_badge }) => is_badge, ({ key }) => key !== "invalid");

listenForBadges(async (badge, field) => {
  if (element("enrol-dialog").open) return takeBadge(badge);
  if (field === start.reference && !(await isBadge(badge))) return field.setRangeText(badge, field.selectionStart, field.selectionEnd, "end");
  element("more-dialog").close();
  dropUnknownOrder();
  if (start.hidden) {
    beginWithBadge(badge);
  } else if (!hasOrder()) {
    start.reset();
    beginWithBadge(badge);
  } else if (start.user.value.trim()) {
    tell(say("order_has_name")); // a scan must not hand one person's order to another
  } else {
    beginOrder(badge);
  }
});

async function beginOrder(user) {
  unknownName = null;
  if (await command("begin", { user, reference: start.reference.value.trim() || null, text: start.text.value })) return;
  if (!view.staff.unknown_claim) return start.reset();
  start.user.value = unknownName = user;
  if (hasKeyboard.matches) focusName();
}

start.oninput = () => {
  attend();
  keepDraftAWhile();
};
start.onsubmit = (event) => {
  event.preventDefault();
  beginOrder(start.user.value.trim() || view.staff.waiting_claim);
};

function showRefusal(refusal) {
  const values = isInEnglish ? refusal : { ...refusal, reason: say("reason_in_journal") };
  element("enrol-refusal").hidden = !refusal;
  write("enrol-refusal", refusal && say(refusal.key, values));
  for (const answer of enrol.querySelectorAll("[data-answers]")) answer.hidden = answer.dataset.answers !== refusal?.key;
  element("enrol-begin").hidden = Boolean(enrol.querySelector("[data-answers]:not([hidden])"));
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
  const answer = event.submitter?.value ? { [event.submitter.value]: true } : {};
  const refusal = await send("enrol", { ...Object.fromEntries(new FormData(enrol)), ...answer });
  showRefusal(refusal);
  if (!refusal) {
    start.reset();
    return element("enrol-dialog").close();
  }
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
