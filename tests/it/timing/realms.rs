//! Frames and workers that the page waits on.

use super::{NEVER_GIVE_UP, check};

#[tokio::test]
async fn frames_are_followed() {
    let stories = [
        (
            "same-origin",
            "onmessage = done;
             add('iframe', { src: file({ type: 'text/html', body: '<body onload=setTimeout(tell,2000)>' +
               '<script>tell = () => parent.postMessage(1)</scr' + 'ipt>' }) })",
            "done",
        ),
        (
            "inline",
            "onmessage = done; add('iframe',
               { srcdoc: '<body onload=setTimeout(function(){parent.postMessage(1)},2000)>' })",
            "done",
        ),
        ("borrowed-timer", "add('iframe').contentWindow.setTimeout(done, 2000)", "done"),
        (
            "cross-origin",
            "const script = js(`onmessage = () =>
               setTimeout(() => fetch('/count').then(() => top.postMessage(1, '*')), 2000)`);
             const body = `<script src='${script}'></scr` + 'ipt>';
             const frame = add('iframe', { src: elsewhere + file({ type: 'text/html', body, ms: 100 }) });
             frame.onload = () => frame.contentWindow.postMessage(1, '*');
             onmessage = done",
            "done",
        ),
    ];
    check(NEVER_GIVE_UP, &stories).await;
}

#[tokio::test]
async fn workers_are_followed() {
    let stories = [
        (
            "busy",
            "const source = 'for (const end = Date.now() + 300; Date.now() < end; ); postMessage(1)';
             new Worker(URL.createObjectURL(new Blob([source]))).onmessage = done",
            "done",
        ),
        (
            "timer-and-request",
            "const ask = `() => fetch('${file({ ms: 100 })}').then(() => postMessage(1))`;
             new Worker(js(`setTimeout(${ask}, 2000)`)).onmessage = done",
            "done",
        ),
        (
            "conversation",
            "const worker = new Worker(js('onmessage = ({ data }) => postMessage(data - 1)'));
             worker.onmessage = ({ data }) => (data ? worker.postMessage(data) : done());
             worker.postMessage(30)",
            "done",
        ),
        (
            "module",
            "const source = `import '${js('', { ms: 100 })}'; setTimeout(postMessage, 1000, 1)`;
             new Worker(js(source), { type: 'module' }).onmessage = done",
            "done",
        ),
        (
            "nested",
            "const inner = js('setTimeout(postMessage, 1000, 1)');
             new Worker(js(`new Worker('${inner}').onmessage = () => postMessage(1)`)).onmessage = done",
            "done",
        ),
        (
            "shared",
            "const script = js('onconnect = event => event.ports[0].postMessage(1)');
             new SharedWorker(script).port.onmessage = done",
            "done",
        ),
        ("missing", "new Worker(js('', { status: 404 })).onerror = () => sleep(1000).then(done)", "done"),
        (
            "clock",
            "sleep(4000).then(() => {
               const asked = Date.now();
               new Worker(js('postMessage(Date.now())')).onmessage = ({ data }) =>
                 show(data >= asked - 100);
             })",
            "true",
        ),
    ];
    check(NEVER_GIVE_UP, &stories).await;
}
