import type { ComponentChildren, JSX } from "preact";

interface CardProps {
  readonly title: string;
  /** Controls beside the title. */
  readonly tools?: ComponentChildren;
  readonly children: ComponentChildren;
}

export function Card({ title, tools, children }: CardProps): JSX.Element {
  return (
    <section class="card" aria-label={title}>
      <header>
        <h2>{title}</h2>
        <div class="row">{tools}</div>
      </header>
      {children}
    </section>
  );
}
