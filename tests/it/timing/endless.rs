//! What never ends does not hold a capture.

use super::{NEVER_GIVE_UP, check};

#[tokio::test]
async fn loops_do_not_hold_the_capture() {
    let stories = [
        ("poll", "api().then(done); setInterval(api, 250)", "done"),
        ("slow-poll", "done(); setInterval(() => api(700), 500)", "done"),
        ("chained-poll", "done(); (async () => { for (;;) { await api(20); await sleep(200) } })()", "done"),
        ("poll-without-pause", "done(); (async () => { for (;;) await api(50) })()", "done"),
        (
            "live-feed",
            "done(); setInterval(() => api(20).then(textContent => add('p', { textContent })), 200)",
            "done",
        ),
        (
            "clock",
            "done(); const clock = add('p'); setInterval(() => (clock.textContent = Date.now()), 50)",
            "done",
        ),
        (
            "carousel",
            "done(); const slide = add('img'); let n = 0;
             setInterval(() => { slide.src = file({ n: n++ });
             slide.animate({ opacity: [0, 1] }, 300) }, 400)",
            "done",
        ),
        (
            "frames",
            "done(); const draw = time => { app.dataset.time = time; requestAnimationFrame(draw) }; draw()",
            "done",
        ),
        (
            "heavy-frames",
            "done();
             const draw = () => { for (const end = Date.now() + 40; Date.now() < end; );
             requestAnimationFrame(draw) };
             draw()",
            "done",
        ),
        (
            "spinner",
            "done(); app.animate({ opacity: [0, 1] }, { duration: 300, iterations: Infinity })",
            "done",
        ),
    ];
    check(NEVER_GIVE_UP, &stories).await;
}

#[tokio::test]
async fn what_is_left_open_does_not_hold_the_capture() {
    let stories = [
        ("unread", "fetch(file({ body: 'x', cache: 'no-store' })).then(done)", "done"),
        (
            "keepalive",
            "fetch(file({ ms: NEVER }), { method: 'POST', keepalive: true }); sleep(2000).then(done)",
            "done",
        ),
        ("beacon", "navigator.sendBeacon(file({ ms: NEVER })); api().then(done)", "done"),
        ("prefetch", "add('link', { rel: 'prefetch', href: file({ ms: NEVER }) }); done()", "done"),
        ("video", "add('video', { src: file({ ms: NEVER }), autoplay: true }); done()", "done"),
        ("shared-worker", "new SharedWorker(js('')); done()", "done"),
        ("silent-socket", "socket([]); done()", "done"),
        ("silent-events", "new EventSource(feed([':'])); done()", "done"),
        (
            "own-stream",
            "new ReadableStream().pipeThrough(new TransformStream()).getReader().read(); done()",
            "done",
        ),
        ("held-lock", "navigator.locks.request('leader', () => new Promise(done))", "done"),
        (
            "idle-worker",
            "new Worker(js('onmessage = () => {}; setInterval(() => postMessage(1), 100)')); done()",
            "done",
        ),
        ("closed-worker", "new Worker(js('postMessage(1); close()')).onmessage = done", "done"),
        (
            "removed-frame",
            "const frame = add('iframe', { src: file({ ms: NEVER }) });
             api(50).then(() => done(frame.remove()))",
            "done",
        ),
    ];
    check(NEVER_GIVE_UP, &stories).await;
}
