// What is done to an element from inside the page, in a world of its own that the page's scripts cannot reach.
// Pointing and typing are not among it: they come from outside, as a person's would.

/** The element is not ready, for the reason given. */
class NotYet extends Error {}

const SET_DIRECTLY = ["color", "date", "datetime-local", "month", "range", "time", "week"];
const NOT_FOR_TEXT = ["button", "checkbox", "file", "hidden", "image", "radio", "reset", "submit"];
const THROTTLED_MS = 100; // a frame that is out of sight is not drawn

const held = [];
const tokens = new WeakMap();

/** A number by which the worker can name an element later. */
function hold(element) {
  if (!tokens.has(element)) tokens.set(element, held.push(new WeakRef(element)) - 1);
  return tokens.get(element);
}

const nextFrame = () => new Promise((done) => (requestAnimationFrame(done), setTimeout(done, THROTTLED_MS)));
const controlOf = (element) => (element.matches(CONTROLS) ? null : element.closest("label")?.control) ?? element;
const sketch = (element) =>
  `<${element.localName}${["id", "class"].map((name) => (element.getAttribute(name) ? ` ${name}="${element.getAttribute(name).slice(0, 60)}"` : "")).join("")}>`;

function demand(condition, otherwise) {
  if (!condition) throw new NotYet(otherwise);
}

function isEditable(element) {
  const takesText = element.matches("input, textarea, select") || element.isContentEditable;
  return takesText && !element.readOnly && element.ariaReadOnly !== "true" && !isDisabled(element);
}

/** The element that a pointer at this place would meet. */
function elementAt(x, y) {
  let hit = document.elementFromPoint(x, y);
  for (let inner; (inner = hit?.shadowRoot?.elementFromPoint(x, y)) && inner !== hit;) hit = inner;
  return hit;
}

function reaches(hit, element) {
  for (let each = hit; each; each = each.assignedSlot ?? parentOf(each)) {
    if (each === element || each.control === element) return true;
  }
  // What cannot be hit itself, such as an icon without pointer events, is pressed through the control around it.
  const isPassive = getComputedStyle(element).pointerEvents === "none" || !element.firstElementChild;
  return isPassive && hit === parentOf(element)?.closest(`${ROLES.button}, a, slot`);
}

/** A point at which the pointer meets the element: the middle of one of its boxes, or else nearer a corner. */
function exposedPoint(element) {
  let cover = null;
  for (const [across, down] of [
    [0.5, 0.5],
    [0.15, 0.15],
    [0.85, 0.15],
    [0.15, 0.85],
    [0.85, 0.85],
  ]) {
    for (const box of boxesOf(element)) {
      const [left, right] = [Math.max(box.left, 0), Math.min(box.right, innerWidth)];
      const [top, bottom] = [Math.max(box.top, 0), Math.min(box.bottom, innerHeight)];
      if (left >= right || top >= bottom) continue;
      const [x, y] = [left + (right - left) * across, top + (bottom - top) * down];
      const hit = elementAt(x, y);
      if (hit && reaches(hit, element)) return { x, y };
      cover ??= hit;
    }
  }
  return { obstacle: cover ? `is covered by ${sketch(cover)}` : "is outside the window" };
}

/** Brings a part of the page into view, until `look` finds no obstacle, and sees that the element keeps still. */
async function expose(element, look) {
  // Other places, in case a bar that stays put is in the way.
  for (const block of ["center", "end", "start"]) {
    if (!look().obstacle) break;
    element.scrollIntoView({ block, inline: "center", behavior: "instant" });
  }
  const place = async () => (await nextFrame(), JSON.stringify(element.getBoundingClientRect()));
  const isStill = (await place()) === (await place());
  demand(element.isConnected, "keeps being replaced");
  demand(isStill, "is still moving");
  const { obstacle, x, y } = look();
  demand(!obstacle, obstacle);
  return [x, y];
}

