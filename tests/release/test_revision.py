from tests.release.revision import decided, recorded


def test_no_decision_changes_while_the_revision_stays():
    """If this fails, read `tests/release/revision.py`."""
    today, before = decided(), recorded()
    both = today.keys() & before.keys()
    assert len(both) > 0.9 * len(today)
    assert {key: today[key] for key in both} == {key: before[key] for key in both}
