// Requests to the server, and its status.

/** The latest reply of /api/status. */
export const status = {};

/** The `revision` of the answers that the view shows. The server refuses to overrule another tab's later answer. */
export const seen = { revision: null, tab: Math.random().toString(36).slice(2) };

export const query = (values) =>
  new URLSearchParams(Object.entries(values).filter(([, value]) => value != null && value !== ""));

export const get = (path, values = {}) => request(`${path}?${query(values)}`);

export const post = (path, body = {}) => request(path, { method: "POST", body: JSON.stringify(body) });

export const pictureUrl = (image, { size, reference, crop } = {}) =>
  `api/picture?${query({ image, size, crop, reference: reference || null, edition: status.edition })}`;

export class RequestError extends Error {
  constructor(message, { unreachable = false, conflict = false } = {}) {
    super(message);
    Object.assign(this, { unreachable, conflict });
  }
}

async function request(path, options = {}) {
  const headers = {
    "Content-Type": "application/json",
    "X-Bagwise-Tab": seen.tab,
    ...(status.project && { "X-Bagwise-Project": status.project }),
    ...(seen.revision !== null && { "X-Bagwise-Seen": seen.revision }),
  };
  const response = await fetch(`api/${path}`, { ...options, headers }).catch(() => {
    throw new RequestError(
      "bagwise cannot be reached. Start `bagwise open` again; earlier answers are safe.",
      { unreachable: true },
    );
  });
  const reply = await response.json().catch(() => null);
  if (response.ok && reply) return reply;
  throw new RequestError(
    reply?.detail ?? `bagwise failed (${response.status}). Its terminal has the details.`,
    { conflict: response.status === 409 },
  );
}

/** Wrap slow `work` so that one call runs at a time. Calls made meanwhile become one, with the last arguments. */
export function oneAtATime(work) {
  let running = Promise.resolve();
  let waiting = null;
  let latest;
  return (...values) => {
    latest = values;
    waiting ??= running = running
      .catch(() => {})
      .then(() => {
        waiting = null;
        return work(...latest);
      });
    return waiting;
  };
}
