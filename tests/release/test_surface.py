"""A program that was written against a release keeps working."""

from pathlib import Path

from tests.release.surface import surface


def test_nothing_of_a_released_surface_is_lost(cluster):
    cluster.apply()
    today = set(surface(cluster.worker().get("/metrics")[1]))
    released = [line for path in Path(__file__).parent.glob("surface-*.txt") for line in path.read_text().splitlines()]
    assert len(released) > 500
    # Requiring nothing any more breaks no program.
    lost = [
        line for line in released if line not in today and line.partition(" requires ")[0] + " requires []" not in today
    ]
    assert lost == []
