'use strict';

// The address is the whole state: "#panel", or "#panel/7" for a story's seventh step.

let panel = null;
let opener = null;

const verdicts = document.getElementById('verdicts');
const reportTitle = document.title;

// On a narrow screen the state stands in the timeline, under its step.
const inset = document.createElement('tr');
inset.className = 'inset';
inset.insertCell().className = 'state';
inset.cells[0].colSpan = 5;

const stepsOf = (story) => [...story.querySelectorAll('[data-step]:not([hidden])')];

function setCurrent(scope, element, kind) {
  scope.querySelector('[aria-current]')?.removeAttribute('aria-current');
  element?.setAttribute('aria-current', kind);
}

function show(row) {
  const steps = stepsOf(panel);
  setCurrent(panel, row, 'step');
  panel.querySelector('.number').textContent = row.dataset.step;
  row.after(inset);
  for (const state of panel.querySelectorAll('.state')) {
    state.replaceChildren(row.querySelector('template').content.cloneNode(true));
  }
  // A button that was really disabled would drop the keyboard's focus.
  for (const button of panel.querySelectorAll('[data-move]')) {
    button.setAttribute('aria-disabled', destination(button.dataset.move, steps) === row);
  }
}

function destination(move, steps) {
  const at = steps.findIndex((row) => row.hasAttribute('aria-current'));
  const to = {first: 0, previous: at - 1, next: at + 1, last: steps.length - 1}[move];
  return steps[to] ?? steps[at];
}

function go(row) {
  tell(panel, '');
  show(row);
  inset.scrollIntoView({block: 'nearest'});
  row.scrollIntoView({block: 'nearest'});
  history.replaceState(null, '', `#${panel.id}/${row.dataset.step}`);
}

// unfold takes a folded line or any of the steps that it hides, and returns the first of those.
function unfold(row) {
  while (row.hidden) row = row.previousElementSibling;
  const first = row.nextElementSibling;
  for (let step = first; step?.hidden; step = step.nextElementSibling) step.hidden = false;
  row.remove();
  focus(panel);
  return first;
}

// The keys scroll whichever view has the focus.
function focus(section) {
  (section.querySelector('.view') ?? section).focus({preventScroll: true});
}

function tell(section, text) {
  const notice = section?.querySelector('.notice');
  if (notice) notice.textContent = text;
}

// A story's title is the start of its headline, and its setting.
function titleOf(section) {
  const heading = section.querySelector('h2').textContent;
  const setting = section.querySelector('.setting')?.textContent;
  return setting ? `${heading.split(':')[0]}: ${setting}` : heading;
}

function route() {
  const [id, step] = location.hash.slice(1).split('/');
  panel?.classList.remove('open');
  panel = document.getElementById(id)?.closest('.panel') ?? document.querySelector('.panel:only-child');
  document.title = panel ? titleOf(panel) : reportTitle;
  verdicts?.toggleAttribute('inert', panel !== null);
  if (panel) {
    enter(step);
  } else if (id && id !== verdicts.id) {
    tell(verdicts, `This report has nothing at #${id}. The link may be to another report.`);
    verdicts.scrollTo(0, 0);
    focus(verdicts);
  } else {
    (opener ?? verdicts).focus({preventScroll: true});
  }
}

function enter(step) {
  tell(verdicts, '');
  tell(panel, '');
  opener = document.querySelector(`.verdicts a[href="#${CSS.escape(panel.id)}"]:not([tabindex])`);
  if (verdicts) setCurrent(verdicts, opener, 'true');
  panel.classList.add('open');
  focus(panel);

  const steps = [...panel.querySelectorAll('[data-step]')];
  const linked = steps.find((row) => row.dataset.step === step);
  if (linked) {
    if (linked.hidden) unfold(linked);
    go(linked);
  } else if (steps.length > 0) {
    show(stepsOf(panel)[0]);
    panel.querySelector('.view').scrollTo(0, 0);
    if (step) tell(panel, `This story has no step ${step}: its last is ${steps.length}. It is shown from the start.`);
  }
}

async function copy(button) {
  const schedule = button.parentElement.querySelector('pre');
  const status = button.nextElementSibling;
  getSelection().selectAllChildren(schedule);
  try {
    await navigator.clipboard.writeText(schedule.textContent);
    status.textContent = 'Copied.';
  } catch {
    status.textContent = 'The browser refused. The schedule is selected: copy it with the keyboard.';
  }
}

// The sandbox keeps porcupine's script, which builds its tooltips from HTML, away from this page.
function showPorcupine(details) {
  const views = JSON.parse(document.getElementById('porcupine').textContent);
  const frame = document.createElement('iframe');
  frame.title = details.querySelector('summary').textContent;
  frame.sandbox = 'allow-scripts';
  frame.srcdoc = views.before + views.data[details.dataset.view - 1] + views.after;
  details.append(frame);
  frame.scrollIntoView({block: 'nearest'});
}

const moves = new Map([
  ['ArrowLeft', 'previous'], ['k', 'previous'], ['ArrowRight', 'next'], ['j', 'next'], ['Home', 'first'], ['End', 'last'],
]);

// press reports whether the key has a meaning.
function press(key) {
  if (key === 'Escape' && verdicts) location.hash = verdicts.id;
  else if (moves.has(key) && stepsOf(panel).length > 0) go(destination(moves.get(key), stepsOf(panel)));
  else return false;
  return true;
}

addEventListener('keydown', (event) => {
  if (!panel || event.altKey || event.ctrlKey || event.metaKey || event.shiftKey) return;
  if (press(event.key)) event.preventDefault();
});

// A key that is pressed in porcupine's frame comes as a message: see frame.js.
addEventListener('message', ({source, data}) => {
  const frame = panel?.querySelector('iframe');
  if (frame && source === frame.contentWindow && press(data)) focus(panel);
});

addEventListener('click', ({target}) => {
  const move = target.closest('[data-move]');
  const row = target.closest('[data-step]');
  const fold = target.closest('.folded');
  if (move) go(destination(move.dataset.move, stepsOf(panel)));
  else if (row) go(row);
  else if (fold) go(unfold(fold));
  else if (target.matches('.copy')) copy(target);
});

// A subject's name sticks just below its table's heading, however many lines that takes.
const headings = new ResizeObserver((entries) => {
  for (const {target} of entries) target.parentElement.style.setProperty('--head', `${target.offsetHeight - 1}px`);
});
for (const heading of document.querySelectorAll('.verdicts thead')) headings.observe(heading);

for (const details of document.querySelectorAll('.porcupine')) {
  details.addEventListener('toggle', () => showPorcupine(details), {once: true});
}

document.body.classList.add('scripted');
addEventListener('hashchange', route);
route();
