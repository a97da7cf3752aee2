// Labels keep their size at any zoom. Where two would overlap, the lesser one is not drawn.

export const FONT = getComputedStyle(document.body).fontFamily;
export const NAME_SIZE = 12;
export const WORDING_SIZE = 10.5;
export const LINE_HEIGHT = 18;

const LONGEST_LABEL = 26;
const MOST_WORDED_EDGES = 30;

const ruler = document.createElement("canvas").getContext("2d");

export function clipped(text) {
  const letters = [...text];
  return letters.length > LONGEST_LABEL ? `${letters.slice(0, LONGEST_LABEL - 1).join("")}…` : text;
}

function widthOf(text, size) {
  ruler.font = `500 ${size}px ${FONT}`;
  return ruler.measureText(clipped(text)).width;
}

export const nameWidth = (name) => widthOf(name, NAME_SIZE);

const overlap = (a, b) => Math.abs(a.x - b.x) < a.dx + b.dx && Math.abs(a.y - b.y) < a.dy + b.dy;

const rank = (element) =>
  (element.is(".chosen, .lit, .ahead") ? 1e9 : 0) + (element.data("degree") ?? 0);

/** Gives the class `named` to each node and edge whose label has room. */
export function declutter(cy) {
  const byRank = (elements) => elements.toArray().sort((a, b) => rank(b) - rank(a));
  const taken = cy
    .nodes()
    .not(".dim")
    .map((node) => {
      return { ...node.renderedPosition(), dx: node.data("radius"), dy: node.data("radius") };
    });
  function name(element, box, isWanted) {
    const isFree = isWanted && !taken.some((other) => overlap(box, other));
    const isNamed = isFree || element.is(".lit, node.chosen");
    if (isNamed) taken.push(box);
    element.toggleClass("named", isNamed);
  }
  function nameNode(node) {
    const { x, y } = node.renderedPosition();
    const below = y + node.data("radius") + LINE_HEIGHT / 2 + 2;
    name(node, { x, y: below, dx: nameWidth(node.data("name")) / 2 + 2, dy: 7 }, true);
  }
  const isCalm = cy.edges().length <= MOST_WORDED_EDGES * cy.zoom() ** 2;
  function nameEdge(edge) {
    const [from, to] = [edge.source().renderedPosition(), edge.target().renderedPosition()];
    const length = Math.hypot(to.x - from.x, to.y - from.y) || 1;
    const half = widthOf(edge.data("text"), WORDING_SIZE) / 2;
    const reach = (key) => (half * Math.abs(to[key] - from[key])) / length + 5;
    const box = { x: (from.x + to.x) / 2, y: (from.y + to.y) / 2, dx: reach("x"), dy: reach("y") };
    const isWanted = !edge.hasClass("dim") && (isCalm || edge.is(".ahead, .chosen"));
    name(edge, box, isWanted && length > 2 * half + 44);
  }
  cy.batch(() => {
    byRank(cy.nodes().not(".dim")).forEach(nameNode);
    byRank(cy.edges()).forEach(nameEdge);
    byRank(cy.nodes(".dim")).forEach(nameNode);
  });
}
