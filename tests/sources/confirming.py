import re

from click.testing import CliRunner

from recsys_dagster.cli.main import recsys


def confirm(site, message):
    """Run the command that a message names."""
    arguments = re.findall(r"`recsys (confirm[^`]*)`", message)[0].split()
    result = CliRunner().invoke(
        recsys, arguments, env={"RECSYS_PROJECT": str(site.file), "RECSYS_HOME": None}
    )
    assert "Confirmed: " in result.output
