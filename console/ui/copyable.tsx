import type { JSX } from "preact";
import { useRef } from "preact/hooks";
import { announce } from "../state/notice.ts";

/** Text to take elsewhere, with a button that copies it. */
export function Copyable({ text, what }: { readonly text: string; readonly what: string }): JSX.Element {
  const block = useRef<HTMLPreElement>(null);
  // `navigator.clipboard` is missing from pages that are served over plain HTTP.
  function copy(): void {
    getSelection()?.selectAllChildren(block.current as HTMLElement);
    announce(document.execCommand("copy") ? `The ${what} is copied.` : `The ${what} is selected, for you to copy.`);
  }
  return (
    <div class="copyable">
      <pre ref={block}>{text}</pre>
      <button type="button" onClick={copy}>
        Copy<span class="unseen"> the {what}</span>
      </button>
    </div>
  );
}
