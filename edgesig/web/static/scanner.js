// A badge reader types a badge and Enter (or Tab), wherever the focus happens to be.

const GAP_MS = 1000;
const BURST_GAP_MS = 80; // nobody types this fast for long
const BURST_KEYS = 3;
const BADGE_CODE = /^(?=.*\d)[\dA-Z,.:;=?%/-]+$/;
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

const isBurst = (keys) => keys.length >= BURST_KEYS && keys.slice(1).every((key, at) => key.timeStamp - keys[at].timeStamp <= BURST_GAP_MS);

// People type too, so a scan that is slow, or in a text field, must not read as words.
function isScan(keys, field, takesSlowReaders) {
  const badge = badgeOf(keys);
  const isCode = BADGE_NUMBER.test(badge) || (field?.type !== "password" && BADGE_CODE.test(badge));
  return isBurst(keys) ? isCode || !field : isCode && takesSlowReaders;
}

// A scan leaves the field that has the focus as it was. Only a page where nobody types can take slow readers.
export function listenForBadges(onBadge, { within = window, takesSlowReaders = false } = {}) {
  let keys = [];
  let lastKey = 0;
  let restoreField = null;

  function onKey(event) {
    const field = event.target.closest("input");
    const isShortcut = (event.ctrlKey || event.metaKey) && !event.getModifierState("AltGraph");
    if (isShortcut || event.repeat || event.timeStamp - lastKey > (takesSlowReaders ? GAP_MS : BURST_GAP_MS)) keys = [];
    if (isShortcut || event.repeat) return;
    if (!keys.length) restoreField = null;
    lastKey = event.timeStamp;
    if (event.key === "Enter" || event.key === "Tab") {
      const scanned = keys.splice(0);
      if (!isScan(scanned, field, takesSlowReaders)) return;
      event.preventDefault(); // or it would also press the button that has the focus
      restoreField?.();
      onBadge(badgeOf(scanned), field);
    } else if ([...event.key].length === 1 && (keys.length || event.key !== " ")) {
      keys.push(event);
      if (!document.activeElement.closest("input")) event.preventDefault();
    }
  }

  within.addEventListener("keydown", onKey);
  within.addEventListener("beforeinput", ({ target }) => {
    const { value, selectionStart, selectionEnd } = target;
    restoreField ??= () => Object.assign(target, { value }).setSelectionRange(selectionStart, selectionEnd);
  });
}
