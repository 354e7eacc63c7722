import logging
from itertools import count, islice

import pytest

from bagwise.core import progress as module
from bagwise.core.parallel import map_on_processes, map_on_threads
from bagwise.core.progress import progress, running


def test_results_come_in_order_and_items_are_taken_only_as_needed():
    numbers = count()
    assert list(islice(map_on_threads(str, numbers, workers=3), 5)) == list("01234")
    assert next(numbers) < 20


def test_an_error_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        list(map_on_threads(lambda number: 1 / number, [1, 0, 2]))


def test_a_task_is_counted_while_it_runs_and_noted_in_the_log(monkeypatch, caplog):
    monkeypatch.setattr(module, "FIRST_NOTE", 0)
    monkeypatch.setattr(module, "display", module.noted)
    with caplog.at_level(logging.INFO, "bagwise"):
        seen = [(running[-1].done, running[-1].total) for _ in progress("abc", "Spelling", unit="letters")]
    assert seen == [(0, 3), (1, 3), (2, 3)]
    assert "Spelling: 1 of 3 letters" in caplog.messages
    assert "Spelling" not in [task.label for task in running]


def test_processes_keep_the_order():
    assert list(map_on_processes(abs, range(0, -9, -1), workers=2)) == list(range(9))
