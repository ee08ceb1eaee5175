import type { JSX, Ref } from 'preact';

interface Props extends JSX.HTMLAttributes<HTMLElement> {
  readonly label: string;
  readonly boxRef?: Ref<HTMLElement>;
}

/** Text of any length in a box of bounded height, which the keyboard can scroll. */
export function ScrollBox({ label, boxRef, ...attributes }: Props): JSX.Element {
  // biome-ignore lint/a11y/noNoninteractiveTabindex: what scrolls must be able to take the focus
  return <section class="scroll-box" aria-label={label} tabIndex={0} ref={boxRef} {...attributes} />;
}
