package io.gridsolve;

import com.google.protobuf.UnsafeByteOperations;
import io.gridsolve.v1.CellType;
import io.gridsolve.v1.Grid;
import io.gridsolve.v1.PackedCells;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.function.Consumer;
import java.util.function.DoubleSupplier;

/** Copies arrays, row by row, into grids of the fastest form, and back. */
public final class Grids {
  private Grids() {}

  /** Packs bytes, which count as unsigned: from 0 to 255. */
  public static Grid pack(int rows, int cols, byte[] cells) {
    return pack(rows, cols, CellType.CELL_TYPE_UINT8, cells.length, to -> to.slice().put(cells));
  }

  /** Packs signed 16-bit cells. */
  public static Grid pack(int rows, int cols, short[] cells) {
    long bytes = 2L * cells.length;
    return pack(rows, cols, CellType.CELL_TYPE_INT16, bytes, to -> to.asShortBuffer().put(cells));
  }

  /** Packs 32-bit cells. */
  public static Grid pack(int rows, int cols, int[] cells) {
    long bytes = 4L * cells.length;
    return pack(rows, cols, CellType.CELL_TYPE_INT32, bytes, to -> to.asIntBuffer().put(cells));
  }

  /** Packs 64-bit cells. */
  public static Grid pack(int rows, int cols, long[] cells) {
    long bytes = 8L * cells.length;
    return pack(rows, cols, CellType.CELL_TYPE_INT64, bytes, to -> to.asLongBuffer().put(cells));
  }

  /** Packs single-precision cells. */
  public static Grid pack(int rows, int cols, float[] cells) {
    long bytes = 4L * cells.length;
    return pack(rows, cols, CellType.CELL_TYPE_FLOAT32, bytes, to -> to.asFloatBuffer().put(cells));
  }

  /** Packs double-precision cells. */
  public static Grid pack(int rows, int cols, double[] cells) {
    long size = 8L * cells.length;
    return pack(rows, cols, CellType.CELL_TYPE_FLOAT64, size, to -> to.asDoubleBuffer().put(cells));
  }

  private static Grid pack(
      int rows, int cols, CellType type, long bytes, Consumer<ByteBuffer> fill) {
    if (bytes > Integer.MAX_VALUE) {
      throw new IllegalArgumentException("a grid of " + bytes + " bytes does not fit a message");
    }
    var buffer = ByteBuffer.allocate((int) bytes).order(ByteOrder.LITTLE_ENDIAN);
    fill.accept(buffer);
    // Nothing else holds the buffer, so it cannot change under the message.
    var data = UnsafeByteOperations.unsafeWrap(buffer.array());
    var packed = PackedCells.newBuilder().setCellType(type).setData(data);
    return Grid.newBuilder().setRows(rows).setCols(cols).setPacked(packed).build();
  }

  /** Returns the cells of a grid that the server sent, such as {@code potentials}. */
  public static double[] unpack(Grid grid) {
    double[] cells = new double[Math.multiplyExact(grid.getRows(), grid.getCols())];
    if (grid.hasSparse()) {
      var sparse = grid.getSparse();
      Arrays.fill(cells, sparse.getFill());
      for (int i = 0; i < sparse.getValuesCount(); i++) {
        int cell = sparse.getRowIndices(i) * grid.getCols() + sparse.getColIndices(i);
        cells[cell] = sparse.getValues(i);
      }
    } else if (grid.hasPacked()) {
      DoubleSupplier next = reader(grid.getPacked());
      Arrays.setAll(cells, cell -> next.getAsDouble());
    } else {
      Arrays.setAll(cells, grid::getValues);
    }
    return cells;
  }

  /** As {@link #unpack}, with infinity in place of an integer type's mark for "not reached". */
  static double[] unpackDistances(Grid grid) {
    double[] cells = unpack(grid);
    double mark = notReached(grid.getPacked().getCellType());
    Arrays.setAll(cells, cell -> cells[cell] == mark ? Double.POSITIVE_INFINITY : cells[cell]);
    return cells;
  }

  private static DoubleSupplier reader(PackedCells packed) {
    var data = packed.getData().asReadOnlyByteBuffer().order(ByteOrder.LITTLE_ENDIAN);
    return switch (packed.getCellType()) {
      case CELL_TYPE_UINT8 -> () -> Byte.toUnsignedInt(data.get());
      case CELL_TYPE_UINT16 -> () -> Short.toUnsignedInt(data.getShort());
      case CELL_TYPE_UINT32 -> () -> Integer.toUnsignedLong(data.getInt());
      case CELL_TYPE_INT16 -> data::getShort;
      case CELL_TYPE_INT32 -> data::getInt;
      case CELL_TYPE_INT64 -> data::getLong;
      case CELL_TYPE_FLOAT32 -> data::getFloat;
      case CELL_TYPE_FLOAT64 -> data::getDouble;
      default -> throw new IllegalArgumentException("cannot unpack " + packed.getCellType());
    };
  }

  private static double notReached(CellType type) {
    return switch (type) {
      case CELL_TYPE_UINT8 -> 0xff;
      case CELL_TYPE_UINT16 -> 0xffff;
      case CELL_TYPE_UINT32 -> 0xffff_ffffL;
      case CELL_TYPE_INT16 -> Short.MAX_VALUE;
      case CELL_TYPE_INT32 -> Integer.MAX_VALUE;
      case CELL_TYPE_INT64 -> Long.MAX_VALUE;
      default -> Double.POSITIVE_INFINITY;
    };
  }
}
