import pytest

from risklist.settings.databases import locate_database
from risklist.settings.study import ReadOptions
from risklist.tasks.db import Workspace
from risklist.tasks.sources.locations import locate
from risklist.tasks.sources.source import open_source


@pytest.fixture
def opened(tmp_path):
    def open_(content, name="data.csv", database=None, folder=tmp_path, **options):
        if content is not None:
            data = content.encode() if isinstance(content, str) else content
            (folder / name).write_bytes(data)
        file, url = locate_database(database and str(database), folder)
        workspace = Workspace(folder, folder, file, database_url=url, threads=2)
        location = locate(workspace, name, ReadOptions(**options), ["id"])
        return open_source(workspace, location, id_name=location.find("id"))

    return open_
