// The drawings. Each is told apart by its shape alone.

const INK = "#111";
const SKIN = "#f6e3c8";

/** The attributes of a shape with this fill and a dark outline. */
function outlined(fill, width = 4) {
  return `fill="${fill}" stroke="${INK}" stroke-width="${width}" stroke-linejoin="round" stroke-linecap="round"`;
}

// The weather story. A card shows its shape six times; the shapes after the fourth are for larger decks.
const CARD_SIZE = { width: 140, height: 224 };
const CARD_BORDER = `<rect x="3" y="3" width="134" height="218" rx="12" ${outlined("#fff", 5)}/>`;
const SHAPE_ROWS = [48, 112, 176];
const SHAPE_COLUMNS = [42, 98];
const SHAPES = [
  "M-17-17H17V17H-17Z", // square
  "M0-26L16 0L0 26L-16 0Z", // diamond
  "M-19 0a19 19 0 1 0 38 0a19 19 0 1 0-38 0Z", // circle
  "M0-20L21 17H-21Z", // triangle
  "M0-22L6-7H22L9 3L14 19L0 10L-14 19L-9 3L-22-7H-6Z", // star
  "M-6-20H6V-6H20V6H6V20H-6V6H-20V-6H-6Z", // cross
  "M12-19A20 20 0 1 0 12 19A24 24 0 0 1 12-19Z", // moon
  "M0 20L-19-2A11 11 0 0 1 0-12A11 11 0 0 1 19-2Z", // heart
  "M-21-6H2V-17L21 0L2 17V6H-21Z", // arrow
  "M-21-14H21V-5H-21ZM-21 5H21V14H-21Z", // bars
  "M-17-20H17L-17 20H17Z", // hourglass
  "M8-22L-16 4H-2L-8 22L16-4H2Z", // lightning
];

// The ice cream story. One customer wears the features that stand for the cards.
const CUSTOMER_SIZE = { width: 240, height: 304 };
const SHOULDERS = `<path d="M30 300Q30 226 120 222Q210 226 210 300Z" ${outlined("#fff")}/>`;
const EARS = `
  <circle cx="50" cy="146" r="13" ${outlined(SKIN)}/>
  <circle cx="190" cy="146" r="13" ${outlined(SKIN)}/>`;
const FACE = `
  <ellipse cx="120" cy="146" rx="70" ry="80" ${outlined(SKIN)}/>
  <circle cx="92" cy="128" r="6"/>
  <circle cx="148" cy="128" r="6"/>
  <path d="M120 136L111 161H124M101 198Q120 209 139 198" ${outlined("none")}/>`;
const MOUSTACHE = `
  <path d="M120 170C104 158 92 182 66 168C72 196 108 196 120 180C132 196 168 196 174 168C148 182 136 158 120 170Z"/>`;
const HAT = `
  <path d="M74 12H166L162 72H200V88H40V72H78Z" ${outlined(INK)}/>
  <path d="M80 62H160" stroke="#fff" stroke-width="7"/>`;
const GLASSES = `
  <g ${outlined("none", 7)}>
    <circle cx="92" cy="128" r="21"/>
    <circle cx="148" cy="128" r="21"/>
    <path d="M113 125H127M71 125L52 120M169 125L188 120"/>
  </g>`;
const BOW_TIE = `
  <path d="M120 250L76 226V276ZM120 250L164 226V276Z" ${outlined("#12355b")}/>
  <circle cx="120" cy="250" r="10" ${outlined("#fff")}/>`;
const FEATURES = [MOUSTACHE, HAT, GLASSES, BOW_TIE];

// The outcomes of both stories, and the marks for a right and a wrong guess.
const ICON_SIZE = { width: 100, height: 100 };
const CONE = `<path d="M30 46L50 96L70 46Z" ${outlined("#e0b060")}/>`;
const SCOOP = "M26 48A27 27 0 1 1 74 48Z";
const SUN_RAYS = "M50 5V18M50 82V95M5 50H18M82 50H95M18 18L27 27M73 73L82 82M82 18L73 27M27 73L18 82";
const OUTCOMES = {
  sun: `
    <circle cx="50" cy="50" r="22" ${outlined("#ffd43b")}/>
    <path d="${SUN_RAYS}" ${outlined("none", 5)}/>`,
  rain: `
    <path d="M26 60A17 17 0 0 1 26 27A24 24 0 0 1 70 24A18 18 0 0 1 76 60Z" ${outlined("#8fa3b8")}/>
    <path d="M32 70L24 92M53 70L45 92M74 70L66 92" ${outlined("none", 5)}/>`,
  vanilla: `${CONE}
    <path d="${SCOOP}" ${outlined("#fffbe8")}/>`,
  chocolate: `${CONE}
    <path d="${SCOOP}" ${outlined("#4a2812")}/>
    <path d="M38 24h6v6h-6zM55 18h6v6h-6zM50 34h6v6h-6z" fill="#fff"/>`,
};
const TICK = "M10 55L38 84L90 16";
const CROSS = "M16 16L84 84M84 16L16 84";

/** A picture. Without a label, screen readers skip it. */
function svg({ width, height }, markup, label) {
  const picture = document.createElementNS("http://www.w3.org/2000/svg", "svg");
  picture.setAttribute("viewBox", `0 0 ${width} ${height}`);
  picture.innerHTML = markup; // only ever the fixed markup above; a lab's wording goes in attributes
  if (label) {
    picture.setAttribute("aria-label", label);
    picture.setAttribute("role", "img");
  } else {
    picture.setAttribute("aria-hidden", "true");
  }
  return picture;
}

/** Record on a picture which cards it shows, counted from 1, so that a test can read the screen. */
function withCardNumbers(picture, cards) {
  picture.dataset.cards = cards.map((card) => card + 1).join(" ");
  return picture;
}

function cardPicture(card, labelOf) {
  if (card === null) return withCardNumbers(svg(CARD_SIZE, ""), []);
  let markup = CARD_BORDER;
  for (const y of SHAPE_ROWS) {
    for (const x of SHAPE_COLUMNS) {
      markup += `<path transform="translate(${x} ${y})" d="${SHAPES[card]}"/>`;
    }
  }
  return withCardNumbers(svg(CARD_SIZE, markup, labelOf(card)), [card]);
}

function customerPicture(cards, labelOf) {
  const features = cards.map((card) => FEATURES[card]).join("");
  const label = cards.map(labelOf).join(", ");
  return withCardNumbers(svg(CUSTOMER_SIZE, SHOULDERS + EARS + FACE + features, label), cards);
}

/**
 * The pictures of a pattern.
 *
 * @param story "weather" or "ice_cream".
 * @param cards The card, counted from 0, at each position. Null leaves a position empty, so that no card ever moves.
 * @param labelOf Gives a card's name, for screen readers.
 * @returns A picture for each position, or one of a customer.
 */
export function stimulus(story, cards, labelOf) {
  if (story === "ice_cream") {
    const shown = cards.filter((card) => card !== null);
    return [customerPicture(shown, labelOf)];
  }
  return cards.map((card) => cardPicture(card, labelOf));
}

/** A list with the outcome's picture, which is empty for an outcome that the two stories do not have. */
export function outcome(name) {
  return Object.hasOwn(OUTCOMES, name) ? [svg(ICON_SIZE, OUTCOMES[name])] : [];
}

/** A tick or a cross. */
export function mark(isCorrect) {
  const picture = svg(ICON_SIZE, `<path d="${isCorrect ? TICK : CROSS}" ${outlined("none", 16)}/>`);
  picture.classList.add("mark");
  return picture;
}
