"""Prints src/geo/crs/datums.txt: the names of datums, each with a geographic system that is on it.

A .prj file gives a datum only by its name, which is Esri's or EPSG's. It needs pyproj.
"""

import re

import pyproj
from pyproj.database import query_crs_info
from pyproj.enums import PJType

WGS_84_RADIUS = 6_378_137


def squeezed(name: str) -> str:
    """As the server compares names."""
    return re.sub(r"[^\w+]|_", "", name.removeprefix("D_").lower()).replace("datum", "")


def is_like_wgs_84(crs: pyproj.CRS) -> bool:
    """Whether the server may take it for WGS 84, as it does where it knows only the ellipsoid."""
    assert crs.ellipsoid
    assert crs.area_of_use
    if abs(crs.ellipsoid.semi_major_metre - WGS_84_RADIUS) > 1.5:
        return crs.ellipsoid.semi_major_metre == crs.ellipsoid.semi_minor_metre
    place = crs.area_of_use.west, crs.area_of_use.south
    shifted = pyproj.Transformer.from_crs(crs, 4326, always_xy=True).transform(*place)
    return bool(pyproj.Geod(ellps="WGS84").inv(*place, *shifted)[2] < 5)


def main() -> None:
    """A name keeps its first system: one in use, on Greenwich, and with the lowest code."""
    infos = query_crs_info("EPSG", [PJType.GEOGRAPHIC_2D_CRS], allow_deprecated=True)
    systems = {int(info.code): pyproj.CRS.from_epsg(info.code) for info in infos}
    codes: dict[str, int] = {}

    def rank(code: int) -> tuple[bool, bool, int]:
        meridian = systems[code].prime_meridian
        return systems[code].is_deprecated, bool(meridian and meridian.longitude), code

    for code in sorted(systems, key=rank):
        if not is_like_wgs_84(systems[code]):
            for form in ("WKT1_ESRI", "WKT1_GDAL"):
                for name in re.findall(r'DATUM\["(.*?)"', systems[code].to_wkt(form)):
                    codes.setdefault(squeezed(name), code)
    for code in sorted(set(codes.values())):
        print(code, *(name for name in codes if codes[name] == code))


if __name__ == "__main__":
    main()
