// Work that the browser does for a page off its thread, and that often leads to a request: a database lookup, a
// compilation, the start of a service worker. It shows neither as a timer nor as traffic.

const WORK_PATIENCE_MS = 3000; // for one piece
const work = { pending: new Set(), waits: 200 };

/** Returns the function to call when the piece is done. */
function beginWork(patience = WORK_PATIENCE_MS) {
  const piece = { deadline: realNow() + patience };
  work.pending.add(piece);
  return () => work.pending.delete(piece);
}

function followPromise(owner, names, rest = (done) => done()) {
  for (const name of names) {
    intercept(owner, name, (original, self, args) => {
      const promise = original.apply(self, args);
      const done = beginWork();
      promise.then((value) => rest(done, value), done);
      return promise;
    });
  }
}

function followEvents(owner, name, endings) {
  intercept(owner, name, (original, self, args) => {
    const target = original.apply(self, args);
    const done = beginWork();
    for (const ending of endings) target.addEventListener(ending, done);
    return target;
  });
}

followEvents(globalThis.IDBFactory?.prototype, "open", ["success", "error"]);
followEvents(globalThis.IDBDatabase?.prototype, "transaction", ["complete", "abort"]);
followPromise(globalThis.CacheStorage?.prototype, ["open", "match", "keys"]);
followPromise(globalThis.Cache?.prototype, ["match", "addAll"]);
followPromise(globalThis.SubtleCrypto?.prototype, ["decrypt", "digest", "sign", "importKey", "generateKey", "deriveKey"]);
followPromise(globalThis.WebAssembly, ["compile", "compileStreaming", "instantiate", "instantiateStreaming"]);
followPromise(globalThis.Blob?.prototype, ["arrayBuffer", "text"]);
followPromise(globalThis.Response?.prototype, ["blob"]);
followPromise(globalThis.ServiceWorkerContainer?.prototype, ["register"], (done, { installing }) =>
  installing ? installing.addEventListener("statechange", done) : done(),
);

// Nothing tells the page that a shared worker has started. A dedicated one shows as a request.
if (globalThis.SharedWorker) {
  globalThis.SharedWorker = new Proxy(SharedWorker, {
    construct(original, args, target) {
      beginWork(1000);
      return Reflect.construct(original, args, target);
    },
  });
}

async function awaitWork() {
  for (const piece of work.pending) {
    if (piece.deadline < realNow()) work.pending.delete(piece);
  }
  if (!work.pending.size || work.waits-- <= 0) return false;
  await within(20, () => {});
  return true;
}
