import threading

import fsspec
import pytest
from moto.server import DomainDispatcherApplication, create_backend_app
from werkzeug import Request, Response
from werkzeug.serving import make_server

from recsys_dagster.delivery.publication import owned_set
from tests.live_service import NEWER, OLDER, PERSON, command, consume, lists_of, reconfigured


class Server:
    """An S3-compatible server, which can apply a policy that is limited to one prefix of `lists`."""

    def __init__(self):
        self.s3, self.prefix, self.requests = DomainDispatcherApplication(create_backend_app), None, []

    def __call__(self, environ, start_response):
        request = Request(environ)
        self.requests.append((request.method, request.path))
        response = Response.from_app(self.s3, environ) if self.allows(request) else Response(status=404)
        if self.prefix and response.status_code == 404:  # S3 does not tell such a caller what is absent
            response = Response(
                "<Error><Code>AccessDenied</Code><Message>Access Denied</Message></Error>", 403
            )
        return response(environ, start_response)

    def allows(self, request):
        if not self.prefix:
            return True
        if "list-type" in request.args:
            return request.args.get("prefix", "").startswith(self.prefix)
        return request.path.startswith(f"/lists/{self.prefix}")


@pytest.fixture
def s3():
    return Server()


@pytest.fixture
def bucket(s3, monkeypatch, tmp_path):
    """The storage options of the server, on loopback, which has the bucket `lists`."""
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
    server = make_server("127.0.0.1", 0, s3, threaded=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    options = {"endpoint_url": f"http://127.0.0.1:{server.port}"}
    fsspec.filesystem("s3", **options).mkdir("lists")
    yield options
    s3.prefix = None
    fsspec.filesystem("s3", **options).rm("lists", recursive=True)  # moto keeps it for the process
    server.shutdown()


def test_publish_roll_back_and_forget_in_a_bucket(live, bucket):
    in_folder = lists_of(consume(live)[1])
    reconfigured(live, publish={"path": "s3://lists/home", "format": "jsonl", "storage_options": bucket})

    assert command(live, "publish").exit_code == 0
    manifest, rows = consume("s3://lists/home", **bucket)
    assert (manifest["cutoff"], lists_of(rows)) == (str(NEWER), in_folder)

    assert command(live, "publish", "--cutoff", OLDER).exit_code == 0
    manifest, rows = consume("s3://lists/home", **bucket)
    assert manifest["cutoff"] == str(OLDER)

    forgotten = command(live, "forget", "--user", PERSON, "--also", live.project.folder / "out")
    assert forgotten.exit_code == 0, forgotten.output
    assert consume("s3://lists/home", **bucket)[1] == [row for row in rows if row.get("user_id") != PERSON]
    files = fsspec.filesystem("s3", **bucket)
    assert not any(PERSON.encode() in files.cat_file(path) for path in files.find("lists"))


def test_a_mistyped_bucket_is_not_created(live, bucket):
    refused = command(
        reconfigured(live, publish={"path": "s3://lsits/home", "storage_options": bucket}), "publish"
    )
    assert refused.exit_code == 1
    assert "s3://lsits/home" in refused.output
    assert "lsits" not in fsspec.filesystem("s3", **bucket).ls("", refresh=True)


def test_under_a_policy_for_one_prefix_it_publishes_checks_cheaply_and_repairs(live, bucket, s3):
    s3.prefix, url = "team/home/", "s3://lists/team/home"
    live = reconfigured(live, publish={"path": url, "storage_options": bucket})
    assert command(live, "publish").exit_code == 0
    manifest, rows = consume(url, **bucket)

    s3.requests.clear()
    assert owned_set(live.project, live.store).faults == []
    assert not any(path.endswith(".parquet") for _, path in s3.requests)

    files, name = fsspec.filesystem("s3", **bucket), manifest["shards"][0]["path"]
    shard = f"{url}/sets/{manifest['publication']}/{name}"
    files.pipe_file(shard, files.cat_file(shard)[::-1])
    assert name in command(live, "status").stderr
    assert command(live, "publish").exit_code == 0
    assert consume(url, **bucket)[1] == rows
