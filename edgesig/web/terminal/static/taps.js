// The first tap of a double tap changes the screen, so the second would press whatever has come under the finger.

export const ECHO_MS = 700;
const NEAR_PIXELS = 24;

export function ignoreSecondTaps() {
  let first = null;
  const isNear = ({ clientX, clientY }) => first && Math.hypot(clientX - first.clientX, clientY - first.clientY) < NEAR_PIXELS;

  function onClick(event) {
    if (!event.detail) return; // a key pressed it
    if (isNear(event) && event.timeStamp - first.timeStamp < ECHO_MS) {
      event.preventDefault();
      event.stopPropagation();
    } else {
      first = event.target.closest("button, a") && event;
    }
  }

  addEventListener("click", onClick, { capture: true });
  addEventListener("pointerdown", (event) => isNear(event) || (first = null), { capture: true });
}
