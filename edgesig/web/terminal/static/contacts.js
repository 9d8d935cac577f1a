// Tells the writing from the hand that holds the pen. Lengths are in CSS millimetres, times in seconds.

const JITTER = 0.8;
const DOT = 3; // a contact that travels less has stayed in one place
const DOT_SECONDS = 0.5; // and if it stays longer, it is resting
const PALM_WIDTH = 25;
const PEN_GRACE_SECONDS = 1; // the hand leaves after the pen
const SMEAR = 15; // beside a pen's ink, a shorter touch is the hand brushing the screen

// One pointer, from landing to lift.
export class Contact {
  samples = [];
  travel = 0;
  width = 0;
  lifted = false;
  #anchor;

  constructor(type) {
    this.type = type;
  }

  // True if it has moved.
  add(sample) {
    this.samples.push(sample);
    this.lifted = !sample.down;
    this.#anchor ??= sample;
    const step = Math.hypot(sample.x - this.#anchor.x, sample.y - this.#anchor.y);
    if (step < JITTER) return false;
    this.travel += step;
    this.#anchor = sample;
    return true;
  }

  get start() {
    return this.samples[0].t;
  }

  get end() {
    return this.lifted ? this.samples.at(-1).t : Infinity;
  }

  get seconds() {
    return this.samples.at(-1).t - this.start;
  }

  get still() {
    return this.travel < DOT;
  }

  // Writing goes far and fast. A palm creeps, or makes one short slip.
  get vigour() {
    return this.travel ** 2 / (this.seconds + DOT_SECONDS);
  }
}

// The contacts that are writing, in order, of which no two overlap in time.
export function writing(contacts) {
  const lastPenLift = Math.max(...contacts.filter(({ type }) => type === "pen").map(({ end }) => end));
  // Some panels report every touch as broad, so a palm is broad beside the narrowest that moves.
  const fingertip = Math.min(...contacts.filter(({ still }) => !still).map(({ width }) => width));
  const isHand = (contact) =>
    contact.type === "touch" &&
    ((contact.width > PALM_WIDTH && (contact.still || contact.width > 2 * fingertip)) ||
      (contact.still && contact.seconds > DOT_SECONDS) ||
      contact.start < lastPenLift + PEN_GRACE_SECONDS ||
      (lastPenLift > -Infinity && contact.travel < SMEAR));
  const chosen = [];
  for (const contact of contacts.filter((each) => !isHand(each)).sort((a, b) => b.vigour - a.vigour)) {
    if (chosen.every((other) => other.end <= contact.start || contact.end <= other.start)) chosen.push(contact);
  }
  return chosen.sort((a, b) => a.start - b.start);
}
