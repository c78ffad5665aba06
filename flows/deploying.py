"""Names a study's deployments, so that they never replace another study's."""

import re
from pathlib import Path

from prefect import get_client
from prefect.client.schemas.filters import FlowFilter, FlowFilterName

from risklist.errors import SettingsError
from risklist.settings.loading import load_study
from risklist.tasks.digests import digest


def unique_name(name: str, file: str) -> str:
    """Many studies are named "study", so the file's path counts too."""
    return re.sub(r"[^\w -]", "_", f"{name}-{digest(file)[:6]}")


def describe_study(path: str = "") -> dict[str, str]:
    """A build step of prefect.yaml. The suffix is empty for the first study that is deployed."""
    if not path:
        raise SettingsError("Set RISKLIST_STUDY to the path of the study file.")
    # Absolute, since a worker starts each run in a temporary folder.
    file = str(Path(path).expanduser().absolute())
    name = load_study(file).name
    suffix, found = f"-{unique_name(name, file)}", list[tuple[str, object]]()
    ours = FlowFilter(name=FlowFilterName(like_="risklist-"))
    with get_client(sync_client=True) as client:
        while page := client.read_deployments(flow_filter=ours, offset=len(found)):
            # Those of `risklist serve` have no work pool, and names of their own.
            found += [
                (deployed.name, deployed.work_pool_name and deployed.parameters.get("study"))
                for deployed in page
            ]
    names = [deployed for deployed, study in found if study == file]
    is_first = not any(study for _, study in found)
    is_plain = not names[0].endswith(suffix) if names else is_first
    return {"path": file, "name": name, "suffix": "" if is_plain else suffix}
