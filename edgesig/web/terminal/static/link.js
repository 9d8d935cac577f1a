// The page's line to `edgesig terminal`. The secret is the address's fragment, which no request carries by itself.

const RETRY_MS = 500;
const NEWS_MS = 15_000; // the server answers within a third of this, news or none

const pause = () => new Promise((resume) => setTimeout(resume, RETRY_MS));

export class Refusal extends Error {
  constructor({ error, ...details }) {
    super(error);
    Object.assign(this, { key: error, details });
  }
}

export async function call(path, body, patience = 120_000) {
  const response = await fetch(`/screen/${path}`, {
    method: body ? "POST" : "GET",
    headers: { Authorization: `Bearer ${location.hash.slice(1)}` },
    body: body && JSON.stringify(body),
    signal: AbortSignal.timeout(patience),
  });
  const answer = await response.json();
  if (!response.ok) throw new Refusal(answer);
  return answer;
}

// For a call that is safe to repeat: it outlasts a restart of the server.
export async function insist(path, body, patience = 30_000) {
  for (const giveUp = Date.now() + patience; ; await pause()) {
    try {
      return await call(path, body);
    } catch (error) {
      if (error instanceof Refusal || Date.now() > giveUp) throw error;
    }
  }
}

// Never returns. `onLoss` gets the phrase for why there is no view.
export async function watch(onView, onLoss) {
  for (let seen = ""; ; ) {
    const view = await call(`view?seen=${seen}`, undefined, NEWS_MS).catch((error) => {
      onLoss(error.key === "forbidden" ? "forbidden" : "offline");
    });
    seen = view ? `${view.run}.${view.version}` : "";
    if (view) onView(view);
    else await pause();
  }
}
