"use strict";
const { looks, lives, style, reels } = JSON.parse(document.getElementById("data").textContent);
const SMALLEST = 17; // pixels of a unit
const sprites = looks.map((look) => Object.assign(new Image(), { src: look.image }));

// What a reel shows at a frame. Going on from an earlier scene saves starting again.
function sceneAt(reel, frame, earlier) {
  const scene = earlier?.frame <= frame ? earlier : { next: 0, marks: new Map(), cells: new Map(), values: new Map() };
  for (; reel.shots[scene.next]?.[0] <= frame; scene.next++) {
    const [, marks, cells, values] = reel.shots[scene.next];
    for (const [id, mark] of Object.entries(marks)) {
      const [look, x, y, faint, bars, stock] = mark ?? [];
      mark ? scene.marks.set(id, { id, look, x, y, faint, bars, stock }) : scene.marks.delete(id);
    }
    for (const cell of cells) scene.cells.set(`${cell[0]} ${cell[1]}`, cell);
    for (const [name, value] of Object.entries(values)) scene.values.set(name, value);
  }
  return Object.assign(scene, { frame });
}

const canFollow = (reel) => reel.follows !== null && Math.max(...reel.view.slice(2)) > 2 * style.span[0];

// Sizes are in the page's pixels, so that text is as large on a narrow screen.
function paint(canvas, reel, scene, orders, follow) {
  const centre = follow && scene.marks.get(reel.follows);
  const near = (at, axis) => Math.max(reel.view[axis], Math.min(at - (style.span[axis] >> 1), reel.view[axis] + reel.view[axis + 2] - style.span[axis]));
  const [left, top, width, height] = centre ? [near(centre.x, 0), near(centre.y, 1), ...style.span] : reel.view;
  const fit = Math.min(canvas.parentElement.clientWidth / width, Math.max(300, 0.6 * innerHeight) / height);
  const scale = reel.grid && fit > 1 ? Math.min(64, Math.floor(fit)) : fit;
  const [across, down] = [width * scale, height * scale];
  [canvas.width, canvas.height] = [across * devicePixelRatio, down * devicePixelRatio];
  canvas.style.width = `${across}px`;
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.imageSmoothingQuality = "high";
  const middle = reel.grid ? 0.5 : 0;
  const place = ({ x, y }) => [(x + middle - left) * scale, (y + middle - top) * scale];
  const stage = { pen, place, scale, across, down };
  paintGround(stage, reel, scene);
  if (reel.fog && across >= 1 && down >= 1) paintFog(stage, scene);
  paintOrders(stage, scene, orders);
  const sideOf = (mark) => Math.max(reel.grid ? 0 : SMALLEST, looks[mark.look].size * scale);
  const marks = [...scene.marks.values()].sort((a, b) => sideOf(b) - sideOf(a));
  for (const mark of marks) paintMark(stage, mark, sideOf(mark));
  paintLabels(stage, marks, sideOf, !scene.cells.size || reel.orders.some((order) => order.actor));
}

function paintGround({ pen, place, scale, across, down }, reel, scene) {
  pen.fillStyle = scene.cells.size ? style.fog : style.ground;
  pen.fillRect(0, 0, across, down);
  for (const [x, y, look] of scene.cells.values()) {
    pen.drawImage(sprites[look], ...place({ x: x - 0.5, y: y - 0.5 }), scale, scale);
  }
  if (!reel.grid || scale < 6) return;
  pen.fillStyle = "#00000020";
  for (let x = 0; x < across; x += scale) pen.fillRect(x, 0, 1, down);
  for (let y = 0; y < down; y += scale) pen.fillRect(0, y, across, 1);
}

// Terrain that is known shows through.
function paintFog({ pen, place, scale, across, down }, scene) {
  const veil = new OffscreenCanvas(across, down).getContext("2d");
  veil.fillStyle = style.fog;
  veil.fillRect(0, 0, across, down);
  veil.globalCompositeOperation = "destination-out";
  for (const mark of scene.marks.values()) {
    veil.beginPath();
    veil.arc(...place(mark), looks[mark.look].sight * scale, 0, 2 * Math.PI);
    veil.fill();
  }
  pen.globalAlpha = scene.cells.size ? style.veil : 1;
  pen.drawImage(veil.canvas, 0, 0);
  pen.globalAlpha = 1;
}

function paintOrders({ pen, place }, scene, orders) {
  pen.strokeStyle = "#5b84f0";
  pen.setLineDash([6, 5]);
  for (const { actor, target, point } of orders) {
    const [from, to] = [scene.marks.get(actor), point ? { x: point[0], y: point[1] } : scene.marks.get(target)];
    if (!from || !to) continue;
    pen.beginPath();
    pen.moveTo(...place(from));
    pen.lineTo(...place(to));
    pen.stroke();
  }
  pen.setLineDash([]);
}

function paintMark({ pen, place }, mark, side) {
  const [x, y] = place(mark).map((middle) => middle - side / 2);
  pen.globalAlpha = mark.faint ? 0.45 : 1;
  pen.drawImage(sprites[mark.look], x, y, side, side);
  pen.globalAlpha = 1;
  mark.bars.forEach((percent, at) => {
    if (percent < 0 || (at === 0 && percent === 100)) return;
    pen.fillStyle = "#c9ced6";
    pen.fillRect(x, Math.max(0, y - 3 - 4 * at), side, 3);
    pen.fillStyle = style.bars[at % 2];
    pen.fillRect(x, Math.max(0, y - 3 - 4 * at), (side * percent) / 100, 3);
  });
}

// A label goes to the first side of its unit that is free, and is left out if none is.
function paintLabels({ pen, place, across, down }, marks, sideOf, named) {
  const boxOf = (mark) => [...place(mark).map((middle) => middle - sideOf(mark) / 2), sideOf(mark), sideOf(mark)];
  const taken = marks.map(boxOf);
  const meets = ([x, y, w, h], [a, b, c, d]) => x < a + c && a < x + w && y < b + d && b < y + h;
  const isFree = ([x, y, w, h], own) =>
    x >= 0 && y >= 0 && x + w <= across && y + h <= down && !taken.some((box) => box !== own && meets([x, y, w, h], box));
  Object.assign(pen, { font: "12px system-ui", textBaseline: "top" });
  const write = (text, spots, own) => {
    const width = pen.measureText(text).width;
    const box = spots(width).map((spot) => [...spot, width, 12]).find((each) => isFree(each, own));
    if (!box) return;
    taken.push(box);
    pen.fillStyle = "#ffffffe0";
    pen.fillRect(box[0] - 1, box[1] - 1, width + 2, 13);
    pen.fillStyle = "#1d2430";
    pen.fillText(text, box[0], box[1]);
  };
  marks.forEach((mark, at) => {
    const [x, y, side] = taken[at];
    const beside = (w) => [[x + (side - w) / 2, y + side + 1], [x + side + 2, y + side / 2 - 6], [x - w - 2, y + side / 2 - 6]];
    const [corner, isRoomy] = [(w) => [x + side - w - 1, y + side - 12], side > 36];
    if (mark.stock) write(`×${mark.stock}`, (w) => (isRoomy ? [corner(w)] : [...beside(w), corner(w)]), taken[at]);
    if (named && isRoomy) write(mark.id, () => [[x + 1, y + 1]], taken[at]);
    else if (named && !mark.stock) write(mark.id, beside);
  });
}
