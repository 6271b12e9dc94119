#!/bin/sh
# Builds or updates the environment in the folder $1, from environment.yml and pyproject.toml.
set -eu
prefix="$PWD/$1"

for tool in micromamba mamba conda ""; do
    command -v "$tool" >/dev/null && break
done
if [ -z "$tool" ]; then
    echo "make env needs micromamba, mamba or conda on PATH: see https://mamba.readthedocs.io" >&2
    exit 2
fi

# Only pyproject.toml has changed, unless environment.yml differs from the copy that the folder was built from.
if ! cmp -s environment.yml "$prefix/environment.yml"; then
    rm -rf "$prefix"
    "$tool" env create --yes --quiet --prefix "$prefix" --file environment.yml
    cp environment.yml "$prefix/environment.yml"
fi
"$prefix/bin/python" -m pip install --quiet --root-user-action=ignore --editable ".[dev]"
