// Every component's messages to the server, held until it has acknowledged them.
//
// They travel as the value of one component that is on every page, so leaving a page loses none.
// Those that a reload or a restart has cut off are sent again.

const RETRY_MS = 2500;
const STORED = "fewsight-outbox";

// A browser that is told to keep no site data refuses even to name its storage.
const storage = await (async () => sessionStorage)().catch(() => null);
const cutOff = JSON.parse(storage?.getItem(STORED) ?? null);

let envelopes = cutOff?.address === location.href ? cutOff.envelopes : [];
let [lastId, session, carry, retry] = [0];

function store() {
  if (envelopes.length) storage?.setItem(STORED, JSON.stringify({ address: location.href, envelopes }));
  else storage?.removeItem(STORED);
}

addEventListener("pagehide", store);

// The server must obey what was sent before the viewer turned to one of Streamlit's widgets first.
for (const type of ["pointerdown", "keydown"]) {
  document.addEventListener(type, ({ target }) => {
    if (target.closest?.(".fs") || envelopes.every(({ overtaken }) => overtaken)) return;
    envelopes = envelopes.map((envelope) => ({ ...envelope, overtaken: true }));
    post();
  }, true);
}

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
  store();
}

export const awaited = (to) => envelopes.some((envelope) => envelope.to === to);

/** Drop the messages up to `id`: those of the component `to`, or without one, all. */
export function acknowledge(id, to) {
  envelopes = envelopes.filter((envelope) => envelope.id > id || (to && envelope.to !== to));
  if (!envelopes.length) clearTimeout(retry);
  store();
}

/** Send by `setStateValue` from now on. A new session is told all that the last one was not. */
export function join(id, setStateValue) {
  const fresh = id !== session;
  [session, carry] = [id, setStateValue];
  if (fresh && envelopes.length) post();
}
