// A badge reader types a badge and Enter (or Tab), wherever the focus happens to be.

const GAP_MS = 1000;

export function listenForBadges(onBadge) {
  let typed = "";
  let lastKey = 0;
  addEventListener("keydown", (event) => {
    const shortcut = (event.ctrlKey || event.metaKey) && !event.getModifierState("AltGraph");
    if (shortcut || event.target.closest("input, dialog")) return;
    if (event.timeStamp - lastKey > GAP_MS) typed = "";
    lastKey = event.timeStamp;
    if (typed && (event.key === "Enter" || event.key === "Tab")) {
      onBadge(typed);
      typed = "";
    } else if ([...event.key].length === 1 && (typed || event.key !== " ")) {
      typed += event.key;
    } else {
      return;
    }
    event.preventDefault(); // or it would also press the button that has the focus
  });
}