const PRESS_EVENTS = ["pointerdown", "mousedown", "pointerup", "mouseup", "click", "dblclick"];
const AIM_MS = 10000; // in case the press never comes
let aim = null;

/** The pointer's own arrival may shift the layout. A press that then meets something else is kept from the page. */
function guardPress(event) {
  if (!aim || !event.isTrusted || performance.now() > aim.until) return;
  const [hit] = event.composedPath();
  aim.landing ??= reaches(hit, aim.element) ? "on it" : "beside it";
  if (aim.landing === "on it") return;
  event.preventDefault();
  event.stopImmediatePropagation();
}

function takeAim(element, [x, y]) {
  // A press on a frame is not heard in this document.
  aim = elementAt(x, y).matches(`${FRAMES}, embed, object`)
    ? { landing: "on it" }
    : { element, until: performance.now() + AIM_MS };
  for (const kind of PRESS_EVENTS) addEventListener(kind, guardPress, true);
}

function announce(element) {
  element.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
  element.dispatchEvent(new Event("change", { bubbles: true }));
}

const READINGS = {
  text: (element) => element.textContent,
  inner_text: (element) => element.innerText ?? element.textContent,
  html: (element) => element.innerHTML.replace(new RegExp(` ${MARK}="\\d+"`, "g"), ""),
  value: (element) => controlOf(element).value ?? null,
  visible: isVisible,
  checked: (element) => isChecked(controlOf(element)),
  enabled: (element) => !isDisabled(controlOf(element)),
  disabled: (element) => isDisabled(controlOf(element)),
  editable: (element) => isEditable(controlOf(element)),
};

const OPERATIONS = {
  async point(element, toPress) {
    // A checkbox that is drawn by its label is often hidden itself.
    const shown = [element, ...(element.labels ?? [])].find(isVisible);
    demand(shown, "is not visible");
    demand(!toPress || !isDisabled(controlOf(element)), "is disabled");
    const viaLabel = () => [...(element.labels ?? [])].map(exposedPoint).find((point) => !point.obstacle);
    const point = await expose(shown, (own = exposedPoint(shown)) => (own.obstacle && viaLabel()) || own);
    if (toPress) takeAim(element, point);
    return point;
  },
  reveal(element) {
    demand(isVisible(element), "is not visible");
    element.scrollIntoViewIfNeeded();
    return nextFrame().then(() => true);
  },
  focus(element) {
    demand(isVisible(element), "is not visible");
    const field = controlOf(element);
    const hadFocus = field.matches(":focus");
    field.focus();
    // So that typing adds to what is there.
    if (!hadFocus && field.selectionStart === 0) field.setSelectionRange(field.value.length, field.value.length);
  },
  /** True if the text is yet to be typed over the selection. */
  fill(element, value) {
    const field = controlOf(element);
    const isInput = field.localName === "input";
    if (isInput ? NOT_FOR_TEXT.includes(field.type) : field.localName !== "textarea" && !field.isContentEditable) {
      throw new Error(`${sketch(field)} takes no text`);
    }
    demand(isVisible(field), "is not visible");
    demand(isEditable(field), "is disabled or read-only");
    field.focus();
    if (isInput && [...SET_DIRECTLY, "number"].includes(field.type)) {
      const trial = Object.assign(field.cloneNode(), { value: value.trim() });
      if (trial.value !== value.trim()) throw new Error(`an input of type ${field.type} does not take that value`);
      if (field.type !== "number") return ((field.value = trial.value), announce(field), false);
    }
    const editor = field.isContentEditable && field.closest("[contenteditable]");
    if (editor && !field.matches(":focus")) editor.focus();
    demand(document.designMode === "on" || (editor || field).matches(":focus-within"), "does not take the focus");
    if (field.isContentEditable) getSelection().selectAllChildren(field);
    else field.select();
    return true;
  },
  choose(element, wanted) {
    const list = controlOf(element);
    if (list.localName !== "select") throw new Error(`${sketch(list)} is no <select>`);
    demand(!isDisabled(list), "is disabled");
    const [option] = passing(
      [...list.options],
      (each) => each.value === wanted,
      (each) => tidy(each.label) === tidy(wanted),
    );
    if (!option) return ABSENT;
    demand(!option.matches(":disabled"), "has that option disabled");
    list.selectedIndex = option.index;
    announce(list);
  },
  fileInput(element, count) {
    const input = controlOf(element);
    if (!input.matches("input[type=file]")) throw new Error(`${sketch(input)} is no file input`);
    if (count > 1 && !input.multiple) throw new Error(`${sketch(input)} takes only one file`);
    return hold(input);
  },
  toggled(element) {
    const box = controlOf(element);
    if (!box.matches("[type=checkbox], [type=radio], [aria-checked]"))
      throw new Error(`${sketch(box)} cannot be checked`);
    return { token: hold(box), checked: isChecked(box) };
  },
  read: (element, what) =>
    Object.hasOwn(READINGS, what) ? READINGS[what](element) : element.getAttribute(what.replace(/^attr:/, "")),
};
const ABSENT = Symbol();

