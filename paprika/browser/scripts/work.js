// Work that the browser does for a page off its thread, and that often leads to a request: a database lookup, a
// compilation, the start of a service worker. It shows neither as a timer nor as traffic.

const WORK_PATIENCE_MS = 3000; // for one piece
const BODY_PATIENCE_MS = 15000; // a page that asks for a whole body expects it to end, whatever it looks like
const MAX_WORK_WAITS = 400;
const work = { pending: new Set(), waits: 0, onDone: null };

/** Returns the function to call when the piece is done. */
function beginWork(patience = WORK_PATIENCE_MS) {
  const piece = { deadline: realNow() + patience };
  work.pending.add(piece);
  return () => {
    work.pending.delete(piece);
    work.onDone?.();
  };
}

/** `rest` may hold the piece open after the promise has resolved. */
function followPromise(owner, names, { patience, rest = (done) => done() } = {}) {
  for (const name of names) {
    intercept(owner, name, (original, self, args) => {
      const promise = original.apply(self, args);
      const done = beginWork(patience);
      promise.then((value) => rest(done, value), done);
      return promise;
    });
  }
}

function followEvents(owner, names, endings) {
  for (const name of names) {
    intercept(owner, name, (original, self, args) => {
      const result = original.apply(self, args);
      const done = beginWork();
      for (const ending of endings) (result ?? self).addEventListener(ending, done, { once: true });
      return result;
    });
  }
}

followEvents(globalThis.IDBFactory?.prototype, ["open"], ["success", "error"]);
followEvents(globalThis.IDBDatabase?.prototype, ["transaction"], ["complete", "abort"]);
followEvents(globalThis.FileReader?.prototype, ["readAsArrayBuffer", "readAsDataURL", "readAsText"], ["loadend"]);
followPromise(globalThis, ["createImageBitmap"]);
followPromise(globalThis.HTMLImageElement?.prototype, ["decode"]);
followPromise(globalThis.CacheStorage?.prototype, ["open", "match", "keys"]);
followPromise(globalThis.Cache?.prototype, ["match", "addAll"]);
followPromise(globalThis.SubtleCrypto?.prototype, [
  "decrypt",
  "digest",
  "sign",
  "importKey",
  "generateKey",
  "deriveKey",
]);
followPromise(globalThis.WebAssembly, ["compile", "compileStreaming", "instantiate", "instantiateStreaming"]);
followPromise(globalThis.Blob?.prototype, ["arrayBuffer", "text"]);
followPromise(globalThis.Response?.prototype, ["arrayBuffer", "blob", "json", "text"], { patience: BODY_PATIENCE_MS });
followPromise(globalThis.ServiceWorkerContainer?.prototype, ["register"], {
  rest: (done, { installing }) => (installing ? installing.addEventListener("statechange", done) : done()),
});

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
  if (!work.pending.size || work.waits++ >= MAX_WORK_WAITS) return false;
  await within(100, (done) => (work.onDone = done));
  return true;
}
