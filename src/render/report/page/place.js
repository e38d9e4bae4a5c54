// Keeps the reader's place across links, Back and reload. A browser cannot, since the page is built after it has loaded.
//
// The address names a section, or `maps/VIEW/LAYER/RUN/FRAME`. Each entry of the history also holds the scroll
// position, the explorer's choices and what is unfolded.

class Place {
  constructor(explorer) {
    this.explorer = explorer;
    this.folds = [...document.querySelectorAll("details")].filter((fold) => !fold.closest("#maps"));
    history.scrollRestoration = "manual";
    this.restore();
    addEventListener("popstate", () => this.restore());
    addEventListener("click", (event) => this.follow(event));
    addEventListener("beforeunload", () => this.remember());
    addEventListener("scroll", () => this.rememberSoon());
    addEventListener("toggle", () => this.rememberSoon(), true);
    if (explorer) explorer.onChange = () => this.rememberSoon(true);
  }

  follow(event) {
    const address = event.target.closest("a[href^='#']")?.getAttribute("href");
    if (!address || event.ctrlKey || event.metaKey || event.shiftKey) return;
    // In a notebook's frame, the browser would take the link for one to the notebook.
    event.preventDefault();
    this.remember();
    this.write("pushState", null, address);
    this.goTo(address)?.focus({ preventScroll: true });
    this.remember();
  }

  /** Returns the element that the keyboard should go on from. */
  goTo(address) {
    const [id, ...choices] = address.slice(1).split("/");
    if (id === "maps" && choices.length && this.explorer) {
      const { element, claim, player } = this.explorer;
      this.explorer.show(choices);
      element.scrollIntoView();
      if (player.story.getBoundingClientRect().bottom > innerHeight) claim.scrollIntoView();
      player.story.scrollIntoView({ block: "nearest" });
      return player.slider;
    }
    const target = document.getElementById(id);
    target?.scrollIntoView();
    return target?.querySelector("h2, h3");
  }

  restore() {
    const { scroll, choices, open } = history.state ?? {};
    if (scroll == null) this.goTo(location.hash);
    else {
      this.folds.forEach((fold, at) => (fold.open = open[at]));
      if (String(choices) !== String(this.explorer?.choices())) this.explorer?.show(choices ?? []);
      scrollTo(0, scroll);
    }
    this.hasChosen = false;
  }

  /** Browsers refuse a page that writes to the history too often. */
  rememberSoon(hasChosen) {
    this.hasChosen ||= hasChosen;
    this.timer ??= setTimeout(() => this.remember(), 350);
  }

  remember() {
    const choices = this.explorer?.choices();
    const state = { scroll: scrollY, choices, open: this.folds.map((fold) => fold.open) };
    this.write("replaceState", state, this.hasChosen ? `#maps/${choices.join("/")}` : undefined);
    clearTimeout(this.timer);
    Object.assign(this, { timer: null, hasChosen: false });
  }

  /** A sandboxed frame may have no history, and the page works without. */
  write(method, state, address) {
    try {
      history[method](state, "", address);
    } catch (error) {
      if (error.name !== "SecurityError") throw error;
    }
  }
}

