// The timers of a document or worker. They run as usual, but each can also be fired ahead of its time, and the
// clocks then jump by as much, so that code which compares times finds that the wait really has passed.

const nativeSetTimeout = setTimeout.bind(globalThis);
const nativeClearTimeout = clearTimeout.bind(globalThis);
const postTask = scheduler.postTask.bind(scheduler);
const realNow = performance.now.bind(performance);
const sourceOf = Function.prototype.call.bind(Function.prototype.toString);

const timers = new Map();
const firings = new Map(); // how often each piece of timer code has been hurried since the page last made progress
let skew = 0;
const now = () => realNow() + skew;

/** Replaces a method with `apply(original, thisValue, args)`, keeping its name and length. */
function intercept(owner, name, apply) {
  if (owner && owner[name]) owner[name] = new Proxy(owner[name], { apply });
}

function schedule(repeats) {
  return (original, _, [callback, delay, ...args]) => {
    const wait = Math.max(0, delay | 0);
    if (typeof callback !== "function") {
      const id = original(callback, wait);
      timers.set(id, { due: now() + wait, wait, repeats, callback, run: () => nativeSetTimeout(callback) });
      if (!repeats) nativeSetTimeout(() => timers.delete(id), wait);
      return id;
    }
    const timer = { due: now() + wait, wait, repeats, callback, run: () => callback.apply(globalThis, args) };
    const id = original(() => fire(id, timer), wait);
    timers.set(id, timer);
    return id;
  };
}

function fire(id, timer) {
  if (timer.repeats) timer.due = now() + timer.wait;
  else timers.delete(id);
  timer.run();
}

function cancel(original, _, [id]) {
  timers.delete(+id);
  return original(id);
}

intercept(globalThis, "setTimeout", schedule(false));
intercept(globalThis, "setInterval", schedule(true));
intercept(globalThis, "clearTimeout", cancel);
intercept(globalThis, "clearInterval", cancel);
intercept(Performance.prototype, "now", now);
intercept(Date, "now", (original) => original() + Math.round(skew));
globalThis.Date = Date.prototype.constructor = new Proxy(Date, {
  construct: (original, args, target) => Reflect.construct(original, args.length ? args : [original.now()], target),
});

/** The first timer due by `horizon` whose code has been hurried fewer than `allowance` times. */
function nextTimer(horizon, allowance) {
  let first = null;
  for (const [id, timer] of timers) {
    if (timer.due > horizon || (first && first.timer.due <= timer.due)) continue;
    timer.code ??= `${timer.wait > 50 ? "slow" : "fast"} ${timer.callback.call ? sourceOf(timer.callback) : timer.callback}`;
    // Many one-off timers may share their code. Only those that were set since it last ran count as repeats.
    const earlier = firings.get(timer.code);
    timer.round = earlier ? earlier.round + (timer.repeats || id > earlier.newestId ? 1 : 0) : 1;
    const yields = timer.wait <= 4 && !timer.repeats; // a long task cut into slices, not a wait
    if (timer.round <= allowance * (yields ? 20 : 1)) first = { id, timer };
  }
  return first;
}

function hurry({ id, timer }) {
  if (!timers.has(id)) return;
  if (firings.get(timer.code)?.round !== timer.round) {
    firings.set(timer.code, { round: timer.round, newestId: nativeSetTimeout(() => {}) });
  }
  skew += Math.max(0, timer.due - now());
  if (!timer.repeats) nativeClearTimeout(id);
  try {
    fire(id, timer);
  } catch (error) {
    reportError(error);
  }
}

/** Resolves when `start` calls back, or after `ms` of real time; true in the first case. */
async function within(ms, start) {
  const NativePromise = (async () => {})().constructor; // pages replace the global one
  let timeout;
  const result = await new NativePromise((resolve) => {
    timeout = nativeSetTimeout(resolve, ms, false);
    start(() => resolve(true));
  });
  nativeClearTimeout(timeout);
  return result;
}

/** Lets every task that is already queued run, and those that they queue. */
const drain = () => within(500, (done) => postTask(done, { priority: "background" }));

// How far ahead a timer may be and still be waited for, and how often the same one is given a chance.
const HORIZON_MS = 15000;
const REPEATS = 12;
