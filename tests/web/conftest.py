import pytest

from tests.web.serving import Tab, plant_faults, serving


@pytest.fixture
def faulty(scans):
    return plant_faults(scans)


@pytest.fixture
def served(faulty):
    with serving(faulty.folder) as server:
        yield server


@pytest.fixture
def open_tab(browser):
    """Opens tabs of one browser window. A script error or a breach of the content policy fails the test."""
    context, errors = browser.new_context(viewport={"width": 1280, "height": 720}), []
    context.on("weberror", lambda error: errors.append(error.error.stack))
    context.on("console", lambda note: "Content Security Policy" in note.text and errors.append(note.text))
    yield lambda server, place="": Tab(context.new_page(), server.url + place)
    context.close()
    assert not errors
