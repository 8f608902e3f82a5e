// The experimenter's page: start a session, and watch them all.
const find = (selector) => document.querySelector(selector);
const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
const AWAY = "cuelens has stopped or restarted. Start it, and open the address that it prints. No answer is lost.";

let shown;

function row(session) {
  const finished = session.done === session.trials && !session.ratings_left;
  const cells = [
    [session.participant],
    [session.group],
    [session.session],
    [make("progress", { value: session.done, max: session.trials }), finished ? "finished" : `${session.done} of ${session.trials}`],
    [make("a", { href: `/session/${session.token}/`, target: "_blank", rel: "noopener noreferrer", textContent: "Open the task" })],
  ];
  const line = make("tr");
  cells.forEach((children) => line.insertCell().append(...children));
  return line;
}

async function refresh() {
  const reply = await fetch("sessions").catch(() => null);
  if (!reply?.ok) return void (find("#notice").textContent = AWAY);
  if (find("#notice").textContent === AWAY) find("#notice").textContent = "";
  const text = await reply.text();
  if (text === shown) return;
  const { task, file, sessions } = JSON.parse((shown = text));
  find("#about").textContent = `Task: ${task}. Every answer is saved at once in ${file}.`;
  find("#command").textContent = `cuelens analyze "${file}"`;
  find("#data").hidden = !sessions.some((session) => session.done);
  find("tbody").replaceChildren(...sessions.map(row));
  find("#groups").replaceChildren(...[...new Set(sessions.map((session) => session.group))].map((value) => make("option", { value })));
}

find("form").addEventListener("submit", async (event) => {
  event.preventDefault();
  const fields = Object.fromEntries(new FormData(event.target));
  const body = JSON.stringify({ ...fields, session: Number(fields.session) });
  const reply = await fetch("sessions", { method: "POST", headers: { "Content-Type": "application/json" }, body }).catch(() => null);
  find("#notice").textContent = !reply ? AWAY : reply.ok ? `The session of ${fields.participant} is ready. Open it below.` : await reply.text();
  if (reply?.ok) event.target.reset();
  refresh();
});

refresh();
setInterval(refresh, 2000);
