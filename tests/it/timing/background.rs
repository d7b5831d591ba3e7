//! Work that the browser does for the page, with no request or timer to show for it.

use super::{NEVER_GIVE_UP, check};

#[tokio::test]
async fn messages_are_followed() {
    let stories = [
        (
            "ports",
            "const { port1, port2 } = new MessageChannel();
             port1.onmessage = ({ data }) => (data ? port2.postMessage(data - 1) : done());
             port2.postMessage(2000)",
            "done",
        ),
        (
            "window",
            "onmessage = ({ data }) => (data ? postMessage(data - 1) : done()); postMessage(200)",
            "done",
        ),
        (
            "broadcast",
            "new BroadcastChannel('c').onmessage = done; new BroadcastChannel('c').postMessage(1)",
            "done",
        ),
        ("hash", "onhashchange = () => api(20).then(done); location.hash = '!other'", "done"),
    ];
    check(NEVER_GIVE_UP, &stories).await;
}

#[tokio::test]
async fn storage_and_computation_are_waited_for() {
    let stories = [
        (
            "database",
            "const open = indexedDB.open('d');
             open.onupgradeneeded = () => open.result.createObjectStore('rows');
             const write = n => {
               const transaction = open.result.transaction('rows', 'readwrite');
               transaction.objectStore('rows').put(n, n);
               transaction.oncomplete = () => (n ? write(n - 1) : done());
             };
             open.onsuccess = () => write(50)",
            "done",
        ),
        (
            "caches",
            "caches.open('c').then(cache => cache.put('/k', new Response('done')))
               .then(() => caches.match('/k')).then(found => found.text()).then(show)",
            "done",
        ),
        (
            "crypto",
            "const how = { name: 'PBKDF2', hash: 'SHA-256', salt: new Uint8Array(8), iterations: 3e5 };
             crypto.subtle.importKey('raw', how.salt, how.name, false, ['deriveBits'])
               .then(key => crypto.subtle.deriveBits(how, key, 256)).then(done)",
            "done",
        ),
        ("blob", "new Blob([new Uint8Array(5e6)]).arrayBuffer().then(done)", "done"),
        (
            "file-reader",
            "Object.assign(new FileReader(),
               { onload: done }).readAsDataURL(new Blob([new Uint8Array(5e6)]))",
            "done",
        ),
        (
            "compression",
            "const packed = new Blob(['done']).stream().pipeThrough(new CompressionStream('gzip'));
             new Response(packed.pipeThrough(new DecompressionStream('gzip'))).text().then(show)",
            "done",
        ),
        ("wasm", "WebAssembly.instantiate(new Uint8Array([0, 97, 115, 109, 1, 0, 0, 0])).then(done)", "done"),
        ("canvas", "add('canvas').toBlob(blob => createImageBitmap(blob).then(done))", "done"),
        (
            "inline-image",
            "onload = () => Object.assign(new Image(), { src: add('canvas').toDataURL(), onload: done })",
            "done",
        ),
        ("location", "navigator.geolocation.getCurrentPosition(done, done)", "done"),
        ("notifications", "Notification.requestPermission().then(done)", "done"),
    ];
    check(NEVER_GIVE_UP, &stories).await;
}
