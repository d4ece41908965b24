// Pan and zoom for a graph: by dragging, the wheel, two fingers, the buttons or the keys.

import { onMount } from "../core/mount.js";
import { steer } from "../core/place.js";

const ZOOM_STEP = 1.3;
const PAN_STEP = 60;
const READABLE = 0.55; // a picture that fits only at a smaller scale opens on a part of it
const OPENING = 0.8;
const LARGEST = 4;
const DRAG_THRESHOLD = 4;
const MARGIN = 24;

const places = new Map(); // by canvas: where it was when the tab was last drawn

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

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
  }

  /** In projector mode the page's type is larger, and so are the graphs. */
  get unit() {
    return parseFloat(getComputedStyle(document.documentElement).fontSize) / 16;
  }

  get fitting() {
    return Math.min(this.canvas.clientWidth / this.width, this.canvas.clientHeight / this.height, 1.15 * this.unit);
  }

  move(x, y, scale = this.scale, { glide = false } = {}) {
    const { clientWidth, clientHeight } = this.canvas;
    // Some of the picture always stays in sight.
    this.x = clamp(x, MARGIN * 2 - this.width * scale, clientWidth - MARGIN * 2);
    this.y = clamp(y, MARGIN * 2 - this.height * scale, clientHeight - MARGIN * 2);
    this.scale = scale;
    this.canvas.classList.toggle("gliding", glide);
    this.scene.style.transform = `translate(${this.x}px, ${this.y}px) scale(${scale})`;
    this.canvas.dispatchEvent(new Event("scroll"));
  }

  /** The picture's point in the middle, the scale and the canvas's size; nothing until the user moves it. */
  read() {
    if (!this.touched || this.scene.style.transform === this.opened) return [];
    const { clientWidth, clientHeight } = this.canvas;
    const middle = [(clientWidth / 2 - this.x) / this.scale, (clientHeight / 2 - this.y) / this.scale];
    const sizes = [this.scale, clientWidth, clientHeight].map((size) => size / this.unit);
    return [...middle, ...sizes].map((number) => Number(number.toFixed(4)));
  }

  /** A smaller canvas shows as much of the picture, as long as that can be read. */
  write([x, y, theirs, width, height]) {
    const { clientWidth, clientHeight } = this.canvas;
    const asMuch = theirs * Math.min(this.unit, clientWidth / width, clientHeight / height);
    const scale = Math.max(asMuch, Math.min(theirs, READABLE) * this.unit);
    this.touched = true;
    this.move(clientWidth / 2 - x * scale, clientHeight / 2 - y * scale, scale);
  }

  zoom(factor, x = this.canvas.clientWidth / 2, y = this.canvas.clientHeight / 2) {
    const scale = clamp(this.scale * factor, this.fitting / 2, LARGEST);
    const ratio = scale / this.scale;
    this.move(x - (x - this.x) * ratio, y - (y - this.y) * ratio, scale);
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
  reveal(block, options) {
    const { e: left, f: top } = block.transform.baseVal.consolidate().matrix;
    const { width, height } = block.querySelector(".body").getBBox();
    const along = (offset, start, size, room, whole) => {
      const from = offset + start * this.scale;
      if (from >= 0 && from + size * this.scale <= room) return offset;
      const wanted = Math.max(MARGIN, (room - size * this.scale) / 2) - start * this.scale;
      const slack = room - whole * this.scale;
      return slack > 0 ? slack / 2 : clamp(wanted, slack, 0);
    };
    const { clientWidth, clientHeight } = this.canvas;
    const x = along(this.x, left, width, clientWidth, this.width);
    this.move(x, along(this.y, top, height, clientHeight, this.height), this.scale, options);
  }
}

function followPointers(canvas, viewport) {
  const pointers = new Map();
  let travelled = 0;
  const inCanvas = (event) => {
    const { left, top } = canvas.getBoundingClientRect();
    return { x: event.clientX - left, y: event.clientY - top };
  };
  canvas.addEventListener("pointerdown", (event) => {
    if (!pointers.size) travelled = 0;
    if (event.button === 0) pointers.set(event.pointerId, inCanvas(event));
  });
  canvas.addEventListener("pointermove", (event) => {
    const before = pointers.get(event.pointerId);
    if (!before) return;
    const now = inCanvas(event);
    const other = [...pointers.values()].find((pointer) => pointer !== before);
    pointers.set(event.pointerId, now);
    travelled += Math.hypot(now.x - before.x, now.y - before.y);
    if (travelled < DRAG_THRESHOLD) return;
    canvas.setPointerCapture(event.pointerId); // which also keeps the drag from ending in a click on a block
    canvas.classList.add("dragging");
    const apart = (point) => Math.hypot(point.x - other.x, point.y - other.y) || 1;
    if (other) viewport.zoom(apart(now) / apart(before), other.x, other.y);
    else viewport.move(viewport.x + now.x - before.x, viewport.y + now.y - before.y);
  });
  for (const type of ["pointerup", "pointercancel", "pointerleave"]) {
    canvas.addEventListener(type, (event) => {
      pointers.delete(event.pointerId);
      canvas.classList.remove("dragging");
    });
  }
  const onWheel = (event) => {
    event.preventDefault();
    const { x, y } = inCanvas(event);
    const pixels = event.deltaY * (event.deltaMode ? 20 : 1) * (event.ctrlKey ? 5 : 1); // ctrl: a trackpad's pinch
    viewport.zoom(Math.exp(-clamp(pixels, -150, 150) / 500), x, y);
  };
  canvas.addEventListener("wheel", onWheel, { passive: false });
}

function followControls(canvas, viewport) {
  const pan = (x, y) => () => viewport.move(viewport.x + x * PAN_STEP, viewport.y + y * PAN_STEP);
  const zooms = { in: () => viewport.zoom(ZOOM_STEP), out: () => viewport.zoom(1 / ZOOM_STEP), fit: () => viewport.fit() };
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
  followPointers(canvas, viewport);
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
    const last = places.get(canvas.id);
    const stays = stillSuits(last);
    places.set(canvas.id, { shape, width: canvas.clientWidth, height: canvas.clientHeight, focus, viewport });
    if (!stays) return viewport.open(block);
    if (last.viewport === viewport) return;
    viewport.touched = last.viewport.touched;
    viewport.opened = last.viewport.opened;
    viewport.move(last.viewport.x, last.viewport.y, last.viewport.scale);
    if (block && focus !== last.focus) viewport.reveal(block, { glide: true });
  };
  place();
  const observer = new ResizeObserver(place);
  observer.observe(canvas);
  return () => observer.disconnect();
});
