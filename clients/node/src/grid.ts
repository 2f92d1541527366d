// Typed arrays to grids, and back. Packed cells are little-endian, as on x86 and Arm.

import { status } from "@grpc/grpc-js";
import type { Grid, Grid__Output } from "../generated/gridsolve/v1/Grid.js";
import { GridsolveError } from "./errors.js";

// Each type's array, and what it holds where a cell is not reached.
const TYPES = [
  { name: "CELL_TYPE_UINT8", array: Uint8Array, mark: 2 ** 8 - 1 },
  { name: "CELL_TYPE_UINT16", array: Uint16Array, mark: 2 ** 16 - 1 },
  { name: "CELL_TYPE_UINT32", array: Uint32Array, mark: 2 ** 32 - 1 },
  { name: "CELL_TYPE_INT16", array: Int16Array, mark: 2 ** 15 - 1 },
  { name: "CELL_TYPE_INT32", array: Int32Array, mark: 2 ** 31 - 1 },
  { name: "CELL_TYPE_INT64", array: BigInt64Array, mark: 2 ** 63 },
  { name: "CELL_TYPE_FLOAT32", array: Float32Array, mark: Number.POSITIVE_INFINITY },
  { name: "CELL_TYPE_FLOAT64", array: Float64Array, mark: Number.POSITIVE_INFINITY },
] as const;

/** Cells, row by row. Those of a type that the contract lacks travel as doubles. */
export type Cells = ArrayLike<number> | BigInt64Array;

/** Makes a grid of the fastest form. It shares a typed array's memory until the call ends. */
export function pack(rows: number, cols: number, cells: Cells): Grid {
  const type = TYPES.find(({ array }) => cells instanceof array);
  if (!type) return pack(rows, cols, Float64Array.from(cells as ArrayLike<unknown>, asNumber));
  const { buffer, byteOffset, byteLength } = cells as Float64Array;
  const data = new Uint8Array(buffer, byteOffset, byteLength);
  return { rows, cols, packed: { cellType: type.name, data } };
}

function asNumber(cell: unknown, index: number): number {
  if (typeof cell === "number") return cell;
  const problem = `cell ${index} is ${String(cell).slice(0, 40)}, which is not a number`;
  throw new GridsolveError(status.INVALID_ARGUMENT, problem);
}

/** Returns the cells, row by row, of a grid that the server sent, such as `potentials`. */
export function unpack({ rows, cols, values, packed, sparse }: Grid__Output): Float64Array {
  if (sparse) {
    const cells = new Float64Array(rows * cols).fill(sparse.fill ?? 0);
    sparse.values.forEach((value, i) => {
      cells[Number(sparse.rowIndices[i]) * cols + Number(sparse.colIndices[i])] = value;
    });
    return cells;
  }
  if (!packed) return Float64Array.from(values);

  const type = TYPES.find(({ name }) => name === packed.cellType);
  if (!type || packed.data.length !== rows * cols * type.array.BYTES_PER_ELEMENT) {
    const problem = `cannot unpack ${rows} x ${cols} cells of ${packed.cellType}`;
    throw new GridsolveError(status.DATA_LOSS, problem);
  }
  // Received bytes may start at an address where a typed array cannot, so they are copied.
  const stored = new type.array(new Uint8Array(packed.data).buffer);
  if (stored instanceof BigInt64Array) return Float64Array.from(stored, Number);
  return stored instanceof Float64Array ? stored : new Float64Array(stored);
}

/** As `unpack`, with Infinity in place of an integer type's mark for "not reached". */
export function unpackDistances(grid: Grid__Output): Float64Array {
  const cells = unpack(grid);
  const mark = TYPES.find(({ name }) => name === grid.packed?.cellType)?.mark;
  for (let i = 0; i < cells.length; i++) {
    if (cells[i] === mark) cells[i] = Number.POSITIVE_INFINITY;
  }
  return cells;
}
