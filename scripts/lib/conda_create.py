"""Installs conda-forge packages on a machine with no conda client: DIR [--no-deps] SPEC..."""

import asyncio
import sys

from rattler import MatchSpec, VirtualPackage, install, solve


async def create(prefix: str, arguments: list[str]) -> None:
    specs = [MatchSpec(spec) for spec in arguments if spec != "--no-deps"]
    records = await solve(["conda-forge"], specs, virtual_packages=VirtualPackage.detect())
    if "--no-deps" in arguments:
        records = [record for record in records if any(spec.matches(record) for spec in specs)]
    await install(records, prefix, execute_link_scripts=False)


asyncio.run(create(sys.argv[1], sys.argv[2:]))
