// A worker has timers, and nothing to scroll.

const born = now();

const workerAgent = {
  async step({ hurryTimers }) {
    await drain();
    if (await awaitWork()) return { busy: true, limits: [] };
    const timer = hurryTimers && nextTimer(born + HORIZON_MS, REPEATS);
    if (timer) {
      hurry(timer);
      await drain();
    }
    return { busy: Boolean(timer), limits: [] };
  },
};
