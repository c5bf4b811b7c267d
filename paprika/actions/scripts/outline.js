// A line for each visible control. Its number is written on the element, where it stays until the next outline.

const MARK = "data-paprika-id";
const MAX_LABEL_CHARS = 100;
const MAX_OPTIONS = 20;

let marked = [];

/** Whether only its cursor shows that a script listens to it. */
function looksClickable(element) {
  const points = (each) => each && getComputedStyle(each).cursor === "pointer";
  return points(element) && !points(parentOf(element)) && !element.control && !element.closest(CONTROLS);
}

function describe(element) {
  const brief = (text) => [...text.slice(0, 2 * MAX_LABEL_CHARS)].slice(0, MAX_LABEL_CHARS).join("").toWellFormed();
  const takesText =
    element.matches(ROLES.textbox) && !element.matches(`${ROLES.button}, [type=checkbox], [type=radio]`);
  const optionsOf = (options) => options && [...options].slice(0, MAX_OPTIONS).map((option) => brief(option.label));
  const attributes = {
    role: element.getAttribute("role"),
    type: element.localName === "input" && element.type,
    name: element.matches("input, select, textarea") && brief(element.name),
    href: element.matches(ROLES.link) && URL.parse(element.getAttribute("href"), document.baseURI)?.href,
    options: optionsOf(element.options),
    selected: optionsOf(element.selectedOptions),
    filled: takesText && Boolean(element.value ?? tidy(element.textContent)), // but not with what, which may be secret
    checked: isChecked(element),
    disabled: isDisabled(element),
  };
  return { tag: element.localName, label: brief(nameOf(element)), attributes };
}

/** Entries for the controls, and for the frames that hold more. */
function outline(firstNumber, most) {
  for (const element of marked) element.removeAttribute(MARK);
  const isWanted = (element) =>
    (element.matches(`${CONTROLS}, ${FRAMES}`) || looksClickable(element)) && isVisible(element);
  const elements = allUnder(document).filter(isWanted);
  marked = elements.slice(0, most);
  const entries = marked.map((element) => (element.matches(FRAMES) ? { frame: hold(element) } : describe(element)));
  marked.forEach((element, position) => element.setAttribute(MARK, firstNumber + position));
  return { entries, omitted: elements.length - marked.length };
}
