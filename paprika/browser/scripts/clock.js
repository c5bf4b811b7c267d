// The timers and animation frames of a document or worker. They run as usual, but each can also be fired ahead of
// its time. The clocks then jump by as much, so that code which compares times finds that the wait has passed.

const FRAME_MS = 50; // what a hurried animation frame is worth

const timers = new Map();
const clock = { skew: 0, serial: 0 };
const now = () => realNow() + clock.skew;

function addTimer(key, timer) {
  timers.set(key, Object.assign(timer, { key, due: now() + timer.wait, serial: ++clock.serial }));
}

function fire(timer) {
  if (timer.repeats) Object.assign(timer, { due: now() + timer.wait });
  else timers.delete(timer.key);
  timer.run();
}

function fireEarly(timer) {
  clock.skew += Math.max(0, timer.due - now());
  if (!timer.repeats) timer.cancel();
  try {
    fire(timer);
  } catch (error) {
    reportError(error);
  }
}

function schedule(repeats) {
  return (original, _, [callback, delay, ...args]) => {
    const run =
      typeof callback === "function" ? () => callback.apply(globalThis, args) : () => nativeSetTimeout(callback);
    const timer = { wait: Math.max(0, delay | 0), repeats, callback, run, cancel: () => nativeClearTimeout(timer.key) };
    addTimer(
      original(() => fire(timer), timer.wait),
      timer,
    );
    return timer.key;
  };
}

function unschedule(prefix) {
  return (original, _, [id]) => {
    timers.delete(prefix ? `${prefix}${id}` : +id);
    return original(id);
  };
}

const nativeRequestFrame = globalThis.requestAnimationFrame?.bind(globalThis);
const nativeCancelFrame = globalThis.cancelAnimationFrame?.bind(globalThis);

intercept(globalThis, "requestAnimationFrame", (original, _, [callback]) => {
  if (typeof callback !== "function") return original(callback);
  const id = original((time) => {
    timers.delete(`frame${id}`);
    callback(time + clock.skew);
  });
  addTimer(`frame${id}`, { wait: FRAME_MS, callback, run: () => callback(now()), cancel: () => nativeCancelFrame(id) });
  return id;
});
intercept(globalThis, "cancelAnimationFrame", unschedule("frame"));
intercept(globalThis, "setTimeout", schedule(false));
intercept(globalThis, "setInterval", schedule(true));
intercept(globalThis, "clearTimeout", unschedule());
intercept(globalThis, "clearInterval", unschedule());
intercept(Performance.prototype, "now", now);
intercept(Date, "now", (original) => original() + Math.round(clock.skew));
globalThis.Date = Date.prototype.constructor = new Proxy(Date, {
  construct: (original, args, target) => Reflect.construct(original, args.length ? args : [original.now()], target),
});
