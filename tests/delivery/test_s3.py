import fsspec
import pytest
from moto.server import ThreadedMotoServer

from tests.live_service import NEWER, OLDER, PERSON, command, consume, lists_of, reconfigured


@pytest.fixture
def bucket(monkeypatch, tmp_path):
    """The storage options of an S3-compatible server on loopback that has the bucket `lists`."""
    monkeypatch.delenv("AWS_PROFILE", raising=False)
    for name, value in {
        "AWS_ACCESS_KEY_ID": "dummy",
        "AWS_SECRET_ACCESS_KEY": "dummy",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": str(tmp_path / "none"),
        "AWS_SHARED_CREDENTIALS_FILE": str(tmp_path / "none"),
        "no_proxy": "127.0.0.1",
    }.items():
        monkeypatch.setenv(name, value)
    server = ThreadedMotoServer("127.0.0.1", port=0, verbose=False)
    server.start()
    options = {"endpoint_url": f"http://127.0.0.1:{server.get_host_and_port()[1]}"}
    fsspec.filesystem("s3", **options).mkdir("lists")
    yield options
    server.stop()


def test_publish_roll_back_and_forget_in_a_bucket(live, bucket):
    in_folder = lists_of(consume(live)[1])
    reconfigured(live, publish={"path": "s3://lists/home", "format": "jsonl", "storage_options": bucket})

    assert command(live, "publish").exit_code == 0
    manifest, rows = consume("s3://lists/home", **bucket)
    assert (manifest["cutoff"], lists_of(rows)) == (str(NEWER), in_folder)

    assert command(live, "publish", "--cutoff", OLDER).exit_code == 0
    manifest, rows = consume("s3://lists/home", **bucket)
    assert manifest["cutoff"] == str(OLDER)

    assert command(live, "forget", "--user", PERSON).exit_code == 0
    assert consume("s3://lists/home", **bucket)[1] == [row for row in rows if row.get("user_id") != PERSON]
    files = fsspec.filesystem("s3", **bucket)
    assert not any(PERSON.encode() in files.cat_file(path) for path in files.find("lists"))
