// Notices what a document does: where its shadow roots are, when it changes, and whether scrolling could matter.

const nativeObserve = IntersectionObserver.prototype.observe;
const SCROLL_EVENTS = ["scroll", "scrollend", "wheel", "mousewheel", "touchmove"];
const WHEEL_EVENTS = ["wheel", "mousewheel"];
const POINTER_EVENTS = ["mousemove", "mouseover", "pointermove"];
const ADDRESS_ATTRIBUTES = ["src", "srcset", "href"];

const roots = new Set();
const unseen = new Set(); // elements that the page is waiting to see in the viewport
const seen = new WeakSet();
const pictures = new Set(); // every address that an image has had
const page = {
  changes: 0,
  lastAdded: null,
  scrollListeners: 0,
  watchesViewport: false,
  wheelListeners: 0,
  pointerListeners: 0,
  observing: false, // since the last rendering
  idleCallbacks: new Map(),
};

/** True if there were any. A new element or address is likely to be a request. */
function noteMutations(records) {
  const loads = ({ attributeName, addedNodes }) =>
    ADDRESS_ATTRIBUTES.includes(attributeName) || [...addedNodes].some((node) => node.matches?.("[src], :has([src])"));
  if (records.some(loads)) activity.requests++;
  if (records.length) page.changes++;
  for (const { addedNodes } of records) {
    if (addedNodes[0]?.getBoundingClientRect) page.lastAdded = addedNodes[0];
  }
  return records.length > 0;
}

const mutations = new MutationObserver(noteMutations);
const sightings = new IntersectionObserver((entries) => {
  for (const { target, isIntersecting } of entries) {
    if (!isIntersecting) continue;
    seen.add(target);
    unseen.delete(target);
    sightings.unobserve(target);
  }
});

function watch(root) {
  if (roots.has(root)) return root;
  roots.add(root);
  mutations.observe(root, { subtree: true, childList: true, attributes: true });
  // Fired for each element with content-visibility: auto, whose contents load only near the viewport.
  root.addEventListener("contentvisibilityautostatechange", () => (page.watchesViewport = true), true);
  return root;
}

/** The elements that match a selector, in the document and in all shadow trees. */
function* everywhere(selector) {
  for (const root of roots) {
    if (root.isConnected) yield* root.querySelectorAll(selector);
  }
}

let surveyed = { changes: -1 };

/** Walks the tree, if it has changed. */
function survey() {
  if (surveyed.changes === page.changes) return surveyed;
  surveyed = { changes: page.changes, elements: 0, images: 0, scrollHandlers: false };
  for (const element of everywhere("*")) {
    surveyed.elements++;
    if (element.localName === "img") {
      surveyed.images++;
      // A webcam or a counter differs only in a time or a random number.
      if (element.currentSrc.startsWith("http")) pictures.add(element.currentSrc.replace(/\?.*\d{8}.*/, ""));
    }
    if (element.shadowRoot) watch(element.shadowRoot); // declared in markup rather than attached
    if (element.onscroll) surveyed.scrollHandlers = true;
  }
  return surveyed;
}

const listensToScroll = () =>
  Boolean(page.scrollListeners || globalThis.onscroll || document.onscroll || survey().scrollHandlers);

/** False only if nothing in the document could find out that it has been scrolled. */
function reactsToScroll() {
  return page.watchesViewport || timers.size > 0 || listensToScroll();
}

/** A pop-up keeps its window, and these scripts, when its first page takes the place of the blank one. */
function watchDocument() {
  if (roots.has(document)) return;
  roots.clear();
  watch(document);
  page.changes++;
}

watchDocument();

intercept(Element.prototype, "attachShadow", (original, host, args) => watch(original.apply(host, args)));

intercept(EventTarget.prototype, "addEventListener", (original, target, args) => {
  if (SCROLL_EVENTS.includes(args[0])) page.scrollListeners++;
  if (WHEEL_EVENTS.includes(args[0])) page.wheelListeners++;
  if (POINTER_EVENTS.includes(args[0])) page.pointerListeners++;
  return original.apply(target, args);
});

intercept(IntersectionObserver.prototype, "observe", (original, observer, [target]) => {
  original.call(observer, target);
  page.watchesViewport = page.observing = true;
  if (seen.has(target)) return;
  unseen.add(target);
  nativeObserve.call(sightings, target);
});

// An image outside the tree, such as a tracking pixel, causes no mutation.
const imageSource = Object.getOwnPropertyDescriptor(HTMLImageElement.prototype, "src");
intercept(imageSource, "set", (original, image, args) => {
  activity.requests++;
  return original.apply(image, args);
});
Object.defineProperty(HTMLImageElement.prototype, "src", imageSource);

intercept(globalThis, "requestIdleCallback", (original, _, [callback, options]) => {
  const id = original((deadline) => {
    page.idleCallbacks.delete(id);
    callback(deadline);
  }, options);
  page.idleCallbacks.set(id, callback);
  return id;
});

intercept(globalThis, "cancelIdleCallback", (original, _, [id]) => {
  page.idleCallbacks.delete(id);
  return original(id);
});
