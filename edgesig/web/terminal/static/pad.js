// The signing box: pointer events to samples.
import { InkCanvas } from "../shared/ink.js";
import { Contact, writing } from "./contacts.js";

const IDLE_MS = 10_000; // or the next person could send a signature that was left behind
const MIN_INTERVAL = 0.002; // seconds; a gaming mouse reports far more than a hand can do
const MAX_CONTACTS = 300;
const MM_PER_PIXEL = 25.4 / 96;
const [TIP, BARREL, ERASER] = [1, 2, 32];

function touches({ type, pointerType, buttons, pressure }) {
  if (type === "pointerup" || buttons & ERASER) return false;
  return Boolean(buttons & TIP || (pointerType === "pen" && buttons & BARREL && pressure > 0));
}

export class Pad {
  enabled = false;
  #contacts = [];
  #open = new Map(); // by pointer id
  #drawn = [];
  #idleTimer;
  #lastMove = 0;

  // `onChange(why)` follows a change in what is drawn; `why` names a phrase if the signer should be told.
  constructor(canvas, maxSamples, onChange) {
    this.ink = new InkCanvas(canvas, { centred: false });
    this.maxSamples = maxSamples;
    this.onChange = onChange;
    canvas.addEventListener("pointerdown", (event) => {
      if (!this.enabled) return;
      if (event.buttons & ERASER) return onChange("eraser");
      this.#expire();
      canvas.setPointerCapture(event.pointerId);
      this.#follow(event);
    });
    canvas.addEventListener("pointermove", (event) => {
      if (this.enabled && canvas.hasPointerCapture(event.pointerId)) this.#follow(event);
    });
    canvas.addEventListener("pointerup", (event) => this.#follow(event));
    canvas.addEventListener("pointercancel", ({ pointerId }) => this.#interrupt(pointerId));
    canvas.addEventListener("contextmenu", (event) => event.preventDefault()); // a resting hand is a long press
    // A quick last stroke would count as a fling, and the tap on Verify as merely stopping it.
    canvas.addEventListener("touchstart", (event) => event.cancelable && event.preventDefault(), { passive: false });
    // The box moves when the screen turns, and a stroke that went on would jump with it.
    new ResizeObserver(() => [...this.#open.keys()].forEach((id) => this.#interrupt(id))).observe(canvas);
  }

  get empty() {
    return !this.#drawn.length;
  }

  clear(why) {
    clearTimeout(this.#idleTimer);
    this.#contacts = [];
    this.#drawn = [];
    this.#open.clear();
    this.ink.show([]);
    this.onChange(why);
  }

  // All the ink, or null if it has just expired.
  take() {
    this.#expire();
    for (const id of [...this.#open.keys()]) this.#lift(id);
    if (this.empty) return null;
    clearTimeout(this.#idleTimer);
    const samples = this.#drawn.flatMap((contact) => contact.samples);
    // A pen without a sensor reports one value throughout, as a mouse does.
    const pressures = new Set(samples.filter(({ down }) => down).map(({ pressure }) => pressure));
    const measured = pressures.size > 1 && !pressures.has(undefined);
    return samples.map((sample) => ({ ...sample, t: sample.t - samples[0].t, pressure: measured ? sample.pressure : undefined }));
  }

  #follow(event) {
    const coalesced = event.type === "pointermove" ? event.getCoalescedEvents?.() : null;
    for (const each of coalesced?.length ? coalesced : [event]) this.#add(event.pointerId, each);
  }

  #add(id, event) {
    const down = touches(event);
    let contact = this.#open.get(id);
    const lands = !contact;
    if (lands && !down) return;
    if (lands) {
      this.#contacts.push((contact = new Contact(event.pointerType)));
      this.#open.set(id, contact);
    }
    const t = event.timeStamp / 1000;
    if (!lands && down && t - contact.samples.at(-1).t < MIN_INTERVAL) return;
    const pressure = event.pointerType === "pen" ? (down ? event.pressure : 0) : undefined;
    const sample = { t, ...this.ink.place(event), down, pressure };
    const moved = contact.add(sample);
    contact.width = Math.max(contact.width, event.width * MM_PER_PIXEL, event.height * MM_PER_PIXEL);
    if (!down) this.#open.delete(id);

    if (!this.#choose() && this.#drawn.at(-1) === contact) this.ink.add([sample]);
    if (this.#drawn.includes(contact) && (lands || moved)) this.#stayAwake();
    if (this.ink.samples.length >= this.maxSamples || this.#contacts.length > MAX_CONTACTS) this.clear("too_much_ink");
  }

  // True if the choice has changed, and all has been drawn anew.
  #choose() {
    const chosen = writing(this.#contacts);
    if (chosen.length === this.#drawn.length && chosen.every((contact, n) => contact === this.#drawn[n])) return false;
    this.#drawn = chosen;
    this.ink.show(chosen.flatMap((contact) => contact.samples));
    this.onChange();
    return true;
  }

  // By the calendar, since a computer that sleeps runs no timers.
  #expire() {
    if (!this.empty && Date.now() - this.#lastMove > IDLE_MS) this.clear("ink_expired");
  }

  #stayAwake() {
    this.#lastMove = Date.now();
    clearTimeout(this.#idleTimer);
    this.#idleTimer = setTimeout(() => this.clear(this.empty ? undefined : "ink_expired"), IDLE_MS);
  }

  #lift(id) {
    const contact = this.#open.get(id);
    const last = contact.samples.at(-1);
    contact.add({ ...last, t: last.t + MIN_INTERVAL, down: false, pressure: last.pressure && 0 });
    this.#open.delete(id);
    if (this.ink.canvas.hasPointerCapture(id)) this.ink.canvas.releasePointerCapture(id);
    if (this.#drawn.at(-1) === contact) this.ink.add(contact.samples.slice(-1));
  }

  // The system takes a contact away when it thinks it a palm, or a gesture. What it wrote stays.
  #interrupt(id) {
    const contact = this.#open.get(id);
    if (!contact) return;
    this.#lift(id);
    if (contact.still) this.#contacts = this.#contacts.filter((other) => other !== contact);
    this.#choose();
    if (this.#drawn.includes(contact)) this.onChange("interrupted");
  }
}
