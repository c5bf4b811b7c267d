// Notices what a document does: where its shadow roots are, when it changes, and whether scrolling could matter.

const NativeIntersectionObserver = IntersectionObserver;
const nativeObserve = IntersectionObserver.prototype.observe;
const nativeRequestFrame = requestAnimationFrame.bind(globalThis);
const SCROLL_EVENTS = ["scroll", "scrollend", "wheel", "mousewheel", "touchmove"];

const roots = new Set();
const unseen = new Set(); // elements that the page is waiting to see in the viewport
const seen = new WeakSet();
const page = {
  changes: 0,
  scrollListeners: 0,
  watchesViewport: false,
  frameRequests: 0,
  framesPending: false,
  idleCallbacks: new Map(),
};

const mutations = new MutationObserver(() => page.changes++);
const sightings = new NativeIntersectionObserver((entries) => {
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

/** Walks the tree, if it has changed. `size` grows when the page gains elements or pictures. */
function survey() {
  if (surveyed.changes === page.changes) return surveyed;
  surveyed = { changes: page.changes, size: 0, scrollHandlers: false };
  for (const element of everywhere("*")) {
    surveyed.size += element.currentSrc ? 2 : 1;
    if (element.shadowRoot) watch(element.shadowRoot); // declared in markup rather than attached
    if (element.onscroll) surveyed.scrollHandlers = true;
  }
  return surveyed;
}

const listensToScroll = () =>
  Boolean(page.scrollListeners || globalThis.onscroll || document.onscroll || survey().scrollHandlers);

/** False only if nothing in the document could find out that it has been scrolled. */
function reactsToScroll() {
  const polls = page.frameRequests > 2 || timers.size > 0;
  return page.watchesViewport || polls || listensToScroll();
}

watch(document);

intercept(Element.prototype, "attachShadow", (original, host, args) => watch(original.apply(host, args)));

intercept(EventTarget.prototype, "addEventListener", (original, target, args) => {
  if (SCROLL_EVENTS.includes(args[0])) page.scrollListeners++;
  return original.apply(target, args);
});

intercept(IntersectionObserver.prototype, "observe", (original, observer, [target]) => {
  original.call(observer, target);
  page.watchesViewport = page.framesPending = true;
  if (seen.has(target)) return;
  unseen.add(target);
  nativeObserve.call(sightings, target);
});

intercept(globalThis, "requestAnimationFrame", (original, _, [callback]) => {
  page.frameRequests++;
  page.framesPending = true;
  return original(typeof callback === "function" ? (time) => callback(time + skew) : callback);
});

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
