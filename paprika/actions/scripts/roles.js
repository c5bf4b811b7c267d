// What an element is to a person: whether it shows, what kind of control it is and what it is called.

const ROLES = {
  button: "button, summary, input:is([type=button], [type=submit], [type=reset], [type=image], [type=file])",
  link: "a[href], area[href]",
  checkbox: "input[type=checkbox]",
  radio: "input[type=radio]",
  slider: "input[type=range]",
  spinbutton: "input[type=number]",
  searchbox: "input[type=search]",
  listbox: "select:is([multiple], [size])",
  combobox: "select, input[list]",
  textbox: "textarea, input:not([type=hidden]), [contenteditable]:not([contenteditable=false])",
  option: "option",
  heading: "h1, h2, h3, h4, h5, h6",
  img: "img",
  list: "ul, ol, menu",
  listitem: "li",
  table: "table",
  row: "tr",
  columnheader: "th",
  cell: "td",
  navigation: "nav",
  main: "main",
  article: "article",
  dialog: "dialog",
  form: "form",
  paragraph: "p",
};
const WIDGETS = "button link checkbox radio switch slider tab menuitem menuitemcheckbox menuitemradio option treeitem";
const CONTROLS = [
  "a[href], area[href], button, summary, select, textarea, input:not([type=hidden]), [onclick]",
  "[contenteditable]:not([contenteditable=false]), [tabindex]:not([tabindex^='-'])",
  ...`${WIDGETS} textbox searchbox combobox`.split(" ").map((role) => `[role=${role}]`),
].join(",");
const FRAMES = "iframe, frame";
const SILENT = new Set(["script", "style", "noscript", "template", "head"]);

const tidy = (text) => (text ?? "").replace(/\s+/g, " ").trim();
const parentOf = (node) => node.parentElement ?? node.parentNode?.host ?? null;
const isButtonInput = (element) => element.matches("input:is([type=button], [type=submit], [type=reset])");

/** Every element under `root` in the order of the document, through open shadow roots. */
function allUnder(root, found = []) {
  if (root.shadowRoot) allUnder(root.shadowRoot, found);
  for (const element of root.querySelectorAll("*")) {
    found.push(element);
    if (element.shadowRoot) allUnder(element.shadowRoot, found);
  }
  return found;
}

function isVisible(element) {
  if (element.localName === "option") return isVisible(element.closest("select, datalist") ?? parentOf(element));
  if (!element.checkVisibility({ visibilityProperty: true })) {
    return getComputedStyle(element).display === "contents" && [...element.children].some(isVisible);
  }
  const { width, height } = element.getBoundingClientRect();
  return width > 0 && height > 0;
}

/** The text that an element holds, without that of its scripts and with that of its shadow roots. */
function textOf(node, known = new Map()) {
  if (node.nodeType === Node.TEXT_NODE) return node.data;
  if (node.nodeType !== Node.ELEMENT_NODE || SILENT.has(node.localName)) return "";
  if (!known.has(node)) {
    const parts = [...(node.shadowRoot?.childNodes ?? []), ...node.childNodes];
    const own = node.localName === "br" ? " " : isButtonInput(node) ? node.value : "";
    known.set(node, own + parts.map((part) => textOf(part, known)).join(""));
  }
  return known.get(node);
}

const roleOf = (element) =>
  element.getAttribute("role")?.split(" ")[0] ?? Object.keys(ROLES).find((role) => element.matches(ROLES[role]));

/** What its labels say, if it has any. */
function labelOf(element) {
  const ids = element.getAttribute("aria-labelledby")?.split(/\s+/) ?? [];
  const named = ids.map((id) => element.getRootNode().getElementById(id)?.textContent ?? "").join(" ");
  const around = [...(element.labels ?? [])].map((label) => label.textContent.replace(element.textContent, ""));
  return tidy(named) || tidy(element.getAttribute("aria-label")) || tidy(around.join(" "));
}

function nameOf(element) {
  // What was typed into a field is no part of its name.
  const isField = element.isContentEditable || element.matches("select, textarea");
  const slotted = [...element.querySelectorAll("slot")].flatMap((slot) => slot.assignedNodes({ flatten: true }));
  const picture = element.matches("[alt]") ? element : element.querySelector("[alt], [aria-label]");
  return (
    labelOf(element) ||
    (isField ? "" : tidy([element, ...slotted].map((node) => textOf(node)).join(" "))) ||
    tidy(picture?.getAttribute("alt") ?? picture?.getAttribute("aria-label")) ||
    tidy(element.getAttribute("title") ?? element.getAttribute("placeholder"))
  );
}

const isDisabled = (element) =>
  element.matches(":disabled") || Boolean(element.closest("[aria-disabled=true], button:disabled"));

const isChecked = (element) => element.checked ?? element.getAttribute("aria-checked") === "true";
