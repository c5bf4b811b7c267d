// Takes a document to the point where it has nothing left to do. Each `step` does one thing, and the caller waits
// for the network in between.

const SCROLL_HORIZON_MS = 1000; // timers this close to a scroll are taken to be its reaction, as in debouncing
const SCROLL_REPEATS = 2;
const MAX_GROWTHS = 200; // without a scroll in between; a live feed would go on for ever
const MAX_LOAD_WAITS = 3;
const MAX_FRAME_WAITS = 4; // in a row; an animation would go on for ever
const DRAW_MS = 2000; // on a busy machine
const FRAME_SHOW_MS = 1000;
const PLAYBACK_RATE = 16;

const progress = {
  at: now(),
  size: 0,
  growths: 0,
  scrolledAt: -Infinity,
  drawnAt: -1,
  throttled: false,
  hidden: false,
  loadWaits: 0,
  frameWaits: 0,
  refreshed: false,
};
const played = new WeakSet();

/** Waits for the next rendering, which is when observers, scroll events and new styles take effect. */
async function draw(patience = top === self ? DRAW_MS : 100) {
  page.framesPending = false;
  progress.drawnAt = page.changes;
  if (innerWidth > 0 && (!progress.throttled || patience > 100)) {
    progress.throttled = !(await within(patience, nativeRequestFrame));
  }
  document.documentElement?.getBoundingClientRect(); // a frame that is not drawn still loads fonts and backgrounds
  await drain();
}

const needsDrawing = () => page.framesPending || progress.drawnAt !== page.changes;

/** Gives timers a new chance whenever the page has gained something. */
function noteGrowth() {
  const { size } = survey();
  if (size <= progress.size) return;
  progress.size = size;
  progress.loadWaits = 0;
  if (progress.growths === 0) progress.imagesBefore = imageCount();
  if (++progress.growths > MAX_GROWTHS) {
    if (imageCount() - progress.imagesBefore > MAX_GROWTHS / 4) limits.add("timers");
    return;
  }
  progress.at = now();
  progress.frameWaits = 0;
  firings.clear();
}

const imageCount = () => [...everywhere("img")].length;

async function awaitLoad() {
  if (document.readyState === "complete" || progress.loadWaits++ >= MAX_LOAD_WAITS) return false;
  await within(100, (done) => document.addEventListener("readystatechange", done, { once: true }));
  return true;
}

/** Lets a change, or a chain of animation frames or idle callbacks, play out. */
async function awaitDrawing() {
  if (!(needsDrawing() || page.idleCallbacks.size) || progress.frameWaits >= MAX_FRAME_WAITS) return false;
  progress.frameWaits++;
  await draw();
  for (const [id, callback] of [...page.idleCallbacks]) {
    cancelIdleCallback(id);
    nativeSetTimeout(callback, 0, { didTimeout: false, timeRemaining: ((end) => () => Math.max(0, end - now()))(now() + 50) });
  }
  return true;
}

async function hurryTimer(horizon, allowance) {
  const next = nextTimer(horizon, allowance);
  if (!next) return false;
  const changes = page.changes;
  hurry(next);
  await drain();
  // What a timer changed may need drawing before it loads anything. One more is enough for a ticking clock.
  if (page.changes !== changes || page.framesPending) progress.frameWaits = Math.min(progress.frameWaits, MAX_FRAME_WAITS - 1);
  return true;
}

/** A frame is neither drawn nor told what is visible while it is outside the window. False if it cannot be shown. */
async function bringIntoView() {
  const inView = (ms) => {
    let observer;
    const sighted = within(ms, (done) => {
      observer = new NativeIntersectionObserver((entries) => entries.at(-1).isIntersecting && done());
      nativeObserve.call(observer, document.documentElement);
    });
    return sighted.finally(() => observer.disconnect());
  };
  if (progress.hidden || (await inView(50))) return !progress.hidden;
  const { scrollX: left, scrollY: top } = globalThis;
  document.documentElement.scrollIntoView({ block: "start", inline: "start", behavior: "instant" });
  scrollTo({ left, top, behavior: "instant" });
  progress.hidden = !(await inView(FRAME_SHOW_MS));
  return !progress.hidden;
}

async function scroll({ scroll, scrollMax }) {
  if (!scroll || !scrollStep(scrollMax)) return false;
  gather();
  Object.assign(progress, { at: now(), scrolledAt: now(), growths: 0, frameWaits: MAX_FRAME_WAITS - 1 });
  firings.clear();
  if (top === self || (await bringIntoView())) await draw(DRAW_MS);
  return true;
}

function followRefresh(header) {
  const content = document.querySelector("meta[http-equiv=refresh i]")?.content ?? header ?? "";
  const [, seconds, , reference] = /^\s*([\d.]+)\s*[;,\s]\s*(?:url\s*=\s*)?(["']?)(.+?)\2\s*$/i.exec(content) ?? [];
  const url = reference && seconds * 1000 <= HORIZON_MS && httpUrl(reference);
  if (!url || url === location.href || progress.refreshed) return false;
  progress.refreshed = true;
  location.replace(url);
  return true;
}

/** Plays each video through, silently and fast, so that a player asks for all its segments. */
async function playVideos() {
  let playing = false;
  for (const video of everywhere("video")) {
    if (!played.has(video) && (video.currentSrc || video.src || video.querySelector("source"))) {
      played.add(video);
      Object.assign(video, { muted: true, loop: false, playbackRate: PLAYBACK_RATE });
      video.play().catch(() => {});
    }
    // A plain file is fetched whole in any case. Only a script-fed player needs the time.
    const wanting = video.readyState === 0 || video.currentSrc.startsWith("blob:");
    const { buffered, duration } = video;
    const allBuffered = buffered.length > 0 && buffered.end(buffered.length - 1) >= duration - 0.5;
    const hopeless = video.error || video.networkState === video.NETWORK_NO_SOURCE;
    playing ||= played.has(video) && wanting && !allBuffered && !video.paused && !hopeless;
  }
  if (playing) await within(100, () => {});
  return playing;
}

async function act(plan) {
  await drain();
  noteGrowth();
  const early = plan.hurryTimers;
  return (
    (await awaitLoad()) ||
    (await awaitWork()) ||
    (await awaitDrawing()) ||
    (early && (await hurryTimer(progress.scrolledAt + SCROLL_HORIZON_MS, SCROLL_REPEATS))) ||
    (await scroll(plan)) ||
    (early && (await hurryTimer(progress.at + HORIZON_MS, REPEATS))) ||
    (plan.playVideos && (await playVideos())) ||
    (early && followRefresh(top === self ? plan.refreshHeader : null))
  );
}

const frameAgent = {
  step(plan) {
    // In a sandbox without scripts no callback ever runs, so nothing may be awaited.
    if (matchMedia("(scripting: none)").matches) {
      document.documentElement?.getBoundingClientRect();
      return { busy: false, limits: [] };
    }
    return (async () => ({ busy: Boolean(await act(plan)), limits: [...limits], scrolling: tracks.size > 0 }))();
  },
  async rewind() {
    for (const element of tracks.keys()) element.scrollTo({ top: 0, left: 0, behavior: "instant" });
    await draw();
  },
  snapshot,
  preload,
  trackingPixels,
};
