// Draws the ink of an enrolment as it arrives.
import { InkCanvas } from "../shared/ink.js";

const EVERY_MS = 150;

const sitting = document.getElementById("sitting");
const isSigning = "signing" in sitting.dataset;
const pad = isSigning && new InkCanvas(sitting.querySelector(".pad"));
const kept = [...sitting.querySelectorAll(".kept canvas")].map((canvas) => new InkCanvas(canvas));
let version = "";
let isLeaving = false; // a reload would overtake the button that was pressed
sitting.addEventListener("submit", () => (isLeaving = true));

// False once there is no more to come.
async function follow() {
  const response = await fetch(`${sitting.dataset.news}&after=${version}`).catch(() => null);
  document.getElementById("stopped").hidden = isLeaving || Boolean(response?.ok);
  if (response?.status !== 200) return true;
  const news = await response.json();
  kept.forEach((canvas, index) => canvas.show(news.kept?.[index] ?? []));
  if (news.over) {
    if (isSigning && !isLeaving) location.reload();
    return false;
  }
  version = news.version;
  pad.show(news.ink);
  for (const [id, text] of Object.entries(news.words)) {
    const element = document.getElementById(id);
    if (element.textContent !== text) element.textContent = text;
    element.hidden = !text;
  }
  document.getElementById("redo").disabled = !news.kept.length;
  return true;
}

while (await follow()) await new Promise((wake) => setTimeout(wake, EVERY_MS));
