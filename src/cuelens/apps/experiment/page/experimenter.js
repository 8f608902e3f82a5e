// The experimenter's page: start a session, and watch them all.
import { byId, element, postOptions } from "./dom.js";

const REFRESH_MILLISECONDS = 2000;
const SERVER_AWAY =
  "cuelens has stopped or restarted. Start it, and open the address that it prints. No answer is lost.";

const notice = byId("notice");
let shownJson = null; // the list as it was last drawn

/** The server's reply about the sessions, or null if it cannot be reached. */
function requestSessions(options) {
  return fetch("sessions", options).catch(() => null);
}

function sessionRow(session) {
  const isFinished = session.done === session.trials && session.ratings_left === 0;
  const bar = element("progress", { value: session.done, max: session.trials });
  const progress = isFinished ? "finished" : `${session.done} of ${session.trials}`;
  // The task's tab must get neither a handle on this one nor its secret address.
  const link = element(
    "a",
    { href: `/session/${session.token}/`, target: "_blank", rel: "noopener noreferrer" },
    "Open the task",
  );
  return element(
    "tr",
    {},
    element("td", {}, session.participant),
    element("td", {}, session.group),
    element("td", {}, session.session),
    element("td", {}, bar, progress),
    element("td", {}, link),
  );
}

function showStudy({ task, file, sessions }) {
  byId("about").textContent = `Task: ${task}. Every answer is saved at once in ${file}.`;
  byId("command").textContent = `cuelens analyze "${file}"`;
  byId("data").hidden = !sessions.some((session) => session.done > 0);
  byId("sessions").replaceChildren(...sessions.map(sessionRow));

  const groups = [...new Set(sessions.map((session) => session.group))];
  byId("groups").replaceChildren(...groups.map((group) => element("option", { value: group })));
}

async function refresh() {
  const reply = await requestSessions();
  if (!reply?.ok) {
    notice.textContent = SERVER_AWAY;
    return;
  }
  if (notice.textContent === SERVER_AWAY) notice.textContent = "";

  // Drawing the list again takes away the focus and any selection, so it waits for a change.
  const json = await reply.text();
  if (json !== shownJson) {
    shownJson = json;
    showStudy(JSON.parse(json));
  }
}

async function startSession(event) {
  event.preventDefault();
  const form = event.target;
  const { participant, group, session } = Object.fromEntries(new FormData(form));
  const reply = await requestSessions(postOptions({ participant, group, session: Number(session) }));
  if (reply === null) {
    notice.textContent = SERVER_AWAY;
  } else if (reply.ok) {
    notice.textContent = `The session of ${participant} is ready. Open it below.`;
    form.reset();
  } else {
    notice.textContent = await reply.text();
  }
  refresh();
}

byId("start").addEventListener("submit", startSession);
refresh();
setInterval(refresh, REFRESH_MILLISECONDS);
