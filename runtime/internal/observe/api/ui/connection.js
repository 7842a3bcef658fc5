// Every request to the process goes through here.

const patience = 10_000;

/** The process has refused the token, or none was given. */
export class TokenRefused extends Error {}

// Each refused request makes the browser ask for the token, so after one refusal none is sent.
let isTokenRefused = false;

export function allowAskingForToken() {
  isTokenRefused = false;
}

/**
 * By origin, since fetch refuses an address that has the token in it.
 * @param {string} path
 */
const addressOf = (path) => location.origin + path;

/** The probe needs no token. */
async function isAlive() {
  try {
    return (await fetch(addressOf("/healthz"), { signal: AbortSignal.timeout(patience) })).ok;
  } catch {
    return false;
  }
}

/**
 * Gives the text of an answer, or throws its error.
 * @param {string} path
 * @param {Record<string, string>} query
 */
export async function ask(path, query = {}) {
  if (isTokenRefused) throw new TokenRefused();
  const request = new AbortController();
  // While the process lives, a slow request may be waiting for the reader to type the token.
  const watch = setInterval(async () => {
    if (!(await isAlive())) request.abort(new Error("it timed out"));
  }, patience);
  try {
    const response = await fetch(`${addressOf(path)}?${new URLSearchParams(query)}`, { signal: request.signal });
    if (response.status === 401) {
      isTokenRefused = true;
      throw new TokenRefused();
    }
    if (!response.ok) throw new Error((await response.json()).error.message);
    return await response.text();
  } finally {
    clearInterval(watch);
  }
}
