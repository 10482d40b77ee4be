import type { RefObject } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";

/** The width of a ranking's rows, in em. It is measured before the first paint, and again when their number changes. */
export function useRowWidth(element: RefObject<HTMLElement | null>, rows: number): number {
  const [width, setWidth] = useState(Infinity);
  useLayoutEffect(() => {
    const box = element.current as HTMLElement;
    function measure(): void {
      const row = box.querySelector("li");
      // A list that has left the page has no width.
      if (row?.isConnected) setWidth(row.clientWidth / Number.parseFloat(getComputedStyle(row).fontSize));
    }
    const observer = new ResizeObserver(() => requestAnimationFrame(measure));
    observer.observe(box);
    measure();
    return () => observer.disconnect();
  }, [rows]);
  return width;
}
