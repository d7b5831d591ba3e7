// Enters in the ledger what the browser does in the background: requests, storage, decoding, workers.

/** Methods whose promise the browser settles, by kind of work. A dot leads to an object of its own. */
const PROMISES = {
  network: {
    Response: 'arrayBuffer blob bytes formData json text',
  },
  storage: {
    Cache: 'add addAll delete keys match matchAll put',
    CacheStorage: 'delete has keys match open',
    CookieStore: 'delete get getAll set',
    IDBFactory: 'databases',
    StorageManager: 'estimate getDirectory persist persisted',
    FileSystemDirectoryHandle: 'getDirectoryHandle getFileHandle removeEntry',
    FileSystemFileHandle: 'createSyncAccessHandle createWritable getFile',
    WritableStream: 'close',
    FileSystemWritableFileStream: 'write',
  },
  browser: {
    Blob: 'arrayBuffer bytes text',
    SubtleCrypto: 'decrypt deriveBits deriveKey digest encrypt exportKey generateKey importKey sign unwrapKey verify wrapKey',
    FontFace: 'load',
    HTMLImageElement: 'decode',
    OffscreenCanvas: 'convertToBlob',
    BaseAudioContext: 'decodeAudioData',
    Permissions: 'query',
    MediaDevices: 'enumerateDevices',
    NavigatorUAData: 'getHighEntropyValues',
    '.WebAssembly': 'compile compileStreaming instantiate instantiateStreaming',
    '.self': 'createImageBitmap',
  },
};

/** How long to wait for an answer that may never come, in real milliseconds. */
const ANSWER_LIMIT = 1000;

/** Workers that were started and not ended. The renderer waits until it has seen as many. */
let workers = 0;

/** Whether the page has made a `keepalive` request. Most are beacons, but one may bring the content. */
let usesKeepalive = false;

/** The first message to each worker, which the page never sees. It is delivered once the worker's script has run. */
const PROBE = 'snapfront: has your script run?';

function installWork() {
  for (const [kind, owners] of Object.entries(PROMISES)) {
    for (const [name, methods] of Object.entries(owners)) {
      const owner = name[0] === '.' ? realm[name.slice(1)] : realm[name]?.prototype;
      for (const method of methods.split(' ')) wrap(owner, method, (call) => holdWhile(kind, call()));
    }
  }
  watchRequests();
  watchStreams();
  watchDatabases();
  watchCallbacks();
  watchMessages();
}

/**
 * Tells the renderer what the request that is about to be made is for.
 * @param {'poll' | 'beacon' | 'broken'} kind
 * @param {any} resource
 */
function label(kind, resource) {
  const url = native.URL.parse(resource?.url ?? resource, realm.document?.baseURI ?? location.href);
  if (url) signal(kind, url.href);
}

function watchRequests() {
  wrap(realm, 'fetch', (call, _self, [resource, options]) => {
    if (options?.keepalive ?? resource?.keepalive) {
      usesKeepalive = true;
      label('beacon', resource);
    } else if (isPolling()) label('poll', resource);
    return holdWhile('network', call());
  });
  wrap(XMLHttpRequest.prototype, 'open', (call, _self, [, url]) => {
    if (isPolling()) label('poll', url);
    return call();
  });
}

function watchStreams() {
  // A stream that the page feeds, and all that reads from it. What feeds it is in the ledger already.
  const homemade = new native.WeakSet();
  const streams = ReadableStream.prototype;
  const reads = [
    [ReadableStreamDefaultReader.prototype, 'read'],
    [ReadableStreamBYOBReader.prototype, 'read'],
    [Object.getPrototypeOf(new ReadableStream().values()), 'next'],
    [streams, 'pipeTo'],
  ];
  for (const [owner, method] of reads) {
    wrap(owner, method, (call, source) => (homemade.has(source) ? call() : holdWhile('network', call())));
  }
  for (const method of ['getReader', 'pipeThrough', 'tee', 'values', Symbol.asyncIterator]) {
    wrap(streams, method, (call, source) => {
      const made = call();
      if (homemade.has(source)) for (const one of method === 'tee' ? made : [made]) homemade.add(one);
      return made;
    });
  }
  wrapClass('ReadableStream', (build) => {
    const stream = build();
    homemade.add(stream);
    return stream;
  });
}

function watchDatabases() {
  for (const method of ['open', 'deleteDatabase']) {
    wrap(IDBFactory.prototype, method, (call) => {
      const request = call();
      holdUntil('storage', request, ['success', 'error']);
      return request;
    });
  }
  wrap(IDBDatabase.prototype, 'transaction', (call) => {
    const transaction = call();
    holdUntil('storage', transaction, ['complete', 'abort']);
    return transaction;
  });
}

function watchCallbacks() {
  for (const method of ['readAsArrayBuffer', 'readAsBinaryString', 'readAsDataURL', 'readAsText']) {
    wrap(FileReader.prototype, method, (call, reader) => {
      call();
      holdUntil('browser', reader, ['loadend']);
    });
  }
  const callers = [['HTMLCanvasElement', 'toBlob'], ['Geolocation', 'getCurrentPosition'], ['Geolocation', 'watchPosition'], ['LockManager', 'request']];
  for (const [name, method] of callers) {
    wrap(realm[name]?.prototype, method, (call, _self, args) => {
      const release = hold('browser');
      native.postTask(release, { delay: ANSWER_LIMIT });
      args.forEach((callback, index) => {
        if (isCallable(callback)) args[index] = (/** @type {any[]} */ ...values) => (release(), callback(...values));
      });
      return call();
    });
  }
}

function watchMessages() {
  for (const owner of [MessagePort.prototype, realm.Worker?.prototype, realm.document ? undefined : realm]) {
    wrap(owner, 'postMessage', (call) => (stir(), call()));
  }
  listen(realm, ['message'], stir);
  // These two travel through other processes, where we cannot follow them.
  wrap(BroadcastChannel.prototype, 'postMessage', (call, channel) => (holdUntil('messages', channel, ['message'], 50), call()));
  wrapClass('SharedWorker', (build, [script]) => {
    // Chrome reports the start of this request, and never its end.
    label('beacon', script);
    const worker = build();
    holdUntil('workers', worker.port, ['message'], ANSWER_LIMIT);
    reportIfUnloaded(worker, script);
    return worker;
  });

  const started = new native.Set();
  /** @param {Worker} worker */
  const ended = (worker) => void (started.delete(worker) && workers--);
  wrapClass('Worker', (build, [script]) => {
    const worker = build();
    started.add(worker);
    workers++;
    worker.postMessage(PROBE);
    listen(worker, ['message'], stir);
    listen(worker, ['error'], () => ended(worker));
    reportIfUnloaded(worker, script);
    return worker;
  });
  wrap(realm.Worker?.prototype, 'terminate', (call, worker) => (ended(worker), call()));
}

/**
 * @param {EventTarget} worker
 * @param {string | URL} script
 */
function reportIfUnloaded(worker, script) {
  // An error that the script threw is an ErrorEvent.
  listen(worker, ['error'], (event) => event instanceof ErrorEvent || label('broken', script));
}
