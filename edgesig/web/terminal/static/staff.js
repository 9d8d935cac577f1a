// What only staff see: starting a transaction, enrolling, and recent receipts.
import { attend, command, observe, send } from "./screen.js";
import { element, say, write } from "./words.js";

const start = element("start");
const enrol = element("enrol-form");
const hasKeyboard = matchMedia("(pointer: fine)"); // elsewhere, focus would raise a keyboard over the verdict
let view = {};
let ready = false;

observe((next, frozen) => {
  const idle = next.phase === "idle";
  start.hidden = element("enrol").hidden = element("more").hidden = !idle;
  element("cancel").hidden = idle;
  element("redo").hidden = !next.step || next.phase === "consent";
  for (const control of document.querySelectorAll("header button, fieldset")) control.disabled = frozen;
  element("passphrase").hidden = !next.staff?.sealed;
  enrol.passphrase.required = Boolean(next.staff?.sealed);
  write("remark", next.staff?.remark);
  if (next.staff && next.staff !== view.staff) list(next.staff);
  if (idle && !frozen && !ready && hasKeyboard.matches && !document.querySelector("dialog[open]")) start.user.focus();
  [view, ready] = [next, idle && !frozen];
});

function list({ receipts, customers_address }) {
  element("customers").href = customers_address;
  element("no-receipts").hidden = receipts.length > 0;
  const rows = element("receipts");
  if (rows.dataset.shown === receipts.map(({ id }) => id).join()) return;
  rows.dataset.shown = receipts.map(({ id }) => id).join();
  rows.replaceChildren();
  for (const { id, time, name, reference, receipt } of receipts) {
    const row = rows.insertRow();
    row.insertCell().append(new Date(time * 1000).toLocaleTimeString(document.documentElement.lang, { timeStyle: "short" }));
    row.insertCell().append(name);
    row.insertCell().append(reference ?? "");
    const link = { href: `data:application/jose,${receipt}`, download: `receipt-${id}.jws`, textContent: say("save_receipt") };
    row.insertCell().append(Object.assign(document.createElement("a"), link));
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
    event.stopPropagation();
  },
  { capture: true },
);

start.oninput = attend;
start.onsubmit = async (event) => {
  event.preventDefault();
  const { user, reference, text } = Object.fromEntries(new FormData(start));
  const refusal = await command("begin", { user, reference: reference.trim() || null, text });
  if (!refusal && view.phase !== "idle") start.reset();
  else start.user.select(); // the next scan replaces it, and the order need not be typed again
};

function showRefusal(refusal) {
  element("enrol-refusal").hidden = !refusal;
  write("enrol-refusal", refusal && say(refusal.key, refusal));
  element("replace").hidden = refusal?.key !== "already_enrolled";
  element("enrol-begin").hidden = !element("replace").hidden;
}

element("enrol").onclick = () => {
  enrol.user.value = start.user.value;
  showRefusal(view.staff.enrols ? null : { key: "no_site" });
  element("enrol-dialog").showModal();
};
enrol.user.oninput = enrol.badge.oninput = () => showRefusal(null);
enrol.badge.onkeydown = (event) => event.key === "Enter" && event.preventDefault(); // a reader ends with Enter
enrol.onsubmit = async (event) => {
  event.preventDefault();
  const replace = event.submitter === element("replace");
  const refusal = await send("enrol", { ...Object.fromEntries(new FormData(enrol)), replace });
  showRefusal(refusal);
  if (refusal) return;
  start.reset();
  element("enrol-dialog").close();
};
element("enrol-dialog").onclose = () => enrol.reset(); // the passphrase must not wait there for a customer

element("more").onclick = () => element("more-dialog").showModal();
for (const button of document.querySelectorAll("[data-closes]")) button.onclick = () => button.closest("dialog").close();
element("cancel").onclick = () => command("cancel", { turn: view.turn });
element("redo").onclick = () => command("redo", { turn: view.turn });
