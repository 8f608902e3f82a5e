// The participant's page. The server decides what comes next, so this keeps nothing that a reload could lose.
// The steps that it sends are described in ../steps.py, and the settings in ../settings.py.
import { loadState, send } from "./connection.js";
import { ratingOf, ratingSlider, setEnabled, waitForChoice } from "./controls.js";
import { byId, element, sleep } from "./dom.js";
import * as pictures from "./pictures.js";

// The blank between trials, as a share of the feedback's time. It also swallows a double click.
const GAP_SHARE = 0.15;
const CONTINUE_KEYS = ["Enter"];

let settings; // how the task is run, with all its wording
let positions; // the card, counted from 0, at each position from left to right

// Wording

/** One of the texts of wording.toml, with its {placeholders} filled in. */
function text(name, values = {}) {
  const known = { first: settings.text.first, second: settings.text.second, ...values };
  return settings.text[name].replace(/\{(\w+)\}/g, (placeholder, key) => known[key] ?? placeholder);
}

function outcomeName(outcome) {
  return text(outcome === 0 ? "first" : "second");
}

/** A letter is shown as its key is printed; a name such as ArrowLeft stays as it is. */
function keyName(key) {
  return key.length === 1 ? key.toUpperCase() : key;
}

/** On such a trial the outcome comes with the cards, and there is nothing to predict. */
function isWatched(step) {
  return step.outcome !== null;
}

function instructionsFor(step) {
  if (step.phase === "test") return text("test_instructions");
  const instructions = text(isWatched(step) ? "paired_instructions" : "instructions");
  return step.trial === 1 ? instructions : `${instructions}\n\n${text("resume")}`;
}

// The parts of a screen

/** Name the screen, by which task.css lays it out. */
function setScreen(name) {
  document.body.dataset.screen = name;
}

function show(screen, { prompt, stage = [], feedback = [], controls = [] }) {
  setScreen(screen);
  byId("prompt").textContent = prompt;
  byId("stage").replaceChildren(...stage);
  byId("feedback").replaceChildren(...feedback);
  byId("controls").replaceChildren(...controls);
}

function showMessage(screen, message, controls = []) {
  const paragraph = element("p", { dir: settings.direction }, message);
  show(screen, { prompt: text("title"), stage: [paragraph], controls });
}

function continueButton() {
  return element("button", { id: "continue" }, text("continue"));
}

function answerButton(outcome) {
  const hint = element("small", {}, text("key", { key: keyName(settings.keys[outcome]) }));
  const label = element("span", {}, outcomeName(outcome), hint);
  return element("button", { id: `answer${outcome}` }, ...outcomePictures(outcome), label);
}

/** `cards` has a card, counted from 0, or null for each position. */
function cardPictures(cards) {
  return pictures.stimulus(settings.story, cards, (card) => text("card", { number: card + 1 }));
}

function outcomePictures(outcome) {
  return pictures.outcome(settings.outcomes[outcome]);
}

/** The outcome, unless it is null, with any verdict on a line of its own. */
function outcomeFeedback(outcome, verdict = []) {
  const lines = element("div", {}, element("div", { className: "verdict" }, ...verdict));
  if (outcome === null) return [lines];
  lines.prepend(element("div", {}, text("outcome", { outcome: outcomeName(outcome) })));
  return [...outcomePictures(outcome), lines];
}

function verdictOn(response, outcome) {
  if (response === null) return [text("too_slow")];
  const isCorrect = response === outcome;
  return [pictures.mark(isCorrect), text(isCorrect ? "correct" : "wrong")];
}

function labelledScale(slider, scale) {
  const labels = ["low", "middle", "high"].map((point) => element("span", {}, text(`${scale}_${point}`)));
  const hint = element("p", { id: "hint" }, text("move_slider"));
  return element("div", { className: "scale" }, slider, element("div", {}, ...labels), hint);
}

// The steps of a session

async function runInstructions(step) {
  const button = continueButton();
  showMessage("message", instructionsFor(step), [button]);
  await waitForChoice([button], CONTINUE_KEYS);
}

/** Show the gap and then the cards. Returns the `response` (0, 1 or null) and the `rt`. */
async function presentTrial(step) {
  const watched = isWatched(step);
  const prompt = text(watched ? "paired_prompt" : "question");
  const buttons = watched ? [continueButton()] : [answerButton(0), answerButton(1)];
  const keys = watched ? CONTINUE_KEYS : settings.keys;

  setEnabled(buttons, false);
  show("gap", { prompt, controls: buttons });
  await sleep(GAP_SHARE * settings.feedback_seconds);
  await new Promise(requestAnimationFrame); // waits while the tab is hidden, and starts the clock with the frame

  setEnabled(buttons, true);
  document.body.dataset.trial = step.trial;
  show("trial", {
    prompt,
    stage: cardPictures(positions.map((card) => (step.cards[card] ? card : null))),
    feedback: watched ? outcomeFeedback(step.outcome) : [],
    controls: buttons,
  });
  const { choice, rt } = await waitForChoice(buttons, keys, settings.time_limit);
  return { response: watched ? null : choice, rt };
}

/** Run a trial, and return the next step. Feedback waits until the answer is on the disk. */
async function runTrial(step) {
  const { response, rt } = await presentTrial(step);
  setScreen("feedback");
  const reply = await send("answer", { trial: step.trial, response, rt }, text("waiting"));

  // A test trial has no outcome, but a miss is still pointed out.
  const hasFeedback = !isWatched(step) && (reply.outcome !== null || response === null);
  if (reply.stored && hasFeedback) {
    const verdict = verdictOn(response, reply.outcome);
    byId("feedback").replaceChildren(...outcomeFeedback(reply.outcome, verdict));
    await sleep(settings.feedback_seconds);
  }
  return reply.step;
}

/** Ask for a rating, and return the next step. */
async function runRating({ block, card, scale }) {
  const question = text(`${scale}_question`);
  const button = continueButton();
  button.disabled = true; // an untouched slider is no answer
  const slider = ratingSlider(question, () => {
    button.disabled = document.body.dataset.screen !== "rating"; // it stays off once the rating is sent
  });
  show("rating", {
    prompt: question,
    stage: cardPictures([card - 1]),
    feedback: [labelledScale(slider, scale)],
    controls: [button],
  });
  slider.focus({ focusVisible: false });
  await waitForChoice([button], CONTINUE_KEYS);

  setScreen("saving");
  const reply = await send("rating", { block, card, scale, value: ratingOf(slider) }, text("waiting"));
  return reply.step;
}

/** The whole instruction comes again after every break, since a participant may not remember it. */
function needsInstructions(step, previous) {
  return previous?.kind !== "trial" || previous.phase !== step.phase;
}

async function runSession() {
  const state = await loadState();
  settings = state.settings;
  positions = state.positions;
  document.documentElement.lang = settings.language;
  document.documentElement.dir = settings.direction;
  document.title = text("title");

  let previous = null;
  let step = state.step;
  while (step.kind !== "finished") {
    const isTrial = step.kind === "trial";
    if (isTrial && needsInstructions(step, previous)) await runInstructions(step);
    previous = step;
    step = await (isTrial ? runTrial(step) : runRating(step));
  }
  showMessage("finished", text("finished"));
}

runSession();
