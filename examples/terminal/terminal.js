const MM_PER_PIXEL = 25.4 / 96;

const element = (id) => document.getElementById(id);
const pad = element("pad");
const context = pad.getContext("2d");

let samples = [];
let writer = null; // the event that began the stroke in progress
let inkType = null; // "pen", "touch" or "mouse"

function clear() {
  samples = [];
  writer = inkType = null;
  pad.width = pad.clientWidth * devicePixelRatio;
  pad.height = pad.clientHeight * devicePixelRatio;
  const scale = devicePixelRatio / MM_PER_PIXEL;
  context.scale(scale, scale);
  context.lineCap = "round";
}

function add(event, down) {
  const box = pad.getBoundingClientRect();
  const sample = {
    t: event.timeStamp / 1000,
    x: (event.clientX - box.left) * MM_PER_PIXEL,
    y: (event.clientY - box.top) * MM_PER_PIXEL,
    down,
    pressure: down ? event.pressure : 0,
  };
  const from = samples.at(-1)?.down ? samples.at(-1) : sample;
  samples.push(sample);
  if (!down) return;
  context.lineWidth = 0.3 + 0.6 * sample.pressure;
  context.beginPath();
  context.moveTo(from.x, from.y);
  context.lineTo(sample.x, sample.y);
  context.stroke();
}

pad.addEventListener("pointerdown", (event) => {
  if (event.button !== 0) return; // an eraser, or a side button
  if (event.pointerType === "pen" && inkType !== "pen") clear(); // the palm landed first
  if (writer || (inkType && inkType !== event.pointerType)) return;
  writer = event;
  inkType = event.pointerType;
  pad.setPointerCapture(event.pointerId);
  add(event, true);
});

pad.addEventListener("pointermove", (event) => {
  if (event.pointerId !== writer?.pointerId) return;
  for (const each of event.getCoalescedEvents?.() ?? [event]) add(each, true);
});

pad.addEventListener("pointerup", (event) => {
  if (event.pointerId !== writer?.pointerId) return;
  add(event, false);
  writer = null;
});

pad.addEventListener("pointercancel", (event) => {
  if (event.pointerId === writer?.pointerId) clear();
});

// A mouse or a finger reports one pressure throughout, which is no pressure.
function signature() {
  const varies = new Set(samples.filter((s) => s.down).map((s) => s.pressure)).size > 1;
  return samples.map((s) => ({ ...s, pressure: varies ? s.pressure : undefined }));
}

function show({ state = "", message = "", step }) {
  element("message").textContent = message; // never innerHTML: it holds a name
  element("message").dataset.state = state;
  element("step").textContent = step ?? "Sign below";
  element("user").readOnly = element("enrol").hidden = element("verify").hidden = Boolean(step);
  element("cancel").hidden = element("next").hidden = !step;
}

async function call(path) {
  const buttons = document.querySelectorAll("button");
  const body = JSON.stringify({ user: element("user").value, samples: signature() });
  for (const button of buttons) button.disabled = true;
  element("message").textContent = "";
  try {
    const response = await fetch(path, { method: "POST", headers: { "X-Secret": location.hash.slice(1) }, body });
    if (!response.ok) throw new Error(response.statusText);
    show(await response.json());
  } catch {
    show({ state: "error", message: "No answer. Open the address that the server printed when it started." });
  }
  clear(); // the next person must not see this signature
  for (const button of buttons) button.disabled = false;
}

function submit(path, needsInk) {
  const missing = !element("user").value.trim() ? "Type a name first." : needsInk && !samples.length ? "Sign first." : "";
  if (!missing) return call(path);
  element("message").textContent = missing;
  element("message").dataset.state = "error";
}

element("verify").onclick = () => submit("verify", true);
element("enrol").onclick = () => submit("begin", false);
element("next").onclick = () => submit("offer", true);
element("clear").onclick = clear;
element("cancel").onclick = () => {
  clear();
  show({});
};
new ResizeObserver(clear).observe(pad);
element("user").oninput = () => show({}); // the last verdict was someone else's
