// Selectors. One is a chain of steps joined by `>>`. A step is CSS, XPath, or one of ENGINES as in `text=Save`.

class BadSelector extends Error {}

/** Splits at each match of the sticky `separator` that is outside quotes and brackets, and keeps the matches. */
function splitOutside(text, separator) {
  const parts = [];
  let [start, depth] = [0, 0];
  for (let at = 0; at < text.length; at++) {
    separator.lastIndex = at;
    const cut = depth === 0 && separator.exec(text);
    if (cut) {
      parts.push(text.slice(start, at), cut[0]);
      start = at + cut[0].length;
      at = start - 1;
    } else if (text[at] === "\\") at += /^\\(?:[0-9a-f]{1,6} ?|.?)/i.exec(text.slice(at))[0].length - 1;
    else if ("([".includes(text[at])) depth++;
    else if (")]".includes(text[at])) depth = Math.max(0, depth - 1);
    // An apostrophe inside a word, or without a partner, opens nothing.
    else if (!/\w/.test(text[at - 1] ?? "")) at += (QUOTED.exec(text.slice(at))?.[0].length ?? 1) - 1;
  }
  return [...parts, text.slice(start)];
}

const QUOTED = /^(["'])((?:\\.|(?!\1)[^\\])*)\1/s;
const withoutSeparators = (parts) => parts.filter((_, position) => position % 2 === 0).map((part) => part.trim());
const stepsOf = (selector) => withoutSeparators(splitOutside(selector, />>/y));

/**
 * Tests for a text, the strictest first. Bare, it is the whole text or else any part in any case. In quotes it is the
 * whole text; `"…"i` is as if bare, and `"…"r`, `"…"ri` and `/…/i` are regular expressions.
 */
function textTests(wanted) {
  const [, , inQuotes, how] = /^(["'])((?:\\.|(?!\1)[^\\])*)\1(r?i?)$/s.exec(wanted) ?? [];
  const text = inQuotes?.replace(/\\(.)/gs, "$1") ?? wanted;
  const [, pattern, flags] = how?.startsWith("r") ? [, text, how.slice(1)] : (/^\/(.+)\/([isu]*)$/s.exec(wanted) ?? []);
  if (pattern !== undefined) return [(found) => new RegExp(pattern, flags).test(tidy(found))];
  const exactly = (found) => tidy(found) === tidy(text);
  return how === "" ? [exactly] : [exactly, (found) => tidy(found).toLowerCase().includes(tidy(text).toLowerCase())];
}

/** The elements that pass the first of the tests that any passes. */
function passing(elements, ...tests) {
  for (const test of tests) {
    const found = elements.filter(test);
    if (found.length) return found;
  }
  return [];
}

const byText = (read) => (elements, wanted) =>
  passing(elements, ...textTests(wanted).map((test) => (element) => read(element) && test(read(element))));
const byAttribute = (name) => byText((element) => element.getAttribute(name));

/** The innermost elements with the text. Those that show come before those that do not, and controls before prose. */
function withText(elements, wanted) {
  const known = new Map();
  const ranks = textTests(wanted).map((test) => {
    const holders = elements.filter((element) => textOf(element, known) && test(textOf(element, known)));
    const outer = new Set(holders.map(parentOf));
    return holders.filter((element) => !outer.has(element) && !element.closest("head"));
  });
  const innermost = ranks.find((rank) => rank.some(isVisible)) ?? ranks.find((rank) => rank.length) ?? [];
  const isControl = (element) => isVisible(element) && element.closest(`${CONTROLS}, label`);
  return passing(innermost, isControl, isVisible, () => true);
}

function withRole(elements, wanted) {
  const [, role, name] = /^([a-z]+)(?:\[name=(.+)\])?$/s.exec(wanted) ?? [];
  if (!role) throw new BadSelector('a role is written as role=button or role=button[name="Save"]');
  const ofRole = elements.filter(
    (element) => roleOf(element) === role && isVisible(element) && !element.closest("[aria-hidden=true], [inert]"),
  );
  return name ? byText(nameOf)(ofRole, name) : ofRole;
}

const ENGINES = {
  text: withText,
  role: withRole,
  label: byText(labelOf),
  testid: (elements, id) => elements.filter((element) => textTests(id)[0](element.getAttribute("data-testid"))),
  placeholder: byAttribute("placeholder"),
  title: byAttribute("title"),
  alt: byAttribute("alt"),
};

/** A test for one compound of CSS, which may also have Playwright's `:has-text()` and `:visible`. */
function compoundTest(compound) {
  const parts = splitOutside(compound, /:visible\b|:has-text\((?:"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|[^)]*)\)/y);
  const css = withoutSeparators(parts).join("") || "*";
  document.createDocumentFragment().querySelector(compound ? css : ""); // throws if it is invalid
  const extras = parts
    .filter((_, position) => position % 2)
    .map((extra) => {
      if (extra === ":visible") return isVisible;
      const written = extra.slice(":has-text(".length, -1);
      const test = textTests(QUOTED.test(written) ? `${written}i` : written).at(-1);
      return (element) => test(textOf(element));
    });
  return (element) => element.matches(css) && extras.every((test) => test(element));
}

/** A test for a selector with combinators, for which a shadow root's host is the parent of its children. */
function complexTest(selector, scope) {
  const parts = splitOutside(selector, /\s*[>+~]\s*|\s+/y);
  const isAnchored = parts[0] === ":scope" || (!parts[0] && parts.length > 1);
  const tests = withoutSeparators(parts).map((compound, position) =>
    position === 0 && isAnchored ? (element) => element === scope : compoundTest(compound),
  );
  const matches = (element, position) => {
    if (!tests[position](element)) return false;
    if (position === 0) return true;
    const combinator = parts[2 * position - 1].trim();
    const next = ["+", "~"].includes(combinator) ? (each) => each.previousElementSibling : parentOf;
    for (let other = next(element); other; other = [">", "+"].includes(combinator) ? null : next(other)) {
      if (other === scope && !isAnchored) break;
      if (matches(other, position - 1)) return true;
    }
    return false;
  };
  return (element) => matches(element, tests.length - 1);
}

function withCss(scope, css) {
  const elements = allUnder(scope, css === ":scope" && scope !== document ? [scope] : []);
  const isPlain = scope === document && !/:visible|:has-text|:text/.test(css);
  if (isPlain && !elements.some((element) => element.shadowRoot)) return [...scope.querySelectorAll(css)];
  if (/:(is|not|has|where)\([^)]*:(visible|has-text)|:text/.test(css)) {
    throw new BadSelector("of Playwright's pseudo-classes, only :visible and :has-text() work, and not inside another");
  }
  const tests = withoutSeparators(splitOutside(css, /,/y)).map((selector) => complexTest(selector, scope));
  return elements.filter((element) => tests.some((test) => test(element)));
}

function withXPath(scope, path) {
  const relative = scope === document ? path : path.replace(/^\//, "./");
  const result = document.evaluate(relative, scope, null, XPathResult.ORDERED_NODE_SNAPSHOT_TYPE);
  const nodes = Array.from({ length: result.snapshotLength }, (_, position) => result.snapshotItem(position));
  return nodes.filter((node) => node.nodeType === Node.ELEMENT_NODE);
}

function runStep(scopes, step) {
  const [, engine, body] = /^(?:([a-z]+)\s*=\s*)?(.*)$/s.exec(step);
  if (engine === "nth" && /^-?\d+$/.test(body)) return [scopes.at(Number(body))].filter(Boolean);
  if (engine === "hastext") return scopes.filter((scope) => textTests(body).at(-1)(textOf(scope)));
  const find = (scope) => {
    if (engine === "xpath" || /^\(*\/\/|^\.\./.test(step)) return withXPath(scope, body);
    if (!engine || engine === "css") return withCss(scope, body);
    if (Object.hasOwn(ENGINES, engine)) {
      return ENGINES[engine](allUnder(scope, engine === "text" && scope !== document ? [scope] : []), body);
    }
    throw new BadSelector(
      `it may start with ${["css", "xpath", "nth", "hastext", ...Object.keys(ENGINES)].join("=, ")}=`,
    );
  };
  return [...new Set(scopes.flatMap(find))];
}

/** `{elements}`, or else the `{frame}` in which the `{rest}` of the selector goes on. */
function select(selector) {
  const steps = stepsOf(selector);
  let elements = [document];
  try {
    for (const [position, step] of steps.entries()) {
      if (elements[0]?.matches?.(FRAMES) && !/^(nth|hastext)=/.test(step)) {
        return { frame: elements[0], rest: steps.slice(position).join(" >> ") };
      }
      elements = runStep(elements, step);
    }
  } catch (error) {
    throw new BadSelector(`the selector is not valid${error instanceof DOMException ? "" : `: ${error.message}`}`);
  }
  return { elements: elements.filter((element) => element !== document) };
}
