// A game of patience as an agent, in JavaScript. docs/your-game.md explains it.
const net = require("net"), readline = require("readline");

const entity = (name, type) => ({name, kind: "entity", type});
const schema = {
  game: "patience",
  types: [{name: "card"}, {name: "cell"}, {name: "home"}],
  attributes: [
    {name: "rank", kind: "number", settable: true},
    {name: "suit", kind: "name", settable: true},
    {name: "base", kind: "entity", settable: true},  // what a card lies on
    {name: "free", kind: "flag", settable: true},
  ],
  commands: [
    {name: "stack", parameters: [entity("card", "card"), entity("other", "card")]},
    {name: "park", parameters: [entity("card", "card"), entity("cell", "cell")]},
    {name: "play", parameters: [entity("card", "card"), entity("home", "home")]},
  ],
};

// The rules, as [entity, attribute, value]. Drillmaster never sees them.
function effects(name, card, to) {
  const allowed = card.free && {
    stack: to.free && to.rank === card.rank + 1 && to.suit !== card.suit,
    park: to.free,
    play: to.rank === card.rank - 1 && to.suit === card.suit,
  }[name];
  if (!allowed) return [];
  const last = name === "play" ? [[card.id, "free", 0], [to.id, "rank", card.rank]] : [[to.id, "free", 0]];
  return [[card.base, "free", 1], [card.id, "base", to.id], ...last];
}

function check(name, known) {
  if (!known.some((each) => each.name === name)) throw new Error(`unknown name ${name}`);
}

function game() {
  let things = {}, frame = 0, orders = [];
  const observe = () => ({op: "view", frame, entities: Object.values(things)});
  return {
    hello: () => ({op: "welcome", version: 1, schema}),
    load({scenario: {units = []}}) {
      units.forEach((unit) => check(unit.type, schema.types));
      [things, frame, orders] = [Object.fromEntries(units.map((unit) => [unit.id, unit])), 0, []];
      return observe();
    },
    observe,
    query: ({entity, attribute}) => ({op: "answer", value: things[entity]?.[attribute] ?? null}),
    order({commands = []}) {
      commands.forEach(([name]) => check(name, schema.commands));
      orders.push(...commands);
      return {op: "ordered"};
    },
    run() {
      frame += 1;
      const changes = [];
      for (const [name, card, to] of orders.splice(0)) {
        for (const [id, attribute, value] of effects(name, things[card], things[to])) {
          things[id][attribute] = value;
          changes.push([frame, id, attribute, value]);
        }
      }
      return {op: "frames", frame, changes};
    },
  };
}

const server = net.createServer((socket) => {
  const requests = game();
  readline.createInterface(socket).on("line", (line) => {
    let reply;
    try {
      const request = JSON.parse(line);
      reply = requests[request.op](request);
    } catch (fault) {
      reply = {op: "error", kind: "input", message: fault.message};
    }
    socket.write(JSON.stringify(reply) + "\n");
  }).on("error", () => socket.destroy());
});
server.listen(process.argv[2] ?? 7000, "127.0.0.1", () => console.log(`127.0.0.1:${server.address().port}`));
