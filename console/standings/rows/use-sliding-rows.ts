import type { RefObject } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";

const SLIDE: KeyframeAnimationOptions = { duration: 450, easing: "cubic-bezier(0.2, 0.8, 0.2, 1)", composite: "add" };
const prefersStillness = matchMedia("(prefers-reduced-motion: reduce)");

/** Slides the children of an element from their old places to their new ones whenever `order` changes. */
export function useSlidingRows<E extends HTMLElement>(order: unknown): RefObject<E | null> {
  const parent = useRef<E>(null);
  const places = useRef(new Map<Element, number>());
  const focused = document.activeElement as HTMLElement | null;

  useLayoutEffect(() => {
    const rows = [...(parent.current?.children ?? [])] as HTMLElement[];
    const before = places.current;
    places.current = new Map(rows.map((row, place) => [row, place]));
    // In a browser without `moveBefore`, a row that is moved loses the keyboard's focus.
    if (document.activeElement === document.body && parent.current?.contains(focused)) {
      focused?.focus({ preventScroll: true });
    }
    if (prefersStillness.matches) return;
    const height = rows[0]?.offsetHeight;
    rows.forEach((row, place) => {
      const distance = ((before.get(row) ?? place) - place) * height;
      if (distance) row.animate({ transform: [`translateY(${distance}px)`, "translateY(0)"] }, SLIDE);
    });
  }, [order]);
  return parent;
}
