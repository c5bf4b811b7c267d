// What an element is to a person: whether it shows, what kind of control it is and what it is called.

const ROLES = {
  button: "button, summary, input:is([type=button], [type=submit], [type=reset], [type=image], [type=file])",
  link: "a[href], area[href]",
  checkbox: "input[type=checkbox]",
  radio: "input[type=radio]",
  slider: "input[type=range]",
  spinbutton: "input[type=number]",
  searchbox: "input[type=search]",
  listbox: "select:is([multiple], [size]:not([size='1'], [size='0']))",
  combobox: "select, input[list]",
  textbox: "textarea, input:not([type=hidden]), [contenteditable]:not([contenteditable=false])",
  option: "option",
  heading: "h1, h2, h3, h4, h5, h6",
  img: "img",
  list: "ul, ol, menu",
  listitem: "li",
  table: "table",
  row: "tr",
  rowheader: "th[scope=row]",
  columnheader: "th",
  cell: "td",
  navigation: "nav",
  main: "main",
  article: "article",
  dialog: "dialog",
  form: "form",
  paragraph: "p",
  banner: "header:not(:is(article, aside, main, nav, section) *)",
  contentinfo: "footer:not(:is(article, aside, main, nav, section) *)",
  complementary: "aside",
  region: "section:is([aria-label], [aria-labelledby])",
  group: "fieldset, details, optgroup",
  rowgroup: "thead, tbody, tfoot",
  progressbar: "progress",
  meter: "meter",
  separator: "hr",
  status: "output",
  figure: "figure",
  search: "search",
};
const WIDGETS = "button link checkbox radio switch slider tab menuitem menuitemcheckbox menuitemradio option treeitem";
const CONTROLS = [
  "a[href], area[href], button, summary, select, textarea, input:not([type=hidden]), [onclick]",
  "[contenteditable]:not([contenteditable=false]), [tabindex]:not([tabindex^='-'])",
  ...`${WIDGETS} textbox searchbox combobox`.split(" ").map((role) => `[role=${role}]`),
].join(",");
const FRAMES = "iframe, frame";
const SILENT = new Set(["script", "style", "noscript", "template", "head"]);

const tidy = (text) =>
  (text ?? "")
    .replace(/[\u00ad\u200b]/g, "")
    .replace(/\s+/g, " ")
    .trim();
const parentOf = (node) => node.parentElement ?? node.parentNode?.host ?? null;
// What was typed into one is no part of any name.
const isField = (element) => element.isContentEditable || element.matches("select, textarea");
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

/** Where it is drawn. An element without a box of its own, as around a float, is where its contents are. */
function boxesOf(node) {
  const hasArea = (box) => box.width > 0 && box.height > 0;
  if (node.nodeType === Node.TEXT_NODE) {
    const range = new Range();
    range.selectNode(node);
    return [...range.getClientRects()].filter(hasArea);
  }
  if (node.nodeType !== Node.ELEMENT_NODE) return [];
  const isDrawn = node.checkVisibility({ visibilityProperty: true });
  const own = isDrawn ? [...node.getClientRects()].filter(hasArea) : [];
  if (own.length) return own;
  const { display, overflow, visibility } = getComputedStyle(node);
  const spills = isDrawn ? overflow === "visible" : display === "contents" && visibility === "visible";
  return spills ? childrenOf(node).flatMap(boxesOf) : [];
}

function childrenOf(node) {
  const slotted = node.assignedNodes?.({ flatten: true });
  return slotted?.length ? slotted : [...(node.shadowRoot ?? node).childNodes];
}

const isVisible = (element) =>
  boxesOf((element.localName === "option" && element.closest("select")) || element).length > 0;

/** The text as a screen reader would say it. */
function spoken(node) {
  if (node.nodeType !== Node.ELEMENT_NODE) return node.nodeType === Node.TEXT_NODE ? node.data : "";
  const { display, visibility } = getComputedStyle(node);
  if (display === "none" || visibility !== "visible" || node.ariaHidden === "true" || isField(node)) return "";
  const own = node.ariaLabel ?? node.getAttribute("alt") ?? (isButtonInput(node) ? node.value : null);
  const text = own ?? childrenOf(node).map(spoken).join("");
  return ["inline", "contents"].includes(display) && node.localName !== "br" ? text : ` ${text} `;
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

const nameOf = (element) =>
  labelOf(element) ||
  tidy(element.localName === "option" ? element.label : spoken(element)) ||
  tidy(element.querySelector("svg > title")?.textContent) ||
  tidy(element.getAttribute("title") ?? element.getAttribute("placeholder"));

const isDisabled = (element) =>
  element.matches(":disabled") || Boolean(element.closest("[aria-disabled=true], button:disabled"));

const isChecked = (element) => element.checked ?? element.getAttribute("aria-checked") === "true";
