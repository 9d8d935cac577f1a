// A badge reader types a badge and Enter (or Tab), wherever the focus happens to be.

const GAP_MS = 1000;
const BADGE_NUMBER = /^(?=.*\d)[\dA-F ,.:;=?/-]+$/i;
const US_KEYS = { Comma: ",", Period: ".", Minus: "-", Semicolon: ";:", Equal: "=", Slash: "/?", Space: " " };

// The character that a US keyboard has in this key's place.
function onUsKeyboard({ code, key, shiftKey }) {
  return /^(?:Digit|Numpad|Key)(.)$/.exec(code)?.[1] ?? US_KEYS[code]?.at(shiftKey ? -1 : 0) ?? key;
}

// Most readers press a US keyboard's keys, whatever the layout, and a French one turns their 012 into à&é.
function badgeOf(keys) {
  const typed = keys.map((event) => event.key).join("");
  return [typed, keys.map(onUsKeyboard).join("")].find((text) => BADGE_NUMBER.test(text)) ?? typed;
}

export function listenForBadges(onBadge) {
  let keys = [];
  let lastKey = 0;
  addEventListener("keydown", (event) => {
    const shortcut = (event.ctrlKey || event.metaKey) && !event.getModifierState("AltGraph");
    if (shortcut || event.target.closest("input, dialog")) return;
    if (event.timeStamp - lastKey > GAP_MS) keys = [];
    lastKey = event.timeStamp;
    if (keys.length && (event.key === "Enter" || event.key === "Tab")) {
      onBadge(badgeOf(keys));
      keys = [];
    } else if ([...event.key].length === 1 && (keys.length || event.key !== " ")) {
      keys.push(event);
    } else {
      return;
    }
    event.preventDefault(); // or it would also press the button that has the focus
  });
}
