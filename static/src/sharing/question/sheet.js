// A question on show (templates/tabs/question.html): the reader's answer, its verdict, and a tally.
// It asks nothing of a server, so that an exported file can use it too.
// An answer is {picked: [keys], typed: text}.

import { element } from "../../core/dom.js";

const SVG = "http://www.w3.org/2000/svg";

/** As in app/sharing/questions/question.py. */
const tidy = (text) => text.trim().split(/\s+/).join(" ");

function drawn(tag, attributes, ...children) {
  const made = document.createElementNS(SVG, tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

export class Sheet {
  /** `onChange` is called when the reader changes their answer. */
  constructor(root, onChange) {
    this.root = root;
    this.id = root.dataset.question;
    this.revealed = root.classList.contains("revealed");
    this.boxes = [...root.querySelectorAll(".choice input")];
    this.field = root.querySelector("textarea");
    this.answered = false;
    this.tally = null;
    root.addEventListener("input", () => (this.paint(), onChange()));
    root.querySelector(".canvas")?.addEventListener(
      "click",
      (event) => {
        const box = this.boxes.find(({ value }) => value === event.target.closest(".block")?.dataset.id);
        if (!box) return;
        event.stopPropagation();
        box.click();
      },
      { capture: true },
    );
    root.querySelector(".here")?.scrollIntoView({ block: "nearest" });
  }

  /** "solo", "follower", "presenter" or "projector". */
  set role(role) {
    this.root.dataset.role = role;
    for (const box of this.boxes) box.disabled = this.revealed || !["solo", "follower"].includes(role);
  }

  get role() {
    return this.root.dataset.role;
  }

  get answer() {
    return { picked: this.boxes.filter((box) => box.checked).map((box) => box.value), typed: this.field?.value ?? "" };
  }

  /** Null for none, which is not the same as choosing nothing. */
  set answer(answer) {
    this.answered = Boolean(answer);
    for (const box of this.boxes) box.checked = Boolean(answer?.picked.includes(box.value));
    if (this.field) this.field.value = answer?.typed ?? "";
    this.paint();
    if (this.revealed) this.say(...this.verdict());
  }

  say(text, kind = "") {
    Object.assign(this.root.querySelector("#question-verdict"), { textContent: text, className: kind });
  }

  verdict() {
    const right = this.boxes.filter((box) => box.parentElement.classList.contains("right"));
    const none = this.field || right.length ? "" : " The answer is: none of them.";
    if (!this.answered) return [(this.role === "follower" ? "You sent no answer." : "") + none];
    if (this.field) {
      return tidy(this.field.value) === tidy(this.root.querySelector(".printed").textContent) ? ["Right.", "good"] : ["Not quite.", "bad"];
    }
    if (right[0]?.type === "radio") return right[0].checked ? ["Right.", "good"] : ["Not quite.", "bad"];
    const missed = right.filter((box) => !box.checked).length;
    const extra = this.boxes.filter((box) => box.checked && !right.includes(box)).length;
    const faults = [missed && `${missed} missed`, extra && `${extra} too many`].filter(Boolean);
    return faults.length ? [`Not quite: ${faults.join(", ")}.${none}`, "bad"] : [`Right.${none}`, "good"];
  }

  showTally(tally) {
    this.tally = tally;
    const right = tally?.right ?? null;
    const words = tally ? `${tally.answered.toLocaleString("en")} answered${right === null ? "" : `, ${right.toLocaleString("en")} right`}` : "";
    this.root.querySelector("#question-count").textContent = words;
    const typed = Object.entries(this.field && tally ? tally.counts : {}).sort((a, b) => b[1] - a[1]);
    const items = typed.map(([text, count]) => {
      const item = element("li", { className: "choice" }, element("span", { className: "text" }, text || "(nothing)"), element("span", { className: "votes" }, count));
      item.style.setProperty("--share", count / tally.answered);
      item.classList.toggle("right", this.revealed && text === tidy(this.root.querySelector(".printed").textContent));
      return item;
    });
    this.root.querySelector(".typed-tally")?.replaceChildren(...items);
    this.paint();
  }

  paint() {
    for (const box of this.boxes) {
      const label = box.parentElement;
      const votes = this.tally?.counts[box.value] ?? 0;
      const share = votes && votes / this.tally.answered;
      label.querySelector(".votes").textContent = votes || "";
      label.style.setProperty("--share", share);
      const missed = this.answered && !box.checked && label.classList.contains("right");
      label.classList.toggle("missed", missed);
      label.querySelector(".fault").textContent = missed ? "missed" : "";
      const block = this.root.querySelector(`.canvas .block[data-id="${box.value}"]`);
      if (block) this.paintBlock(block, box, votes, share);
    }
  }

  /** A block has words as well as a colour. */
  paintBlock(block, box, votes, share) {
    const right = box.parentElement.classList.contains("right");
    const missed = box.parentElement.classList.contains("missed");
    const wrong = this.revealed && box.checked && !right;
    for (const [name, on] of Object.entries({ picked: box.checked, right, missed, wrong, voted: votes })) block.classList.toggle(name, Boolean(on));
    block.style.setProperty("--share", share);
    block.querySelector(".ballot")?.remove();
    const sign = missed ? "missed" : right ? "answer" : wrong ? "no" : box.checked ? "chosen" : "";
    const words = [sign, votes].filter(Boolean).join(" · ");
    if (!words) return;
    const pill = drawn("rect", { class: "pill", x: -6, y: -12, width: words.length * 7.2 + 12, height: 16, rx: 8 });
    block.append(drawn("g", { class: "ballot" }, pill, drawn("text", { y: 0 }, words)));
  }
}
