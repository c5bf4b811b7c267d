// Shows the page every part of itself, one step at a time: the document, each box that scrolls, and last whatever
// the page still waits to see.

const ENDLESS_PX = 50000; // how far past its first length a box is followed
const STRIDE = 0.75; // of the visible length, so that anything smaller than the rest is wholly in view once
const MAX_STRAGGLERS = 500;
const AXES = [
  { edge: "top", offset: "scrollTop", length: "scrollHeight", visible: "clientHeight", overflow: "overflowY" },
  { edge: "left", offset: "scrollLeft", length: "scrollWidth", visible: "clientWidth", overflow: "overflowX" },
];

const limits = new Set();
const tracks = new Map(); // element -> its progress along each axis
const scrolling = { travelled: 0, searchedAt: -1, shown: null, stragglers: 0, nudgedAt: -1 };

const viewportElement = () => document.scrollingElement ?? document.documentElement;
const room = (element, axis) => element[axis.length] - element[axis.visible];

function track(element, axis) {
  if (!tracks.has(element)) tracks.set(element, new Map());
  if (tracks.get(element).has(axis)) return;
  const style = getComputedStyle(element);
  const backwards =
    axis.edge === "top"
      ? style.flexDirection === "column-reverse"
      : style.direction === "rtl" || style.flexDirection === "row-reverse" || style.writingMode === "vertical-rl";
  // The position is kept here and not read back, since snapping and the page's own scripts move the real one.
  tracks.get(element).set(axis, { position: 0, sign: backwards ? -1 : 1, end: room(element, axis) + ENDLESS_PX });
}

function findScrollingBoxes() {
  if (scrolling.searchedAt === page.changes) return;
  scrolling.searchedAt = page.changes;
  for (const element of everywhere("*")) {
    if (!element.firstElementChild && !element.shadowRoot) continue;
    for (const axis of AXES) {
      if (room(element, axis) > 1 && /auto|scroll/.test(getComputedStyle(element)[axis.overflow])) track(element, axis);
    }
  }
}

function show(element, where) {
  scrolling.shown = element;
  element.scrollIntoView({ block: where, inline: where, behavior: "instant" });
}

function advance(element, budget) {
  for (const [axis, progress] of tracks.get(element)) {
    const available = room(element, axis);
    progress.position = Math.min(progress.position, Math.max(available, 0));
    const left = available - progress.position;
    if (left <= 1) continue;
    const allowed = budget === null ? progress.end - progress.position : budget - scrolling.travelled;
    if (allowed <= 0) {
      limits.add("scroll_max");
      continue;
    }
    if (element !== viewportElement() && scrolling.shown !== element) {
      show(element, "nearest");
      return true;
    }
    const visible = Math.min(element[axis.visible], axis.edge === "top" ? innerHeight : innerWidth);
    const distance = Math.min(Math.max(visible * STRIDE, 50), left, allowed);
    progress.position += distance;
    scrolling.travelled += distance;
    element.scrollTo({ [axis.edge]: progress.sign * progress.position, behavior: "instant" });
    return true;
  }
  return false;
}

const advanceAny = (budget) => [...tracks.keys()].some((element) => element.isConnected && advance(element, budget));

/** Brings into view one element that no scrolling box has shown, as in a carousel with hidden overflow. */
function showStraggler() {
  for (const element of unseen) {
    if (!element.isConnected || !element.getClientRects().length) continue;
    if (++scrolling.stragglers > MAX_STRAGGLERS) {
      limits.add("scroll_max");
      return false;
    }
    unseen.delete(element);
    show(element, "center");
    return true;
  }
  return false;
}

/** A page may wait for a scroll event that cannot come, because it fits the window or is already at its end. */
function nudge() {
  const state = `${viewportElement().scrollHeight} ${page.scrollListeners}`;
  if (!listensToScroll() || scrolling.nudgedAt === state) return false;
  scrolling.nudgedAt = state;
  document.dispatchEvent(new Event("scroll", { bubbles: true }));
  return true;
}

/** Moves something, and says whether there was anything left to move. `budget` is in pixels, or null. */
function scrollStep(budget) {
  const root = viewportElement();
  if (!root || innerWidth < 2 || innerHeight < 2 || (budget === null && !reactsToScroll())) return false;
  const first = !tracks.has(root);
  for (const axis of AXES) track(root, axis);
  if (first && top !== self) return true; // a frame's first step is to be brought into view
  if (advanceAny(budget)) return true;
  findScrollingBoxes();
  return advanceAny(budget) || (!limits.has("scroll_max") && (showStraggler() || nudge()));
}
