// The participant's requests, which outlast a server that is restarted or a network that drops.
import { byId, postOptions, sleep } from "./dom.js";

const TIMEOUT_MILLISECONDS = 10000; // after which a request counts as lost
const RETRY_SECONDS = 0.5;
const CONFLICT = 409; // the page was out of date, and the reply says where to go on
const FIRST_SERVER_ERROR = 500;

/** Ask until the server answers. That is safe, because it stores a repeated request once. */
async function request(path, options, waitingText) {
  const banner = byId("trouble");
  while (true) {
    let trouble = waitingText;
    try {
      const signal = AbortSignal.timeout(TIMEOUT_MILLISECONDS);
      const reply = await fetch(path, { ...options, signal });
      if (reply.ok || reply.status === CONFLICT) {
        const content = await reply.json();
        banner.hidden = true;
        return content;
      }
      if (reply.status < FIRST_SERVER_ERROR) trouble = await reply.text(); // a refusal says why
    } catch {
      // The server is away.
    }
    banner.textContent = trouble;
    banner.hidden = false;
    await sleep(RETRY_SECONDS);
  }
}

/** The session's `settings`, its cards' `positions` and its next `step`. */
export function loadState() {
  return request("state", {}, "…"); // the participant's language is not known yet
}

/** Send an answer or a rating, and return the server's reply. `waitingText` is shown while it is away. */
export function send(path, body, waitingText) {
  return request(path, postOptions(body), waitingText);
}
