// What both pages need of the browser.

/** A new element. Children that are strings become text, so no wording or label is ever parsed as HTML. */
export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

export function byId(id) {
  return document.getElementById(id);
}

/** The options with which `fetch` sends an object as JSON. */
export function postOptions(body) {
  return {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
  };
}

export function sleep(seconds) {
  return new Promise((resolve) => setTimeout(resolve, seconds * 1000));
}
