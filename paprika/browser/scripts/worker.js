// A worker has timers, and nothing to scroll.

const born = now();

const workerAgent = {
  async step({ hurryTimers }) {
    await drain();
    const busy = (await awaitWork()) || (hurryTimers && (await hurry(born + HORIZON_MS, patiently)));
    return { busy, limits: [] };
  },
};
