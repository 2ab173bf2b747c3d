const SECONDS = 12; // that a replay takes at its usual speed, within these frames a second:
const [SLOWEST, QUICKEST_IN_TURNS] = [3, 12];

function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

const hasUnseen = (reel) => reel.shots[0][2].length < reel.view[2] * reel.view[3];

function legendOf(reel) {
  const marks = reel.shots.flatMap(([, each]) => Object.values(each).filter(Boolean));
  const cells = reel.shots.flatMap(([, , each]) => each.map((cell) => cell[2]));
  const used = new Map([...new Set([...marks.map((mark) => mark[0]), ...cells])].map((at) => [looks[at].caption, looks[at]]));
  const swatch = (colour, className) => make("i", { className, style: `background:${colour}` });
  const bars = lives.map((life, at) => marks.some((mark) => mark[4][at] >= 0) && [swatch(style.bars[at % 2], "bar"), life]);
  const entries = [
    ...[...used.values()].map((look) => [make("img", { src: look.image, alt: "" }), look.caption]),
    ...bars,
    cells.length && hasUnseen(reel) && [swatch(style.fog), "not seen yet"],
    reel.fog && [swatch(`${style.fog};opacity:${cells.length ? style.veil : 1}`), "out of sight"],
    marks.some((mark) => mark[3]) && ["faint: unfinished, or as last seen"],
    marks.some((mark) => mark[5]) && ["×5: the stock that it holds"],
    reel.orders.some((order) => order.actor && (order.target || order.point)) && ["dashes: an order"],
  ];
  return reel.view.length ? entries.filter(Boolean).map((parts) => make("li", {}, ...parts)) : [];
}

function makePlayer(element, onshow) {
  const find = (selector) => element.querySelector(selector);
  const [canvas, button, slider, speed, whole] = ["canvas", ".play", "[type=range]", ".speed", ".whole input"].map(find);
  let reel, scene, request, rows = [];

  function show(frame) {
    slider.value = frame;
    scene = sceneAt(reel, frame, scene);
    const orders = reel.orders.filter(({ start, end }) => start <= frame && (frame < end || frame === start));
    const more = orders.length > 4 ? [`and ${orders.length - 4} more`] : [];
    find("output").textContent = `frame ${frame} of ${reel.frames}`;
    find(".status").textContent = orders.length ? ["Orders:", ...orders.slice(-4).map((order) => order.text), ...more].join(" ") : "No orders";
    find(".values").replaceChildren(...[...scene.values].filter(([, value]) => value).map(([name, value]) => make("li", { className: name === value ? "flag" : "" }, value)));
    rows.forEach((row, at) => (row.className = reel.rows[at][0] === frame ? "now" : ""));
    const [current, box] = [find(".now"), find(".changes .scroll")];
    if (current) box.scrollTop = current.offsetTop - 60;
    onshow?.(orders);
    if (reel.view.length) paint(canvas, reel, scene, orders, canFollow(reel) && !whole.checked);
  }

  function pause() {
    request = cancelAnimationFrame(request);
    button.textContent = "Play";
  }

  function play() {
    const most = scene.cells.size && reel.orders.every(({ start, end }) => end - start <= 1) ? QUICKEST_IN_TURNS : Infinity;
    const usual = Math.min(most, Math.max(SLOWEST, reel.frames / SECONDS));
    let [frame, before] = [+slider.value < reel.frames ? +slider.value : 0, undefined];
    button.textContent = "Pause";
    request = requestAnimationFrame(function tick(now) {
      frame = Math.min(reel.frames, frame + ((now - (before ?? now)) / 1000) * usual * speed.value);
      before = now;
      if (Math.floor(frame) !== scene.frame) show(Math.floor(frame));
      frame < reel.frames ? (request = requestAnimationFrame(tick)) : pause();
    });
  }

  function load(id) {
    [reel, scene] = [reels[id], undefined];
    rows = reel.rows.map((cells) => make("tr", {}, ...cells.map((cell) => make("td", {}, cell))));
    slider.max = reel.frames;
    canvas.hidden = !reel.view.length;
    find(".whole").hidden = !canFollow(reel);
    find(".legend").replaceChildren(...legendOf(reel));
    find(".changes").hidden = reel.view.length && !rows.length;
    find("tbody").replaceChildren(...(rows.length ? rows : [make("tr", {}, make("td", { colSpan: 4 }, "Nothing changed."))]));
    find(".cut").hidden = !reel.is_cut;
    find(".start").hidden = !reel.start.length;
    find(".start code").textContent = reel.start.join(" ");
    seek(0);
  }

  const seek = (frame) => (pause(), show(frame));
  const repaint = () => reel && show(+slider.value);
  button.onclick = () => (request ? pause() : play());
  slider.oninput = () => seek(+slider.value);
  whole.onchange = repaint;
  addEventListener("resize", repaint);
  Promise.all(sprites.map((sprite) => sprite.decode())).then(repaint);
  return { load, seek, pause };
}

const dialog = document.querySelector("dialog");
if (dialog) {
  const player = makePlayer(dialog.querySelector(".player"));
  dialog.onclose = player.pause;
  for (const link of document.querySelectorAll("[data-replay]")) {
    link.onclick = () => {
      dialog.querySelector("b").textContent = reels[link.dataset.replay].title;
      dialog.showModal();
      player.load(link.dataset.replay);
    };
  }
}

for (const game of document.querySelectorAll(".game")) {
  const element = game.querySelector(".player");
  const list = game.querySelector(".timeline");
  const buttons = new Map(reels[game.id].orders.map((order) => {
    const onclick = () => player.seek(order.start);
    return [order, list.appendChild(make("button", { type: "button", onclick }, make("span", { className: "quiet" }, order.start), make("code", {}, order.text)))];
  }));
  const player = makePlayer(element, (orders) => {
    list.querySelectorAll(".now").forEach((button) => (button.className = ""));
    orders.forEach((order) => (buttons.get(order).className = "now"));
    if (orders.length && !list.matches(":hover")) list.scrollTop = buttons.get(orders.at(-1)).offsetTop - list.clientHeight / 2;
  });
  player.load(game.id);
  for (const link of game.querySelectorAll("[data-frame]")) {
    link.onclick = () => (player.seek(+link.dataset.frame), element.scrollIntoView({ block: "nearest" }));
  }
}

// A graph shrinks to fit. Where that makes it hard to read, it can be had in full.
for (const zoom of document.querySelectorAll(".zoom")) {
  const frame = zoom.nextElementSibling;
  new ResizeObserver(() => (zoom.hidden = frame.clientWidth > 0.85 * frame.firstChild.viewBox.baseVal.width)).observe(frame);
}
