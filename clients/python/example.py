"""Calls each of gridsolve's three methods. Usage: python example.py [HOST:PORT]."""

import sys

import numpy as np

import gridsolve


def show_progress(fraction: float) -> None:
    """Redraws one line on standard error. `progress=True` would draw a tqdm bar instead."""
    print(f"\rcoverage {fraction:4.0%}", end="\n" if fraction == 1 else "", file=sys.stderr)


def main(address: str = "127.0.0.1:50051") -> None:
    """Prints what the programs in the other languages print."""
    with gridsolve.Client(address, timeout=60) as client:
        print("moves:", client.spread_stones([[3, 0, 0], [0, 1, 1], [0, 2, 2]]).total_moves)
        print("points:", client.grid_game([[2, 5, 4], [1, 5, 1]]).second_robot_points)

        city = np.zeros((1500, 2000), np.uint8)
        city.flat[::10_007] = 1
        answer = client.coverage(city, dtype=np.uint16, progress=show_progress)
        checksum = 0
        for distance in answer.distances.ravel().tolist():
            checksum = (checksum * 31 + distance) % 1_000_003
        print(f"stations: {answer.summary.stations}\nchecksum: {checksum}")

        try:
            client.spread_stones([[1, -4]])
        except gridsolve.InvalidArgumentError as refusal:
            print(f"refused {refusal.field}: {refusal}")


if __name__ == "__main__":
    main(*sys.argv[1:])
