// Decides which timers to fire early. One that makes requests gets a few turns, as a poll needs; a silent one gets
// enough to finish a countdown or a fade. Neither may go on for ever, as clocks and heartbeats would.

const HORIZON_MS = 16000; // how far ahead a timer may be and still be waited for
const TALKING_TURNS = 12;
const SILENT_TURNS = 300;
const SILENT_BUDGET_MS = 1000; // of real time, for all turns beyond the first few
const BURST_MS = 100;

const habits = new Map(); // by a timer's code, since a chain sets a new timer each time
const activity = { requests: 0, hurriedMs: 0 };

for (const [owner, name] of [
  [globalThis, "fetch"],
  [globalThis.XMLHttpRequest?.prototype, "send"],
  [globalThis.WebSocket?.prototype, "send"],
  [globalThis.Worker?.prototype, "postMessage"],
  [globalThis.Navigator?.prototype, "sendBeacon"],
]) {
  intercept(owner, name, (original, self, args) => {
    activity.requests++;
    return original.apply(self, args);
  });
}

globalThis.navigation?.addEventListener("navigate", () => activity.requests++);

function habitOf(timer) {
  const { wait, callback } = timer;
  timer.code ??= `${wait > FRAME_MS ? "slow" : "fast"} ${typeof callback === "function" ? sourceOf(callback) : callback}`;
  if (!habits.has(timer.code)) habits.set(timer.code, { turns: 0, talks: 0, serial: 0 });
  return habits.get(timer.code);
}

/** Many one-off timers may share their code. Only one that was set since that code's last turn starts a new turn. */
const startsTurn = (timer, habit) => timer.repeats || timer.serial > habit.serial;

/** Gives all timers their turns anew; after `progress`, even those that have talked to no end. */
function renewTurns(progress) {
  for (const habit of habits.values()) Object.assign(habit, { turns: 0, serial: 0, talks: progress ? 0 : habit.talks });
}

/** Turns in the long run. */
function patiently(habit) {
  if (habit.talks) return habit.talks < TALKING_TURNS;
  return habit.turns < (activity.hurriedMs < SILENT_BUDGET_MS ? SILENT_TURNS : TALKING_TURNS);
}

function nextTimer(horizon, mayTakeTurn) {
  let first = null;
  for (const timer of timers.values()) {
    if (timer.due > horizon || (first && first.due <= timer.due)) continue;
    const habit = habitOf(timer);
    if (!startsTurn(timer, habit) || mayTakeTurn(habit, timer)) first = timer;
  }
  return first;
}

/** Fires timers in order until one makes a request or starts other work. False if there was none to fire. */
async function hurry(horizon, mayTakeTurn) {
  const began = realNow();
  const requests = activity.requests;
  let fired = false;
  for (let timer; (timer = nextTimer(horizon, mayTakeTurn));) {
    const habit = habitOf(timer);
    const turn = startsTurn(timer, habit);
    if (turn) Object.assign(habit, { turns: habit.turns + 1, serial: clock.serial });
    fired = true;
    fireEarly(timer);
    await drain();
    if (activity.requests !== requests && turn) habit.talks++;
    if (activity.requests !== requests || work.pending.size || realNow() > began + BURST_MS) break;
  }
  activity.hurriedMs += realNow() - began;
  return fired;
}
