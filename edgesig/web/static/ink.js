// Draws samples, {x, y, down, pressure?}, on a <canvas class="ink"> whose size comes from CSS.

const MARGIN = 12; // pixels
const PIXELS_PER_MM = 96 / 25.4;

export class InkCanvas {
  samples = [];
  #scale = PIXELS_PER_MM;
  #left = 0;
  #top = 0;

  // With `centred`, ink from a pad of any size fills the canvas. Without, it stays where it was written.
  constructor(canvas, { centred = true } = {}) {
    this.canvas = canvas;
    this.centred = centred;
    this.context = canvas.getContext("2d");
    new ResizeObserver(() => this.#resized()).observe(canvas);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.#redraw());
  }

  show(samples) {
    this.samples = [...samples];
    if (this.centred) this.#fit();
    else if (!samples.length) [this.#scale, this.#left, this.#top] = [PIXELS_PER_MM, 0, 0];
    this.#redraw();
  }

  add(samples) {
    if (this.centred) return this.show([...this.samples, ...samples]);
    const first = this.samples.length;
    this.samples.push(...samples);
    this.#draw(first);
  }

  // Where a pointer event lies, in the samples' units.
  place({ clientX, clientY }) {
    const box = this.canvas.getBoundingClientRect();
    return { x: (clientX - box.left - this.#left) / this.#scale, y: (clientY - box.top - this.#top) / this.#scale };
  }

  #resized() {
    const { left, right, top, bottom } = this.#bounds();
    const inView =
      right * this.#scale + this.#left <= this.canvas.clientWidth &&
      bottom * this.#scale + this.#top <= this.canvas.clientHeight;
    if (left <= right && top <= bottom && (this.centred || !inView)) this.#fit();
    this.#redraw();
  }

  #bounds() {
    let [left, right, top, bottom] = [Infinity, -Infinity, Infinity, -Infinity];
    for (const { x, y, down } of this.samples) {
      if (down) [left, right, top, bottom] = [Math.min(left, x), Math.max(right, x), Math.min(top, y), Math.max(bottom, y)];
    }
    return { left, right, top, bottom };
  }

  #fit() {
    const { left, right, top, bottom } = this.#bounds();
    const { clientWidth: width, clientHeight: height } = this.canvas;
    if (left > right || Math.min(width, height) <= 2 * MARGIN) return;
    const largest = this.centred ? 2 * PIXELS_PER_MM : this.#scale;
    this.#scale = Math.min((width - 2 * MARGIN) / (right - left), (height - 2 * MARGIN) / (bottom - top), largest);
    this.#left = (width - (left + right) * this.#scale) / 2;
    this.#top = (height - (top + bottom) * this.#scale) / 2;
  }

  #redraw() {
    const { canvas, context } = this;
    canvas.width = canvas.clientWidth * devicePixelRatio;
    canvas.height = canvas.clientHeight * devicePixelRatio;
    context.scale(devicePixelRatio, devicePixelRatio);
    context.lineCap = "round";
    context.strokeStyle = getComputedStyle(canvas).color;
    this.#draw(0);
  }

  #draw(first) {
    const { context, samples } = this;
    const pixels = ({ x, y }) => [x * this.#scale + this.#left, y * this.#scale + this.#top];
    for (let index = first; index < samples.length; index++) {
      const sample = samples[index];
      if (!sample.down) continue;
      context.lineWidth = 1.2 + 2.4 * (sample.pressure ?? 0.5);
      context.beginPath();
      context.moveTo(...pixels(samples[index - 1]?.down ? samples[index - 1] : sample));
      context.lineTo(...pixels(sample));
      context.stroke();
    }
  }
}
