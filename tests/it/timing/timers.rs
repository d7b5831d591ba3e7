//! Timers are run without waiting for them, and behave as they do in real time.

use super::{NEVER_GIVE_UP, check};

#[tokio::test]
async fn timers_are_followed_up_to_the_horizon() {
    let stories = [
        ("none", "done()", "done"),
        ("timeout", "setTimeout(done, 4000)", "done"),
        (
            "between-requests",
            "api().then(() => sleep(1500)).then(() => api(20)).then(() => sleep(1500)).then(done)",
            "done",
        ),
        ("tenth-tick", "show('early'); let n = 0; setInterval(() => ++n === 10 && done(), 400)", "done"),
        ("hundredth-tick", "let n = 0; setInterval(() => ++n === 100 && done(), 10)", "done"),
        (
            "frames",
            "let n = 30; const next = () => (n-- ? requestAnimationFrame(next) : done()); next()",
            "done",
        ),
        (
            "idle",
            "let n = 8; const next = () => (n-- ? requestIdleCallback(next) : api().then(done)); next()",
            "done",
        ),
        ("zero-chain", "let n = 200; const next = () => (n-- ? setTimeout(next) : done()); next()", "done"),
        ("scheduler", "scheduler.postTask(() => scheduler.yield().then(done), { delay: 2000 })", "done"),
        (
            "abort-signal",
            "AbortSignal.timeout(2000).onabort = event => show(event.target.reason.name)",
            "TimeoutError",
        ),
        ("beyond-horizon", "done(); setTimeout(() => show('signed out'), 30000)", "done"),
        ("dialogs", "alert('a'); confirm('b'); prompt('c'); done()", "done"),
    ];
    check(NEVER_GIVE_UP, &stories).await;
}

#[tokio::test]
async fn skipped_time_costs_no_real_time() {
    let stories = [
        ("timeout", "setTimeout(done, 600000)", "done"),
        (
            "debounce",
            "const end = Date.now() + 600000;
             const wait = () => (Date.now() < end ? setTimeout(wait, end - Date.now()) : done());
             wait()",
            "done",
        ),
        (
            "own-stream",
            "const start = stream => setTimeout(() => stream.enqueue(1), 600000);
             new ReadableStream({ start }).getReader().read().then(done)",
            "done",
        ),
    ];
    check("[render]\ntimer_horizon = '1h'", &stories).await;
}

#[tokio::test]
async fn timers_keep_their_order_arguments_and_errors() {
    let stories = [
        (
            "order",
            "let log = '';
             const say = letter => () => show((log += letter));
             setTimeout(say('f'), 2000); setTimeout(say('e'), 1000);
             setTimeout(() => { say('b')(); queueMicrotask(say('c')) }); setTimeout(say('d'));
             queueMicrotask(say('a'))",
            "abcdef",
        ),
        (
            "arguments",
            "setTimeout(function (a, b) { 'use strict'; show([a, b, this === window]) }, '900', 1, 2)",
            "1,2,true",
        ),
        (
            "cleared",
            "done(); clearInterval(setTimeout(show, 10)); clearTimeout(String(setInterval(show, 10)));
             cancelAnimationFrame(requestAnimationFrame(show)); clearTimeout(undefined)",
            "done",
        ),
        (
            "clears-itself",
            "let n = 0; const id = setInterval(() => { show(++n); if (n === 3) clearInterval(id) }, 100)",
            "3",
        ),
        (
            "throws",
            "onerror = (...told) => show(told[4].message); setTimeout(() => { throw Error('mine') }, 500)",
            "mine",
        ),
        ("source-text", "setTimeout('api().then(done)', 1000)", "done"),
        (
            "failed-fetch",
            "onunhandledrejection = event => show(event.reason.name); fetch('x:y', { keepalive: true })",
            "TypeError",
        ),
        ("own-timeout", "Promise.race([api(300), sleep(4500).then(() => 'late')]).then(show)", "data"),
        ("own-abort", "fetch(file({ ms: 300 }), { signal: AbortSignal.timeout(4500) }).then(done)", "done"),
    ];
    check(NEVER_GIVE_UP, &stories).await;
}

#[tokio::test]
async fn every_clock_moves_with_skipped_time() {
    let stories = [
        (
            "clocks",
            "const clocks = {
               date: () => Date.now(), object: () => +new Date(), performance: () => performance.now(),
               event: () => new Event('x').timeStamp,
             };
             const starts = Object.entries(clocks).map(([name, read]) => ({ name, read, start: read() }));
             const behind = () => starts.filter(({ read, start }) => read() - start < 3900);
             sleep(4000).then(() => show(behind().map(clock => clock.name).join() || 'done'))",
            "done",
        ),
        ("frame-time", "sleep(4000).then(() => requestAnimationFrame(time => show(time >= 4000)))", "true"),
        (
            "date-class",
            "class Day extends Date {}
             show([new Day() instanceof Day, +new Date(5), Date.UTC(1970), typeof Date()])",
            "true,5,0,string",
        ),
    ];
    check(NEVER_GIVE_UP, &stories).await;
}

#[tokio::test]
async fn a_page_may_patch_built_ins_and_forbid_injected_code() {
    let stories = [
        (
            "zones",
            "for (const name of ['setTimeout', 'fetch', 'requestAnimationFrame']) {
               const original = self[name];
               self[name] = (...args) => original.apply(self, args);
             }
             sleep(2000).then(api).then(() => requestAnimationFrame(done))",
            "done",
        ),
        (
            "replaced",
            "setTimeout(done, 2000);
             Promise = Map = Set = URL = scheduler = performance.now = Date.now = setTimeout = null",
            "done",
        ),
        (
            "old-library",
            "Array.prototype.toJSON = () => 'list'; Object.prototype.extend = () => {};
             Array.from = () => [];
             Array.prototype.find = Array.prototype.entries = () => {}; sleep(2000).then(api).then(done)",
            "done",
        ),
        (
            "looks-native",
            "show([setTimeout, fetch, Date].every(built => /native code/.test(built)) && setTimeout.name)",
            "setTimeout",
        ),
        ("strict", "sleep(2000).then(api).then(done)", "done"),
        (
            "strict-source-text",
            "try { setTimeout('show(1)', 10) } catch (error) { show(error.name) }",
            "TypeError",
        ),
    ];
    check(NEVER_GIVE_UP, &stories).await;
}
