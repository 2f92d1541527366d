// Asks where a town's next fire station should go: npm start [HOST:PORT]

import { Client, type GridsolveError, pack } from "gridsolve-client";

const client = new Client(process.argv[2]);

const people = Uint16Array.of(5, 0, 0, 0, 0, 0, 0, 20, 0, 0, 40, 30);
const { sites, distances } = await client.computeCoverage(
  { weights: pack(3, 4, people), stations: [{ row: 0, col: 0 }], siting: { count: 1, radius: 1 } },
  { onProgress: (done) => console.error(`coverage ${Math.round(100 * done)}%`) },
);
const site = sites?.positions[0];
console.log(`build at ${site?.row},${site?.col} to serve ${sites?.after}`);
console.log(`distances: [${distances.join(" ")}]`);

await client
  .spreadStones({ stones: pack(1, 2, [1, -4]) })
  .catch((refusal: GridsolveError) => console.log(`refused: ${refusal.field}`));
client.close();