async function attempt(work) {
  try {
    const value = await work();
    return value === ABSENT ? { absent: true } : { value };
  } catch (error) {
    return error instanceof NotYet ? { wait: error.message } : { error: error.message };
  }
}

function canScroll(element, dx, dy) {
  const { overflowX, overflowY } = getComputedStyle(element);
  const room = dx ? element.scrollWidth - element.clientWidth : element.scrollHeight - element.clientHeight;
  return room > 1 && (element === document.scrollingElement || /auto|scroll/.test(dx ? overflowX : overflowY));
}

const controlsAgent = {
  /** One of `{value}`, `{absent}`, `{wait}` and `{error}`. The value of `{frame, rest}` sends the caller onward. */
  async act(selector, index, operation, args) {
    let found;
    const reply = await attempt(() => {
      found = select(selector);
      if (found.frame) return;
      if (operation === "count") return found.elements.length;
      const element = found.elements.at(index);
      return element ? OPERATIONS[operation](element, ...args) : ABSENT;
    });
    return found?.frame ? { frame: hold(found.frame), rest: found.rest } : reply;
  },
  /** Where a point of a frame's document lies in this one. */
  outOfFrame: (token, x, y) =>
    attempt(() => {
      const frame = held[token].deref();
      return expose(frame, () => {
        const box = frame.getBoundingClientRect();
        const [scale, style] = [box.width / frame.offsetWidth, getComputedStyle(frame)];
        const point = {
          x: box.left + scale * (frame.clientLeft + parseFloat(style.paddingLeft) + x),
          y: box.top + scale * (frame.clientTop + parseFloat(style.paddingTop) + y),
        };
        const hit = elementAt(point.x, point.y);
        return hit === frame ? point : { obstacle: hit ? `is covered by ${sketch(hit)}` : "is outside the window" };
      });
    }),
  /** Where to turn the wheel: over the document itself if that can scroll, else in the middle. */
  wheelPoint(dx, dy) {
    const points = [0.5, 0.25, 0.75, 0.01, 0.99].flatMap((down) =>
      [0.5, 0.25, 0.75, 0.001].map((across) => [across * innerWidth, down * innerHeight]),
    );
    const scrollerAt = ([x, y]) => {
      let each = elementAt(x, y);
      while (each && !each.matches(`${FRAMES}, canvas`) && !canScroll(each, dx, dy))
        each = each.assignedSlot ?? parentOf(each);
      return each;
    };
    return (
      points.find((point) => scrollerAt(point) === document.scrollingElement) ?? points.find(scrollerAt) ?? points[0]
    );
  },
  landing() {
    const landing = aim?.landing;
    aim = null;
    return landing;
  },
  drawn: () => nextFrame().then(nextFrame),
  checked: (token) => (held[token].deref()?.isConnected ? isChecked(held[token].deref()) : null),
  element: (token) => held[token].deref(),
  title: () => document.title.slice(0, 2000).toWellFormed(),
  outline,
};
