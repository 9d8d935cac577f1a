export const element = (id) => document.getElementById(id);

const wording = JSON.parse(element("wording").textContent);

export function say(key, values = {}) {
  return (wording[key] ?? "").replace(/\{(\w+)\}/g, (_, name) => values[name] ?? "");
}

// Always as text, since it may hold a name; and only if it differs, since a screen reader repeats each change.
export function write(id, text) {
  if (element(id).textContent !== (text ?? "")) element(id).textContent = text ?? "";
}

export function countdown(seconds) {
  const whole = Math.max(Math.ceil(seconds), 0);
  return `${Math.floor(whole / 60)}:${String(whole % 60).padStart(2, "0")}`;
}
