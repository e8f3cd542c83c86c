import dagster as dg
import pytest
import sqlalchemy

from recsys_dagster.orchestration.instance import dagster_home, open_instance
from recsys_dagster.store import Store


@pytest.fixture
def connections():
    """Every connection that SQLAlchemy opens."""
    opened = []

    def note(connection, _):
        opened.append(connection)

    sqlalchemy.event.listen(sqlalchemy.Engine, "connect", note)
    yield opened
    sqlalchemy.event.remove(sqlalchemy.Engine, "connect", note)


def connections_for_an_event(instance, connections):
    instance.report_runless_asset_event(dg.AssetMaterialization("lists"))  # the first makes the tables
    connections.clear()
    instance.report_runless_asset_event(dg.AssetMaterialization("lists"))
    return len(connections)


def test_dagster_still_writes_through_our_connections_and_reads_what_they_wrote(tmp_path, connections):
    store = Store(tmp_path)
    with open_instance(store) as ours:
        assert connections_for_an_event(ours, connections) == 0
    with dg.DagsterInstance.from_config(str(dagster_home(store))) as plain:
        assert connections_for_an_event(plain, connections) > 0  # or the override is needless
        assert len(plain.fetch_materializations(dg.AssetKey("lists"), limit=10).records) == 4
