// Every component's messages to the server, held until it has acknowledged them.
//
// They travel as the value of one component that is on every page, so leaving a page loses none.
// Those that a reload or a restart has cut off are sent again.

const RETRY_MS = 2500;
const STORED = "fewsight-outbox";

let envelopes = cutOff();
let [lastId, session, carry, retry] = [0];

function cutOff() {
  const stored = JSON.parse(sessionStorage.getItem(STORED));
  sessionStorage.removeItem(STORED);
  return stored?.address === location.href ? stored.envelopes : [];
}

addEventListener("pagehide", () => {
  if (envelopes.length) sessionStorage.setItem(STORED, JSON.stringify({ address: location.href, envelopes }));
});

/** Hand the outbox to the server, which runs the page again even if the outbox is empty. */
export function post() {
  clearTimeout(retry);
  carry?.("outbox", { session, envelopes, attempt: Math.random() });
  if (envelopes.length) retry = setTimeout(post, RETRY_MS);
}

export function send(to, message) {
  // Ids rise across reloads too, since messages from before one may still be here.
  envelopes = [...envelopes, { id: (lastId = Math.max(lastId + 1, Date.now())), to, message }];
  post();
}

export const awaited = (to) => envelopes.some((envelope) => envelope.to === to);

/** Drop the messages up to `id`: those of the component `to`, or without one, all. */
export function acknowledge(id, to) {
  envelopes = envelopes.filter((envelope) => envelope.id > id || (to && envelope.to !== to));
  if (!envelopes.length) clearTimeout(retry);
}

/** Send by `setStateValue` from now on. A new session is told all that the last one was not. */
export function join(id, setStateValue) {
  const fresh = id !== session;
  [session, carry] = [id, setStateValue];
  if (fresh && envelopes.length) post();
}
