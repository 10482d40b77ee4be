import type { ComponentChildren, JSX } from "preact";
import { useEffect } from "preact/hooks";

interface PageProps {
  readonly title: string;
  readonly tools?: ComponentChildren;
  readonly children: ComponentChildren;
}

export function Page({ title, tools, children }: PageProps): JSX.Element {
  useEffect(() => {
    document.title = `${title} · rankledger`;
  }, [title]);
  return (
    <>
      <div class="page-title">
        <h1>{title}</h1>
        {tools}
      </div>
      {children}
    </>
  );
}
