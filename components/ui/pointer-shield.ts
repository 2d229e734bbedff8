/** Longer than the slowest double click that operating systems offer by default. */
const AFTER_CLICK_MS = 800;
const AFTER_CHANGE_MS = 500;
const REACH = { mouse: 6, finger: 22 };

interface Shield {
  lift: () => void;
  liftIn: (milliseconds: number) => void;
  hold: () => void;
}

let raised: Shield | undefined;

/**
 * Covers the spot of a click for a moment, so that a second click there lands on nothing: neither on the same
 * button, nor on whatever has taken its place. Moving the mouse away lifts it at once.
 */
export function raiseShield(click: MouseEvent): void {
  // A click made with the keyboard has no spot.
  if (click.detail === 0) return;
  raised?.lift();
  const { clientX: x, clientY: y } = click;
  const reach = (click as PointerEvent).pointerType === "touch" ? REACH.finger : REACH.mouse;
  const cover = document.body.appendChild(document.createElement("div"));
  cover.className = "pointer-events-auto fixed z-[100]";
  Object.assign(cover.style, {
    left: `${x - reach}px`,
    top: `${y - reach}px`,
    width: `${2 * reach}px`,
    height: `${2 * reach}px`,
  });
  // The focus stays where the first click left it.
  cover.addEventListener("mousedown", (event) => event.preventDefault());

  let timer: number | undefined;
  const earliest = performance.now() + AFTER_CLICK_MS;
  const shield: Shield = {
    lift() {
      shield.hold();
      cover.remove();
      removeEventListener("mousemove", follow);
      if (raised === shield) raised = undefined;
    },
    liftIn(milliseconds) {
      shield.hold();
      timer = window.setTimeout(shield.lift, Math.max(milliseconds, earliest - performance.now()));
    },
    hold: () => clearTimeout(timer),
  };
  function follow({ clientX, clientY }: MouseEvent): void {
    if (Math.max(Math.abs(clientX - x), Math.abs(clientY - y)) > reach) shield.lift();
  }
  addEventListener("mousemove", follow);
  shield.liftIn(0);
  raised = shield;
}

/** Keeps the shield up until a moment after the change that a click began has redrawn the screen. */
export function holdShield(change: Promise<unknown>): void {
  const shield = raised;
  const release = (): void => shield?.liftIn(AFTER_CHANGE_MS);
  shield?.hold();
  change.then(release, release);
}
