// What the customer sees. The server holds the state, so a reload or a second tab shows the same.
import { listenForBadges } from "../shared/scanner.js";
import { call, insist, watch } from "./link.js";
import { Pad } from "./pad.js";
import { ECHO_MS, ignoreSecondTaps } from "./taps.js";
import { countdown, element, say, write } from "./words.js";

const VERDICT_MS = 6000;
const NOTE_MS = 8000;
const ATTEND_MS = 3000;
const TONES = { match: "good", match_without_order: "good", enrolled: "good", no_match: "bad", refused: "bad", enrolment_failed: "bad" };
const staff = document.body.classList.contains("staff");
const observers = [];

let view = { phase: "idle" };
let heardAt = 0;
let loss = null; // why the server cannot be heard
let sending = false;
let answeredAt = -Infinity;
let dismissed = null; // the turn whose verdict has gone
let attendedAt = -Infinity;
let hasReadNotice = false;
let note = "";
let noteTimer, verdictTimer;

const pad = new Pad(element("pad"), Number(element("pad").dataset.maxSamples), (why) => {
  if (!pad.empty) attend();
  tell(why ? say(why) : "");
});

export const observe = (observer) => observers.push(observer);

export function tell(text) {
  note = text;
  clearTimeout(noteTimer);
  if (text) noteTimer = setTimeout(() => tell(""), NOTE_MS);
  render();
}

// Someone is at the screen: the last verdict goes, and the transaction does not time out under their pen.
export function attend() {
  if (dismissed === view.turn && performance.now() - attendedAt < ATTEND_MS) return;
  [dismissed, attendedAt] = [view.turn, performance.now()];
  call("attend", { turn: view.turn }).catch(() => {});
  render();
}

// Input is frozen until the answer comes. Gives the error, if there is one.
export async function send(path, body, how = call) {
  sending = true;
  tell("");
  try {
    accept(await how(path, body));
  } catch (error) {
    return { key: error.key ?? "offline", ...error.details };
  } finally {
    sending = false;
    answeredAt = performance.now();
    render();
  }
}

export async function command(path, body, how) {
  if (sending) return tell(say("busy"));
  const refusal = await send(path, body, how);
  if (refusal) tell(say(refusal.key, refusal));
  return refusal;
}

// Unlike a command it freezes nothing, since a badge may be read again in the middle of a stroke.
export function beginWithBadge(user) {
  call("begin", { user }).then(accept, (error) => tell(say(error.key ?? "offline", error.details)));
}

function accept(next) {
  if (next.run === view.run && next.version < view.version) return;
  if (view.edition && next.edition !== view.edition) return location.reload(); // new settings, or an upgrade
  const newTurn = next.turn !== view.turn;
  [view, heardAt, loss] = [next, performance.now(), null];
  if (newTurn) {
    hasReadNotice = false;
    // The next person must not see this signature, and ink counts only for the order that it was written for.
    pad.clear(pad.empty || sending || next.verdict ? undefined : "screen_changed");
    clearTimeout(verdictTimer);
    if (next.verdict) verdictTimer = setTimeout(() => ((dismissed = next.turn), render()), VERDICT_MS);
  }
  render();
}

// What covers the box: [tone, phrase, values].
function cover() {
  const { phase, problem, verdict } = view;
  if (verdict && dismissed !== view.turn) return [TONES[verdict.key] ?? "warn", verdict.key, verdict];
  if (phase === "saving") return ["", "saving"];
  if (phase === "checking" || (sending && !pad.empty)) return ["", "checking"];
  if (!pad.empty) return []; // a restart is soon over, and need not spoil a signature
  if (loss) return ["warn", loss];
  if (problem) {
    const time = countdown(problem.seconds - (performance.now() - heardAt) / 1000);
    return ["warn", problem.key, { name: view.name, time }];
  }
  if (phase === "consent") return ["", "privacy", { shop: element("shop").textContent }];
  return phase === "idle" ? ["", "welcome"] : [];
}

function render() {
  const { phase } = view;
  const frozen = sending || phase === "checking" || phase === "saving";
  const [tone, key, values] = cover();
  const hindered = Boolean(loss || view.problem) && pad.empty;
  pad.enabled = !frozen && !hindered && (phase === "signing" || phase === "enrolling");

  element("box").classList.toggle("open", pad.enabled);
  element("cover").className = tone ?? "";
  element("cover").dataset.key = key ?? "";
  write("headline", key && say(key, values));
  write("whose", key === view.verdict?.key ? values?.name : "");
  write("advice", key && ((staff && say(`${key}_staff`, values)) || say(`${key}_advice`, values)));

  const enrolling = Boolean(view.step);
  element("subject").hidden = phase === "idle";
  write("role", view.name && say(enrolling ? "enrolling" : "signing_as"));
  write("name", view.name);
  write("text", enrolling ? say("enrolling_advice") : view.text);
  write("reference", view.reference && say("reference_is", view));
  element("steps").hidden = !enrolling;
  if (enrolling) {
    write("step", say(view.step.number > view.step.of ? "trial" : "step", view.step));
    Object.assign(element("progress"), { max: view.step.of + 1, value: view.step.number - 1 });
  }
  write("note", note);

  element("signing").hidden = phase === "consent";
  element("consent").hidden = phase !== "consent";
  write("verify", say(enrolling ? "next" : "verify"));
  element("verify").disabled = !pad.enabled || pad.empty;
  element("clear").disabled = element("agree").disabled = element("decline").disabled = frozen;
  document.body.dataset.phase = phase;
  for (const observer of observers) observer(view, frozen);
  offerToReadOn();
}

const hasMoreBelow = (box) => box.scrollHeight - box.scrollTop - box.clientHeight > 2;
const readOn = (box) => box.scrollBy({ top: 0.7 * box.clientHeight });

// A text that does not fit gets a button. Nobody can agree to the privacy notice before they reach its end.
function offerToReadOn() {
  const showsNotice = element("cover").dataset.key === "privacy";
  if (!showsNotice) element("cover").scrollTop = 0;
  hasReadNotice ||= showsNotice && !hasMoreBelow(element("cover"));
  const wasReading = document.activeElement === element("read-notice");
  element("read-notice").hidden = hasReadNotice;
  element("agree").hidden = !hasReadNotice;
  if (wasReading && hasReadNotice) element("agree").focus();
  element("read-order").hidden = !(view.text || view.reference) || !hasMoreBelow(element("side"));
}

element("verify").onclick = async () => {
  const samples = pad.take();
  const refusal = samples && (await command("sign", { turn: view.turn, samples }, insist));
  if (refusal) pad.clear(refusal.key);
};
element("clear").onclick = () => (attend(), pad.clear());
element("agree").onclick = () => command("consent", { turn: view.turn });
element("decline").onclick = () => command("decline", { turn: view.turn });
element("read-notice").onclick = () => readOn(element("cover"));
element("read-order").onclick = () => (attend(), readOn(element("side")));
element("cover").onscroll = element("side").onscroll = window.onresize = offerToReadOn;
element("pad").addEventListener("pointermove", ({ buttons }) => buttons && pad.enabled && !pad.empty && attend());
// A hand that is still leaving the screen must not wipe the verdict.
element("pad").addEventListener("pointerdown", () => !sending && performance.now() - answeredAt > ECHO_MS && attend());
if (!staff) listenForBadges(beginWithBadge, { takesSlowReaders: true });
ignoreSecondTaps();
setInterval(() => view.problem?.seconds && render(), 250);
addEventListener("hashchange", () => location.reload());
watch(accept, (why) => ((loss = why), render()));
