// How a participant answers: buttons with their keys, and the rating slider.
import { element } from "./dom.js";

const SLIDER_STEPS = 100;
const THUMB_WIDTH = 0.8; // as a share of the slider's height, as in task.css

export function setEnabled(buttons, enabled) {
  for (const button of buttons) button.disabled = !enabled;
}

/**
 * Wait until one of the buttons is pressed, or its key is, and then disable them all.
 *
 * @param buttons The buttons to choose from.
 * @param keys The key of each button.
 * @param timeLimit Seconds to wait, or 0 for no limit.
 * @returns The `choice`, as an index of `buttons`, and the `rt` in milliseconds. Both are null if time runs out.
 */
export function waitForChoice(buttons, keys, timeLimit = 0) {
  return new Promise((resolve) => {
    const started = performance.now();
    const listeners = new AbortController();
    const timer = timeLimit > 0 ? setTimeout(() => finish(null, null), timeLimit * 1000) : null;

    function finish(choice, rt) {
      listeners.abort();
      clearTimeout(timer);
      setEnabled(buttons, false);
      resolve({ choice, rt });
    }

    function choose(choice) {
      finish(choice, performance.now() - started);
      buttons[choice].classList.add("chosen");
    }

    function onKey(event) {
      // A key that is held down, or is part of a shortcut, is no answer.
      if (event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
      const choice = keys.findIndex((key) => key.toLowerCase() === event.key.toLowerCase());
      if (choice >= 0 && !buttons[choice].disabled) choose(choice);
    }

    const untilFinished = { signal: listeners.signal };
    window.addEventListener("keydown", onKey, untilFinished);
    buttons.forEach((button, choice) => {
      button.addEventListener("click", () => choose(choice), untilFinished);
    });
  });
}

/** A slider whose thumb is hidden until it is touched or moved. `onTouch` is called each time that happens. */
export function ratingSlider(label, onTouch) {
  const slider = element("input", {
    type: "range",
    min: 0,
    max: SLIDER_STEPS,
    value: SLIDER_STEPS / 2,
    ariaLabel: label,
  });

  function touch() {
    slider.classList.add("touched");
    onTouch();
  }

  // On some tablets a tap on the track does not move the thumb, which would record the middle.
  function moveThumbToPointer(event) {
    const { left, width, height } = slider.getBoundingClientRect();
    const thumb = THUMB_WIDTH * height;
    const travelled = event.clientX - left - thumb / 2;
    slider.value = (SLIDER_STEPS * travelled) / (width - thumb);
  }

  slider.addEventListener("pointerdown", moveThumbToPointer);
  slider.addEventListener("pointerdown", touch);
  slider.addEventListener("input", touch);
  return slider;
}

/** A slider's rating, from 0 to 1. */
export function ratingOf(slider) {
  return slider.value / SLIDER_STEPS;
}
