"use strict";
const { scene, replays } = JSON.parse(document.getElementById("data").textContent);
const role = scene.role;

function entitiesAt(replay, frame) {
  const entities = new Map(replay.entities.map((entity) => [entity.id, { ...entity }]));
  for (const [when, id, attribute, value] of replay.changes) {
    if (when > frame) continue;
    if (!entities.has(id)) entities.set(id, { id });
    entities.get(id)[attribute] = value;
  }
  return entities;
}

function colourOf(entity) {
  const owner = entity[role.owner];
  if (owner === scene.player) return "#1d4ed8";
  return scene.rivals.includes(owner) ? "#c2410c" : "#6b7f6b";
}

function draw(canvas, replay, entities, orders) {
  const pen = canvas.getContext("2d");
  const scale = canvas.width / replay.size[0];
  const shift = replay.size[0] <= 256 ? 0.5 : 0; // on a grid, a unit stands in the middle of its cell
  const place = (x, y) => [(x + shift) * scale, (y + shift) * scale];
  const at = (entity) => place(entity[role.x], entity[role.y]);
  pen.clearRect(0, 0, canvas.width, canvas.height);
  pen.font = "14px system-ui";
  pen.textAlign = "center";
  for (const order of orders) {
    const [actor, target] = [entities.get(order.actor), entities.get(order.entity)];
    if (!actor || !(target || "x" in order)) continue;
    pen.strokeStyle = "#1d4ed877";
    pen.setLineDash([6, 5]);
    pen.beginPath();
    pen.moveTo(...at(actor));
    pen.lineTo(...(target ? at(target) : place(order.x, order.y)));
    pen.stroke();
  }
  for (const entity of entities.values()) {
    if (!(role.x in entity)) continue;
    const values = { ...scene.types[entity.type], ...entity };
    const [x, y] = at(entity);
    const radius = Math.max(4, 0.8 * (values[role.radius] ?? 0.5) * scale);
    const dead = values[role.existence] === 0;
    pen.globalAlpha = dead ? 0.15 : values[role.visible] === 0 || values[role.ready] === 0 ? 0.5 : 1;
    pen.fillStyle = colourOf(entity);
    pen.beginPath();
    pen.arc(x, y, radius, 0, 2 * Math.PI);
    pen.fill();
    if (dead) continue;
    const neutral = pen.fillStyle === "#6b7f6b";
    if (values[scene.limit] && !neutral) {
      const width = Math.max(22, 2 * radius);
      pen.fillStyle = "#c9ced6";
      pen.fillRect(x - width / 2, y - radius - 7, width, 4);
      pen.fillStyle = "#13795b";
      pen.fillRect(x - width / 2, y - radius - 7, (width * values[role.life]) / values[scene.limit], 4);
    }
    pen.fillStyle = "#1d2430";
    const life = role.life in values && !neutral ? ` (${values[role.life]})` : "";
    const label = entities.size <= 12 ? `${entity.id} ${entity.type}${life}` : `${entity.id}`;
    const half = pen.measureText(label).width / 2;
    const below = Math.min(y + radius + 15, canvas.height - 4);
    if (entities.size <= 40) pen.fillText(label, Math.min(Math.max(x, half), canvas.width - half), below);
  }
  pen.globalAlpha = 1;
}

function describe(entity) {
  const pairs = Object.entries(entity).filter(([name]) => name !== "id");
  return `${entity.id}: ${pairs.map((pair) => pair.join(" ")).join(", ")}`;
}

function makePlayer(element) {
  const [canvas, button, slider, output, status] = ["canvas", "button", "input", "output", ".status"].map((s) => element.querySelector(s));
  let replay, timer;

  function show(frame) {
    slider.value = frame;
    const entities = entitiesAt(replay, frame);
    const orders = replay.orders.filter((order) => order.from <= frame && frame <= order.to);
    const unplaced = [...entities.values()].filter((entity) => !(role.x in entity));
    output.textContent = `frame ${frame} of ${replay.frames}`;
    status.textContent = [...orders.slice(-4).map((order) => order.text), ...unplaced.map(describe)].join(" · ");
    if (!canvas.hidden) draw(canvas, replay, entities, orders);
  }

  function pause() {
    timer = clearInterval(timer);
    button.textContent = "Play";
  }

  function play() {
    if (+slider.value >= replay.frames) show(0);
    button.textContent = "Pause";
    timer = setInterval(() => {
      show(Math.min(replay.frames, +slider.value + Math.ceil(replay.frames / 200)));
      if (+slider.value >= replay.frames) pause();
    }, 30);
  }

  function load(id) {
    replay = replays[id];
    pause();
    slider.max = replay.frames;
    canvas.hidden = !replay.size.length;
    canvas.height = (canvas.width * replay.size[1]) / replay.size[0];
    show(0);
  }

  button.onclick = () => (timer ? pause() : play());
  slider.oninput = () => show(+slider.value);
  return { load, show, pause };
}

const dialog = document.querySelector("dialog");
if (dialog) {
  const player = makePlayer(dialog.querySelector(".player"));
  dialog.onclose = player.pause;
  for (const link of document.querySelectorAll("[data-replay]")) {
    link.onclick = () => {
      dialog.querySelector("b").textContent = replays[link.dataset.replay].title;
      player.load(link.dataset.replay);
      dialog.showModal();
    };
  }
}

for (const game of document.querySelectorAll(".game")) {
  const element = game.querySelector(".player");
  const player = makePlayer(element);
  player.load(element.dataset.shows);
  for (const link of game.querySelectorAll("[data-frame]")) link.onclick = () => player.show(+link.dataset.frame);
}

const filters = document.getElementById("filters");
if (filters) {
  const events = [...document.querySelectorAll(".event")];
  filters.onsubmit = () => false;
  filters.oninput = () => {
    const { command, kind, stage, text } = Object.fromEntries(new FormData(filters));
    for (const event of events) {
      event.hidden =
        (command && event.dataset.command !== command) ||
        (kind && event.dataset.kind !== kind) ||
        (stage && !JSON.parse(event.dataset.stages).includes(stage)) ||
        !event.textContent.toLowerCase().includes(text.toLowerCase());
    }
    for (const section of document.querySelectorAll(".command")) section.hidden = !section.querySelector(".event:not([hidden])");
    filters.querySelector("output").textContent = `${events.filter((event) => !event.hidden).length} of ${events.length}`;
  };
  // A link to an event must not end on one that a filter hides.
  for (const link of document.querySelectorAll(".graph a[href]")) link.onclick = () => (filters.reset(), filters.oninput());
}
