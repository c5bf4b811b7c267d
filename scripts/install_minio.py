"""Installs conda-forge's build of the MinIO server into a folder, for the tests. Debian and Ubuntu have none."""

import asyncio
import sys

from rattler import VirtualPackage, install, solve


async def main(folder: str) -> None:
    print(f"Installing MinIO from conda-forge into {folder}", file=sys.stderr)
    packages = await solve(["conda-forge"], ["minio-server"], virtual_packages=VirtualPackage.detect())
    await install(packages, folder, show_progress=False)


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1]))
