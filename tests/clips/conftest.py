import pytest


@pytest.fixture
def put(tmp_path):
    """Write a file under a test's folder. Reading clips never decodes, so audio may be empty."""

    def write(name, content="", encoding="utf-8"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return path

    return write


@pytest.fixture(scope="session")
def rows():
    """List some columns of a frame as tuples, with None for a blank."""

    def listed(frame, *names):
        chosen = frame[list(names)].astype(object)
        return list(chosen.where(chosen.notna(), None).itertuples(index=False, name=None))

    return listed
