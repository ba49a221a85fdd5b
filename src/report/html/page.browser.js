// The page reads well without this. It adds filters, the theme switch, and opening whatever a link points to.
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const search = document.querySelector('#search');

function applyFilters() {
  const verdicts = all('[data-filter][aria-pressed=true]').map((button) => button.dataset.filter);
  const words = search.value.toLowerCase().split(/\s+/);
  for (const check of all('.check')) {
    const text = check.textContent.toLowerCase();
    const wanted = verdicts.length === 0 || verdicts.includes(check.dataset.verdict);
    check.hidden = !wanted || !words.every((word) => text.includes(word));
  }
  for (const section of all('.checks')) section.hidden = all('.check', section).every((check) => check.hidden);
  document.querySelector('#no-match').hidden = all('.check').some((check) => !check.hidden);
}

function reveal(hash) {
  const target = document.getElementById(decodeURIComponent(hash.slice(1)));
  for (let element = target; element; element = element.parentElement) {
    element.hidden = false;
    if (element instanceof HTMLDetailsElement) element.open = true;
  }
  target?.scrollIntoView({ block: 'center' });
  target?.querySelector('summary').focus({ preventScroll: true });
}

document.addEventListener('click', ({ target }) => {
  const filter = target.closest('[data-filter]');
  if (filter) {
    filter.ariaPressed = filter.ariaPressed !== 'true';
    applyFilters();
  }
  // After the browser's own jump, which would take the focus away again.
  if (target.matches('a[href^="#"]')) setTimeout(reveal, 0, target.hash);
  if (target.id === 'theme') {
    const { style } = document.documentElement;
    const dark = style.colorScheme ? style.colorScheme === 'dark' : matchMedia('(prefers-color-scheme: dark)').matches;
    style.colorScheme = dark ? 'light' : 'dark';
  }
});
document.addEventListener('input', ({ target }) => {
  if (target === search) return applyFilters();
  for (const row of all('[data-conn]', target.parentElement))
    row.hidden = !['', row.dataset.conn].includes(target.value);
});
document.addEventListener('keydown', (event) => {
  if (event.key !== '/' || event.target === search) return;
  event.preventDefault();
  search.focus();
});
reveal(location.hash);
