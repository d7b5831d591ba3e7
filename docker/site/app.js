/** Draws the page that the address names. */
async function draw() {
  /** @type {Record<string, {title: string, text: string}>} */
  const pages = await (await fetch('/pages.json')).json();
  const page = pages[location.hash.slice(2) || '/'] ?? { title: 'Not found', text: 'There is no such page.' };
  document.title = page.title;
  document.querySelector('main')?.replaceChildren(
    Object.assign(document.createElement('h1'), { textContent: page.title }),
    Object.assign(document.createElement('p'), { textContent: page.text }),
  );
}

addEventListener('hashchange', draw);
draw();
