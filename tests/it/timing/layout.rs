//! Content that waits for an animation, for layout, or to be scrolled to.

use super::{NEVER_GIVE_UP, check};

#[tokio::test]
async fn animations_and_observers_are_followed() {
    let stories = [
        (
            "transition",
            "app.style.cssText = 'color: red; transition: color 2s'; app.offsetTop;
             app.style.color = 'blue'; app.ontransitionend = done",
            "done",
        ),
        (
            "keyframes",
            "add('style', { textContent: '@keyframes in { from { opacity: 0 } }' });
             app.style.animation = 'in 1s 1s';
             app.onanimationend = () => api().then(done)",
            "done",
        ),
        (
            "scripted",
            "const fade = () => app.animate({ opacity: [0, 1] }, 1000);
             fade().finished.then(() => (fade().onfinish = done))",
            "done",
        ),
        ("view-transition", "document.startViewTransition(() => show('early')).finished.then(done)", "done"),
        (
            "resize",
            "const box = add('div');
             new ResizeObserver(() => box.offsetHeight === 50 && api().then(done)).observe(box);
             sleep(1000).then(() => (box.style.height = '50px'))",
            "done",
        ),
        (
            "smooth-scroll",
            "add('div').style.height = '9000px'; onscrollend = () => scrollY === 500 && done();
             scrollTo({ top: 500, behavior: 'smooth' })",
            "done",
        ),
    ];
    check(NEVER_GIVE_UP, &stories).await;
}

#[tokio::test]
async fn lazy_content_is_loaded_and_the_page_put_back() {
    let stories = [
        (
            "observed",
            "add('div').style.height = '9000px';
             const load = ([entry]) => entry.isIntersecting && api(20).then(done);
             new IntersectionObserver(load).observe(add('hr'))",
            "done",
        ),
        (
            "scrolled",
            "add('div').style.height = '9000px';
             let loaded = false;
             const draw = () => show([loaded, scrollY]);
             addEventListener('scroll', () => {
               draw();
               if (scrollY > 6000) api(20).then(() => draw((loaded = true)));
             })",
            "true,0",
        ),
        (
            "throttled",
            "add('div').style.height = '9000px';
             let timer;
             onscroll = () => { clearTimeout(timer);
             timer = setTimeout(() => scrollY > 6000 && done(), 200) }",
            "done",
        ),
        (
            "state-follows-scroll",
            "add('div').style.height = '9000px'; show(location.hash);
             onscroll = () => { if (scrollY) location.hash = '!further' };
             onhashchange = () => show(location.hash)",
            "#!s",
        ),
        (
            "endless-list",
            "const more = () => {
               const page = add('div', { textContent: 'row', style: 'margin-top: 3000px' });
               new IntersectionObserver(([entry], observer) => {
                 if (entry.isIntersecting) api().then(more, observer.disconnect());
               }).observe(page);
             };
             more(); done()",
            "done",
        ),
    ];
    check(NEVER_GIVE_UP, &stories).await;
}
