// Finds what a reader could not use on a drawn dashboard: empty panels, and text that is cut off.

/** Boxes and text are rounded differently. */
const SLACK_PIXELS = 0.1;

/** Waits until what has changed is on the screen. */
export function nextFrame(): Promise<void> {
  return new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(() => resolve())));
}

/** Axes and grid lines are grey, so only a series has colour. */
function hasColour(canvas: HTMLCanvasElement): boolean {
  const pixels = canvas.getContext("2d")?.getImageData(0, 0, canvas.width, canvas.height).data ?? [];
  for (let at = 0; at < pixels.length; at += 4) {
    const [red, green, blue] = [pixels[at], pixels[at + 1], pixels[at + 2]];
    if (pixels[at + 3] > 128 && Math.max(red, green, blue) - Math.min(red, green, blue) > 50) {
      return true;
    }
  }
  return false;
}

function isEmpty(content: HTMLElement): boolean {
  if (content.dataset.content === "timeseries") {
    return ![...content.querySelectorAll("canvas")].some(hasColour);
  }
  return ["", "–", "No data"].includes(content.textContent?.trim() ?? "");
}

function scrollsDown(element: Element): boolean {
  return (
    ["auto", "scroll"].includes(getComputedStyle(element).overflowY) && element.scrollHeight > element.clientHeight
  );
}

/** The box outside which an element shows no text. An ellipsis comes where the padding begins. */
function visibleBox(element: Element): { left: number; right: number; top: number; bottom: number } | undefined {
  const style = getComputedStyle(element);
  if (style.overflow === "visible" && !element.matches('[role="cell"], [data-panel]')) {
    return undefined;
  }
  const { left, right, top, bottom } = element.getBoundingClientRect();
  const padding = style.textOverflow === "ellipsis" ? parseFloat(style.paddingRight) : 0;
  return { left, right: right - padding, top, bottom };
}

/** A reader scrolls down a list, but not sideways: a column beyond the panel's edge is as good as cut off. */
function isClipped(text: Node, parent: Element, panel: Element): boolean {
  const range = document.createRange();
  range.selectNodeContents(text);
  const own = range.getBoundingClientRect();
  // A line's box is taller than its letters.
  const leadingPixels = parseFloat(getComputedStyle(parent).fontSize) / 5;
  let canScrollTo = false;
  for (let around: Element | null = parent; around && panel.contains(around); around = around.parentElement) {
    canScrollTo ||= scrollsDown(around);
    const box = visibleBox(around) ?? own;
    const isCutSideways = Math.max(box.left - own.left, own.right - box.right) > SLACK_PIXELS;
    const isCutUpright = Math.max(box.top - own.top, own.bottom - box.bottom) > leadingPixels + SLACK_PIXELS;
    if (isCutSideways || (isCutUpright && !canScrollTo)) {
      return true;
    }
  }
  return false;
}

function clippedTexts(panel: Element): string[] {
  const texts: string[] = [];
  const walker = document.createTreeWalker(panel, NodeFilter.SHOW_TEXT);
  for (let text = walker.nextNode(); text; text = walker.nextNode()) {
    if (
      text.textContent?.trim() &&
      text.parentElement?.checkVisibility() &&
      isClipped(text, text.parentElement, panel)
    ) {
      texts.push(text.textContent.trim());
    }
  }
  return texts;
}

/** A table draws only the rows in view, so this scrolls through all of them. */
async function allClippedTexts(panel: Element): Promise<Set<string>> {
  const texts = clippedTexts(panel);
  for (const list of [...panel.querySelectorAll("*")].filter(scrollsDown)) {
    for (let top = list.clientHeight; top < list.scrollHeight; top += list.clientHeight) {
      list.scrollTop = top;
      await nextFrame();
      texts.push(...clippedTexts(panel));
    }
    list.scrollTop = 0;
  }
  return new Set(texts);
}

export async function faults(): Promise<string[]> {
  const found: string[] = [];
  for (const panel of document.querySelectorAll<HTMLElement>("[data-panel]")) {
    const content = panel.querySelector<HTMLElement>("[data-content]");
    if (!content || isEmpty(content)) {
      found.push(`${panel.dataset.panel} is empty`);
    }
    found.push(...[...(await allClippedTexts(panel))].map((text) => `${panel.dataset.panel} clips "${text}"`));
  }
  return found;
}
