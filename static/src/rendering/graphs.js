// Pan and zoom for a graph. d3-zoom follows the mouse, the wheel and fingers; this file adds the
// buttons and keys, and chooses the part of the graph that is shown first.

import { select } from "d3-selection";
import { ZoomTransform, zoom, zoomTransform } from "d3-zoom";
import { onMount } from "../core/mount.js";
import { steer } from "../core/place.js";

const ZOOM_STEP = 1.3;
const PAN_STEP = 60;
const READABLE = 0.55; // a picture that fits only at a smaller scale opens on a part of it
const OPENING = 0.8;
const LARGEST = 4;
const DRAG_THRESHOLD = 4;
const WHEEL_PIXELS = 350; // of scrolling, to double the scale
const MARGIN = 24;

const places = new Map(); // by canvas: where it was when the tab was last drawn

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

/** The power of two by which a turn of the wheel zooms. With Ctrl it is a trackpad's pinch. */
function wheelDelta({ deltaY, deltaMode, ctrlKey }) {
  const pixels = deltaY * (deltaMode ? 20 : 1) * (ctrlKey ? 5 : 1);
  return -clamp(pixels, -150, 150) / WHEEL_PIXELS;
}

class Viewport {
  constructor(canvas) {
    this.canvas = canvas;
    this.touched = false;
    const svg = canvas.querySelector("svg");
    this.scene = svg.querySelector(".scene");
    this.width = svg.viewBox.baseVal.width;
    this.height = svg.viewBox.baseVal.height;
    svg.removeAttribute("viewBox");
    canvas.classList.add("movable");

    this.behaviour = zoom()
      .clickDistance(DRAG_THRESHOLD)
      .wheelDelta(wheelDelta)
      .constrain((transform) => this.keptInSight(transform))
      .on("zoom", (event) => this.draw(event))
      .on("end", () => canvas.classList.remove("dragging"));
    // At its limits d3-zoom would leave the wheel to scroll or zoom the whole page.
    canvas.addEventListener("wheel", (event) => event.preventDefault(), { passive: false });
    this.selection = select(canvas).call(this.behaviour).on("dblclick.zoom", null);
  }

  get transform() {
    return zoomTransform(this.canvas);
  }

  /** In projector mode the page's type is larger, and so are the graphs. */
  get unit() {
    return parseFloat(getComputedStyle(document.documentElement).fontSize) / 16;
  }

  get fitting() {
    return Math.min(this.canvas.clientWidth / this.width, this.canvas.clientHeight / this.height, 1.15 * this.unit);
  }

  keptInSight({ k, x, y }) {
    const along = (offset, size, room) => clamp(offset, MARGIN * 2 - size * k, room - MARGIN * 2);
    return new ZoomTransform(k, along(x, this.width, this.canvas.clientWidth), along(y, this.height, this.canvas.clientHeight));
  }

  draw({ transform: { k, x, y }, sourceEvent }) {
    this.canvas.classList.remove("gliding");
    this.canvas.classList.toggle("dragging", sourceEvent?.type === "mousemove");
    this.scene.style.transform = `translate(${x}px, ${y}px) scale(${k})`;
    this.canvas.dispatchEvent(new Event("scroll"));
  }

  move(x, y, scale = this.transform.k) {
    this.behaviour.transform(this.selection, this.keptInSight({ k: scale, x, y }));
  }

  /** The picture's point in the middle, the scale and the canvas's size; nothing until the user moves it. */
  read() {
    if (!this.touched || this.scene.style.transform === this.opened) return [];
    const { clientWidth, clientHeight } = this.canvas;
    const middle = this.transform.invert([clientWidth / 2, clientHeight / 2]);
    const sizes = [this.transform.k, clientWidth, clientHeight].map((size) => size / this.unit);
    return [...middle, ...sizes].map((number) => Number(number.toFixed(4)));
  }

  /** Show what `read` gave elsewhere. A smaller canvas zooms out to match, while the text stays readable. */
  write([x, y, theirs, width, height]) {
    const { clientWidth, clientHeight } = this.canvas;
    const asMuch = theirs * Math.min(this.unit, clientWidth / width, clientHeight / height);
    const scale = Math.max(asMuch, Math.min(theirs, READABLE) * this.unit);
    this.touched = true;
    this.move(clientWidth / 2 - x * scale, clientHeight / 2 - y * scale, scale);
  }

