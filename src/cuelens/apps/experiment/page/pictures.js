// The drawings. Each is told apart by its shape alone.

const INK = "#111";
const outlined = (fill, width = 4) => `fill="${fill}" stroke="${INK}" stroke-width="${width}" stroke-linejoin="round" stroke-linecap="round"`;

// One for each card, around the origin: squares, diamonds, circles and triangles, then more for larger decks.
const SHAPES = [
  "M-17-17H17V17H-17Z",
  "M0-26L16 0L0 26L-16 0Z",
  "M-19 0a19 19 0 1 0 38 0a19 19 0 1 0-38 0Z",
  "M0-20L21 17H-21Z",
  "M0-22L6-7H22L9 3L14 19L0 10L-14 19L-9 3L-22-7H-6Z",
  "M-6-20H6V-6H20V6H6V20H-6V6H-20V-6H-6Z",
  "M12-19A20 20 0 1 0 12 19A24 24 0 0 1 12-19Z",
  "M0 20L-19-2A11 11 0 0 1 0-12A11 11 0 0 1 19-2Z",
  "M-21-6H2V-17L21 0L2 17V6H-21Z",
  "M-21-14H21V-5H-21ZM-21 5H21V14H-21Z",
  "M-17-20H17L-17 20H17Z",
  "M8-22L-16 4H-2L-8 22L16-4H2Z",
];

const BODY = `
  <path d="M30 300Q30 226 120 222Q210 226 210 300Z" ${outlined("#fff")}/>
  <circle cx="50" cy="146" r="13" ${outlined("#f6e3c8")}/><circle cx="190" cy="146" r="13" ${outlined("#f6e3c8")}/>
  <ellipse cx="120" cy="146" rx="70" ry="80" ${outlined("#f6e3c8")}/>
  <circle cx="92" cy="128" r="6"/><circle cx="148" cy="128" r="6"/>
  <path d="M120 136L111 161H124M101 198Q120 209 139 198" ${outlined("none")}/>`;
const FEATURES = [
  `<path d="M120 170C104 158 92 182 66 168C72 196 108 196 120 180C132 196 168 196 174 168C148 182 136 158 120 170Z"/>`,
  `<path d="M74 12H166L162 72H200V88H40V72H78Z" ${outlined(INK)}/><path d="M80 62H160" stroke="#fff" stroke-width="7"/>`,
  `<g ${outlined("none", 7)}><circle cx="92" cy="128" r="21"/><circle cx="148" cy="128" r="21"/><path d="M113 125H127M71 125L52 120M169 125L188 120"/></g>`,
  `<path d="M120 250L76 226V276ZM120 250L164 226V276Z" ${outlined("#12355b")}/><circle cx="120" cy="250" r="10" ${outlined("#fff")}/>`,
];

const cone = (scoop, topping = "") =>
  `<path d="M30 46L50 96L70 46Z" ${outlined("#e0b060")}/><path d="M26 48A27 27 0 1 1 74 48Z" ${outlined(scoop)}/>${topping}`;
const OUTCOMES = {
  sun: `<circle cx="50" cy="50" r="22" ${outlined("#ffd43b")}/>
    <path d="M50 5V18M50 82V95M5 50H18M82 50H95M18 18L27 27M73 73L82 82M82 18L73 27M27 73L18 82" ${outlined("none", 5)}/>`,
  rain: `<path d="M26 60A17 17 0 0 1 26 27A24 24 0 0 1 70 24A18 18 0 0 1 76 60Z" ${outlined("#8fa3b8")}/>
    <path d="M32 70L24 92M53 70L45 92M74 70L66 92" ${outlined("none", 5)}/>`,
  vanilla: cone("#fffbe8"),
  chocolate: cone("#4a2812", `<path d="M38 24h6v6h-6zM55 18h6v6h-6zM50 34h6v6h-6z" fill="#fff"/>`),
};

// Only the fixed markup above is ever parsed. Labels are set as attributes.
function svg(width, height, markup, label) {
  const picture = document.createElementNS("http://www.w3.org/2000/svg", "svg");
  picture.setAttribute("viewBox", `0 0 ${width} ${height}`);
  picture.innerHTML = markup;
  if (label) picture.setAttribute("aria-label", label);
  picture.setAttribute(...(label ? ["role", "img"] : ["aria-hidden", "true"]));
  return picture;
}

function card(number, label) {
  const shapes = [48, 112, 176].flatMap((y) => [42, 98].map((x) => `<path transform="translate(${x} ${y})" d="${SHAPES[number]}"/>`));
  return svg(140, 224, `<rect x="3" y="3" width="134" height="218" rx="12" ${outlined("#fff", 5)}/>${shapes.join("")}`, label);
}

/** The pictures of the cards at these places. A place without a card (null) stays empty, so that no card ever moves. */
export function stimulus(story, places, nameOf) {
  const shown = places.filter((number) => number !== null);
  const pictures =
    story === "ice_cream"
      ? [svg(240, 304, BODY + shown.map((number) => FEATURES[number]).join(""), shown.map(nameOf).join(", "))]
      : places.map((number) => (number === null ? svg(140, 224, "") : card(number, nameOf(number))));
  const held = story === "ice_cream" ? [shown] : places.map((number) => [number ?? []].flat());
  pictures.forEach((picture, place) => (picture.dataset.cards = held[place].map((number) => number + 1).join(" ")));
  return pictures;
}

/** No picture for an outcome that the two stories do not have. */
export const outcome = (name) => (Object.hasOwn(OUTCOMES, name) ? [svg(100, 100, OUTCOMES[name])] : []);

export function mark(correct) {
  const path = correct ? "M10 55L38 84L90 16" : "M16 16L84 84M84 16L16 84";
  const picture = svg(100, 100, `<path d="${path}" ${outlined("none", 16)}/>`);
  picture.classList.add("mark");
  return picture;
}
