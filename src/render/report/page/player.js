// One recorded run: the buttons that move through it, its story and its timeline.

class Player {
  constructor(dt, onFrame) {
    Object.assign(this, { dt, onFrame });
    const go = (frame) => {
      this.pause();
      this.seek(frame);
    };
    const step = (id, label, sign, by) => el("button", { id, "aria-label": label, title: label, click: () => go(this.frame + by) }, sign);
    this.slider = el("input", { id: "time", type: "range", "aria-label": "Time", input: () => go(this.slider.valueAsNumber) });
    this.button = el("button", { id: "play", click: () => (this.timer ? this.pause() : this.play()) }, "Play");
    this.toViolation = el("button", { id: "violation", click: () => go(this.run.ticks.indexOf(this.run.broken)) }, "✗ To the violation");
    this.clock = el("span", { id: "clock" });
    this.zoom = el("input", { id: "zoom", type: "checkbox", change: () => this.showFrames(this.frame) });
    this.zoomLabel = el("label.note", this.zoom, " Only the ticks near the violation, every one");
    this.detour = el("div", { id: "detour", role: "status" });
    this.story = el("p", { id: "story", "aria-live": "polite" });
    this.timeline = new Timeline(dt, go);
    this.events = el("div", { id: "events" });
    this.repetition = el("div", { id: "repetition" });
    const buttons = el("div.buttons", step("back", "Step back", "‹", -1), this.button, step("forward", "Step forward", "›", 1), this.slider);
    this.transport = el("div.transport", buttons, el("div.now", this.clock, this.toViolation));
    this.element = el("div.player", this.transport, this.detour, this.story, this.zoomLabel, this.timeline.element, this.events, this.repetition);
  }

  /** A witness opens at the tick that breaks the claim. `picked` is the cell that was asked for, if the run is not its own. */
  load(view, root, run, picked) {
    Object.assign(this, { view, root, run });
    this.pause();
    fill(this.detour, picked && detourOf(view, run, picked));
    fill(this.story, storyOf(view, run, this.dt));
    fill(this.repetition, repetitionOf(view, run));
    this.toViolation.hidden = run.broken == null;
    this.zoomLabel.hidden = run.broken == null || !isThinned(run);
    this.zoom.checked = false;
    this.showFrames(run.isWitness ? run.ticks.indexOf(run.broken) : 0);
  }

  /** Shows the whole run, or the ticks about the violation of which none is left out. */
  showFrames(frame) {
    const { ticks, broken } = this.run;
    const at = ticks.indexOf(broken);
    const isShown = (tick, frame) => !this.zoom.checked || tick - broken === frame - at;
    [this.slider.min, this.slider.max] = [ticks.findIndex(isShown), ticks.findLastIndex(isShown)];
    this.timeline.load(this.view, this.root, new TimeAxis(this.run, Number(this.slider.min), Number(this.slider.max)));
    this.seek(frame);
  }

  seek(frame) {
    this.slider.value = frame;
    this.frame = this.slider.valueAsNumber;
    const [tick, acting] = [this.run.ticks[this.frame], this.timeline.seek(this.frame)];
    const isBroken = tick === this.run.broken;
    const time = `${seconds(tick * this.dt)}, tick ${count(tick)}`;
    fill(this.clock, el("b", time), isBroken ? " · ✗ the claim is broken here" : acting.length > 0 && ` · acting: ${acting.join(" + ")}`);
    fill(this.events, this.run.isWitness && eventsAt(this.view.witness, tick));
    this.transport.classList.toggle("broken", isBroken);
    this.slider.setAttribute("aria-valuetext", this.clock.textContent);
    this.onFrame(this.frame);
  }

  /** Plays to the end, but stops at a violation on the way. */
  play() {
    const isAtEnd = () => this.slider.value === this.slider.max;
    this.seek(isAtEnd() ? 0 : this.frame);
    const step = () => {
      this.seek(this.frame + 1);
      if (isAtEnd() || this.run.ticks[this.frame] === this.run.broken) this.pause();
    };
    this.timer = setInterval(step, Math.min(Math.max(6000 / this.timeline.axis.frames.length, 30), 400));
    this.button.textContent = "Pause";
  }

  pause() {
    clearInterval(this.timer);
    this.timer = null;
    this.button.textContent = "Play";
  }
}