  fit(scale = this.fitting) {
    const { clientWidth, clientHeight } = this.canvas;
    this.move((clientWidth - this.width * scale) / 2, Math.max(0, (clientHeight - this.height * scale) / 2), scale);
  }

  open(block) {
    const widthFits = this.canvas.clientWidth / this.width;
    const readable = READABLE * this.unit;
    const partly = Math.min(widthFits >= readable ? widthFits : Infinity, OPENING * this.unit);
    this.fit(this.fitting >= readable ? this.fitting : partly);
    this.reveal(block ?? this.scene.querySelector(".block"));
    this.opened = this.scene.style.transform;
  }

  /** Along each axis on which the block is cut off, centre it, as far as the picture's edge allows. */
  reveal(block) {
    const { k, x, y } = this.transform;
    const { e: left, f: top } = block.transform.baseVal.consolidate().matrix;
    const { width, height } = block.querySelector(".body").getBBox();
    const along = (offset, start, size, room, whole) => {
      const from = offset + start * k;
      if (from >= 0 && from + size * k <= room) return offset;
      const wanted = Math.max(MARGIN, (room - size * k) / 2) - start * k;
      const slack = room - whole * k;
      return slack > 0 ? slack / 2 : clamp(wanted, slack, 0);
    };
    const { clientWidth, clientHeight } = this.canvas;
    this.move(along(x, left, width, clientWidth, this.width), along(y, top, height, clientHeight, this.height));
  }
}

function followControls(canvas, viewport) {
  const pan = (x, y) => () => viewport.move(viewport.transform.x + x * PAN_STEP, viewport.transform.y + y * PAN_STEP);
  const scaleBy = (factor) => () => viewport.behaviour.scaleBy(viewport.selection, factor);
  const zooms = { in: scaleBy(ZOOM_STEP), out: scaleBy(1 / ZOOM_STEP), fit: () => viewport.fit() };
  const keys = {
    ...{ ArrowLeft: pan(1, 0), ArrowRight: pan(-1, 0), ArrowUp: pan(0, 1), ArrowDown: pan(0, -1) },
    ...{ "+": zooms.in, "=": zooms.in, "-": zooms.out, 0: zooms.fit },
  };
  canvas.addEventListener("keydown", (event) => {
    if (!keys[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    event.stopPropagation();
    keys[event.key]();
  });
  for (const button of canvas.parentElement.querySelectorAll("[data-zoom]")) {
    button.addEventListener("click", zooms[button.dataset.zoom]);
  }
}

onMount(".canvas", (canvas) => {
  const viewport = new Viewport(canvas);
  const { shape, focus } = canvas.dataset;
  const block = focus ? canvas.querySelector(`.block[data-id="${focus}"]`) : null;
  followControls(canvas, viewport);
  steer(canvas, viewport);

  // Other parts of the page can arrive later and take some of the height. The picture makes room
  // for them until it is touched: from then on it must not move under the pointer.
  for (const type of ["pointerdown", "wheel", "keydown"]) {
    canvas.parentElement.addEventListener(type, () => (viewport.touched = true), { capture: true, passive: true });
  }
  const stillSuits = (last) =>
    last?.shape === shape && last.width === canvas.clientWidth && (last.viewport.touched || last.height === canvas.clientHeight);

  const place = () => {
    if (!canvas.clientWidth) return; // on a phone the pane may be hidden when the tab is drawn
    viewport.behaviour.scaleExtent([viewport.fitting / 2, LARGEST]);
    const last = places.get(canvas.id);
    const stays = stillSuits(last);
    places.set(canvas.id, { shape, width: canvas.clientWidth, height: canvas.clientHeight, focus, viewport });
    if (!stays) return viewport.open(block);
    if (last.viewport === viewport) return;
    viewport.touched = last.viewport.touched;
    viewport.opened = last.viewport.opened;
    const { k, x, y } = last.viewport.transform;
    viewport.move(x, y, k);
    if (!block || focus === last.focus) return;
    viewport.reveal(block); // it measures the block, so the browser has the old position to glide from
    canvas.classList.add("gliding");
  };
  place();
  const observer = new ResizeObserver(place);
  observer.observe(canvas);
  return () => observer.disconnect();
});
