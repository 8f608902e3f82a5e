// The participant's page. The server decides what comes next, so this keeps nothing that a reload could lose.
import * as pictures from "./pictures.js";

const part = (id) => document.getElementById(id);
const sleep = (seconds) => new Promise((wake) => setTimeout(wake, seconds * 1000));
const GAP = 0.15; // of the feedback's time: the blank between trials, which also swallows a double click

let settings, positions;

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function say(name, words = {}) {
  const known = { first: settings.text.first, second: settings.text.second, ...words };
  return settings.text[name].replace(/\{(\w+)\}/g, (whole, key) => known[key] ?? whole);
}

/** Ask until the server answers. It stores a repeated request once. */
async function ask(path, body) {
  const options = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  for (;;) {
    let trouble = settings ? say("waiting") : "…";
    try {
      const reply = await fetch(path, { ...options, signal: AbortSignal.timeout(10000) });
      if (reply.ok || reply.status === 409) {
        const answer = await reply.json();
        part("trouble").hidden = true;
        return answer;
      }
      if (reply.status < 500) trouble = await reply.text();
    } catch {
      // the server is away
    }
    Object.assign(part("trouble"), { hidden: false, textContent: trouble });
    await sleep(0.5);
  }
}

function show(screen, prompt, stage, feedback, controls) {
  document.body.dataset.screen = screen;
  part("prompt").textContent = prompt;
  Object.entries({ stage, feedback, controls }).forEach(([id, children]) => part(id).replaceChildren(...children));
}

/** The place of the button that is pressed or whose key is, or null if time runs out. */
function choice(buttons, keys = [], limit = 0) {
  return new Promise((resolve) => {
    const [listening, began] = [new AbortController(), performance.now()];
    const timer = limit ? setTimeout(() => choose(null), limit * 1000) : null;
    function choose(place) {
      listening.abort();
      clearTimeout(timer);
      buttons.forEach((button) => (button.disabled = true));
      buttons[place]?.classList.add("chosen");
      resolve({ place, rt: place === null ? null : performance.now() - began });
    }
    function press(event) {
      const place = keys.findIndex((key) => key.toLowerCase() === event.key.toLowerCase());
      if (place >= 0 && !event.repeat && !event.ctrlKey && !event.metaKey && !event.altKey && !buttons[place].disabled) choose(place);
    }
    buttons.forEach((button, place) => button.addEventListener("click", () => choose(place), { signal: listening.signal }));
    addEventListener("keydown", press, { signal: listening.signal });
  });
}

const onwards = (disabled = false) => element("button", { id: "continue", disabled }, say("continue"));
const word = (outcome) => say(outcome ? "second" : "first");
const cards = (places) => pictures.stimulus(settings.story, places, (number) => say("card", { number: number + 1 }));

/** The outcome, if there is one, with any verdict on a line of its own. */
function told(outcome, ...verdict) {
  const lines = outcome === null ? [] : [element("div", {}, say("outcome", { outcome: word(outcome) }))];
  return [...pictures.outcome(settings.outcomes[outcome]), element("div", {}, ...lines, element("div", { className: "verdict" }, ...verdict))];
}

async function message(text) {
  const button = onwards();
  show("message", say("title"), [element("p", { dir: settings.direction }, text)], [], [button]);
  await choice([button], ["Enter"]);
}

async function trial(step) {
  const watching = step.outcome !== null;
  const buttons = watching
    ? [onwards()]
    : [0, 1].map((response) => {
        const hint = element("small", {}, say("key", { key: settings.keys[response].replace(/^.$/, (key) => key.toUpperCase()) }));
        return element("button", { id: `answer${response}` }, ...pictures.outcome(settings.outcomes[response]), element("span", {}, word(response), hint));
      });
  const prompt = say(watching ? "paired_prompt" : "question");
  buttons.forEach((button) => (button.disabled = true));
  show("gap", prompt, [], [], buttons);
  await sleep(GAP * settings.feedback_seconds);
  await new Promise(requestAnimationFrame); // waits while the tab is hidden, and starts the clock with the frame

  buttons.forEach((button) => (button.disabled = false));
  document.body.dataset.trial = step.trial;
  show("trial", prompt, cards(positions.map((number) => (step.cards[number] ? number : null))), watching ? told(step.outcome) : [], buttons);
  const { place, rt } = await choice(buttons, watching ? ["Enter"] : settings.keys, settings.time_limit);
  document.body.dataset.screen = "feedback";
  const response = watching ? null : place;
  const reply = await ask("answer", { trial: step.trial, response, rt });

  if (reply.stored && !watching && (reply.outcome !== null || response === null)) {
    const correct = response === reply.outcome;
    const verdict = response === null ? [say("too_slow")] : [pictures.mark(correct), say(correct ? "correct" : "wrong")];
    part("feedback").replaceChildren(...told(reply.outcome, ...verdict));
    await sleep(settings.feedback_seconds);
  }
  return reply.step;
}

async function rating({ block, card, scale }) {
  const [question, button] = [say(`${scale}_question`), onwards(true)];
  const slider = element("input", { type: "range", min: 0, max: 100, value: 50, ariaLabel: question });
  // On some tablets a tap on the track does not move the thumb, which would record the middle.
  slider.addEventListener("pointerdown", ({ clientX }) => {
    const { left, width, height } = slider.getBoundingClientRect();
    const thumb = 0.8 * height;
    slider.value = (100 * (clientX - left - thumb / 2)) / (width - thumb);
  });
  for (const event of ["input", "pointerdown"]) {
    slider.addEventListener(event, () => {
      slider.classList.add("touched");
      button.disabled = document.body.dataset.screen !== "rating";
    });
  }
  const labels = ["low", "middle", "high"].map((end) => element("span", {}, say(`${scale}_${end}`)));
  const scaled = element("div", { className: "scale" }, slider, element("div", {}, ...labels), element("p", { id: "hint" }, say("move_slider")));
  show("rating", question, cards([card - 1]), [scaled], [button]);
  slider.focus({ focusVisible: false });
  await choice([button], ["Enter"]);
  document.body.dataset.screen = "saving";
  return (await ask("rating", { block, card, scale, value: slider.value / 100 })).step;
}

async function run() {
  let step, last;
  ({ settings, positions, step } = await ask("state"));
  Object.assign(document.documentElement, { lang: settings.language, dir: settings.direction });
  document.title = say("title");
  while (step.kind !== "finished") {
    if (step.kind === "trial" && (last?.kind !== "trial" || last.phase !== step.phase)) {
      // The whole instruction comes again after every break, since a participant may not remember it.
      const text = say(step.phase === "test" ? "test_instructions" : step.outcome === null ? "instructions" : "paired_instructions");
      await message(step.trial > 1 && step.phase !== "test" ? `${text}\n\n${say("resume")}` : text);
    }
    [last, step] = [step, await (step.kind === "trial" ? trial(step) : rating(step))];
  }
  show("finished", say("title"), [element("p", { dir: settings.direction }, say("finished"))], [], []);
}

run();
